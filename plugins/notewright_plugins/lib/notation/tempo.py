"""Metronome marks."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from notewright import Metre, Performance
from notewright.arrays import Array
from notewright.performance.chords import TOGETHER_SECONDS
from notewright.performance.stating import all_stated
from notewright_plugins.lib.notation.timeline import Timeline

_TEMPO_BARS = 8
_NEW_TEMPO_RATIO = 1.25
_SEQUENCED_CHANGE, _SEQUENCED_SHARE = 0.02, 0.75


def tempo_marks(performance: Performance, timeline: Timeline) -> dict[int, int]:
    """Beats a minute by the tick of a bar line: for the first note, and wherever a new tempo settles in.

    A kind of beat that comes back at an unchanged speed needs no new mark.
    """
    onsets = performance.notes.onset if len(performance.notes) else timeline.seconds[:1]
    opening, closing = timeline.beat_at(
        timeline.to_ticks([onsets.min() + TOGETHER_SECONDS, onsets.max()])
    ).tolist()
    bounds = [
        opening,
        *timeline.lines[(timeline.lines > opening) & (timeline.lines <= closing)].tolist(),
        max(opening, closing) + 1,
    ]
    # The beats of a pause only fill it.
    struck = set(timeline.bar_at(timeline.to_ticks(onsets + TOGETHER_SECONDS)).tolist())
    numbers = timeline.bar_at(timeline.ticks[bounds[:-1]]).tolist()
    sounding = [bar for number, bar in zip(numbers, pairwise(bounds), strict=True) if number in struck]
    sequenced, marks, seen, ticks_a_minute = _is_sequenced(performance.metre or Metre()), {}, set(), 0.0
    for beat, bars in groupby(sounding or [(bounds[0], bounds[1])], lambda bar: int(timeline.beats[bar[0]])):
        for number, (first, tempo) in enumerate(_sections(np.diff(timeline.seconds), list(bars), sequenced)):
            if number or beat not in seen or abs(tempo * beat - ticks_a_minute) > beat:
                marks[int(timeline.barlines[timeline.bar_at(timeline.ticks[first])])] = max(1, round(tempo))
            ticks_a_minute = tempo * beat
        seen.add(beat)
    return marks


def _sections(periods: Array, bars: list[tuple[int, int]], sequenced: bool) -> Iterator[tuple[int, float]]:
    """The first beat and the tempo of each. `bars` are spans of beats."""
    own = [sorted(periods[first:stop].tolist()) for first, stop in bars]
    tempos = [60 / bar[len(bar) // 2] for bar in own]
    current = 60 / periods[bars[0][0]] if sequenced else float(np.median(tempos[:_TEMPO_BARS]))
    marks = {0: current}
    for number in range(1, len(bars)):
        ahead = tempos[number : number + _TEMPO_BARS]
        far = min(ahead) > current * _NEW_TEMPO_RATIO or max(ahead) < current / _NEW_TEMPO_RATIO
        even = sequenced and own[number][-1] < own[number][0] * 1.0001
        if even and abs(ahead[0] / current - 1) > _SEQUENCED_CHANGE:
            marks[number] = current = ahead[0]
        elif far and number >= _TEMPO_BARS // 2 and len(ahead) == _TEMPO_BARS:
            marks[number] = current = float(np.median(ahead))
    for (first, tempo), stop in zip(marks.items(), [*marks, len(bars)][1:], strict=True):
        yield bars[first][0], tempo if sequenced else 60 / float(np.median(np.concatenate(own[first:stop])))


def _is_sequenced(metre: Metre) -> bool:
    """A sequencer's beats are mostly of exactly one length, and a pianist's are not."""
    even = np.isclose(np.diff(metre.beats[:-1]), np.diff(metre.beats[1:]), 1e-4)
    return all_stated(metre.beats, metre.stated_beats) and bool(even.sum() > _SEQUENCED_SHARE * len(even))
