"""Changes of time and key, from the bar that holds a time until the next change that is stated."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array, nearest
from notewright.edits.bars import own_lines
from notewright.edits.checks import analysed_metre, check_range, check_times
from notewright.errors import UsageError
from notewright.performance import (
    DENOMINATORS,
    MOST_FIFTHS,
    MOST_UNITS,
    Key,
    Metre,
    Performance,
    TimeSignature,
)
from notewright.performance.changes import Changes, warped, without_repeats
from notewright.performance.stating import (
    SAME_TIME_SECONDS,
    all_stated,
    beat_quarters,
    restated_tempo,
    with_signature,
)


def set_key(performance: Performance, time: float, fifths: int, minor: bool = False) -> Performance:
    """Sharps count up and flats count down."""
    check_range("number of sharps", fifths, -MOST_FIFTHS, MOST_FIFTHS)
    start, key = _bar_start(performance, time), Key(fifths, minor, stated=True)
    # A bar line may have moved since a change was put on it.
    lines = analysed_metre(performance).downbeats
    changes = warped(performance.key_changes, lambda times: lines[nearest(lines, times)])
    keys, _ = _with_change(((-np.inf, performance.key or Key()), *changes), start, key)
    return replace(performance, key=keys[0][1], key_changes=keys[1:])


def set_time_signature(
    performance: Performance, time: float, numerator: int, denominator: int
) -> Performance:
    """The notes keep their values. To or from compound time, the beats are found again."""
    check_range("time signature's upper number", numerator, 1, MOST_UNITS)
    if denominator not in DENOMINATORS:
        raise UsageError(f"A time signature's lower number is one of {', '.join(map(str, DENOMINATORS))}.")
    metre, start = analysed_metre(performance), _bar_start(performance, time)
    signature, onsets = TimeSignature(numerator, denominator, stated=True), performance.notes.onset
    signatures, stop = _with_change(metre.signatures, start, signature)

    def inside(times: Array) -> Array:
        return (times >= start - SAME_TIME_SECONDS) & (times < stop - SAME_TIME_SECONDS)

    old = metre.between(start, stop)
    new = with_signature(old, signature, onsets[inside(onsets)])
    same_beat = all(one.quarters_per_beat == signature.quarters_per_beat for _, one in old.signatures)
    if same_beat:
        new = replace(new, beats=old.beats)
    elif not all_stated(old.beats, old.stated_beats):
        simple = not any(one.compound for one in (signature, *dict(old.signatures).values()))
        beats = _in_unit(old, signature.quarters_per_beat) if simple else np.zeros(0)
        new = replace(new, beats=beats, stated_beats=np.intersect1d(old.stated_beats, beats))

    # Of a file's bar lines, only the one that the new bars count from stays stated.
    pinned = own_lines(metre)
    counted_from = (
        new.stated_downbeats[:1] if len(pinned) < len(metre.stated_downbeats) else new.stated_downbeats
    )
    metre, new = replace(metre, stated_downbeats=pinned), replace(new, stated_downbeats=counted_from)

    def spliced(name: str) -> Array:
        own, others = getattr(new, name), getattr(metre, name)
        return np.union1d(others[~inside(others)], own[inside(own)])

    whole = Metre(stated_tempo=metre.stated_tempo).with_times(spliced).with_signatures(signatures)
    return replace(
        performance, metre=restated_tempo(whole) if len(new.beats) else replace(whole, stated_tempo=None)
    )


def _in_unit(metre: Metre, unit: float) -> Array:
    """Beats of so many quarter notes. They begin afresh at each bar line, if bars hold a whole number."""
    if len(metre.beats) < 2 or not len(metre.downbeats):
        return np.zeros(0)
    quarters = np.append(0, beat_quarters(metre, metre.beats[:-1]).cumsum())
    fitting = all(one.quarters_per_bar % unit == 0 for _, one in metre.signatures)
    lines = np.interp(metre.downbeats if fitting else metre.downbeats[:1], metre.beats, quarters)
    runs = pairwise([lines[0] % unit, *lines, quarters[-1] + unit / 100])
    return np.asarray(
        np.interp(np.concatenate([np.arange(*run, unit) for run in runs]), quarters, metre.beats)
    )


def _bar_start(performance: Performance, time: float) -> float:
    """Minus infinity for the bar of the first note, which may be a pickup."""
    check_times(performance, time)
    lines = analysed_metre(performance).downbeats
    start = float(lines[lines <= time + SAME_TIME_SECONDS].max(initial=-np.inf))
    return start if (performance.notes.onset < start - SAME_TIME_SECONDS).any() else -np.inf


def _with_change[Signature: Key | TimeSignature](
    changes: Changes[Signature], start: float, new: Signature
) -> tuple[Changes[Signature], float]:
    """Also gives the time until which `new` holds."""
    later = (time for time, one in changes if one.stated and time > start + SAME_TIME_SECONDS)
    stop = min(later, default=np.inf)
    kept = [(time, one) for time, one in changes if time < start - SAME_TIME_SECONDS or time >= stop]
    before = sum(time < start for time, _ in kept) - 1
    if before >= 0 and kept[before][1] == new:  # The two merge, and must stay stated.
        kept[before] = kept[before][0], new
    return without_repeats([*kept, (start, new)]), stop
