"""What a performance is, and where it came from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from notewright.arrays import Array
from notewright.performance.changes import Changes, warped


@dataclass(frozen=True)
class Source:
    """The performance's time zero lies `start` seconds into the file `audio`.

    `track` is the audio track that was asked for, from 1. `tuning` has `(seconds, cents above A440)` for each
    change in the tuning that was corrected, and `tuning_cents` is its median over time. `transposition` is
    how many semitones the notes lie above what was played, so that their score can be the same in any key.
    """

    title: str = ""
    audio: Path | None = None
    start: float = 0.0
    end: float | None = None
    tuning_cents: float | None = None
    track: int | None = None
    tuning: Changes[float] = ()
    gain_control_undone: bool = False
    composer: str = ""
    transposition: int = 0

    def cents_at(self, seconds: Array) -> Array:
        """The tuning at those times."""
        starts, cents = np.array(self.tuning or [(0, self.tuning_cents or 0)], float).T
        tunings: Array = cents[np.searchsorted(starts[1:], seconds, side="right")]
        return tunings

    def warped(self, move: Callable[[Array], Array]) -> Self:
        """The recording is let go unless the notes still lie on it, as they do after a shift back."""
        moved = replace(self, tuning=warped(self.tuning, move))
        if self.audio is None:
            return moved
        shifts = move(times := np.array([0.0, 1.0, 3600.0])) - times
        if np.allclose(shifts, shifts[0]) and self.start >= shifts[0]:
            return replace(moved, start=self.start - float(shifts[0]))
        return moved.without_recording()

    def without_recording(self) -> Self:
        return replace(self, audio=None, start=0.0, end=None, track=None)

    def until(self, seconds: float) -> Self:
        """With no more of the recording than so much after time zero."""
        end = min(self.start + seconds, math.inf if self.end is None else self.end)
        return replace(self, end=end) if self.audio and end < math.inf else self
