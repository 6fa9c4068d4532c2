"""Bars and beats in seconds, numbered as in the score, without the work of writing one."""

from typing import NamedTuple

import numpy as np

from notewright import Key, Metre, Performance, TimeSignature
from notewright.arrays import nearest
from notewright.performance.stating import all_stated
from notewright_plugins.lib.notation.bars import bar_number, find_bars, keys_by_tick
from notewright_plugins.lib.notation.timeline import Timeline

_PARTS = 4  # of a beat


class CountedBar(NamedTuple):
    """A pickup's `beats` begin with the one numbered `first_beat`. A long pause is one bar."""

    number: int
    start: float
    end: float
    beats: list[float]
    first_beat: int
    signature: TimeSignature
    key: Key


def counted_bars(performance: Performance) -> list[CountedBar]:
    """From the first note's to the last's."""
    timeline, notes, metre = Timeline.of(performance), performance.notes, performance.metre or Metre()
    parts = timeline.ticks[:-1, None] + timeline.beats[:, None] * np.arange(_PARTS) // _PARTS
    grid = np.append(parts, timeline.ticks[-1])
    start = nearest(grid[:-1], timeline.to_ticks(notes.onset))
    stop = np.clip(nearest(grid, timeline.to_ticks(notes.release)), start + 1, start.max(initial=0) + 1)
    bars = find_bars(
        timeline,
        grid[np.column_stack([start, stop])],
        keys_by_tick(performance, timeline),
        all_stated(metre.downbeats, metre.stated_downbeats),
    )
    edges = timeline.to_seconds([*(bar.start for bar in bars), bars[-1].stop]).tolist()
    beats = np.searchsorted(timeline.ticks, [(bar.start + 1, bar.stop) for bar in bars]).tolist()
    return [
        CountedBar(
            bar_number(bars, index),
            edges[index],
            edges[index + 1],
            [edges[index], *timeline.seconds[slice(*beats[index])].tolist()],
            bar.skipped // bar.pulse.beat + 1,
            bar.signature,
            bar.key,
        )
        for index, bar in enumerate(bars)
    ]
