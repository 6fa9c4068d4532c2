"""Bar lines for scores that have a steady grid but no time signature, model-labelled.

A half-trained network is often wrong about one bar, but seldom about which regular grid fits a whole piece.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright_plugins.analysers.network import Network
from notewright_plugins.analysers.rhythm.features import Hints, chord_features, hint_features
from notewright_plugins.analysers.rhythm.outputs import COUNTS, PHASES
from notewright_plugins.analysers.training.scores import UNKNOWN, GriddedPiece, WrittenBeats
from notewright_plugins.lib.chords import Chords, moving_mean

_SIGNATURES = (2, 4), (3, 4), (4, 4), (6, 8), (9, 8), (12, 8)
_OFFSETS_TRIED = 12
_SLACK = 0.1
_LEAST_GAIN = 0.3
# 2/4 is right about half the bar lines of 4/4 whichever beat it starts on, so it would win too often.
_TWO_FOUR_HANDICAP = 0.12


def with_bars(score: GriddedPiece, network: Network) -> GriddedPiece | None:
    """The score with the pulse that fits best, unknown where another fits better; None if little is left."""
    chords = Chords.of(score.played().notes)
    outputs = network(np.hstack([chord_features(chords, np.zeros((0, 2))), hint_features(chords, Hints())]))
    places = np.interp(chords.times, *score.clock[::-1])
    pulses = [pulse for signature in _SIGNATURES for pulse in _grids(places, *signature)]
    fits = np.array([_fit(pulse, places, outputs) for pulse in pulses])
    two_four = np.array([COUNTS[pulse.counts[0]][0] == 2 and not pulse.compound[0] for pulse in pulses])
    fits[two_four] -= _TWO_FOUR_HANDICAP
    best = int(fits.mean(axis=1).argmax())
    local = np.array([moving_mean(fit, 60) for fit in fits])
    trusted = (local[best] > local.max(axis=0) - _SLACK) & (local[best] > _LEAST_GAIN)
    if trusted.mean() < 0.5:
        return None
    pulse = pulses[best]
    counts = np.where(np.interp(pulse.beats, places, trusted) > 0.5, pulse.counts, UNKNOWN)
    return replace(score, pulse=replace(pulse, counts=counts))


def _grids(places: Array, numerator: int, denominator: int) -> Iterator[WrittenBeats]:
    """Regular bars, with the downbeat on each of the places in the bar where chords are commonest."""
    bar = 4 * numerator / denominator
    slots = np.rint(places * 12).astype(int) % round(bar * 12)
    chords = np.bincount(slots)
    for slot in np.argsort(-chords)[: min(_OFFSETS_TRIED, np.count_nonzero(chords))]:
        offset = slot / 12 + np.median((places - np.rint(places * 12) / 12)[slots == slot])
        yield WrittenBeats.regular(offset - 2 * bar, places[-1] + 2 * bar, numerator, denominator)


def _fit(pulse: WrittenBeats, places: Array, outputs: Mapping[str, Array]) -> Array:
    """`[chords]`: log odds of the phase and count that the pulse gives each chord, against guessing."""
    in_beats = np.interp(places, pulse.beats, np.arange(len(pulse.beats)))
    beat, phase = np.divmod(np.rint(in_beats * PHASES).astype(int), PHASES)
    chord, count = np.arange(len(places)), outputs["count"]
    likelihood = (outputs["phase"][chord, phase] * 6 + 0.1) * (count[chord, pulse.counts[beat]] * 9 + 0.1)
    return np.asarray(np.log(likelihood))
