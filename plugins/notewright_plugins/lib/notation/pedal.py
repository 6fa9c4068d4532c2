"""Pedal marks."""

import numpy as np

from notewright import Performance
from notewright_plugins.lib.notation.placing import Placement
from notewright_plugins.lib.notation.timeline import is_common

_SHORTEST_PRESS_SECONDS = 0.3
_EARLY_SECONDS, _LATE_SECONDS = 0.06, 0.8


def pedal_marks(performance: Performance, placement: Placement) -> list[tuple[int, int]]:
    """Rising `[down, up)` ticks. Pianists press just after a chord, and the mark goes under the chord.

    Dabs, which only join one note to the next, are left out.
    """
    timeline, usable = placement.timeline, is_common(placement.ticks) & placement.full
    notes, ticks = performance.notes[usable], placement.ticks[usable]
    if not len(notes):
        return []
    # The pedal comes up at a chord, or on a beat where nothing is struck.
    lines = np.union1d(ticks, timeline.ticks)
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
