"""Signatures that hold from a time on, as lists of `(seconds, signature)` in order."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from notewright.arrays import Array

SAME_SECONDS = 1e-6
"""Times that differ by less have only been rounded differently."""

type Changes[Value] = tuple[tuple[float, Value], ...]


def within[Value](changes: Sequence[tuple[float, Value]], start: float, end: float) -> Changes[Value]:
    """The one in force at `start`, and those after it before `end`."""
    first = max(bisect_right(changes, start + SAME_SECONDS, key=itemgetter(0)) - 1, 0)
    return (*changes[first : first + 1], *(change for change in changes[first + 1 :] if change[0] < end))


def warped[Value](changes: Changes[Value], move: Callable[[Array], Array]) -> Changes[Value]:
    if not changes:
        return changes
    times, values = zip(*changes, strict=True)
    return tuple(zip(move(np.array(times)).tolist(), values, strict=True))


def without_repeats[Value](changes: Iterable[tuple[float, Value]]) -> Changes[Value]:
    """Of several at one time the last holds, and one that changes nothing is left out."""
    last_of_each = dict(sorted(changes, key=itemgetter(0))).items()
    return tuple(next(run) for _, run in groupby(last_of_each, itemgetter(1)))
