"""Edits of the whole piece."""

from dataclasses import replace

import numpy as np

from notewright.edits.checks import check_range, check_times
from notewright.errors import UsageError
from notewright.instruments import PITCHES
from notewright.performance import FLATTEST, SHARPEST, UNKNOWN, Key, Performance
from notewright.performance.changes import without_repeats
from notewright.performance.stating import SAME_TIME_SECONDS, restated_tempo

_LEAD_SECONDS = 0.25


def set_heading(
    performance: Performance, title: str | None = None, composer: str | None = None
) -> Performance:
    """One that is not given stays."""
    source = performance.source
    title, composer = (
        source.title if title is None else title,
        source.composer if composer is None else composer,
    )
    return replace(performance, source=replace(source, title=title, composer=composer))


def set_swing(performance: Performance, swing: bool | None) -> Performance:
    """Whether long and short eighths are written even. None leaves that to be found."""
    return replace(performance, swing=swing)


def cut(performance: Performance, start: float | None = None, end: float | None = None) -> Performance:
    """Keeps the notes struck in `[start, end)`, as after a false start. The clock begins just before them."""
    check_times(performance, [time for time in (start, end) if time is not None])
    onset = performance.notes.onset
    # A chord on the edge goes whole to one side.
    first, stop = (
        default if time is None else time - SAME_TIME_SECONDS
        for time, default in ((start, -np.inf), (end, np.inf))
    )
    if not (kept := (onset >= first) & (onset < stop)).any():
        raise UsageError("That would cut every note.")
    performance = performance.select(kept)
    zero = 0.0 if start is None else max(performance.notes.onset.min() - _LEAD_SECONDS, 0.0)
    if end is not None:
        end = max(end, performance.notes.release.max())
    performance = performance.between(zero, np.inf if end is None else end)
    if spare := performance.spare:
        heard = spare.notes[(spare.notes.onset >= first) & (spare.notes.onset < stop)]
        performance = replace(performance, spare=replace(spare, notes=heard))
    metre, source = performance.metre and restated_tempo(performance.metre), performance.source
    moved = replace(performance, metre=metre, pedal=performance.pedal.clip(zero, end)).retimed(shift=-zero)
    return replace(moved, source=replace(moved.source, start=source.start + float(zero)))


def transpose(performance: Performance, semitones: int) -> Performance:
    """Each key takes the simpler of its names. The recording no longer fits, and is let go."""
    if not semitones:
        return performance
    notes, source = performance.notes, performance.source.without_recording()
    check_range("transposed pitch", notes.pitch + float(semitones), 0, PITCHES - 1)
    times, keys = zip(*performance.keys or [(-np.inf, Key())], strict=True)
    fifths = np.array([key.fifths for key in keys])
    steps = np.array([key.transposed(semitones).fifths for key in keys]) - fifths
    spelling = notes.spelling
    if spelling is not None:
        moved = spelling + steps[np.searchsorted(times[1:], notes.onset + SAME_TIME_SECONDS)]
        spelling = np.where((spelling != UNKNOWN) & (moved >= FLATTEST) & (moved <= SHARPEST), moved, UNKNOWN)
    (_, first), *changes = without_repeats(
        (time, key.transposed(semitones)) for time, key in zip(times, keys, strict=True)
    )
    return replace(
        performance,
        notes=replace(notes, pitch=notes.pitch + semitones, spelling=spelling),
        key=performance.key and first,
        key_changes=tuple(changes),
        source=replace(source, transposition=source.transposition + semitones if performance.key else 0),
        spare=None,
    )
