"""Fills in a metre around what is stated, and keeps the estimates that agree with that."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array
from notewright.performance import SAME_SECONDS, Metre, Performance, TimeSignature
from notewright.performance.stating import (
    SAME_TIME_SECONDS,
    all_stated,
    is_off_tempo,
    known_lines,
    with_tempo,
)
from notewright_plugins.analysers.rhythm.tracker import covering, covers, track

_FITTING_SHARE, _FEWEST_STATED_BARS = 0.25, 3
_MOST_STRAY_NOTES, _STRAY_SHARE = 8, 0.25
_log = logging.getLogger(__name__)


def completed(performance: Performance, metre: Metre) -> Metre:
    """With beats and bars for all the notes. Each stated time signature's stretch is searched alone."""
    if metre.stated_tempo and len(metre.beats) > 1 and is_off_tempo(metre.beats, metre.stated_tempo):
        metre = with_tempo(metre, metre.stated_tempo, performance.notes.onset)
    onsets = performance.notes.onset
    for gap in _gaps(metre, onsets):
        metre = _filled(performance, metre, gap)
    miscounted = [stretch for stretch in _stretches(metre.signatures) if _miscounted(metre, stretch)]
    if len(metre.downbeats) and len(metre.beats) > 1 and not covers(metre.beats, onsets):
        metre = _carried_on(metre, onsets)
    if _is_settled(metre, onsets) and not miscounted:
        return metre
    for stretch in miscounted:
        if all_stated(metre.downbeats, known_lines(metre)) or not stretch.signature.stated:
            _log.warning("The downbeats do not fit %s, and are found again to suit it.", stretch.signature)
        if all_stated(own := stretch.own(metre.downbeats), metre.stated_downbeats):
            metre = replace(metre, stated_downbeats=np.setdiff1d(metre.stated_downbeats, own[1:]))
    # After an edit of a time signature, even the estimated ones hold.
    kept = [
        (seconds, signature)
        for (seconds, signature), (_, before) in zip(
            metre.signatures, [(0, None), *metre.signatures], strict=False
        )
        if miscounted or before is None or signature.stated or before.stated
    ]
    found = [_search(performance, metre, stretch, bool(miscounted)) for stretch in _stretches(kept)]
    beats, downbeats = (
        np.concatenate([getattr(part, name) for part in found]) for name in ("beats", "downbeats")
    )
    signatures = [
        change
        for (start, _), part in zip(kept, found, strict=True)
        for change in ((start, part.signature), *part.changes)
    ]
    return replace(metre, beats=beats, downbeats=downbeats).with_signatures(signatures)


class _Stretch(NamedTuple):
    """The seconds `[start, stop)` of one time signature."""

    start: float
    stop: float
    signature: TimeSignature

    def own(self, times: Array) -> Array:
        """Those that are heard within it."""
        return times[self.holds(times)]

    def holds(self, times: Array) -> Array:
        return (times >= self.start - SAME_TIME_SECONDS) & (times < self.stop - SAME_TIME_SECONDS)


def _stretches(signatures: Sequence[tuple[float, TimeSignature]]) -> list[_Stretch]:
    stops = [*(seconds for seconds, _ in signatures[1:]), np.inf]
    return [
        _Stretch(start, stop, signature) for (start, signature), stop in zip(signatures, stops, strict=True)
    ]


def _search(performance: Performance, metre: Metre, stretch: _Stretch, edited: bool) -> Metre:
    start, stop, signature = stretch
    inner_lines, given = stretch.own(metre.stated_downbeats), signature.stated or edited
    edges = [edge for edge in (start, stop) if np.isfinite(edge)]
    known = Metre(
        metre.beats[(metre.beats >= start - SAME_TIME_SECONDS) & (metre.beats < stop + SAME_TIME_SECONDS)],
        stated_beats=stretch.own(metre.stated_beats),
        stated_downbeats=np.union1d(inner_lines[inner_lines > start + SAME_TIME_SECONDS], edges),
        stated_tempo=metre.stated_tempo,
    ).with_signatures(
        [(start, replace(signature, stated=given)), *(one for one in metre.changes if start < one[0] < stop)]
    )
    found = track(performance.select(stretch.holds(performance.notes.onset)), known)
    beats, downbeats = (times[(times >= start) & (times < stop)] for times in (found.beats, found.downbeats))
    signatures = [(start, signature)] if given else [one for one in found.signatures if one[0] < stop]
    return Metre(beats, downbeats).with_signatures(signatures)


