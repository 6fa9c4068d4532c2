"""Which notes are struck together."""

import numpy as np

from notewright.arrays import Array

TOGETHER_SECONDS = 0.035
_WIDEST_SECONDS = 0.11


def chord_begins(onsets: Array) -> Array:
    """`[notes]`: which of the rising `onsets` begin a chord."""
    apart = np.diff(onsets, prepend=-np.inf) > TOGETHER_SECONDS
    # Without a widest span, a glissando would be one chord.
    stretch = (onsets - onsets[apart][apart.cumsum() - 1]) // _WIDEST_SECONDS
    return np.asarray(apart | (np.diff(stretch, prepend=0) > 0))
