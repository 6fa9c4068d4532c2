"""Which peaks of the onset output are notes, by their height and by what surrounds them."""

from collections.abc import Mapping

import numpy as np

from notewright import Grid
from notewright.arrays import Array
from notewright_plugins.decoders.runs import log_odds

_LOWEST_PEAK = 0.05
_RECURRENCE_SECONDS = (0.09, 0.87)  # after this stroke, and within the second that a stream waits for
_ECHO_SECONDS = 0.08
# What each cue adds to a peak's log odds: its weight, and the value at which it adds nothing.
_CUES = {
    "spread": (1.5, 0.5),
    "rise": (1.2, 0.3),
    "recurrence": (2.2, 0.25),
    "masked": (-2.5, 0.0),
    "octave below": (-0.5, 0.3),
}


def find_strokes(outputs: Mapping[str, Array], grid: Grid, threshold: float) -> tuple[Array, Array, Array]:
    """The key, the frame and the confidence of each stroke above `threshold`, by key and then by frame.

    A peak counts for more if it is broad, since doubt about its time lowers it; if the key sounds after it
    and did not before; and if the key is struck with the same others nearby, as in repeated chords. It counts
    for less if it could be a second hearing of the same stroke, or a partial of the key an octave below.
    """
    onset, sounding = outputs["onset"], outputs["sounding"]
    padded = np.pad(onset, ((1, 1), (0, 0)))
    key, frame = np.nonzero(np.greater(onset.T, min(threshold, _LOWEST_PEAK)))
    before, peak, after = (padded[frame + step, key] for step in range(3))
    highest = (peak >= before) & (peak > after)
    key, frame, peak, beside = (column[highest] for column in (key, frame, peak, np.maximum(before, after)))

    earlier, later = (sounding[np.clip(frame + step, 0, len(onset) - 1), key] for step in (-2, 2))
    nearby = np.maximum(onset, np.maximum(padded[:-2], padded[2:]))
    cues = {
        "spread": beside / peak,
        "rise": later - earlier,
        "recurrence": _chord_recurrence(nearby, key, frame, peak > 0.5, grid),
        "masked": _masked(key, grid.seconds(frame), peak),
        "octave below": (key >= 12) * nearby[frame, key - 12],
    }
    odds = log_odds(peak, 0.005) + sum(
        weight * (cues[name] - usual) for name, (weight, usual) in _CUES.items()
    )
    confidence = 1 / (1 + np.exp(-odds))
    kept = confidence > threshold
    return key[kept], frame[kept], confidence[kept]


def _masked(key: Array, seconds: Array, peak: Array) -> Array:
    """`[peaks]`: whether a higher peak of the same key comes just before or after."""
    close, rise = (np.diff(key) == 0) & (np.diff(seconds) < _ECHO_SECONDS), np.diff(peak)
    lower = np.zeros(len(key), bool)
    lower[:-1] = close & (rise > 0)
    lower[1:] |= close & (rise < 0)
    return lower


def _chord_recurrence(nearby: Array, key: Array, frame: Array, likely: Array, grid: Grid) -> Array:
    """`[peaks]`: how often the key is struck too, when the keys struck with it now are struck again.

    `nearby` is the highest onset probability within a frame, `[frames, keys]`.
    """
    nearest, furthest = np.rint(grid.frames(np.array(_RECURRENCE_SECONDS))).astype(int)
    steps = np.arange(-furthest, furthest + 1)
    others = furthest + frame[:, None] + steps[abs(steps) >= nearest]
    struck = np.zeros((len(nearby) + 2 * furthest, nearby.shape[1]), bool)
    struck[furthest + frame, key] = likely
    together = nearby[frame] > 0.5
    together[np.arange(len(key)), key] = False
    shared = np.einsum(
        "pob->po", np.bitwise_count(np.packbits(struck, 1)[others] & np.packbits(together, 1)[:, None])
    )
    again = np.pad(nearby, ((furthest, furthest), (0, 0)))[others, key[:, None]]
    share: Array = ((shared * again).sum(axis=1) + 0.2) / (shared.sum(axis=1) + 1)
    return share
