"""Training examples: a stretch of a humanised score, with the right class for each row of features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from notewright.arrays import Array, Rng
from notewright_plugins.analysers.hand_features import note_features
from notewright_plugins.analysers.rhythm.features import Hints, chord_features, hint_features
from notewright_plugins.analysers.rhythm.outputs import COUNTS, PERIODS_S, PHASES
from notewright_plugins.analysers.training.humanise import STRAY, Take, humanise
from notewright_plugins.analysers.training.scores import UNKNOWN, GriddedPiece
from notewright_plugins.lib.chords import Chords, moving_mean

_NOTES = 900
_ON_BEAT = 0.03
# A quicker pulse may be written as the beat, but nobody counts it.
_QUICKEST_BEAT_S = 0.22


@dataclass(frozen=True, eq=False)
class Example:
    """`features` is `[rows, features]`. Each label is `[rows]` of classes, or `UNKNOWN`."""

    features: Array
    labels: Mapping[str, Array]


def _take(score: GriddedPiece, rng: Rng) -> tuple[Take, Chords, Array]:
    """A random part played, its chords, and the origin of each of their notes."""
    start = int(rng.integers(-_NOTES // 3, max(len(score.written.notes) - _NOTES // 2, 1)))
    take = humanise(score, slice(max(start, 0), start + _NOTES), rng)
    chords = Chords.of(take.performance.notes)
    return take, chords, take.origins[chords.order]


def hands_example(score: GriddedPiece, rng: Rng) -> Example:
    """A row for each note, from a score that has hands."""
    assert score.written.hands is not None
    _, chords, origins = _take(score, rng)
    hands = np.where(origins == STRAY, UNKNOWN, score.written.hands[origins])
    return Example(note_features(chords), {"hand": hands})


def beats_example(score: GriddedPiece, rng: Rng) -> Example:
    """A row for each chord, from a score that has a pulse. Some examples carry hints."""
    assert score.pulse is not None
    pulse, (take, chords, origins) = score.pulse, _take(score, rng)
    beat_times = np.interp(pulse.beats, *take.clock)
    written = np.interp(score.written.notes.onset[origins], pulse.beats, np.arange(len(pulse.beats)))
    heard = np.interp(chords.notes.onset, beat_times, np.arange(len(pulse.beats)))
    places = np.where(origins == STRAY, heard, written)
    # A chord takes the place of whichever of its notes is nearest a beat.
    nearest = np.lexsort((np.abs(places - places.round()), chords.index))[chords.first]
    places = np.where(np.abs(places - places.round()) < _ON_BEAT, places.round(), places)
    beat, phase = np.divmod(np.rint(places[nearest] * PHASES).astype(int), PHASES)
    log_period = np.log(np.diff(beat_times, append=beat_times[-1]).clip(PERIODS_S[0], PERIODS_S[-1]))[beat]
    period = np.interp(log_period, np.log(PERIODS_S), np.arange(len(PERIODS_S)))
    labels = {
        "phase": phase,
        "period": np.rint(period + rng.normal(0, 0.5, len(period))).astype(int).clip(0, len(PERIODS_S) - 1),
        "count": pulse.counts[beat],
        "compound": pulse.compound[beat],
    }
    known = (labels["count"] != UNKNOWN) & (moving_mean(log_period, 16) > np.log(_QUICKEST_BEAT_S))
    rough_period = np.exp(moving_mean(log_period, rng.choice([16, 40, 200])) + rng.normal(0, 0.06))
    metre = (COUNTS[labels["count"][len(beat) // 2]][0], bool(labels["compound"][len(beat) // 2]))
    hints = Hints(
        rough_period if rng.random() < 0.5 else None, *(metre if rng.random() < 0.2 else (None, None))
    )
    features = np.hstack([chord_features(chords, take.performance.pedal), hint_features(chords, hints)])
    return Example(features, {name: np.where(known, label, UNKNOWN) for name, label in labels.items()})
