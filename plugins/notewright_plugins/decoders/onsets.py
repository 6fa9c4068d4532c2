"""Notes led by their onsets."""

from dataclasses import dataclass

import numpy as np

from notewright import Notes, Performance, Predictions, Shapes
from notewright.options import Fraction
from notewright.performance import KEYS, LOWEST_KEY
from notewright_plugins.decoders.runs import adjusted, runs


@dataclass(frozen=True)
class OnsetLed:
    """A note for each peak of the `onset` output, with its velocity, its end and the pedal."""

    threshold: Fraction = 0.7

    def __call__(self, predictions: Predictions, sensitivity: float = 0.5) -> Performance:
        out, grid = predictions.outputs, predictions.grid
        onset = np.pad(out["onset"].T, ((0, 0), (1, 1)))
        mid = onset[:, 1:-1]
        key, frame = np.nonzero(
            (mid > adjusted(self.threshold, sensitivity)) & (mid >= onset[:, :-2]) & (mid > onset[:, 2:])
        )
        start = np.maximum(frame + 2 * out["shift"][frame, key] - 1, 0)
        n = len(out["onset"]) + 3
        quiet = np.flatnonzero(np.pad(out["sounding"].T, ((0, 0), (0, 3))) < 0.5)
        end = quiet[np.searchsorted(quiet, key * n + frame + 2)] % n - 0.5
        notes = Notes.from_arrays(
            grid.seconds(start),
            grid.seconds(end),
            key + LOWEST_KEY,
            np.clip(out["velocity"][frame, key] * 127, 1, 127),
            mid[key, frame],
        )
        return Performance(
            Notes.from_arrays(notes.onset, np.minimum(notes.release, notes.next_strike()), *notes.columns[2:])
        )
