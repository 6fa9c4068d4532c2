"""Changes to a metre that follow from what a user states."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from notewright.arrays import Array, nearest
from notewright.errors import UsageError
from notewright.performance.chords import chord_begins
from notewright.performance.document import Performance
from notewright.performance.metre import Metre, TimeSignature

SLOWEST_TEMPO, QUICKEST_TEMPO = 15, 360
SAME_TIME_SECONDS = 0.07
"""A note so close to a beat is heard as on it."""

_TEMPO_TOLERANCE = 0.15
_PHASE_QUARTERS = 0.5
_MOST_SNAP_SECONDS = 0.2


def beat_quarters(metre: Metre, beats: Array) -> Array:
    """`[beats]`: how many quarter notes each of those beats lasts."""
    return np.array([signature.quarters_per_beat for signature in metre.signatures_at(beats)])


def all_stated(times: Array, stated: Array) -> bool:
    return len(times) > 0 and bool(np.isin(times, stated).all())


def known_lines(metre: Metre) -> Array:
    """The bar lines that a search must keep: those stated, and those where the time signature changes."""
    return np.union1d(metre.stated_downbeats, [seconds for seconds, _ in metre.changes])


def is_off_tempo(beats: Array, tempo: float) -> bool:
    """Whether two or more beats come at far from so many a minute."""
    return bool(abs(np.log(np.median(np.diff(beats)) * tempo / 60)) > _TEMPO_TOLERANCE)


def restated_tempo(metre: Metre) -> Metre:
    """With any stated tempo as the beats now have it, so that it does not send them to be found again."""
    if not metre.stated_tempo or len(metre.beats) < 2:
        return metre
    tempo = 60 / float(np.median(np.diff(metre.beats)))
    return replace(metre, stated_tempo=tempo if SLOWEST_TEMPO <= tempo <= QUICKEST_TEMPO else None)


def with_tempo(metre: Metre, tempo: float, onsets: Array) -> Metre:
    """Stated beats at about that tempo stay. Others go, with all their bar lines but the first."""
    if len(metre.beats) < 2 or not all_stated(metre.beats, metre.stated_beats):
        return replace(_without_estimates(metre), stated_tempo=tempo)
    if not is_off_tempo(metre.beats, tempo):
        return metre
    first = _first_line(metre, onsets)
    return Metre(stated_downbeats=first, stated_tempo=tempo).with_signatures(metre.signatures[:1])


def with_signature(metre: Metre, signature: TimeSignature, onsets: Array) -> Metre:
    """With one time signature throughout. Stated beats are counted anew, and the bar lines that fit stay."""
    stated = [(0, replace(signature, stated=True))]
    if not metre.changes and metre.signature == signature and len(metre.downbeats):
        return metre.with_signatures(stated)
    whole_bars = all(one.quarters_per_bar % signature.quarters_per_bar == 0 for _, one in metre.signatures)
    if not whole_bars and all_stated(metre.downbeats, metre.stated_downbeats):
        metre = replace(metre, stated_downbeats=_first_line(metre, onsets))
    kept = _without_estimates(metre).with_signatures(stated)
    if len(metre.beats) < 2 or not all_stated(metre.beats, metre.stated_beats):
        return kept
    quarters, unit = (
        np.append(0, beat_quarters(metre, metre.beats[:-1]).cumsum()),
        signature.quarters_per_beat,
    )
    lines = np.interp(kept.stated_downbeats, metre.beats, quarters)
    places, phases = np.interp(onsets, metre.beats, quarters), np.arange(0, unit, _PHASE_QUARTERS)
    struck = [
        (abs((places - phase + unit / 2) % unit - unit / 2) < _PHASE_QUARTERS / 4).sum() for phase in phases
    ]
    unchanged = (np.diff(quarters) == unit).all()
    phase = 0 if unchanged else lines[0] % unit if len(lines) else phases[np.argmax(struck)]
    beats = np.interp(np.arange(phase, quarters[-1] + unit / 100, unit), quarters, metre.beats)
    return replace(kept, beats=beats, stated_beats=beats)


def snapped(times: Sequence[float], performance: Performance, beats: Array) -> Array:
    """Times that were read off a player, moved to the nearest beat, or to a chord that is clearly nearer.

    Raises `UsageError` for one after the end.
    """
    given, onsets = np.array(times), np.sort(performance.notes.onset)
    if not len(onsets):
        return given
    if (late := given.max()) > (end := performance.duration) + _MOST_SNAP_SECONDS:
        raise UsageError(f"The downbeat at {late:g} s is after the end, {end:.1f} s. Give an earlier one.")
    chords = onsets[chord_begins(onsets)]
    chord, beat = (marks[nearest(marks, given.clip(chords[0]))] for marks in (chords, beats))
    between_beats = abs(chord - given) + SAME_TIME_SECONDS < abs(beat - given)
    return np.where(between_beats & (abs(chord - given) <= _MOST_SNAP_SECONDS), chord, beat)


def with_downbeats(metre: Metre, given: Array) -> Metre:
    """With a bar line at each time. They take the place of a file's own, unless they agree with those."""
    gridded = all_stated(metre.beats, metre.stated_beats)
    lines = metre.stated_downbeats
    if len(lines) and all_stated(metre.downbeats, lines):
        if (abs(lines[nearest(lines, given)] - given) < SAME_TIME_SECONDS).all():
            return metre
        lines = lines[:0]
    kept = lines[abs(given[:, None] - lines).min(axis=0) > _MOST_SNAP_SECONDS]
    beats = metre.beats if gridded else np.zeros(0)
    return replace(_without_estimates(metre), beats=beats, stated_downbeats=np.union1d(kept, given))


def _first_line(metre: Metre, onsets: Array) -> Array:
    """The first stated downbeat from the first note on, if there is one."""
    lines = metre.stated_downbeats
    return lines[lines > min(onsets, default=0) - SAME_TIME_SECONDS][:1]


def _without_estimates(metre: Metre) -> Metre:
    return replace(metre, beats=np.zeros(0), downbeats=np.zeros(0))
