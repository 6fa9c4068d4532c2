"""Fermatas, and where the playing slows down and takes up its tempo again."""

from typing import NamedTuple

import numpy as np

from notewright import Performance
from notewright_plugins.lib.chords import moving_median
from notewright_plugins.lib.notation.placing import Placement

# As logarithms of a beat's stretch, and in units of the playing's usual unevenness.
_HOLD, _HOLD_SPREADS = 0.33, 6
_SLOWING, _SLOWED, _SLOWED_SPREADS = 0.07, 0.2, 4
_SHORTEST_HOLD_SECONDS, _SOUNDING_SHARE = 0.5, 0.6
_FEWEST_SLOWING, _MOST_SLOWING_BEATS = 3, 16


class Rubato(NamedTuple):
    """`words` by their ticks, and the ticks of the `fermatas`."""

    words: dict[int, str]
    fermatas: list[int]


def find_rubato(
    performance: Performance, placement: Placement, tempos: dict[int, int], in_parts: bool
) -> Rubato:
    """What stands out from the playing's own unevenness, in the spans between beats that have notes."""
    timeline, onsets = placement.timeline, np.unique(placement.ticks)
    struck = np.flatnonzero(np.isin(timeline.ticks, onsets))
    if len(struck) <= 2 * _FEWEST_SLOWING:
        return Rubato({}, [])
    ticks, seconds, beats = timeline.ticks[struck], timeline.seconds[struck], np.diff(struck)
    section = np.searchsorted(list(tempos)[1:], ticks[:-1], side="right")
    stretch = np.log(np.diff(seconds) / beats * np.array(list(tempos.values()))[section] / 60)
    spread, around = np.median(abs(stretch - moving_median(stretch, 8))), moving_median(stretch, 2)

    # A hesitation may come after any note. A fermata is on a long one, which sounds on.
    ends = np.zeros(len(onsets))
    np.maximum.at(ends, np.searchsorted(onsets, placement.ticks), performance.sound_ends())
    index, extra = np.searchsorted(onsets, ticks), np.diff(seconds) * (1 - np.exp(around - stretch))
    held = (stretch - around > max(_HOLD, _HOLD_SPREADS * spread)) & (extra > _SHORTEST_HOLD_SECONDS)
    held &= (np.diff(index) == 1) & (beats <= 4) & ((beats > np.median(beats)) | in_parts)
    held &= ends[index[:-1]] > seconds[:-1] + _SOUNDING_SHARE * np.diff(seconds)

    words, slowing = {}, np.where(held, around, np.minimum(stretch, around + _SLOWING))
    for run in np.split(np.arange(len(beats)), np.flatnonzero(np.diff(slowing > _SLOWING)) + 1):
        own, after = slowing[run], slice(run[-1] + 1, run[-1] + 5)
        if len(run) < _FEWEST_SLOWING or own[0] <= _SLOWING or beats[run].sum() > _MOST_SLOWING_BEATS:
            continue
        closes, slowed = run[-1] >= len(beats) - 2, own[len(own) // 2 :].mean()
        if slowed > own[0] and slowed > (
            _SLOWED * 3 / 4 if closes else max(_SLOWED + _SLOWING, _SLOWED_SPREADS * spread)
        ):
            words[int(ticks[run[0]])] = "rit."
            if not closes and np.ptp(section[run[0] : after.stop]) == 0:
                words[int(ticks[after.start])] = "a tempo"
    return Rubato(words, ticks[:-1][held].tolist())
