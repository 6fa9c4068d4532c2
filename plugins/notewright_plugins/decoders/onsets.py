"""Notes led by their onsets, with their ends and the pedal chosen together."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Interval

from notewright import Notes, Performance, Predictions, Shapes
from notewright.instruments import LOWEST_KEY
from notewright.options import Fraction
from notewright.performance import adjusted
from notewright_plugins.decoders.endings import find_ends
from notewright_plugins.decoders.evenness import evened
from notewright_plugins.decoders.pedal import find_presses, find_releases
from notewright_plugins.decoders.strokes import find_strokes

_LABELS = {"onset", "shift", "velocity", "offset", "sounding", "key_down", "pedal"}
_CLOSEST_SECONDS = 0.04  # no key repeats faster
_SHORTEST_SECONDS = 0.02


@dataclass(frozen=True)
class OnsetLed:
    """A note for each peak of the `onset` output, with velocity, key release and pedal.

    threshold: the confidence that a note needs: its onset's probability, weighed with what surrounds it.
    pedal_threshold: how probable the pedal must be, to count as down.
    evenness: how far the velocities of keys that sound too loud or soft all through a recording are evened.
    late_ms: how late the network hears an onset on real pianos, which is taken off.
    """

    threshold: Fraction = 0.6
    pedal_threshold: Fraction = 0.5
    evenness: Fraction = 0.6
    late_ms: Annotated[float, Interval(ge=-50, le=50)] = 0

    def check(self, shapes: Shapes) -> None:
        if not shapes.labels.keys() >= _LABELS:
            raise ValueError("it needs onsets, note ends and pedal: use the labeler piano")

    def __call__(self, predictions: Predictions, sensitivity: float = 0.5) -> Performance:
        outputs, grid = predictions.outputs, predictions.grid
        key, frame, confidence = find_strokes(outputs, grid, adjusted(self.threshold, sensitivity))
        within_frame = 2 * outputs["shift"][frame, key].astype(float) - 1
        start = np.maximum(frame + within_frame - grid.frames(self.late_ms / 1000), 0)
        distinct = (np.diff(key, prepend=-1) > 0) | (
            grid.seconds(np.diff(start, prepend=0)) > _CLOSEST_SECONDS
        )
        key, frame, start, confidence = (column[distinct] for column in (key, frame, start, confidence))
        restrike = np.where(np.diff(key, append=-1) == 0, np.roll(start, -1), np.inf)

        onset, limit = grid.seconds(start), grid.seconds(restrike)
        sound_end, key_up = (
            np.clip(
                grid.seconds(find_ends(held, offsets, key, frame, restrike)), onset + _SHORTEST_SECONDS, limit
            )
            for held, offsets in ((outputs["sounding"], outputs["offset"]), (outputs["key_down"], None))
        )
        presses = find_presses(outputs["pedal"], self.pedal_threshold, grid)
        release = find_releases(np.minimum(key_up, sound_end), sound_end, presses)
        velocity = np.clip(127 * outputs["velocity"][frame, key], 1, 127)
        notes = Notes.from_arrays(onset, release, key + LOWEST_KEY, velocity, confidence)
        return Performance(notes, presses)

    def finish(self, performance: Performance) -> Performance:
        return replace(performance, notes=evened(performance.notes, self.evenness))
