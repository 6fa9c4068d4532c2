"""Note values, tuplets and beams for one voice in one bar. Ticks count from the bar line."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from notewright_plugins.lib.notation.timeline import QUARTER, SHORTEST, is_plain

_UNDOTTED = frozenset(SHORTEST // 2 * 2**power for power in range(9))
_MOST_UNDER_A_BEAM = 8


class Tuplet(NamedTuple):
    """`actual` notes in the time of `normal`, from `start` to `stop`."""

    start: int
    stop: int
    actual: int

    @property
    def normal(self) -> int:
        return 2 if self.actual == 3 else 4


class Value(NamedTuple):
    """One written note or rest."""

    start: int
    stop: int
    tuplet: Tuplet | None = None

    @property
    def written(self) -> int:
        """The ticks that the same symbol has outside a tuplet."""
        length = self.stop - self.start
        return length * self.tuplet.actual // self.tuplet.normal if self.tuplet else length

    @property
    def flags(self) -> int:
        return max(0, math.ceil(math.log2(QUARTER / self.written)))


@dataclass(frozen=True)
class Pulse:
    """The beats of a bar, or the parts of a tuplet."""

    beat: int
    beats: int

    @property
    def length(self) -> int:
        return self.beat * self.beats

    @property
    def part(self) -> int:
        """The longest length that is divided in halves only: the beat, or a third of a dotted one."""
        return self.beat if self.beat in _UNDOTTED else self.beat // 3

    def tuplets(self, edges: Sequence[int]) -> list[Tuplet]:
        """The tuplets that a voice needs if its notes and rests begin at `edges`."""
        return [
            tuplet
            for part, inside in groupby(edges, lambda edge: edge // self.part)
            for tuplet in _tuplets(part * self.part, (part + 1) * self.part, list(inside))
        ]

    def values(self, start: int, stop: int, tuplets: Sequence[Tuplet], rest: bool) -> list[Value]:
        """The tied notes, or the rests, that fill `[start, stop)` and leave the beats easy to see."""
        for tuplet in tuplets:
            if tuplet.start <= start and stop <= tuplet.stop:
                return list(_in_tuplet(start, stop, tuplet, rest))
        for tuplet in tuplets:
            if tuplet.start < start < tuplet.stop or tuplet.start < stop < tuplet.stop:
                cut = tuplet.stop if tuplet.start < start else tuplet.start
                return self.values(start, cut, tuplets, rest) + self.values(cut, stop, tuplets, rest)
        if self._one_value(start, stop, rest):
            return [Value(start, stop)]
        cut = self._strongest_point(start, stop, rest)
        return self.values(start, cut, (), rest) + self.values(cut, stop, (), rest)

    def _one_value(self, start: int, stop: int, rest: bool) -> bool:
        length = stop - start
        dotted = length % 3 == 0 and length // 3 in _UNDOTTED and length // 3 * 2 in _UNDOTTED
        if not dotted and length not in _UNDOTTED:
            return False
        compound = self.part != self.beat
        if start % self.beat == 0 and stop % self.beat == 0:
            return not rest or (start % length == 0 and (length == self.beat or self.beats % 2 == 0))
        if start // self.beat == (stop - 1) // self.beat:
            offset = start % self.beat
            if rest:
                return not dotted and offset % length == 0 and (length <= self.part or offset == 0)
            if compound and start // self.part != (stop - 1) // self.part:
                return offset % self.part == 0
            if dotted:
                return offset % (length // 3 * 4) == 0 or stop % self.beat % (length // 3 * 4) == 0
            return 2 * offset % length == 0
        crosses_middle = self.beats % 2 == 0 and self.beats > 2 and start < self.length // 2 < stop
        if rest or compound or crosses_middle:
            return False
        half = self.beat // 2
        return start % half == 0 and length in (self.beat, 3 * half)

    def _strongest_point(self, start: int, stop: int, rest: bool) -> int:
        next_beat, last_beat = (start // self.beat + 1) * self.beat, (stop - 1) // self.beat * self.beat
        if next_beat < stop:
            if start % self.beat:
                return next_beat
            cuts = range(last_beat, start, -self.beat)
            middle = [cut for cut in cuts if 2 * cut == self.length]
            return next(
                cut
                for cut in (*middle, *cuts, next_beat)
                if self._one_value(start, cut, rest) or cut == next_beat
            )
        step = self.part
        while (cut := (stop - 1) // step * step) <= start:
            step //= 2
        return cut if start % step == 0 else (start // step + 1) * step

    def beam_groups(self, values: Sequence[Value], rests: Sequence[bool]) -> Iterator[list[int]]:
        """The indices of the notes under each beam."""
        beamable = [bool(value.flags) and not rest for value, rest in zip(values, rests, strict=True)]
        broken = {value.tuplet for value, can in zip(values, beamable, strict=True) if not can}
        if self.part != self.beat:
            span = self.beat
        else:
            span = self.length if self.beats == 3 and self.beat < QUARTER else QUARTER
        crowds = Counter(value.start // span for value in values)
        fours = span == QUARTER and self.length % (2 * QUARTER) == 0
        eighths = Counter(
            value.start // (2 * QUARTER)
            for value, can in zip(values, beamable, strict=True)
            if can and not value.tuplet and value.written == QUARTER // 2
        )

        def group_of(index: int) -> tuple[int, int] | Tuplet | None:
            start, _, tuplet = values[index]
            if not beamable[index]:
                return None
            own_span = QUARTER // 2 if crowds[start // span] > _MOST_UNDER_A_BEAM else span
            if tuplet and (tuplet in broken or tuplet.stop - tuplet.start >= own_span):
                return tuplet
            if fours and eighths[start // (2 * QUARTER)] == 4:
                own_span = 2 * QUARTER
            return own_span, start // own_span

        for group, indices in groupby(range(len(values)), group_of):
            if group is not None and len(beamed := list(indices)) > 1:
                yield beamed


def beam_types(values: Sequence[Value]) -> list[tuple[str, ...]]:
    """For each note of a group, each of its beams: start, continue, stop, or a hook to the left or right."""
    flags = [0, *(value.flags for value in values), 0]
    types = []
    for index in range(len(values)):
        before, own, after = flags[index : index + 3]
        hook = "left" if before >= after else "right"
        kinds = {
            (True, True): "continue",
            (True, False): "stop",
            (False, True): "start",
            (False, False): hook,
        }
        types.append(tuple(kinds[before > level, after > level] for level in range(own)))
    return types


def _tuplets(start: int, stop: int, edges: Sequence[int]) -> Iterator[Tuplet]:
    inside = [edge for edge in edges if start < edge < stop]
    if all(map(is_plain, inside)):
        return
    middle = (start + stop) // 2
    actual = SHORTEST // 2 // math.gcd(SHORTEST // 2, *inside)
    if actual in (3, 5, 7) and not any(map(is_plain, inside)):
        on_parts = all((edge - start) * actual % (stop - start) == 0 for edge in inside)
        if on_parts or inside[0] < middle < inside[-1]:
            yield Tuplet(start, stop, actual)
            return
    for half in pairwise((start, middle, stop)):
        yield from _tuplets(*half, inside)


def _in_tuplet(start: int, stop: int, tuplet: Tuplet, rest: bool) -> Iterator[Value]:
    pulse = Pulse((tuplet.stop - tuplet.start) // tuplet.normal, tuplet.actual)
    written = ((tick - tuplet.start) * tuplet.actual // tuplet.normal for tick in (start, stop))
    for value in pulse.values(next(written), next(written), (), rest):
        first, last = (tuplet.start + tick * tuplet.normal // tuplet.actual for tick in value[:2])
        yield Value(first, last, tuplet)
