"""Which beats begin a bar, by a Viterbi search over the counts of the bar."""

import numpy as np

from notewright.arrays import Array
from notewright_plugins.analysers.rhythm.outputs import COUNTS, DOWNBEATS
from notewright_plugins.analysers.rhythm.viterbi import best_path

_ODD_BAR_COST, _ODD_GIVEN_BAR_COST = 5.0, 14.0
_NEW_METRE_COST = 16.0
_LENGTH_WEIGHT = 0.4


def by_beat(values: Array, times: Array, beats: Array) -> Array:
    """`[beats, classes]`: the mean of `[chords, classes]` in each beat, or overall if it is silent."""
    place = np.interp(times, beats, np.arange(len(beats))) + 0.1
    beat, weight = place.astype(int), np.exp(-3 * (place % 1))
    totals = np.tile(1e-3 * values.mean(axis=0, dtype=float), (len(beats), 1))
    np.add.at(totals, beat, values * weight[:, None])
    return np.asarray(totals / totals.sum(axis=1, keepdims=True))


def find_bars(count: Array, lengths: tuple[int, ...]) -> Array:
    """`[beats, 2]`: the length of each beat's bar, from among `lengths`, and the beat's place in it from 0.

    `count` is `[beats, COUNTS]` probabilities. A bar may be cut short or run on, where the evidence is
    strong; with a single length to choose from, it must be very strong.

    """
    states = np.array([(length, place) for length in lengths for place in range(length)])
    evidence = np.column_stack([_evidence(count, length, place) for length, place in states.tolist()])
    length, place = states.T
    same = length[:, None] == length
    odd_bar = _ODD_BAR_COST if len(lengths) > 1 else _ODD_GIVEN_BAR_COST
    costs = np.where(same, odd_bar, _NEW_METRE_COST) + np.where(place[:, None] == 0, 0, np.inf)
    costs[(place == 0)[:, None] & (place == 0) & (length > 1)] += odd_bar
    costs[same & (place[:, None] == (place + 1) % length)] = 0
    costs[np.diag((place == length - 1) & (place > 0))] = odd_bar
    return np.asarray(states[best_path(evidence, costs)])


def _evidence(count: Array, length: int, place: int) -> Array:
    """`[beats]`: log likelihood of a count. Of a bar length that the network lacks, only downbeats tell."""
    downbeat = count[:, DOWNBEATS].sum(axis=1)
    evidence = np.log((downbeat if place == 0 else 1 - downbeat) + 0.01)
    if (length, place) in COUNTS:
        evidence += _LENGTH_WEIGHT * np.log(count[:, COUNTS.index((length, place))] * length + 0.01)
    return np.asarray(evidence)
