"""The tick of each chord, given the beats: a Viterbi search over the network's ticks around the clock's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from notewright.arrays import Array, best_path, nearest
from notewright_plugins.lib.chords import running_total
from notewright_plugins.lib.notation.timeline import Timeline
from notewright_plugins.lib.tagger.classes import PHASES, SIGNATURES, VALUES, beat_ticks, family
from notewright_plugins.lib.tagger.steps import Steps

_REACH = 30  # of the network's ticks, from where the clock puts a chord
_PHASE_WEIGHT, _TIMING_WEIGHT = 0.4, 0.5
_RARE_GAP = -11.0
_PIN_SECONDS, _PIN_COST = 0.002, 30.0
_SPREAD_PER_ERROR, _SPREADS = 4.0, (0.01, 0.16)  # in beats
_BLOCK = 2048  # steps, so that a long piece needs little memory


def find_onsets(steps: Steps, timeline: Timeline) -> Array:
    """`[steps]` of ticks. The steadier the playing is, the more the clock counts."""
    lengths = timeline.by_beat([beat_ticks(signature) for signature in timeline.signatures])
    known = (family(signature) for signature in timeline.signatures)
    units = timeline.by_beat([beat_ticks(SIGNATURES[one[0]]) if one else 0 for one in known])
    beats = running_total(lengths)
    played = np.interp(timeline.to_ticks(steps.times), timeline.ticks, beats)
    centre, offsets = np.rint(played).astype(int), np.arange(-_REACH, _REACH + 1)
    own = np.searchsorted(beats[1:-1], centre, side="right")
    part = (played - beats[own]) / lengths[own]
    error = np.minimum(*(abs(part - np.rint(part * parts) / parts) for parts in (4, 6)))
    inside = abs(played - beats[nearest(beats, played)]) > 1
    spread = lengths[own] * np.clip(
        _SPREAD_PER_ERROR * np.mean(error[inside] if inside.any() else 0), *_SPREADS
    )
    pinned = abs(timeline.seconds[nearest(timeline.seconds, steps.times)] - steps.times) < _PIN_SECONDS

    def evidence(block: slice) -> Array:
        states = centre[block, None] + offsets
        beat = np.searchsorted(beats[1:-1], states, side="right")
        phase, unit = states - beats[beat], units[beat]
        heard = np.take_along_axis(steps.phase[block], phase % np.where(unit, unit, PHASES), axis=1)
        # In a time signature that the network lacks, the simpler parts of a beat are the likelier.
        odds = np.where(unit, _PHASE_WEIGHT * heard, np.log(np.gcd(phase, lengths[beat])))
        odds -= _TIMING_WEIGHT * np.log1p(((states - played[block, None]) / spread[block, None]) ** 2)
        odds -= _PIN_COST * np.outer(pinned[block], offsets != 0)
        return np.where((states < 0) | (states >= beats[-1]), -np.inf, odds).astype(np.float32)

    blocks = [slice(first, first + _BLOCK) for first in range(0, len(centre), _BLOCK)]
    advance = np.diff(centre, prepend=centre[0])
    costs = np.concatenate([_gap_costs(steps.gap[block], advance[block]) for block in blocks])
    moves = sliding_window_view(costs, len(offsets), axis=1)[:, ::-1]
    path = centre + offsets[best_path(np.concatenate(list(map(evidence, blocks))), moves.__getitem__)]
    return np.asarray(np.rint(np.interp(path, beats, timeline.ticks)), int)


def _gap_costs(heard: Array, advance: Array) -> Array:
    """`[steps, 4 * _REACH + 1]`: for each distance around the clock's `advance`, the longest first."""
    gaps = advance[:, None] + np.arange(2 * _REACH, -2 * _REACH - 1, -1)
    value = nearest(VALUES, gaps)
    odds = np.where(VALUES[value] == gaps, np.take_along_axis(heard, value, axis=1), _RARE_GAP)
    return np.where(gaps < 0, np.inf, -odds.clip(_RARE_GAP)).astype(np.float32)
