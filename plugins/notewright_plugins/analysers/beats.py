"""Beats and bars."""

from dataclasses import dataclass, replace

import numpy as np

from notewright.options import Positive
from notewright.performance import Metre, Performance


@dataclass(frozen=True)
class BeatTracker:
    """Lays a steady grid of beats and bars from the first note.

    tempo: beats a minute.
    meter: the time signature, such as "6/8".
    """

    tempo: Positive | None = None
    meter: str | None = None

    def __call__(self, performance: Performance) -> Performance:
        onsets = performance.notes.onset if len(performance.notes) else np.zeros(1)
        period = 60 / (self.tempo or 100)
        beats = np.arange(onsets[0], onsets[-1] + 2 * period, period)
        metre = Metre(beats, beats, *map(int, (self.meter or "4/4").split("/")))
        return replace(performance, metre=replace(metre, downbeats=beats[:: metre.beats_per_bar]))
