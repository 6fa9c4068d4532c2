"""Edits of the beats."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array, nearest
from notewright.edits.bars import OPENING_BARS, own_lines, reopened, without_bars
from notewright.edits.checks import analysed_metre, check_range, check_times
from notewright.errors import UsageError
from notewright.performance import DENOMINATORS, Metre, Performance
from notewright.performance.chords import chord_begins
from notewright.performance.stating import QUICKEST_TEMPO, SLOWEST_TEMPO, all_stated, known_lines

_CLOSEST_SECONDS = 0.08
_FEWEST_TAPS = 3
_SAME_PULSE = 0.25  # as a logarithm of the tempo
_TAP_REACH = 0.2  # of the time between taps


def move_beat(performance: Performance, time: float, to: float) -> Performance:
    """The beat nearest to `time` goes as far `to` as its neighbours allow, and all three are stated."""
    metre = analysed_metre(performance)
    check_times(performance, np.clip([time, to], 0, None))
    index = int(nearest(metre.beats, np.array(time)))
    before, old, after = np.r_[-np.inf, metre.beats, np.inf][index : index + 3]
    new = np.clip(to, min(before + _CLOSEST_SECONDS, old), max(after - _CLOSEST_SECONDS, old))
    moved = metre.warped(lambda times: np.where(abs(times - old) < 1e-3, new, times))
    # Stated beats with no others between them tell the tempo, which one alone would get wrong.
    stated = np.union1d(moved.stated_beats, moved.beats[max(index - 1, 0) : index + 2])
    return replace(performance, metre=replace(moved, stated_beats=stated, stated_tempo=metre.stated_tempo))


def tap_beats(performance: Performance, times: Sequence[float]) -> Performance:
    """These are all the beats of their stretch, each taken to mean a chord near it. Later ones follow."""
    metre, taps = analysed_metre(performance), np.unique(np.array(times, float))
    if len(taps) < _FEWEST_TAPS:
        raise UsageError(f"Tap at least {_FEWEST_TAPS} beats in a row.")
    check_times(performance, taps)
    check_range("tapped tempo", np.rint(60 / np.diff(taps)), SLOWEST_TEMPO, QUICKEST_TEMPO)
    period = float(np.median(np.diff(taps)))
    if len(onsets := np.sort(performance.notes.onset)):
        chords = onsets[chord_begins(onsets)]
        struck = chords[nearest(chords, taps)]
        near = abs(struck - taps) < _TAP_REACH * period
        lag = np.median((taps - struck)[near]) if near.any() else 0
        taps = np.unique(np.where(near, struck, taps - lag))

    old = np.diff(np.interp(taps, metre.beats, np.arange(len(metre.beats))))
    same_pulse = bool(abs(np.log(max(np.median(old), 1e-3))) < _SAME_PULSE)
    return _with_beats(performance, metre, taps, same_pulse or all_stated(metre.beats, metre.stated_beats))


def add_beat(performance: Performance, time: float) -> Performance:
    """A beat was missed at `time`. The later bars are counted again."""
    metre = analysed_metre(performance)
    check_times(performance, time)
    if abs(metre.beats - time).min() < _CLOSEST_SECONDS:
        raise UsageError("There is a beat there already. Choose a note between two beats.")
    index = int(np.searchsorted(metre.beats, time))
    return _with_beats(performance, metre, np.union1d(metre.beats[max(index - 2, 0) : index + 2], [time]))


def remove_beat(performance: Performance, time: float) -> Performance:
    """The beat nearest to `time` is one too many, as in a pause. The later bars are counted again."""
    metre = analysed_metre(performance)
    check_times(performance, time)
    if len(metre.beats) <= _FEWEST_TAPS:
        raise UsageError("The piece is too short for that.")
    index = int(nearest(metre.beats[1:-1], np.array(time))) + 1
    gone, following = metre.beats[index : index + 2]
    metre = replace(metre, stated_downbeats=np.setdiff1d(own_lines(metre), [gone])).with_signatures(
        [(float(following) if at == gone else at, one) for at, one in metre.signatures]
    )
    return _with_beats(performance, metre, np.setdiff1d(metre.beats[max(index - 2, 0) : index + 3], [gone]))


def _with_beats(performance: Performance, metre: Metre, taps: Array, same_pulse: bool = True) -> Performance:
    """With `taps` as the only beats of their stretch. Without the `same_pulse`, later ones are dropped."""
    margin = np.diff(taps).min() / 2
    start, end = taps[0] - margin, taps[-1] + margin

    def outside(beats: Array) -> Array:
        return np.asarray(beats[(beats < start) | (beats > end)])

    tapped = replace(
        metre,
        beats=np.union1d(outside(metre.beats), taps),
        stated_beats=np.union1d(outside(metre.stated_beats), taps),
        stated_downbeats=own_lines(metre),
        stated_tempo=metre.stated_tempo if same_pulse else None,
    )
    if not len(before := metre.downbeats[metre.downbeats < start][OPENING_BARS:]):
        return replace(performance, metre=without_bars(tapped, -np.inf, end, not same_pulse))
    return replace(performance, metre=reopened(tapped, float(before[-1]), end, not same_pulse))


def double_values(performance: Performance) -> Performance:
    """Every note is written twice as long, so that each bar becomes two."""
    metre = analysed_metre(performance)
    if any(signature.compound for _, signature in metre.signatures):
        return _in_other_units(performance, metre, 0.5)
    starts, count = nearest(metre.beats, metre.downbeats), len(metre.beats)
    middles = starts + np.array([one.beats_per_bar / 2 for one in metre.signatures_at(metre.downbeats)])
    lines = np.union1d(starts, middles[middles < np.append(starts[1:], count - 1)])
    return _counted_at(performance, metre, np.arange(2 * count - 1) / 2, lines)


def halve_values(performance: Performance) -> Performance:
    """Every note is written half as long, so that each two bars become one."""
    metre = analysed_metre(performance)
    if any(signature.compound for _, signature in metre.signatures):
        return _in_other_units(performance, metre, 2)
    stated = known_lines(replace(metre, stated_downbeats=own_lines(metre)))
    # The pairs begin afresh at each bar line that must stay.
    kept = nearest(metre.downbeats, np.append(metre.downbeats[0], stated))
    lines = nearest(metre.beats, metre.downbeats[_every_second([*np.unique(kept), len(metre.downbeats)])])
    return _counted_at(
        performance, metre, _every_second([-(lines[0] % 2), *lines, len(metre.beats) + 1]), lines
    )


def _every_second(edges: Sequence[int]) -> Array:
    """From each edge until the next."""
    return np.concatenate([np.arange(start, stop, 2) for start, stop in pairwise(edges)])


def _counted_at(performance: Performance, metre: Metre, places: Array, lines: Array) -> Performance:
    """With beats and bar lines at those places among the old beats. A stated tempo makes them last."""
    old, count = metre.beats, np.arange(len(metre.beats))
    carried_on = np.r_[-1, count, len(old)], np.pad(old, 1, "reflect", reflect_type="odd")
    beats, downbeats = (np.interp(some, *carried_on) for some in (places, lines))
    if len(beats) < 2:
        raise UsageError("The piece is too short for that.")
    tempo = 60 / float(np.median(np.diff(beats)))
    if not SLOWEST_TEMPO <= tempo <= QUICKEST_TEMPO:
        limits = f"{SLOWEST_TEMPO} to {QUICKEST_TEMPO}"
        raise UsageError(f"That would make {tempo:.0f} beats a minute, and a score can have from {limits}.")
    counted = replace(
        metre,
        beats=beats,
        downbeats=downbeats,
        stated_beats=beats[np.interp(places, count, np.isin(old, metre.stated_beats)) == 1],
        stated_downbeats=downbeats
        if all_stated(metre.downbeats, metre.stated_downbeats)
        else metre.stated_downbeats,
        stated_signature=metre.stated_signature or not metre.changes,
        stated_tempo=tempo,
    )
    return replace(performance, metre=counted)


def _in_other_units(performance: Performance, metre: Metre, factor: float) -> Performance:
    """A dotted beat has no halves, so compound time keeps its beats and changes its denominators."""
    check_range(
        "time signature's lower number",
        [one.denominator * factor for _, one in metre.signatures],
        min(DENOMINATORS),
        max(DENOMINATORS),
    )
    signatures = [
        (time, replace(one, denominator=round(one.denominator * factor), stated=True))
        for time, one in metre.signatures
    ]
    return replace(performance, metre=metre.with_signatures(signatures))
