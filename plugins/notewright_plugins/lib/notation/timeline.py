"""Beats and bars that cover a whole performance, and the map between seconds and ticks."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from notewright import Metre, Performance
from notewright.arrays import Array

QUARTER = 10080
"""Ticks in a quarter note: triplets, quintuplets and septuplets of the shortest value are whole numbers."""
SHORTEST = QUARTER // 16
"""A 64th note."""

_DEFAULT_BEAT_SECONDS = 0.5
_SHORTEST_BEAT_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Timeline:
    """Beat `n` is at tick `n * beat` and at `seconds[n]`. `barlines` are ticks, from 0 to the last beat."""

    seconds: Array
    barlines: tuple[int, ...]
    metre: Metre

    @classmethod
    def of(cls, performance: Performance) -> Self:
        """The performance's metre (120 in 4/4 without one), carried on at both ends to whole bars."""
        metre = performance.metre or Metre(np.zeros(1), np.zeros(1))
        beats = _usable(metre.beats)
        first = performance.notes.onset.min(initial=beats[0])
        last = max(performance.duration, performance.notes.onset.max(initial=beats[-1]))
        periods = np.diff(beats) if len(beats) > 1 else np.array([_DEFAULT_BEAT_SECONDS])
        opening, closing = np.median(periods[:4]), np.median(periods[-4:])

        downbeats = np.rint(np.interp(metre.downbeats, beats, np.arange(len(beats)))).astype(int)
        starts = np.unique(downbeats).tolist() or [0]
        earliest = -math.ceil((beats[0] - first) / opening)
        latest = len(beats) + math.ceil((last - beats[-1]) / closing)
        lengths = [one.beats_per_bar for one in metre.signatures_at(beats[[0, *starts]])]
        begin = starts[0] - lengths[0] * math.ceil((starts[0] - earliest) / lengths[0])
        end = starts[-1] + lengths[-1] * math.ceil((latest + 1 - starts[-1]) / lengths[-1])
        lines = [begin]
        for (start, stop), per_bar in zip(pairwise([begin, *starts, end]), lengths, strict=True):
            if stop - start >= 2 * per_bar:
                lines.extend(range(start + per_bar, stop - per_bar + 1, per_bar))
            if stop > start:
                lines.append(stop)

        before = beats[0] + opening * np.arange(begin, 0)
        after = beats[-1] + closing * np.arange(1, end - len(beats) + 2)
        beat = round(metre.quarters_per_beat * QUARTER)
        return cls(np.concatenate([before, beats, after]), tuple((n - begin) * beat for n in lines), metre)

    @property
    def beat(self) -> int:
        """Ticks in a beat."""
        return round(self.metre.quarters_per_beat * QUARTER)

    def to_ticks(self, seconds: Any) -> Array:
        """Unrounded."""
        return np.asarray(np.interp(seconds, self.seconds, np.arange(len(self.seconds)) * self.beat))

    def nearest_barline(self, seconds: float) -> int:
        return self.barlines[int(abs(self._barline_seconds - seconds).argmin())]

    @cached_property
    def _barline_seconds(self) -> Array:
        return self.to_seconds(self.barlines)

    def to_seconds(self, ticks: Any) -> Array:
        return np.asarray(np.interp(ticks, np.arange(len(self.seconds)) * self.beat, self.seconds))


def _usable(beats: Array) -> Array:
    """At least one beat, and none on the heels of another."""
    rising = np.sort(np.asarray(beats, float)) if len(beats) else np.zeros(1)
    return rising[np.diff(rising, prepend=-np.inf) >= _SHORTEST_BEAT_SECONDS]


def is_plain(ticks: Any) -> Any:
    """Whether note values without tuplets can add up to this."""
    return ticks % (SHORTEST // 2) == 0


def is_common(ticks: Any) -> Any:
    """Whether plain values and triplets can. MuseScore rounds other ticks, and then loses the signs there."""
    return is_plain(3 * ticks)
