"""The clock of a MIDI file."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from notewright.arrays import Array

DEFAULT_TEMPO = 500_000


@dataclass(frozen=True, eq=False)
class TempoMap:
    """From `changes[i]` on (rising ticks, the first at 0), a quarter note lasts `tempos[i]` microseconds."""

    ticks_per_quarter: int = 960
    changes: Array = field(default_factory=lambda: np.zeros(1, int))
    tempos: Array = field(default_factory=lambda: np.full(1, DEFAULT_TEMPO))

    def seconds(self, ticks: Any) -> Array:
        span = np.searchsorted(self.changes[1:], ticks, side="right")
        seconds: Array = self._starts[span] + (ticks - self.changes[span]) * self._tick_lengths[span]
        return seconds

    def ticks(self, seconds: Any) -> Array:
        """The nearest whole ticks. Times before the start become 0."""
        span = np.searchsorted(self._starts[1:], seconds, side="right")
        exact = self.changes[span] + (seconds - self._starts[span]) / self._tick_lengths[span]
        ticks: Array = np.rint(np.maximum(exact, 0)).astype(np.int64)
        return ticks

    @cached_property
    def _tick_lengths(self) -> Array:
        return self.tempos / (1e6 * self.ticks_per_quarter)

    @cached_property
    def _starts(self) -> Array:
        return np.concatenate([[0.0], np.cumsum(np.diff(self.changes) * self._tick_lengths[:-1])])
