"""Notes grouped by the moment at which they are struck, and small tools for sequences of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from notewright.arrays import Array
from notewright.performance import Notes
from notewright.performance.chords import chord_begins


@dataclass(frozen=True, eq=False)
class Chords:
    """Groups of one or more notes struck together.

    `notes` are sorted by chord, then pitch; `order` is `[notes]`, their places in the original sequence;
    `index` is `[notes]`, their chords. `first` and `size` are `[chords]`, and slice `notes`.
    """

    notes: Notes
    order: Array
    index: Array
    first: Array
    size: Array

    @classmethod
    def of(cls, notes: Notes) -> Self:
        """From at least one note, in any order."""
        by_time = np.argsort(notes.onset, kind="stable")
        begins = chord_begins(notes.onset[by_time])
        index, first = begins.cumsum() - 1, np.flatnonzero(begins)
        order = by_time[np.lexsort((notes.pitch[by_time], index))]
        return cls(notes[order], order, index, first, np.diff(first, append=len(notes)))

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def places(self) -> Array:
        """`[notes]`: where each of the original sequence is in `notes`."""
        return np.argsort(self.order)

    @property
    def last(self) -> Array:
        """`[chords]`: where each chord's top note is in `notes`."""
        return np.asarray(self.first + self.size - 1)

    @cached_property
    def chroma(self) -> Array:
        """`[chords, 12]`: the weight of each pitch class, in which long and low notes count most."""
        notes = self.notes
        weights = np.sqrt(np.clip(notes.release - notes.onset, 0.1, 1.0)) * np.exp((60 - notes.pitch) / 40)
        return np.bincount(self.index * 12 + notes.pitch % 12, weights, len(self) * 12).reshape(-1, 12)

    @cached_property
    def times(self) -> Array:
        """`[chords]`: the median onset in seconds, strictly rising."""
        onset = np.sort(self.notes.onset)
        middles = self.first + (self.size - 1) // 2, self.first + self.size // 2
        return np.asarray((onset[middles[0]] + onset[middles[1]]) / 2)

    def total(self, values: Array) -> Array:
        """`[notes]` to `[chords]`, by adding."""
        return np.add.reduceat(values, self.first)

    def most(self, values: Array) -> Array:
        """`[notes]` to `[chords]`, by taking the largest."""
        return np.maximum.reduceat(values, self.first)


def neighbours(values: Array, offsets: Array) -> Array:
    """`[n, offsets]`: the values so many places further on. The first and last are repeated outwards."""
    return np.asarray(values.take(np.arange(len(values))[:, None] + offsets, mode="clip"))


def running_total(values: Array) -> Array:
    """`[n + 1, ...]`: row `i` is the sum of the first `i` values, so any window's sum is a difference."""
    return np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])


def moving_mean(values: Array, reach: int) -> Array:
    """`[n]`: the mean of the values within `reach` places."""
    places = np.arange(len(values))
    start, end = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(values))
    totals = running_total(values)
    return np.asarray((totals[end] - totals[start]) / (end - start))


def moving_median(values: Array, reach: int) -> Array:
    """`[n]`: the median of the values within `reach` places, mirrored at the ends."""
    padded = np.pad(values, reach, "reflect")
    return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1))


def bands(values: Array, low: float, high: float, count: int) -> Array:
    """`[n, count]`: each value shared between the two nearest of evenly spaced centres."""
    place = ((values.clip(low, high) - low) * ((count - 1) / (high - low))).astype(np.float32)
    return np.asarray(np.maximum(1 - np.abs(place[:, None] - np.arange(count, dtype=np.float32)), 0))


def log_seconds(seconds: Array) -> Array:
    """A length of time on a scale from about -2 to 2."""
    return np.asarray(np.log(np.clip(seconds, 0.02, 8.0) / 0.3) / 1.3)


def touch(notes: Notes) -> Array:
    """`[notes]`: velocity against that of the notes around, whatever the level and range of the playing."""
    above = notes.velocity - moving_mean(notes.velocity, 24)
    return np.asarray(above / np.sqrt(moving_mean(above**2, 100) + 16))
