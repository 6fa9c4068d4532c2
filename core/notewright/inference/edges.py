"""A recording's two ends. A model would take an attack at the very start for the middle of a note, and the
click of a cut at the end for an attack.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from notewright.arrays import Array, decibels_to_gain, rms
from notewright.data import STANDARD_RMS, Grid
from notewright.performance import Performance

_FRAMES = 8
_BEFORE_SECONDS, _AFTER_SECONDS = 0.001, 0.03
_RISE = 2.5
_SHORTEST_SECONDS = 0.01
# How long before a cut the models place its click. The earliest get less confidence than real notes.
_CLICK_SECONDS, _EARLY_CLICK_SECONDS, _EARLY_CLICK_CONFIDENCE = 0.025, 0.05, 0.9
_SILENCE_SECONDS = 0.1
_SOUNDING_DB = -45  # against the standard level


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


@dataclass
class Extent:
    """How many `samples` have been read at `rate`, and after which of them the sound `stops`.

    The last stop may come before the end, since codecs pad a cut with silence.
    """

    rate: int
    samples: int = 0
    stops: list[int] = field(default_factory=list)

    def measure(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Passes on `[samples, channels]` blocks at the standard level."""
        for block in blocks:
            loud = np.flatnonzero(abs(block) > STANDARD_RMS * decibels_to_gain(_SOUNDING_DB))
            ends = np.r_[np.array(self.stops[-1:], int), self.samples + 1 + loud // block.shape[1]]
            self.stops[-1:] = ends[np.diff(ends, append=1 << 62) > _SILENCE_SECONDS * self.rate].tolist()
            self.samples += len(block)
            yield block

    def trim(self, performance: Performance) -> Performance:
        """With nothing before zero or after the end, and no note that may be the click of a cut."""
        duration, notes = self.samples / self.rate, performance.notes
        stops = np.array(self.stops) / self.rate
        before = np.append(stops, np.inf)[np.searchsorted(stops, notes.onset - _CLICK_SECONDS)] - notes.onset
        doubtful = notes.confidence < _EARLY_CLICK_CONFIDENCE
        click = before < np.where(doubtful, _EARLY_CLICK_SECONDS, _CLICK_SECONDS)
        notes = notes[~click & (notes.onset < duration)]
        release = notes.release.clip(_SHORTEST_SECONDS, duration)
        pedal = performance.pedal.clip(0, duration)
        return Performance(
            replace(notes, onset=notes.onset.clip(0), release=release), pedal[pedal[:, 1] > pedal[:, 0]]
        )
