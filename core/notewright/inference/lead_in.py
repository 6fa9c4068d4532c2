"""Silence before a recording that opens on an attack, which a model would take for the middle of a note."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from notewright.arrays import Array, rms
from notewright.examples import Grid
from notewright.performance import Performance

_FRAMES = 8
_BEFORE_SECONDS, _AFTER_SECONDS = 0.001, 0.03
_RISE = 2.5
_SHORTEST_SECONDS = 0.01


def with_lead_in(blocks: Iterator[Array], grid: Grid) -> tuple[float, Iterator[Array]]:
    """The seconds of silence that were put first, none unless the sound rises at once, and all the blocks."""
    if (first := next(blocks, None)) is None:
        return 0.0, blocks
    # Differences leave out the low frequencies, of which a millisecond shows too little.
    opening, split = (
        np.diff(first[: round(_AFTER_SECONDS * grid.rate)], axis=0),
        round(_BEFORE_SECONDS * grid.rate),
    )
    rises = len(opening) > split and rms(opening[split:]) > _RISE * rms(opening[:split])
    silence = np.zeros((_FRAMES * grid.hop * bool(rises), first.shape[1]), np.float32)
    return len(silence) / grid.rate, chain([silence, first], blocks)


def without_lead_in(performance: Performance, seconds: float) -> Performance:
    """On the recording's own clock, with nothing before zero."""
    moved = performance.retimed(shift=-seconds)
    onset, release = moved.notes.onset.clip(0), moved.notes.release.clip(_SHORTEST_SECONDS)
    return Performance(
        replace(moved.notes, onset=onset, release=release), moved.pedal[moved.pedal[:, 1] > 0].clip(0)
    )