def _gaps(metre: Metre, onsets: Array) -> list[_Stretch]:
    """Where an edit has dropped the bar lines: from a known one or the start, to the next or the end."""
    lines, known = metre.downbeats, known_lines(metre)
    if not len(lines) or not len(metre.beats):
        return []
    edges, gaps = np.r_[-np.inf, lines, np.inf], {}
    for line in [line for line in known.tolist() if not _among(np.array([line]), lines)][::-1]:
        index = int(np.searchsorted(lines, line))
        gaps[edges[index + 1]] = line if index else -np.inf
    if lines[0] in known and (onsets < lines[0] - SAME_TIME_SECONDS).any():
        opening = ((metre.beats > onsets.min() - SAME_TIME_SECONDS) & (metre.beats < lines[0])).sum()
        if opening >= metre.beats_per_bar or metre.beats[0] >= lines[0]:  # It is more than a pickup.
            gaps[lines[0]] = -np.inf
    if not all(stop == np.inf or _among(np.array([stop]), known) for stop in gaps):
        return []
    return [
        _Stretch(max(start, own.start), min(stop, own.stop), own.signature)
        for stop, start in gaps.items()
        for own in _stretches(metre.signatures)
        if max(start, own.start) < min(stop, own.stop)
    ]


def _filled(performance: Performance, metre: Metre, gap: _Stretch) -> Metre:
    """With the gap searched in the time signature that it has, and the rest as it is."""
    beats, (start, stop, _) = gap.own(metre.beats), gap
    # A stated tempo is that of the whole piece, and this passage may have another.
    tempo = 60 / float(np.median(np.diff(beats))) if metre.stated_tempo and len(beats) > 1 else None
    found = _search(performance, replace(metre, stated_tempo=tempo), gap, True)

    def spliced(old: Array, new: Array) -> Array:
        return np.union1d(old[(old < start - SAME_TIME_SECONDS) | (old > stop - SAME_SECONDS)], new)

    return replace(
        metre, beats=spliced(metre.beats, found.beats), downbeats=spliced(metre.downbeats, found.downbeats)
    )


def _is_settled(metre: Metre, onsets: Array) -> bool:
    """Whether it has beats for all the onsets, and bars, and both agree with what is stated."""
    agrees = _among(metre.stated_beats, metre.beats) and _among(known_lines(metre), metre.downbeats)
    return covers(metre.beats, onsets) and len(metre.downbeats) > 0 and agrees


def _carried_on(metre: Metre, onsets: Array) -> Metre:
    """A few notes that were added beyond the beats are no reason to find them all again."""
    stray = (onsets < metre.beats[0]) | (onsets > metre.beats[-1])
    if stray.sum() > min(_MOST_STRAY_NOTES, _STRAY_SHARE * len(onsets)):
        return metre
    wider = covering(metre.beats, onsets)
    beats = np.union1d(
        wider[wider < metre.beats[0] - SAME_TIME_SECONDS],
        np.append(metre.beats, wider[wider > metre.beats[-1]]),
    )
    stated = beats if all_stated(metre.beats, metre.stated_beats) else metre.stated_beats
    return replace(metre, beats=beats, stated_beats=stated)


def _among(times: Array, rising: Array) -> bool:
    """Whether each is one of `rising`, but for rounding."""
    places = np.searchsorted(rising, times - SAME_SECONDS)
    return bool((np.append(rising, np.inf)[places] < times + SAME_SECONDS).all())


def _miscounted(metre: Metre, stretch: _Stretch) -> bool:
    """Whether its bars have another length than its time signature, as after an edit of that."""
    lines = stretch.own(metre.downbeats)
    if len(metre.beats) < 2 or len(lines) < 2:
        return False
    lengths = np.diff(np.rint(np.interp(lines, metre.beats, np.arange(len(metre.beats)))))
    fitting = np.mean(lengths == stretch.signature.beats_per_bar)
    if all_stated(lines, metre.stated_downbeats):  # A score may have a few bars of any length.
        return bool(len(lengths) >= _FEWEST_STATED_BARS and not fitting)
    return bool(fitting < _FITTING_SHARE)
