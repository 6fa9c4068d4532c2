"""The sustain pedal, and key releases that agree with it."""

import numpy as np

from notewright import Grid
from notewright.arrays import Array
from notewright_plugins.decoders.runs import runs

_HYSTERESIS = 0.15
_SHORTEST_LIFT_SECONDS = 0.055  # some instruments do not damp in less than 50 ms
_SHORTEST_PRESS_SECONDS = 0.1
_LATE_PRESS_SECONDS = 0.15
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


def reconcile(key_up: Array, sound_end: Array, damped: Array, presses: Array) -> tuple[Array, Array]:
    """Key releases and presses under which each note sounds until `sound_end`, as nearly as a piano allows.

    The ear finds the end of a sound better than it finds either the key's release or the pedal's fall, so
    those two give way. `damped` marks the notes that were not cut off by their key's next stroke.
    """
    if not len(presses):
        return sound_end, presses
    down, up = presses.T.copy()
    press = np.maximum(np.searchsorted(down, sound_end) - 1, 0)
    after_fall = sound_end - down[press]
    # A note that is damped just after the pedal seems to fall shows that it fell later.
    escaped = (
        damped
        & (after_fall > 0)
        & (after_fall < _LATE_PRESS_SECONDS)
        & (up[press] - sound_end > _SHORTEST_PRESS_SECONDS)
    )
    np.maximum.at(down, press[escaped], sound_end[escaped] + _CLEARANCE_SECONDS)
    caught = (sound_end > down[press]) & (key_up < up[press]) & (sound_end < up[press] + _LATE_END_SECONDS)
    release = np.where(caught, np.clip(key_up, down[press] + _CLEARANCE_SECONDS, sound_end), sound_end)
    return release, np.stack([down, up], axis=1)
