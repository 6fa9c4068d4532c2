"""From notes to a metre: the network and the search, put together."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array, nearest
from notewright.performance import Metre, Performance, TimeSignature
from notewright.performance.stating import SAME_TIME_SECONDS, SLOWEST_TEMPO, is_off_tempo
from notewright_plugins.analysers.rhythm.layout import lay_out
from notewright_plugins.analysers.rhythm.pace import find_pace
from notewright_plugins.analysers.rhythm.search import Constraints, Path, downbeat_chances, search
from notewright_plugins.lib.chords import moving_mean
from notewright_plugins.lib.tagger.classes import SIGNATURES, TICKS, VALUES, beat_ticks
from notewright_plugins.lib.tagger.steps import Steps
from notewright_plugins.lib.tagger.tagging import Tagger, log_softmax

_DEFAULT_TEMPO = 120
_FEWEST_CHORDS = 4
_TAPPED_GAP = 1.5  # of the usual one between stated beats, within which no other beat lies
_PAUSE_S, _PAUSE_QUARTERS = 4.0, 6
_TIMED_GAP_SPREAD = 0.2
_HELD_BARS, _NEAR_ODD_BAR_COST = 4, 10.0
_SURER, _SURE_BARS = 0.1, 4  # in the mean chance of the downbeats within so many bars

_log = logging.getLogger(__name__)


def track(performance: Performance, known: Metre) -> Metre:
    """The beats and bars, in the first time signature of `known` if that is stated.

    The result has the stated beats and downbeats of `known`, and its other beats if they serve.
    """
    onsets = performance.notes.onset
    fixed = np.union1d(known.stated_beats, known.stated_downbeats)
    span = np.concatenate([onsets, fixed]) if len(onsets) + len(fixed) else np.zeros(1)
    serve = covers(known.beats, span) and _heard_on(known.beats, fixed).all()
    signatures = (known.signature,) if known.stated_signature else SIGNATURES
    if not len(onsets) or len((tagger := Tagger.of(performance)).chords) < _FEWEST_CHORDS:
        beats = _with_stated(known.beats if serve else _steady(span, known.stated_tempo), known)
        lines, length = (
            np.searchsorted(beats, known.stated_downbeats).tolist() or [0],
            signatures[0].beats_per_bar,
        )
        runs = [np.arange(*run, length) for run in pairwise([lines[0] % length, *lines, len(beats)])]
        return Metre(beats, beats[np.concatenate(runs)]).with_signatures([(0, signatures[0])])
    if serve:
        return _count_bars(tagger, replace(known, beats=_with_stated(known.beats, known)), signatures)

    if known.stated_signature and known.compound and tagger.first_tags(None).swings:
        # The network knows a shuffle as swing, whose beats and bars are the same.
        simple = TimeSignature(known.beats_per_bar, 4, stated=True)
        if not simple.compound:
            return track(performance, known.with_signatures([(0, simple)])).with_signatures(known.signatures)

    found = _find_beats(tagger, known, signatures)
    beats = covering(found.beats, span)
    if (tempo := known.stated_tempo) and is_off_tempo(beats, tempo):
        _log.warning("The notes have no pulse near %.0f beats a minute. Using a steady one.", tempo)
        beats = _steady(span, tempo)
    elif len(found.downbeats) and not len(known.stated_beats) and _heard_on(found.downbeats, fixed).all():
        beats = _with_stated(beats, known)
        changes = [(float(beats[nearest(beats, np.array(time))]), one) for time, one in found.changes]
        return replace(
            found,
            beats=beats,
            downbeats=np.unique(beats[nearest(beats, found.downbeats)]),
            changes=tuple(changes),
        )
    counted = replace(known, beats=_with_stated(beats, known))
    return _count_bars(
        tagger, counted if known.stated_signature else counted.with_signatures(found.signatures), signatures
    )


def covers(beats: Array, onsets: Array) -> bool:
    """Whether no onset lies more than a beat outside them."""
    if len(beats) < 2:
        return False
    return bool(((onsets > 2 * beats[0] - beats[1]) & (onsets < 2 * beats[-1] - beats[-2])).all())


def _find_beats(tagger: Tagger, known: Metre, signatures: Sequence[TimeSignature]) -> Metre:
    """A first pass of the network settles the tempo, and a second is told it."""
    chords, periods = tagger.chords, _stated_periods(known, tagger.chords.times)
    first = tagger.first_tags(known)
    pace = find_pace(first)
    if periods is not None:
        if len(signatures) > 1:  # The stated beat is a dotted quarter note if the music says so.
            own = np.nanmedian(periods - pace)
            compound = abs(own - np.log(1.5)) < min(abs(own), abs(own - np.log(2)))
            signatures = [signature for signature in signatures if signature.compound == compound]
        pace = find_pace(first, periods - np.log(beat_ticks(signatures[0]) / TICKS))
    steps = Steps.of(tagger.tags(known, pace))
    fixed = np.union1d(known.stated_beats, known.stated_downbeats)
    steps = _with_moments(steps, fixed[~_heard_on(steps.times, fixed)], np.column_stack([chords.times, pace]))
    times, pace = steps.times, np.interp(steps.times, chords.times, pace)
    beat, downbeat = (
        np.isin(np.arange(len(times)), nearest(times, one)) for one in (fixed, known.stated_downbeats)
    )
    gaps = np.diff(times, prepend=times[0])
    pause = (gaps > _PAUSE_S) & (gaps > _PAUSE_QUARTERS * np.exp(pace))
    path = _mended(
        steps,
        signatures,
        Constraints(beat, downbeat, pause, np.ones(len(times)), np.full(len(times), -1), 0 * times),
    )
    weight = np.where(beat, np.inf, chords.size[steps.chord])
    return lay_out(path, signatures, times, pace, weight, pause, steps.swing)


def _count_bars(tagger: Tagger, known: Metre, signatures: Sequence[TimeSignature]) -> Metre:
    """Keeps the beats of `known`, and their kinds: the steps of the search are those beats."""
    heard, beats = Steps.of(tagger.tags(known)), known.beats
    place = np.interp(heard.times, beats, np.arange(len(beats))) + 0.1
    chances = np.exp(heard.count)
    count = np.tile(1e-3 * chances.mean(axis=0), (len(beats), 1))
    np.add.at(count, place.astype(int), chances * np.exp(-3 * (place[:, None] % 1)))
    gap = np.where(np.isin(VALUES, [beat_ticks(one) for one in signatures]), 0, -np.inf)
    none, every = np.zeros(len(beats), bool), np.ones(len(beats), bool)
    steps = Steps(
        np.full(len(beats), -1),
        beats,
        np.tile(gap, (len(beats), 1)),
        np.zeros((len(beats), heard.phase.shape[1])),
        np.log(count / count.sum(axis=1, keepdims=True)),
        none,
    )
    compound = np.array([signature.compound for signature in known.signatures_at(beats)], int)
    trust = np.full(len(beats), max(1, len(heard.times) / len(beats)))
    path = _mended(
        steps,
        signatures,
        Constraints(every, np.isin(beats, known.stated_downbeats), none, trust, compound, 0 * beats),
    )
    lines = np.flatnonzero(path.place == 0) if (path.place == 0).any() else np.zeros(1, int)
    changes = [(float(beats[line]), signatures[path.signature[line]]) for line in lines.tolist()]
    return Metre(beats, beats[lines]).with_signatures(changes)


def _mended(steps: Steps, signatures: Sequence[TimeSignature], known: Constraints) -> Path:
    """Where a stated downbeat shows the network to be out, it is taken to be out until it is clearly surer.

    Trusted at once, it would meet the downbeat with two odd bars, and leave the rest as it was. Never trusted
    again, it would let a slip in one passage shift all the bars that were right.
    """
    if not known.downbeat.any():
        return search(steps, signatures, known)
    free = search(steps, signatures, known._replace(downbeat=np.zeros_like(known.downbeat)))
    wrong = known.downbeat & (free.place > 0)
    if not wrong.any():
        return free
    bars = np.array([beat_ticks(one) * one.beats_per_bar for one in signatures])[free.signature]
    irregular = (np.roll(free.place, 1) + free.advance) % bars != free.place
    run = np.cumsum(irregular | (free.signature != np.roll(free.signature, 1)) | known.pause)
    # Each step goes by the nearest stated downbeat, but not by one that only closes the passage.
    lines = np.flatnonzero(known.downbeat)
    lines = lines[:-1] if len(lines) > 1 and lines[-1] == len(run) - 1 else lines
    line = lines[nearest(lines, np.arange(len(run)))]
    away = abs((place := np.cumsum(free.advance / bars)) - place[line])
    out = run[line] == run
    if len(heard := np.flatnonzero(free.place == 0)):
        chances = moving_mean(downbeat_chances(steps)[heard], _SURE_BARS)
        sure = np.interp(place, place[heard], chances)
        # It is less sure in the first bars that it is shown, which says nothing of the music.
        there = np.maximum(sure[line], np.interp(place[line] + _HELD_BARS, place[heard], chances))
        surer = np.cumsum(sure > there + _SURER)
        out &= surer == surer[line]
    out = wrong[line] & (out | (away <= _HELD_BARS))
    # An odd bar, if one is needed, goes as far from the stated line as it can.
    reach = np.zeros(len(run))
    np.maximum.at(reach, line, away * out)
    odd_cost = _NEAR_ODD_BAR_COST * out * (1 - away / (reach[line] + 1))
    return search(steps, signatures, known._replace(trust=known.trust * ~out, odd_cost=odd_cost))


def _stated_periods(known: Metre, times: Array) -> Array | None:
    """`[times]`: the log seconds to a beat, by the stated tempo or among stated beats, and else NaN."""
    if known.stated_tempo:
        return np.full(len(times), np.log(60 / known.stated_tempo))
    periods = np.log(gaps := _tapped_gaps(known.stated_beats, times))
    return periods if np.isfinite(gaps).any() else None


def _tapped_gaps(tapped: Array, times: Array) -> Array:
    """`[times]`: the length of the stated beat in which each lies, or NaN outside the runs of them."""
    if len(tapped) < 3:
        return np.full(len(times), np.nan)
    gaps = np.diff(tapped, prepend=-np.inf, append=np.inf)[np.searchsorted(tapped, times)]
    return np.where(gaps < _TAPPED_GAP * min(np.median(np.diff(tapped)), 60 / SLOWEST_TEMPO), gaps, np.nan)


def _with_moments(steps: Steps, silent: Array, paces: Array) -> Steps:
    """With a step at each `silent` time, whose gaps go by the clock. `paces` is `[n, 2]`: seconds, pace."""
    if not len(silent):
        return steps
    at = np.searchsorted(steps.times, silent)
    added = at + np.arange(len(at))
    steps = steps.select(np.insert(np.arange(len(steps.times)), at, at.clip(max=len(steps.times) - 1)))
    steps.chord[added], steps.times[added], steps.phase[added] = -1, silent, 0
    steps.count[added] = -np.log(steps.count.shape[1])
    cut = np.intersect1d(np.union1d(added, added + 1), np.arange(1, len(steps.times)))
    ticks = TICKS * (steps.times[cut] - steps.times[cut - 1]) / np.exp(np.interp(steps.times[cut], *paces.T))
    plain = np.log(np.gcd(VALUES, TICKS))
    steps.gap[cut] = log_softmax(
        plain - (np.log((VALUES + 1) / (ticks[:, None] + 1)) / _TIMED_GAP_SPREAD) ** 2 / 2
    )
    return steps


def _heard_on(rising: Array, times: Array) -> Array:
    """`[times]`: whether each is heard as on one of `rising`."""
    if not len(rising):
        return np.zeros(len(times), bool)
    return np.asarray(abs(rising[nearest(rising, times)] - times) < SAME_TIME_SECONDS)


def _with_stated(beats: Array, known: Metre) -> Array:
    """A stated time takes the place of the nearest beat, and a run of stated beats that of all within it."""
    tapped, lines = known.stated_beats, known.stated_downbeats
    kept = np.isnan(_tapped_gaps(tapped, beats))
    kept[nearest(beats, np.union1d(tapped, lines))] = False
    # A stated bar line may lie a hair from a stated beat.
    return np.unique(np.concatenate([beats[kept], tapped[~_heard_on(lines, tapped)], lines]))


def _steady(onsets: Array, tempo: float | None) -> Array:
    period = 60 / (tempo or _DEFAULT_TEMPO)
    return np.asarray(onsets.min() + period * np.arange(np.ptp(onsets) // period + 2))


def covering(beats: Array, onsets: Array) -> Array:
    """Carried on at the same pace, from the first onset or before it to past the last."""
    opening, closing = np.median(np.diff(beats[:5])), np.median(np.diff(beats[-5:]))
    before = np.arange(np.ceil((beats[0] - onsets.min() - SAME_TIME_SECONDS) / opening), 0, -1)
    after = np.arange(1, (onsets.max() + SAME_TIME_SECONDS - beats[-1]) // closing + 2)
    beats = np.concatenate([beats[0] - opening * before, beats, beats[-1] + closing * after])
    beats[0] = min(beats[0], onsets.min())
    return beats
