"""Beats, bars and time signatures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from notewright.arrays import Array
from notewright.performance.changes import SAME_SECONDS, Changes, warped, within, without_repeats

DENOMINATORS = (1, 2, 4, 8, 16, 32)
MOST_UNITS = 24
"""The largest numerator that a user may ask for."""

_TIMES = ("beats", "downbeats", "stated_beats", "stated_downbeats")


@dataclass(frozen=True)
class TimeSignature:
    """A beat is one `denominator` note or, in compound time (6/8, 9/8, 12/8), three of them."""

    numerator: int = 4
    denominator: int = 4
    stated: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @property
    def compound(self) -> bool:
        return self.numerator > 3 and self.numerator % 3 == 0

    @property
    def beats_per_bar(self) -> int:
        return self.numerator // 3 if self.compound else self.numerator

    @property
    def quarters_per_beat(self) -> float:
        return (12 if self.compound else 4) / self.denominator

    @property
    def quarters_per_bar(self) -> float:
        return 4 * self.numerator / self.denominator


def _no_times() -> Array:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Metre:
    """`beats` are rising times, and `downbeats` those of them that begin a bar.

    numerator, denominator: the first time signature, which `stated_signature` is true of if it is stated.
    changes: the later ones, each with the time of its first downbeat. A bar of another length than its
        signature's, such as a pickup, needs none.
    stated_beats, stated_downbeats: times that are known. Once analysed, `beats` and `downbeats` include them.
    stated_tempo: the rough number of beats a minute.
    """

    beats: Array = field(default_factory=_no_times)
    downbeats: Array = field(default_factory=_no_times)
    numerator: int = 4
    denominator: int = 4
    changes: Changes[TimeSignature] = ()
    stated_signature: bool = False
    stated_beats: Array = field(default_factory=_no_times)
    stated_downbeats: Array = field(default_factory=_no_times)
    stated_tempo: float | None = None

    @classmethod
    def stated(
        cls, beats: Array, downbeats: Array, signatures: Sequence[tuple[float, TimeSignature]]
    ) -> Self:
        """With nothing left to estimate."""
        known = [(seconds, replace(signature, stated=True)) for seconds, signature in signatures]
        return cls(beats, downbeats, stated_beats=beats, stated_downbeats=downbeats).with_signatures(known)

    @classmethod
    def join(cls, parts: Sequence[tuple[float, "Metre"]]) -> Self:
        """From metres in order, each with the time of its first note. Each holds until the next begins."""
        starts = [min(start, part.beats.min(initial=start)) for start, part in parts]
        ends = [start - SAME_SECONDS for start in (*starts[1:], np.inf)]
        metres = [part for _, part in parts]

        def joined(name: str) -> Array:
            columns = (getattr(metre, name) for metre in metres)
            return np.concatenate([times[times < end] for times, end in zip(columns, ends, strict=True)])

        signatures = [
            change
            for metre, start, end in zip(metres, starts, ends, strict=True)
            for change in ((min(metre.downbeats, default=start), metre.signature), *metre.changes)
            if change[0] < end or metre is metres[0]
        ]
        tempos = {metre.stated_tempo for metre in metres}
        whole = cls(stated_tempo=tempos.pop() if len(tempos) == 1 else None)
        return whole.with_signatures(signatures).with_times(joined)

    @property
    def signature(self) -> TimeSignature:
        return TimeSignature(self.numerator, self.denominator, self.stated_signature)

    @property
    def signatures(self) -> Changes[TimeSignature]:
        """All of them. The first holds from minus infinity."""
        return ((-np.inf, self.signature), *self.changes)

    @property
    def compound(self) -> bool:
        return self.signature.compound

    @property
    def beats_per_bar(self) -> int:
        return self.signature.beats_per_bar

    @property
    def quarters_per_beat(self) -> float:
        return self.signature.quarters_per_beat

    def signatures_at(self, seconds: Array) -> list[TimeSignature]:
        """The one in force at each of those times."""
        starts, signatures = zip(*self.signatures, strict=True)
        return [signatures[index] for index in np.searchsorted(starts[1:], seconds + SAME_SECONDS).tolist()]

    def with_signatures(self, signatures: Sequence[tuple[float, TimeSignature]]) -> Self:
        """With these in place of its own. The time of the earliest does not matter."""
        (_, first), *changes = without_repeats(signatures)
        return replace(
            self,
            numerator=first.numerator,
            denominator=first.denominator,
            stated_signature=first.stated,
            changes=tuple(changes),
        )

    def warped(self, move: Callable[[Array], Array]) -> Self:
        moved = self.with_times(lambda name: move(getattr(self, name)))
        tempo = self.stated_tempo
        if tempo:
            span = self.beats[[0, -1]] if len(self.beats) > 1 else np.arange(2.0)
            tempo *= round(float(np.ptp(span) / np.ptp(move(span))), 9)
        return replace(moved, changes=warped(self.changes, move), stated_tempo=tempo)

    def between(self, start: float, end: float) -> Self:
        """From the bar in which `start` lies to the first beat at `end` or after it, on the same clock."""
        before, after = self.downbeats <= start + SAME_SECONDS, self.beats >= end - SAME_SECONDS
        first, last = max(self.downbeats[before], default=-np.inf), min(self.beats[after], default=np.inf)

        def inside(name: str) -> Array:
            times: Array = getattr(self, name)
            return times[(times >= first) & (times <= last)]

        return self.with_times(inside).with_signatures(within(self.signatures, start, end - SAME_SECONDS))

    def with_times(self, times: Callable[[str], Array]) -> Self:
        """With `times(name)` in place of each of its four arrays."""
        return replace(self, **{name: times(name) for name in _TIMES})  # type: ignore[arg-type]
