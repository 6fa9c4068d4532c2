"""Edits of the whole piece."""

from dataclasses import replace

import numpy as np

from notewright.edits.checks import check_range, check_times
from notewright.errors import UsageError
from notewright.instruments import PITCHES
from notewright.performance import FLATTEST, SHARPEST, UNKNOWN, Key, Performance
from notewright.performance.changes import without_repeats
from notewright.performance.stating import SAME_TIME_SECONDS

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
    return replace(performance, pedal=performance.pedal.clip(zero, end)).retimed(shift=-zero)


def transpose(performance: Performance, semitones: int) -> Performance:
    """Each key takes the simpler of its names. The recording no longer fits, and is let go."""
    if not semitones:
        return performance
    notes = performance.notes
    check_range("transposed pitch", notes.pitch + float(semitones), 0, PITCHES - 1)
    times, keys = zip(*performance.keys or [(-np.inf, Key())], strict=True)
    fifths = np.array([key.fifths for key in keys])
    steps = (fifths + 7 * semitones + 6) % 12 - 6 - fifths if semitones % 12 else 0 * fifths
    spelling = notes.spelling
    if spelling is not None:
        moved = spelling + steps[np.searchsorted(times[1:], notes.onset + SAME_TIME_SECONDS)]
        spelling = np.where((spelling != UNKNOWN) & (moved >= FLATTEST) & (moved <= SHARPEST), moved, UNKNOWN)
    (_, first), *changes = without_repeats(
        (time, replace(key, fifths=key.fifths + step))
        for time, key, step in zip(times, keys, steps.tolist(), strict=True)
    )
    return replace(
        performance,
        notes=replace(notes, pitch=notes.pitch + semitones, spelling=spelling),
        key=performance.key and first,
        key_changes=tuple(changes),
        source=performance.source.without_recording(),
        spare=None,
    )
