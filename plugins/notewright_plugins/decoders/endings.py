"""Where notes end, by the weight of the evidence and not at the first dip."""

import numpy as np

from notewright.arrays import Array
from notewright_plugins.decoders.runs import log_odds

_DOUBT = 0.01
_GONE = 0.05
_PATIENCE_FRAMES = 20
_OFFSET_WEIGHT = 3.0
_HELD = 0.65  # above a half, because real strings and rooms ring on longer than rendered ones


def find_ends(held: Array, offsets: Array | None, key: Array, frame: Array, restrike: Array) -> Array:
    """`[notes]` in fractional frames, for notes struck on `key` at `frame` and next at `restrike`.

    `held` is the probability, `[frames, keys]`, that a note goes on, and `offsets` that one ends there. The
    end is the split that makes most of what comes before it held and most of what comes after it not.
    """
    if not len(key):
        return np.zeros(0)
    length = len(held) + 3
    level = np.pad(held.T, ((0, 0), (0, 3))).ravel()
    first = key * length + frame + 1
    last = np.clip(
        key * length + np.rint(np.minimum(restrike, length)).astype(int), first, _given_up(level, first + 1)
    )

    counts = last - first + 1
    starts = np.cumsum(counts) - counts
    place = np.repeat(first - starts, counts) + np.arange(counts.sum())
    odds = log_odds(level[place], _DOUBT) - log_odds(_HELD, _DOUBT)
    evidence = np.cumsum(odds) - odds
    if offsets is not None:
        ending = np.pad(offsets.T, ((0, 0), (0, 3))).ravel()
        evidence += _OFFSET_WEIGHT * np.log(np.maximum(ending[place - 1], ending[place]) + 1e-3)
    best = np.flatnonzero(evidence == np.repeat(np.maximum.reduceat(evidence, starts), counts))
    stop = place[best[np.searchsorted(best, starts)]]

    before, after = level[stop - 1], level[stop]
    crossing = stop - key * length - 1 + np.clip((before - _HELD) / np.maximum(before - after, 1e-6), 0, 1)
    ends: Array = np.where(stop - key * length >= restrike - 0.5, restrike, crossing)
    return ends


def _given_up(level: Array, first: Array) -> Array:
    """The first place, from each of `first` on, where the sound is gone or has long been doubtful."""
    doubted = np.cumsum(level < 0.5, dtype=np.int32)
    gone = level < _GONE
    gone[_PATIENCE_FRAMES:] |= doubted[_PATIENCE_FRAMES:] - doubted[:-_PATIENCE_FRAMES] == _PATIENCE_FRAMES
    places = np.flatnonzero(gone)
    return places[np.searchsorted(places, first)]
