"""Dynamics and hairpins, from the velocities of whole bars."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from notewright import Performance
from notewright.arrays import Array, best_path
from notewright_plugins.lib.musicxml_in.directions import LEVELS
from notewright_plugins.lib.notation.placing import Placement
from notewright_plugins.lib.notation.timeline import is_common

# The usual velocities of pianists, which span less than those that score editors give the marks.
_PLAYED_LEVELS = {"pp": 33, "p": 46, "mp": 58, "mf": 69, "f": 83, "ff": 99}
_SPREAD, _MOST_BAR_COST, _CHANGE_COST = 8.0, 4.0, 5.0
_HAIRPIN_BARS, _FEWEST_CHORDS = (4, 3, 2, 1), 4
_LEAST_CORRELATION, _LEAST_RISE = 0.8, 12


class Dynamics(NamedTuple):
    """`levels` by their ticks. A hairpin is its two ticks, and whether it grows."""

    levels: dict[int, str]
    hairpins: list[tuple[int, int, bool]]


def find_dynamics(performance: Performance, placement: Placement) -> Dynamics:
    """None where all the notes are alike, which says nothing of how loud they are."""
    usable = placement.full & is_common(placement.ticks)
    velocity = performance.notes.velocity[usable]
    if len(velocity) < _FEWEST_CHORDS or not np.ptp(velocity):
        return Dynamics({}, [])
    ticks, chord = np.unique(placement.ticks[usable], return_inverse=True)
    loudest = np.zeros(len(ticks))
    np.maximum.at(loudest, chord, velocity)
    loudness = (loudest + np.bincount(chord, velocity) / np.bincount(chord)) / 2
    _, first, sizes = np.unique(placement.timeline.bar_at(ticks), return_index=True, return_counts=True)
    printed = np.isin(velocity, list(LEVELS.values())).mean() > 0.5
    names, levels = zip(*(LEVELS if printed else _PLAYED_LEVELS).items(), strict=True)
    misfit = ((np.add.reduceat(loudness, first) / sizes)[:, None] - levels) / _SPREAD
    costs = (
        np.minimum(misfit**2, _MOST_BAR_COST + abs(misfit)) * (sizes / np.median(sizes)).clip(max=1)[:, None]
    )
    path = best_path(-costs, _CHANGE_COST * (1 - np.eye(len(levels))))
    changes, hairpins = np.flatnonzero(np.diff(path, prepend=-1)).tolist(), []
    for before, bar in pairwise(changes):
        grows = levels[path[bar]] > levels[path[before]]
        spans = (slice(first[bar - bars], first[bar] + 1) for bars in _HAIRPIN_BARS if bar - bars > before)
        if span := next(
            (span for span in spans if _is_steady(ticks[span], loudness[span] * (1 if grows else -1))), None
        ):
            hairpins.append((int(ticks[span.start]), int(ticks[span.stop - 2]), grows))
    return Dynamics({int(ticks[first[bar]]): names[path[bar]] for bar in changes}, hairpins)


def _is_steady(ticks: Array, loudness: Array) -> bool:
    """Whether it rises all along, and not in one step."""
    if len(ticks) <= _FEWEST_CHORDS or np.ptp(loudness[:-1]) < _LEAST_RISE:
        return False
    return bool(np.corrcoef(ticks[:-1], loudness[:-1])[0, 1] > _LEAST_CORRELATION)
