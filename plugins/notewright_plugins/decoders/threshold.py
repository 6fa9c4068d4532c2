"""Notes from a musical note probability matrix."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from notewright import Notes, Performance, Predictions, Shapes
from notewright.options import Fraction, NonNegative
from notewright.performance import adjusted
from notewright_plugins.decoders.runs import runs


@dataclass(frozen=True)
class Threshold:
    """Notes from the `mnpm` output, by a threshold with hysteresis.

    start: a note must somewhere be more probable than this.
    edge: it begins where it rises past this on the way there, even if the pitch was still sounding.
    hold: it lasts for as long as it is more probable than this.
    shortest_ms: shorter notes are dropped.
    velocity: given to every note, since the matrix has none.
    """

    start: Fraction = 0.8
    edge: Fraction = 0.6
    hold: Fraction = 0.25
    shortest_ms: NonNegative = 30
    velocity: Annotated[int, Interval(ge=1, le=127)] = 80

    def __post_init__(self) -> None:
        if self.hold > min(self.start, self.edge):
            raise ValueError("hold cannot be above start or edge")

    def check(self, shapes: Shapes) -> None:
        if "mnpm" not in shapes.labels:
            raise ValueError("it needs the label 'mnpm': use the labeler mnpm")

    def __call__(self, predictions: Predictions, sensitivity: float = 0.5) -> Performance:
        matrix, start = predictions.outputs["mnpm"], adjusted(self.start, sensitivity)
        pitch, first, _, peak = runs(matrix, start, self.edge)
        held_pitch, _, held_stop, _ = runs(matrix, start, self.hold)
        # Counted along one pitch after another, a note stops at the next end of a hold or start of a note.
        stride = len(matrix) + 1
        begins = pitch * stride + first
        ends = np.union1d(held_pitch * stride + held_stop, begins)
        stop = ends[np.searchsorted(ends, begins, side="right")] % stride
        # A note's edges lie somewhere in the hop before the frames that first show them.
        onset, release = (predictions.grid.seconds(np.maximum(frame - 0.5, 0)) for frame in (first, stop))
        long = predictions.grid.seconds(stop - first) >= self.shortest_ms / 1000
        return Performance(
            Notes.from_arrays(onset[long], release[long], pitch[long], self.velocity, peak[long])
        )
