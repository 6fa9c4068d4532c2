"""From notes to a metre: the network and the searches, put together."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array
from notewright.performance import Metre, Performance
from notewright_plugins.analysers.network import Network
from notewright_plugins.analysers.rhythm.bars import by_beat, find_bars, threeness
from notewright_plugins.analysers.rhythm.features import BAR_LENGTHS, Hints, chord_features, hint_features
from notewright_plugins.analysers.rhythm.path import find_beats
from notewright_plugins.analysers.rhythm.tempo import base_periods
from notewright_plugins.lib.chords import Chords
from notewright_plugins.lib.metres import SAME_TIME_SECONDS, is_off_tempo

_DEFAULT_PERIOD_S = 0.5
_FEWEST_CHORDS = 4
_GIVEN_STRAY_COST = 60.0
_TAPPED_GAP = 1.5  # of the usual one between stated beats, within which no other beat lies

_log = logging.getLogger(__name__)


def track(performance: Performance, network: Network, hints: Hints, known: Metre) -> Metre:
    """The beats and bars, in plain or dotted quarter notes. `hints.period` is one number, if given.

    The result has the stated beats and downbeats of `known`, and its other beats if they serve.
    """
    onsets = performance.notes.onset
    fixed = np.union1d(known.stated_beats, known.stated_downbeats)
    span = np.concatenate([onsets, fixed]) if len(onsets) + len(fixed) else np.zeros(1)
    beats = known.beats if covers(known.beats, span) and _heard_on(known.beats, fixed).all() else None
    chords = Chords.of(performance.notes) if len(onsets) else None
    if chords is None or len(chords) < _FEWEST_CHORDS:
        beats = _steady(span, float(hints.period or _DEFAULT_PERIOD_S)) if beats is None else beats
        beats, length = _with_stated(beats, known), hints.beats_per_bar or 4
        lines = np.searchsorted(beats, known.stated_downbeats).tolist() or [0]
        runs = [np.arange(*run, length) for run in pairwise([lines[0] % length, *lines, len(beats)])]
        return _metre(beats, beats[np.concatenate(runs)], length, bool(hints.compound))

    features = chord_features(chords, performance.pedal)

    def predict(given: Hints) -> Mapping[str, Array]:
        return network(np.hstack([features, hint_features(chords, given)]))

    if beats is None:
        beats, outputs = _find_beats(chords, predict, hints, fixed)
        beats = _covering(beats, span)
    else:
        outputs = predict(replace(hints, period=np.interp(chords.times, beats[:-1], np.diff(beats))))
    beats = _with_stated(beats, known)
    lengths = (hints.beats_per_bar,) if hints.beats_per_bar else BAR_LENGTHS
    count = by_beat(outputs["count"], chords.times, beats)
    stated = np.isin(beats, known.stated_downbeats)
    bars = find_bars(count, threeness(features, chords.times, beats), lengths, stated)
    length = int(np.bincount(bars[:, 0]).argmax())
    compound = hints.compound
    if compound is None:
        compound = bool(by_beat(outputs["compound"], chords.times, beats)[:, 1].mean() > 0.5)
    downbeats = beats[bars[:, 1] == 0]
    return _metre(beats, downbeats if len(downbeats) else beats[:1], length, compound)


def covers(beats: Array, onsets: Array) -> bool:
    """Whether no onset lies more than a beat outside them."""
    if len(beats) < 2:
        return False
    return bool(((onsets > 2 * beats[0] - beats[1]) & (onsets < 2 * beats[-1] - beats[-2])).all())


def _find_beats(
    chords: Chords, predict: Callable[[Hints], Mapping[str, Array]], hints: Hints, fixed: Array
) -> tuple[Array, Mapping[str, Array]]:
    """The beats, which include the chords at `fixed` times, and the outputs given their rough length."""
    times = chords.times
    on_beat = _heard_on(fixed, times)
    outputs = predict(hints)
    if hints.period is None:
        base = base_periods(times, outputs["period"])
        outputs = predict(replace(hints, period=base))
        return find_beats(times, outputs["phase"], outputs["period"], base, on_beat), outputs

    base = np.full(len(times), hints.period)
    beats = find_beats(times, outputs["phase"], outputs["period"], base, on_beat, _GIVEN_STRAY_COST)
    if is_off_tempo(beats, tempo := 60 / float(hints.period)):
        _log.warning("The notes have no pulse near %.0f beats a minute. Using a steady one.", tempo)
        beats = _steady(chords.notes.onset, float(hints.period))
    return beats, outputs


def _nearest(rising: Array, times: Array) -> Array:
    """`[times]`: the nearest of `rising`, which has at least one."""
    return rising[np.searchsorted((rising[1:] + rising[:-1]) / 2, times)]


def _heard_on(rising: Array, times: Array) -> Array:
    """`[times]`: whether each is heard as on one of `rising`."""
    if not len(rising):
        return np.zeros(len(times), bool)
    return np.asarray(abs(_nearest(rising, times) - times) < SAME_TIME_SECONDS)


def _with_stated(beats: Array, known: Metre) -> Array:
    """A stated time takes the place of the nearest beat, and a run of stated beats that of all within it."""
    tapped, fixed = known.stated_beats, np.union1d(known.stated_beats, known.stated_downbeats)
    replaced = np.isin(beats, _nearest(beats, fixed))
    if len(tapped) > 2:
        gaps = np.diff(tapped, prepend=-np.inf, append=np.inf)
        replaced |= gaps[np.searchsorted(tapped, beats)] < _TAPPED_GAP * np.median(np.diff(tapped))
    lines = known.stated_downbeats
    if len(lines):  # A stated bar line may lie a hair from a stated beat.
        tapped = tapped[abs(_nearest(lines, tapped) - tapped) > SAME_TIME_SECONDS]
    return np.unique(np.concatenate([beats[~replaced], tapped, lines]))


def _steady(onsets: Array, period: float) -> Array:
    return np.asarray(onsets.min() + period * np.arange(np.ptp(onsets) // period + 2))


def _covering(beats: Array, onsets: Array) -> Array:
    """Carried on at the same pace, from the first onset or before it to past the last."""
    opening, closing = np.median(np.diff(beats[:5])), np.median(np.diff(beats[-5:]))
    before = np.arange(np.ceil((beats[0] - onsets.min() - SAME_TIME_SECONDS) / opening), 0, -1)
    after = np.arange(1, (onsets.max() + SAME_TIME_SECONDS - beats[-1]) // closing + 2)
    beats = np.concatenate([beats[0] - opening * before, beats, beats[-1] + closing * after])
    beats[0] = min(beats[0], onsets.min())
    return beats


def _metre(beats: Array, downbeats: Array, beats_per_bar: int, compound: bool) -> Metre:
    return Metre(beats, downbeats, *((3 * beats_per_bar, 8) if compound else (beats_per_bar, 4)))
