"""Moves a hand's onsets onto divisions of the beat that can be written."""

import numpy as np

from notewright.arrays import Array
from notewright_plugins.lib.notation.timeline import QUARTER, SHORTEST, Timeline

# What each number of equal parts costs, beside the distances that the notes move.
_DIVISIONS = {1: 0, 2: 0, 3: 0.3, 4: 0.2, 5: 0.8, 6: 0.6, 7: 1.0, 8: 0.7, 10: 1.6, 12: 1.4, 14: 2.0, 16: 1.6}
_MOVE_COST, _MERGE_COST = 12.0, 3.0


def cells(timeline: Timeline, ticks: Array) -> tuple[Array, Array]:
    """The start and the length of the stretch that holds each tick: a plain note, and a quarter at most."""
    beat = timeline.beat_at(ticks)
    length = np.minimum(timeline.beats[beat] // np.where(timeline.compound[beat], 3, 1), QUARTER)
    return ticks - (ticks - timeline.ticks[beat]) % length, length


def writable(timeline: Timeline, ticks: Array) -> Array:
    """A cell stays if it is in fifths or sevenths, or each of its halves is in halves or thirds."""
    distinct, index = np.unique(ticks, return_inverse=True)
    start, length = cells(timeline, distinct)
    offset, finest = distinct - start, 2 * length // SHORTEST - 1

    def all_fit(groups: Array, parts: int) -> Array:
        group = np.unique(groups, return_inverse=True)[1]
        return np.asarray((np.bincount(group, offset * parts % length > 0)[group] == 0) & (finest >= parts))

    halves = start + (2 * offset >= length)
    fits = np.any([all_fit(halves, parts) for parts in (1, 2, 3, 4, 6, 8, 12, 16)], axis=0)
    fits |= np.any([all_fit(start, parts) for parts in (5, 7, 10, 14)], axis=0)
    # Fifths and sevenths are for runs. One or two notes on them are merely out of time.
    odd = (offset * 48 % length > 0) & (
        np.searchsorted(start, start, "right") - np.searchsorted(start, start) < 4
    )
    for cell in np.unique(start[~fits | odd]).tolist():
        inside = slice(*np.searchsorted(start, [cell, cell + 1]))
        size = int(length[inside][0])
        distinct[inside] = cell + _respread(offset[inside] / size, int(finest[inside][0])) * size // _FINE
    return np.asarray(distinct[index])


_FINE = int(np.lcm.reduce(list(_DIVISIONS)))


def _respread(places: Array, most_parts: int) -> Array:
    """Rising places from 0 to 1, on the division that suits them best, in parts of `_FINE`."""
    best, least = np.zeros(len(places), int), np.inf
    for parts, cost in _DIVISIONS.items():
        if parts > most_parts or (parts in (5, 7, 10, 14) and len(places) < parts - 1):
            continue
        slots = np.rint(places * parts).astype(int).clip(max=parts - 1)
        if len(places) <= parts:  # Each note gets a part of its own.
            order = np.arange(len(places))
            slots = np.minimum(np.maximum.accumulate(slots - order), parts - len(places)) + order
        cost += _MOVE_COST * abs(slots / parts - places).sum() + _MERGE_COST * (np.diff(slots) == 0).sum()
        if cost < least:
            best, least = slots * (_FINE // parts), cost
    return best
