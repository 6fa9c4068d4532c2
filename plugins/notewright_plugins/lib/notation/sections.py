"""Stretches of a performance with one kind of beat, each of which is laid out on a timeline of its own."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from notewright import Performance
from notewright.arrays import Array
from notewright_plugins.lib.metres import SAME_TIME_SECONDS


class Section(NamedTuple):
    """`performance` has the notes at `indices` of the whole. The outer ends are infinite."""

    performance: Performance
    indices: Array
    start: float = -np.inf
    stop: float = np.inf


def sections(performance: Performance) -> list[Section]:
    """From the first with a note to the last."""
    onsets = performance.notes.onset
    signatures = performance.metre.signatures if performance.metre and len(onsets) else ()
    starts = [next(run)[0] for _, run in groupby(signatures, lambda change: change[1].quarters_per_beat)]
    if len(starts) < 2:
        return [Section(performance, np.arange(len(onsets)))]
    owners = np.searchsorted(starts[1:], onsets + SAME_TIME_SECONDS / 2)
    first, last, stops = owners.min(), owners.max(), [*starts[1:], np.inf]
    found = []
    for number in range(first, last + 1):
        indices, start, stop = np.flatnonzero(owners == number), starts[number], stops[number]
        part = performance.select(indices).between(start, stop)
        found.append(
            Section(part, indices, start if number > first else -np.inf, stop if number < last else np.inf)
        )
    return found
