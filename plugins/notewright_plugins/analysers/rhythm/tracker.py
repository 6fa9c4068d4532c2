"""From notes to a metre: the network and the searches, put together."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright.performance import Metre, Performance
from notewright_plugins.analysers.network import Network
from notewright_plugins.analysers.rhythm.bars import by_beat, find_bars, threeness
from notewright_plugins.analysers.rhythm.features import BAR_LENGTHS, Hints, chord_features, hint_features
from notewright_plugins.analysers.rhythm.path import find_beats
from notewright_plugins.analysers.rhythm.tempo import base_periods
from notewright_plugins.lib.chords import Chords

_DEFAULT_PERIOD_S = 0.5
_FEWEST_CHORDS = 4
_GIVEN_STRAY_COST = 60.0
_GIVEN_TOLERANCE = 0.15
_SAME_TIME_S = 0.07

_log = logging.getLogger(__name__)


def track(performance: Performance, network: Network, hints: Hints) -> Metre:
    """The beats and bars, in plain or dotted quarter notes. `hints.period` is one number, if given."""
    onsets = performance.notes.onset
    chords = Chords.of(performance.notes) if len(onsets) else None
    if chords is None or len(chords) < _FEWEST_CHORDS:
        beats = _steady(onsets if len(onsets) else np.zeros(1), float(hints.period or _DEFAULT_PERIOD_S))
        length = hints.beats_per_bar or 4
        return _metre(beats, beats[::length], length, bool(hints.compound))

    features = chord_features(chords, performance.pedal)
    beats, outputs = _pulse(chords, features, network, hints)
    beats = _covering(beats, onsets)
    lengths = (hints.beats_per_bar,) if hints.beats_per_bar else BAR_LENGTHS
    count = by_beat(outputs["count"], chords.times, beats)
    bars = find_bars(count, threeness(features, chords.times, beats), lengths)
    length = int(np.bincount(bars[:, 0]).argmax())
    compound = hints.compound
    if compound is None:
        compound = bool(by_beat(outputs["compound"], chords.times, beats)[:, 1].mean() > 0.5)
    downbeats = beats[bars[:, 1] == 0]
    return _metre(beats, downbeats if len(downbeats) else beats[:1], length, compound)


def _pulse(
    chords: Chords, features: Array, network: Network, hints: Hints
) -> tuple[Array, Mapping[str, Array]]:
    """The beats, and what the network says once it is told their rough length."""
    times = chords.times

    def listen(known: Hints) -> Mapping[str, Array]:
        return network(np.hstack([features, hint_features(chords, known)]))

    outputs = listen(hints)
    if hints.period is None:
        base = base_periods(times, outputs["period"])
        outputs = listen(replace(hints, period=base))
        return find_beats(times, outputs["phase"], outputs["period"], base), outputs

    base = np.full(len(times), hints.period)
    beats = find_beats(times, outputs["phase"], outputs["period"], base, _GIVEN_STRAY_COST)
    if abs(np.log(np.median(np.diff(beats)) / hints.period)) > _GIVEN_TOLERANCE:
        _log.warning(
            "The notes have no pulse near %.0f beats a minute. Using a steady one.", 60 / hints.period
        )
        beats = _steady(chords.notes.onset, float(hints.period))
    return beats, outputs


def _steady(onsets: Array, period: float) -> Array:
    return np.asarray(onsets.min() + period * np.arange(np.ptp(onsets) // period + 2))


def _covering(beats: Array, onsets: Array) -> Array:
    """Carried on at the same pace, from the first onset or before it to past the last."""
    opening, closing = np.median(np.diff(beats[:5])), np.median(np.diff(beats[-5:]))
    before = np.arange(np.ceil((beats[0] - onsets.min() - _SAME_TIME_S) / opening), 0, -1)
    after = np.arange(1, (onsets.max() + _SAME_TIME_S - beats[-1]) // closing + 2)
    beats = np.concatenate([beats[0] - opening * before, beats, beats[-1] + closing * after])
    beats[0] = min(beats[0], onsets.min())
    return beats


def _metre(beats: Array, downbeats: Array, beats_per_bar: int, compound: bool) -> Metre:
    return Metre(beats, downbeats, *((3 * beats_per_bar, 8) if compound else (beats_per_bar, 4)))
