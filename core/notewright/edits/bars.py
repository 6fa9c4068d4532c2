"""Edits of bar lines. A user works forwards, so each leaves the earlier bars as they are."""

from dataclasses import replace

import numpy as np

from notewright.arrays import Array, nearest
from notewright.edits.checks import analysed_metre, check_range, check_times
from notewright.errors import UsageError
from notewright.performance import SAME_SECONDS, Metre, Performance
from notewright.performance.stating import SAME_TIME_SECONDS, all_stated, known_lines, snapped

_ADJACENT_BEATS = 1.25
_ON_BEAT = 0.2
OPENING_BARS = 2


def state_downbeat(performance: Performance, time: float) -> Performance:
    """A bar begins at the beat or the chord nearest to `time`, and those after it are counted again.

    It takes the place of a bar line a beat away. In the opening bars it counts backwards too.
    """
    metre = analysed_metre(performance)
    check_times(performance, time)
    line = snapped([time], performance, metre.beats)
    if line[0] in metre.downbeats:
        return replace(
            performance, metre=replace(metre, stated_downbeats=np.union1d(metre.stated_downbeats, line))
        )

    def adjacent(times: Array) -> Array:
        return np.asarray(abs(_counted(metre, times) - _counted(metre, line)) < _ADJACENT_BEATS)

    stated = own_lines(metre)
    changes = [(float(line[0]) if adjacent(np.array(at)) else at, one) for at, one in metre.changes]
    metre = replace(
        metre,
        downbeats=metre.downbeats[~adjacent(metre.downbeats)],
        stated_downbeats=stated[~adjacent(stated)],
    ).with_signatures([metre.signatures[0], *changes])
    return replace(performance, metre=reopened(metre, float(line[0])))


def free_downbeat(performance: Performance, time: float) -> Performance:
    """The stated bar line nearest to `time` is left to the estimate again. A file's all go together."""
    metre = analysed_metre(performance)
    check_times(performance, time)
    if not len(metre.stated_downbeats):
        raise UsageError("No bar line is stated.")
    if not len(lines := own_lines(metre)):
        return replace(performance, metre=replace(metre, stated_downbeats=lines))
    index = nearest(lines, np.array(time))
    metre = replace(metre, stated_downbeats=np.delete(lines, index))
    others = known_lines(metre)
    start = others[others <= lines[index]].max(initial=-np.inf)
    return replace(performance, metre=without_bars(metre, start, start))


def set_pickup(performance: Performance, beats: float) -> Performance:
    """The first bar line comes so many beats after the first note; with 0, that note begins a bar."""
    metre, onsets = analysed_metre(performance), performance.notes.onset
    check_range("pickup in beats", beats, 0, metre.beats_per_bar)
    if not len(onsets):
        raise UsageError("A pickup needs notes.")
    place = float(_counted(metre, onsets.min())) + beats
    place = round(place) if abs(place - round(place)) < _ON_BEAT else place
    time = float(
        np.clip(
            np.interp(place, np.arange(len(metre.beats)), metre.beats), onsets.min(), performance.duration
        )
    )
    # An earlier pickup gives way.
    lines, second = own_lines(metre), place + metre.beats_per_bar - _ON_BEAT
    metre = replace(metre, stated_downbeats=lines[_counted(metre, lines) > second])
    near = float(snapped([time], performance, metre.beats)[0])
    line = near if abs(_counted(metre, np.array(near)) - place) < _ON_BEAT else time
    return replace(performance, metre=reopened(metre, line))


def own_lines(metre: Metre) -> Array:
    """The stated downbeats, but not a file's, which give way to an edit."""
    from_file = all_stated(metre.beats, metre.stated_beats) and all_stated(
        metre.downbeats, metre.stated_downbeats
    )
    return metre.stated_downbeats[:0] if from_file else metre.stated_downbeats


def reopened(metre: Metre, line: float, until: float = -np.inf, with_beats: bool = False) -> Metre:
    """With `line` stated, and no estimates from there to the next known bar line after `until`."""
    opening = (metre.downbeats < line).sum() <= OPENING_BARS and not (known_lines(metre) < line).any()
    metre = replace(metre, stated_downbeats=np.union1d(metre.stated_downbeats, [line]))
    return without_bars(metre, -np.inf if opening else line, max(line, until), with_beats)


def without_bars(metre: Metre, start: float, until: float, with_beats: bool = False) -> Metre:
    """From `start` to the next known bar line after `until`. The analyser fills in such a gap alone."""
    known = known_lines(metre)
    stop = known[known > until + SAME_TIME_SECONDS].min(initial=np.inf)

    def outside(times: Array) -> Array:
        return np.asarray(times[(times < start - SAME_TIME_SECONDS) | (times > stop - SAME_SECONDS)])

    lines = outside(metre.downbeats)
    if with_beats:
        return replace(metre, downbeats=lines, beats=outside(metre.beats))
    # With no bar left, the analyser would choose the time signature anew.
    return replace(metre, downbeats=lines, stated_signature=metre.stated_signature or not len(lines))


def _counted(metre: Metre, times: Array) -> Array:
    """In beats from the first."""
    return np.asarray(np.interp(times, metre.beats, np.arange(len(metre.beats))))
