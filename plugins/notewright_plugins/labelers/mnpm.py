"""The source paper's target: the musical note probability matrix."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from notewright import Grid, Performance
from notewright.arrays import Array
from notewright.data import Label
from notewright.instruments import PITCHES


@dataclass(frozen=True)
class Mnpm:
    """The label `mnpm`, `[frames, 128]`: 1 where a note of that pitch has `begin <= step < end`.

    sustain: a note ends when it stops sounding, which the pedal may delay; otherwise when its key is up.
    """

    sustain: bool = True

    label_types: ClassVar = {"mnpm": Label("binary", lowest_pitch=0)}

    def __call__(self, performance: Performance, grid: Grid, frames: int) -> dict[str, Array]:
        notes = performance.notes
        ends = performance.sound_ends() if self.sustain else notes.release
        begin, end = np.searchsorted(grid.seconds(np.arange(frames)), [notes.onset, ends])
        matrix = np.zeros((frames, PITCHES), np.float32)
        for first, stop, pitch in zip(begin, end, notes.pitch, strict=True):
            matrix[first:stop, pitch] = 1
        return {"mnpm": matrix}
