"""Thresholds on probabilities over time, which the decoders share."""

import numpy as np

from notewright.arrays import Array


def log_odds(probability: Array | float, doubt: float) -> Array:
    """Of a probability that is kept `doubt` away from 0 and 1."""
    clipped = np.clip(probability, doubt, 1 - doubt, dtype=float)
    odds: Array = np.log(clipped / (1 - clipped))
    return odds


def runs(probabilities: Array, on: float, off: float) -> tuple[Array, Array, Array, Array]:
    """The stretches of `[frames, columns]` that stay above `off` and somewhere exceed `on`.

    Returns the column, the first frame, the frame after the last, and the peak of each.
    """
    length = len(probabilities) + 2
    flat = np.pad(probabilities.T, ((0, 0), (1, 1))).ravel()
    edges = np.flatnonzero(np.diff(flat > min(on, off))) + 1
    peak = np.maximum.reduceat(flat, edges)[::2]
    first, stop = edges.reshape(-1, 2)[peak > on].T
    return first // length, first % length - 1, stop % length - 1, peak[peak > on]
