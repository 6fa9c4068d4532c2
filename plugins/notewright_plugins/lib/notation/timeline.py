"""Beats and bars that cover a whole performance, and the map between seconds and ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from notewright import Metre, Performance, TimeSignature
from notewright.arrays import Array, nearest
from notewright_plugins.lib.chords import running_total

QUARTER = 10080
"""Ticks in a quarter note: triplets, quintuplets and septuplets of the shortest value are whole numbers."""
SHORTEST = QUARTER // 16
"""A 64th note."""

_DEFAULT_BEAT_SECONDS = 0.5
_SHORTEST_BEAT_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Timeline:
    """Beat `n` is at `ticks[n]` and at `seconds[n]`. `lines` are the beats that begin bars, and the last.

    `signatures` has one for each bar. `middles` is the share of each beat that its first half takes in
    playing, which is more than half where it swings.
    """

    seconds: Array
    ticks: Array
    lines: Array
    signatures: Sequence[TimeSignature]
    middles: Array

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
        seconds, bounds = np.concatenate([before, beats, after]), np.array(lines) - begin
        # A change of time signature may lie a hair after its beat.
        signatures = metre.signatures_at(seconds[bounds[:-1]] + _SHORTEST_BEAT_SECONDS / 2)
        beat = np.repeat([round(one.quarters_per_beat * QUARTER) for one in signatures], np.diff(bounds))
        return cls(seconds, running_total(beat), bounds, signatures, np.full(len(beat), 0.5))

    @cached_property
    def barlines(self) -> Array:
        return np.asarray(self.ticks[self.lines])

    @cached_property
    def beats(self) -> Array:
        """`[beats]`: how many ticks each lasts."""
        return np.diff(self.ticks)

    @cached_property
    def compound(self) -> Array:
        """`[beats]`."""
        return self.by_beat([signature.compound for signature in self.signatures])

    @property
    def swings(self) -> bool:
        return bool((self.middles != 0.5).any())

    def by_beat(self, of_bars: Any) -> Array:
        return np.repeat(of_bars, np.diff(self.lines))

    def beat_at(self, ticks: Any) -> Array:
        """The beat in which each lies."""
        return np.asarray(np.searchsorted(self.ticks[1:-1], ticks, side="right"))

    def bar_at(self, ticks: Any) -> Array:
        return np.asarray(np.searchsorted(self.barlines[1:-1], ticks, side="right"))

    def to_ticks(self, seconds: Any) -> Array:
        """Unrounded."""
        return np.asarray(np.interp(seconds, self._halves[1], self._halves[0]))

    def to_seconds(self, ticks: Any) -> Array:
        return np.asarray(np.interp(ticks, *self._halves))

    def nearest_barlines(self, seconds: Any) -> Array:
        return np.asarray(self.barlines[nearest(self.seconds[self.lines], np.asarray(seconds))])

    @cached_property
    def _halves(self) -> tuple[Array, Array]:
        """The ticks and the seconds of the beats and their middles."""
        after = np.arange(1, len(self.ticks))
        ticks = np.insert(self.ticks.astype(float), after, self.ticks[:-1] + self.beats / 2)
        return ticks, np.insert(self.seconds, after, self.seconds[:-1] + self.middles * np.diff(self.seconds))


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
