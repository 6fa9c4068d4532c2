"""The sustain pedal, and key releases that agree with it."""

import numpy as np

from notewright import Grid
from notewright.arrays import Array
from notewright_plugins.decoders.runs import runs

_HYSTERESIS = 0.05
_SHORTEST_LIFT_SECONDS = 0.055  # some instruments do not damp in less than 50 ms
_SHORTEST_PRESS_SECONDS = 0.1
_LATE_END_SECONDS = 0.06
_CLEARANCE_SECONDS = 0.005


def find_presses(probability: Array, threshold: float, grid: Grid) -> Array:
    """`[frames, 1]` to `[presses, 2]` in seconds."""
    _, first, stop, _ = runs(probability, threshold + _HYSTERESIS, threshold)
    level, edges = np.pad(probability[:, 0], 1), np.stack([first, stop], axis=1)
    crossing = edges - 1 + (threshold - level[edges]) / (level[edges + 1] - level[edges])
    presses: Array = np.maximum(grid.seconds(crossing), 0)
    presses[1:, 0] = np.maximum(presses[1:, 0], presses[:-1, 1] + _SHORTEST_LIFT_SECONDS)
    return presses[presses[:, 1] - presses[:, 0] > _SHORTEST_PRESS_SECONDS]


def find_releases(key_up: Array, sound_end: Array, presses: Array) -> Array:
    """Key releases with which each note sounds until `sound_end`, as nearly as a piano allows.

    The ear finds the end of a sound better than it finds the key's release, so the release gives way.
    """
    if not len(presses):
        return sound_end
    down, up = presses[np.maximum(np.searchsorted(presses[:, 0], sound_end) - 1, 0)].T
    caught = (sound_end > down) & (key_up < up) & (sound_end < up + _LATE_END_SECONDS)
    return np.where(caught, np.clip(key_up, down + _CLEARANCE_SECONDS, sound_end), sound_end)
