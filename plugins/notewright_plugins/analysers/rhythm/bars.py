"""Which beats begin a bar, by a Viterbi search over the counts of the bar."""

import numpy as np

from notewright.arrays import Array, best_path
from notewright_plugins.analysers.rhythm.outputs import COUNTS, DOWNBEATS
from notewright_plugins.lib.chords import moving_mean

_ODD_BAR_COST, _ODD_GIVEN_BAR_COST = 12.0, 20.0
_NEW_METRE_COST = 40.0
_LENGTH_WEIGHT = 0.4
_THREENESS_WEIGHT = 4.0


def by_beat(values: Array, times: Array, beats: Array) -> Array:
    """`[beats, classes]`: the mean of `[chords, classes]` in each beat, or overall if it is silent."""
    place = np.interp(times, beats, np.arange(len(beats))) + 0.1
    beat, weight = place.astype(int), np.exp(-3 * (place % 1))
    totals = np.tile(1e-3 * values.mean(axis=0, dtype=float), (len(beats), 1))
    np.add.at(totals, beat, values * weight[:, None])
    return np.asarray(totals / totals.sum(axis=1, keepdims=True))


def threeness(features: Array, times: Array, beats: Array) -> Array:
    """`[beats]`: above 0 where the music repeats itself after three beats, below 0 after two or four.

    `features` is `[chords, features]`. This tells the metre of even, unaccented music, as the network cannot.
    """
    places = np.interp(np.arange(0, len(beats), 1 / 4), np.arange(len(beats)), beats)
    nearest = np.rint(np.interp(places, times, np.arange(len(times)))).astype(int)
    patterns = (features / (features.std(axis=0) + 0.1))[nearest].reshape(len(beats), -1)
    patterns -= patterns.mean(axis=0)
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True) + 1e-6
    likeness = np.array([np.vecdot(patterns, np.roll(patterns, lag, axis=0)) for lag in range(11)])
    peaks = {lag: likeness[lag] - (likeness[lag - 1] + likeness[lag + 1]) / 2 for lag in (2, 3, 4, 6, 8, 9)}
    return moving_mean(peaks[3] + peaks[6] + peaks[9] - peaks[2] - peaks[4] - peaks[8], 48)


def find_bars(count: Array, triple: Array, lengths: tuple[int, ...], stated: Array) -> Array:
    """`[beats, 2]`: the length of each beat's bar, from among `lengths`, and the beat's place in it from 0.

    `count` is `[beats, COUNTS]` probabilities and `triple` is `threeness`. A bar may be cut short or run on
    where the evidence is strong; with a single length to choose from, it must be very strong. The beats
    where `stated` is true begin a bar.
    """
    states = np.array([(length, place) for length in lengths for place in range(length)])
    evidence = np.column_stack([_evidence(count, length, place) for length, place in states.tolist()])
    length, place = states.T
    evidence += _THREENESS_WEIGHT * triple[:, None] * (length == 3)
    evidence[np.outer(stated, place > 0)] = -np.inf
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
