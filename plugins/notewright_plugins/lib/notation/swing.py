"""Whether eighth notes are played long and short, and are to be written even."""

from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright_plugins.lib.notation.timeline import QUARTER, Timeline

_EARLIEST, _LATEST = 0.56, 0.76
_TRIPLET_FEEL = 2 / 3
_SECOND_OF_THREE = 0.22, 0.44
_LEAST_SHARE, _FEWEST_BEATS = 0.7, 4


def with_swing(
    timeline: Timeline, times: Array, likely: bool, exact_too: bool, stated: bool | None
) -> Timeline:
    """With late middles if most divided beats have a chord at `times` there, and none a third of the way.

    Playing swings only where that is `likely` too, since loose dotted rhythms are timed alike. With
    `exact_too`, a sequencer's exact thirds are enough. A beat with a whole triplet keeps its middle.
    """
    place = np.interp(times, timeline.seconds, np.arange(len(timeline.seconds)))
    beat, part = place.astype(int).clip(max=len(timeline.beats) - 1), place % 1
    quarters = timeline.beats == QUARTER
    triplets = np.isin(
        np.arange(len(quarters)), beat[(part > _SECOND_OF_THREE[0]) & (part < _SECOND_OF_THREE[1])]
    )
    late = (part > _EARLIEST) & (part < _LATEST) & (quarters & ~triplets)[beat]
    middle = float(np.median(part[late])) if late.any() else _TRIPLET_FEEL
    swung, divided = (
        len(np.unique(beat[some])) for some in (late, (abs(part - 0.5) < 0.35) & quarters[beat])
    )
    exact = exact_too and abs(middle - _TRIPLET_FEEL) < 0.005 and swung >= _LEAST_SHARE * divided
    found = swung >= _FEWEST_BEATS and (exact or (likely and 2 * swung >= _LEAST_SHARE * divided))
    if not (found if stated is None else stated):
        return timeline
    return replace(timeline, middles=np.where(quarters & ~triplets, middle, 0.5))
