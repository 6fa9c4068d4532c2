"""Pedal and tempo marks."""

from itertools import pairwise

import numpy as np

from notewright import Metre, Performance
from notewright.arrays import Array
from notewright_plugins.lib.metres import all_stated
from notewright_plugins.lib.notation.quantise import Placement
from notewright_plugins.lib.notation.timeline import Timeline, is_common

_SHORTEST_PRESS_SECONDS = 0.3
_EARLY_SECONDS, _LATE_SECONDS = 0.06, 0.8
_TEMPO_BARS = 8
_NEW_TEMPO_RATIO = 1.25
_SEQUENCED_CHANGE, _SEQUENCED_SHARE = 0.02, 0.75


def pedal_marks(performance: Performance, placement: Placement) -> list[tuple[int, int]]:
    """Rising `[down, up)` ticks. Pianists press just after a chord, and the mark goes under the chord.

    Dabs, which only join one note to the next, are left out.
    """
    timeline, usable = placement.timeline, is_common(placement.ticks)
    notes, ticks = performance.notes[usable], placement.ticks[usable]
    if not len(notes):
        return []
    # The pedal comes up at a chord, or on a beat where nothing is struck.
    lines = np.union1d(ticks, np.arange(0, timeline.barlines[-1] + 1, timeline.beat))
    times = timeline.to_seconds(lines)
    times[np.searchsorted(lines, ticks)] = notes.onset
    times = np.maximum.accumulate(times)

    presses = performance.pedal[np.diff(performance.pedal).ravel() >= _SHORTEST_PRESS_SECONDS]
    ups = lines[np.searchsorted((times[1:] + times[:-1]) / 2, presses[:, 1])]
    recent = np.searchsorted(notes.onset, presses[:, :1] + [-_LATE_SECONDS, _EARLY_SECONDS])
    marks: list[tuple[int, int]] = []
    for pressed, (first, stop), up in zip(presses[:, 0], recent, ups.tolist(), strict=True):
        caught = ticks[first:stop][notes.release[first:stop] > pressed]
        down = max(int(caught.min(initial=ticks[max(0, stop - 1)])), marks[-1][1] if marks else 0)
        if down < up:
            marks.append((down, up))
    return marks


def tempo_marks(timeline: Timeline, start: int, stop: int) -> dict[int, int]:
    """Beats a minute by tick: at `start`, and at each bar line before `stop` where a new tempo settles in."""
    lines = [start, *(line for line in timeline.barlines if start < line < stop), stop]
    periods = np.diff(timeline.seconds)
    tempos = np.array(
        [60 / np.median(periods[a // timeline.beat : -(-b // timeline.beat)]) for a, b in pairwise(lines)]
    )
    sequenced, even = _is_sequenced(timeline.metre), _even(timeline.seconds)
    exact = [
        sequenced and even[a // timeline.beat : b // timeline.beat - 1].all() for a, b in pairwise(lines)
    ]
    opening = start // timeline.beat
    current = 60 / periods[opening] if sequenced else np.median(tempos[:_TEMPO_BARS])
    marks = {start: current}
    for bar in range(1, len(tempos)):
        ahead = tempos[bar : bar + _TEMPO_BARS]
        far = ahead.min() > current * _NEW_TEMPO_RATIO or ahead.max() < current / _NEW_TEMPO_RATIO
        if exact[bar] and abs(tempos[bar] / current - 1) > _SEQUENCED_CHANGE:
            marks[lines[bar]] = current = tempos[bar]
        elif far and bar >= _TEMPO_BARS // 2 and len(ahead) == _TEMPO_BARS:
            marks[lines[bar]] = current = np.median(ahead)
    return {tick: max(1, round(float(tempo))) for tick, tempo in marks.items()}


def _is_sequenced(metre: Metre) -> bool:
    """A sequencer's beats are mostly of exactly one length, and a pianist's are not."""
    even = _even(metre.beats)
    return all_stated(metre.beats, metre.stated_beats) and bool(even.sum() > _SEQUENCED_SHARE * len(even))


def _even(beats: Array) -> Array:
    """`[beats - 2]`: whether each beat is exactly as long as the next."""
    return np.isclose(np.diff(beats[:-1]), np.diff(beats[1:]), 1e-4)
