"""The simplest rhythm that explains when some chords were struck.

Each beat is divided in two or three, and its parts again, for as long as the better fit pays for the harder
reading. A part runs between the strokes that were put on its ends, not between ideal times, so rubato and
misplaced beats move the grid with them. Costs are in nats, roughly.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise, product
from operator import sub
from typing import NamedTuple, TypeAlias

import numpy as np

from notewright_plugins.lib.notation.timeline import SHORTEST, Timeline

Division: TypeAlias = tuple[int, int, int]
"""The tick at which a stretch starts, its length in ticks, and into how many parts it is divided."""
Habits: TypeAlias = Mapping[tuple[int, int], float]
"""By length and number of parts: the share of the beats that have such a division."""

_PARTS_COST = {2: 0.6, 3: 1.3, 5: 5.5, 7: 7.5}
_EMPTY_COST = 0.7
_EMPTY_IN_TUPLET_COST = 1.8
_UNEVEN_COST = 1.0
_DUPLET_COST = 3.3
_COMPOUND_TUPLET_COST = 0.7
_DISAGREEMENT_COST = 1.0
_RARITY_WEIGHT = 1.25
_SHARED_DISCOUNT = 0.7
_SURE_SHARE = 0.08
_TAIL = 3
"""The lower it is, the less a stroke far from its place counts against a reading."""
_HOPELESS_COST = 3.0
_FIRST_LOOSENESS = 0.4
_LOOSE_ERROR_BEATS = 0.04
_RAREST = 0.01
_NEIGHBOURHOOD_BEATS = 16
_BRISK_SECONDS, _FASTEST_SECONDS = 0.08, 0.03
_BEAT_SPREAD = (0.025, 0.025)
_PART_SPREAD = (0.01, 0.08)
"""The standard deviation of a stroke's time: seconds, plus a share of the length that is being divided."""


class Stroke(NamedTuple):
    """Keys struck together. `join_cost` is for writing it at the same tick as the stroke before."""

    seconds: float
    join_cost: float
    expected_tick: int | None = None


class Reading(NamedTuple):
    """A tick for each of a run of strokes, and the divisions that lead there."""

    cost: float
    ticks: tuple[int, ...] = ()
    divisions: tuple[Division, ...] = ()


class _Point(NamedTuple):
    """A grid point. It comes after the strokes `[:before]`, and has `[before:after]`, one or none, on it."""

    tick: int
    seconds: float
    before: int
    after: int


@dataclass(frozen=True)
class Rhythm:
    """`ticks` for each stroke, the `divisions` of each beat, and how loosely the strokes fit, up to 1."""

    ticks: list[int]
    divisions: list[tuple[Division, ...]]
    looseness: float

    @cached_property
    def habits(self) -> list[Habits]:
        """For each beat, how often those near it use each division; the whole piece counts a little too."""
        used = [{division[1:] for division in divisions} for divisions in self.divisions]
        kinds = sorted(set().union(*used))
        uses = np.array([[bool(beat), *(kind in beat for kind in kinds)] for beat in used], float)
        totals = np.pad(uses, ((_NEIGHBOURHOOD_BEATS + 1, _NEIGHBOURHOOD_BEATS), (0, 0))).cumsum(axis=0)
        nearby = totals[-len(uses) :] - totals[: len(uses)] - uses + 4 * totals[-1] / max(1, totals[-1, 0])
        shares = nearby[:, 1:] / np.maximum(nearby[:, :1], 1)
        return [dict(zip(kinds, row, strict=True)) for row in shares.tolist()]


def read_rhythm(
    strokes: Sequence[Stroke], timeline: Timeline, earlier: Rhythm | None = None, one_hand: bool = False
) -> Rhythm:
    """`strokes` are in order of time. An `earlier` reading tells how exact the player is, and what is rare.

    For `one_hand` it is the reading of both hands, and its very divisions cost less.
    """
    shared = set(chain(*earlier.divisions)) if earlier and one_hand else set()
    reader = _Reader(strokes, timeline, shared, earlier.looseness if earlier else _FIRST_LOOSENESS)
    beats = timeline.seconds.tolist()
    best = {_Point(0, beats[0], 0, 0): 0.0}
    if strokes:
        best = dict(reader.points(0, beats[0], beats[1] - beats[0], _BEAT_SPREAD, 0, len(strokes)))
    steps: list[dict[_Point, tuple[float, _Point, Reading]]] = []
    for beat in range(1, len(beats)):
        reader.begin_beat(earlier.habits[beat - 1] if earlier else None)
        period = min(beats[beat] - beats[beat - 1], beats[min(beat + 1, len(beats) - 1)] - beats[beat])
        step, least = {}, min(best.values())
        for end, cost in reader.points(
            beat * timeline.beat, beats[beat], period, _BEAT_SPREAD, 0, len(strokes)
        ):
            ways = [
                (so_far + cost + (reading := reader.read(start, end, False)).cost, start, reading)
                for start, so_far in best.items()
                if start.after <= end.before and so_far <= least + _HOPELESS_COST
            ]
            if ways:
                step[end] = min(ways)
        steps.append(step)
        best = {end: way[0] for end, way in step.items()}

    ticks = [0] * len(strokes)
    divisions = []
    end = min(best, key=best.__getitem__)
    for step in reversed(steps):
        _, start, reading = step[end]
        ticks[start.after : end.after] = reading.ticks + (end.tick,) * (end.after - end.before)
        divisions.append(reading.divisions)
        end = start
    return Rhythm(ticks, divisions[::-1], _looseness(reader.times, ticks, timeline))


def _looseness(times: Sequence[float], ticks: Sequence[int], timeline: Timeline) -> float:
    """Low for a sequencer, whose rarest rhythm is to be believed, and 1 for a pianist."""
    errors = abs(timeline.to_ticks(times) - ticks)[np.mod(ticks, timeline.beat) > 0] / timeline.beat
    return float(np.clip(np.mean(errors) / _LOOSE_ERROR_BEATS, 0.15, 1)) if len(errors) else _FIRST_LOOSENESS


class _Reader:
    def __init__(
        self, strokes: Sequence[Stroke], timeline: Timeline, shared: set[Division], looseness: float
    ) -> None:
        self.spread = (_PART_SPREAD[0] * looseness, _PART_SPREAD[1] * looseness)
        self.shared = shared
        self.strokes = strokes
        self.times = [stroke.seconds for stroke in strokes]
        self.compound_beat = timeline.beat if timeline.metre.compound else 0
        self.begin_beat(None)

    def begin_beat(self, habits: Habits | None) -> None:
        self.habits = habits
        self.known: dict[tuple[_Point, _Point, bool], Reading] = {}

    def points(
        self,
        tick: int,
        seconds: float,
        length: float,
        spread: tuple[float, float],
        first: int,
        stop: int,
        empty_cost: float = 0.0,
    ) -> list[tuple[_Point, float]]:
        """The ways to fill a grid point, with their costs: by no stroke, or the one just before or after."""
        split = bisect_left(self.times, seconds, first, stop)
        deviation = spread[0] + spread[1] * length
        ways = [(_Point(tick, seconds, split, split), empty_cost)]
        for index in range(max(first, split - 1), min(stop, split + 1)):
            error = abs(self.times[index] - seconds)
            if error < 0.45 * length:
                cost = _TAIL * math.log1p((error / deviation) ** 2 / (2 * _TAIL)) + self._disagreement(
                    index, tick
                )
                ways.append((_Point(tick, self.times[index], index, index + 1), cost))
                if error < min(_SURE_SHARE * length, 2 * deviation) and ways[0][0].before == ways[0][0].after:
                    del ways[0]
        least = min(cost for _, cost in ways)
        return [way for way in ways if way[1] <= least + _HOPELESS_COST]

    def read(self, start: _Point, end: _Point, in_tuplet: bool) -> Reading:
        """The best reading of the strokes strictly between two points."""
        if start.after == end.before:
            return Reading(0.0)
        if (best := self.known.get((start, end, in_tuplet))) is None:
            best = self._undivided(start, end)
            for parts, cost, tuplet in self._divisions(start, end, in_tuplet):
                if cost < best.cost:
                    best = self._divided(start, end, parts, cost, tuplet, in_tuplet, best)
            self.known[start, end, in_tuplet] = best
        return best

    def _disagreement(self, index: int, tick: int) -> float:
        return 0.0 if self.strokes[index].expected_tick in (None, tick) else _DISAGREEMENT_COST

    def _undivided(self, start: _Point, end: _Point) -> Reading:
        """The first strokes join the one at the start, and the others the one at the end."""
        inside = range(start.after, end.before)
        back = [self.strokes[index].join_cost + self._disagreement(index, start.tick) for index in inside]
        if start.before == start.after:
            back[0] = _stray_cost(self.times[inside[0]] - start.seconds)
        on = [self.strokes[index].join_cost + self._disagreement(index - 1, end.tick) for index in inside[1:]]
        if end.before == end.after:
            on.append(_stray_cost(end.seconds - self.times[inside[-1]]))
        else:
            on.append(self.strokes[end.before].join_cost + self._disagreement(inside[-1], end.tick))
        totals = list(accumulate(map(sub, back, on), initial=sum(on)))
        early = totals.index(min(totals))
        return Reading(totals[early], (start.tick,) * early + (end.tick,) * (len(inside) - early))

    def _divisions(self, start: _Point, end: _Point, in_tuplet: bool) -> Iterator[tuple[int, float, bool]]:
        """The number of parts, the cost, and whether it makes a tuplet."""
        span, inside = end.tick - start.tick, end.before - start.after
        if span == self.compound_beat:
            choices = [(3, _PARTS_COST[2], False), (2, _DUPLET_COST, True)]
        else:
            choices = [(2, _PARTS_COST[2], False)]
            if not in_tuplet:
                choices += [(n, _PARTS_COST[n], True) for n in (3, 5, 7) if n == 3 or inside == n - 1]
        for parts, cost, tuplet in choices:
            seconds = (end.seconds - start.seconds) / parts
            written = span / (2 ** int(math.log2(parts)) if tuplet else parts)
            if seconds >= _FASTEST_SECONDS and written >= SHORTEST and span % parts == 0:
                cost += 4 * max(0.0, math.log(_BRISK_SECONDS / seconds))
                cost += _COMPOUND_TUPLET_COST * (tuplet and bool(self.compound_beat))
                if self.habits is not None:
                    cost -= _RARITY_WEIGHT * math.log(self.habits.get((span, parts), 0.0) + _RAREST)
                yield (
                    parts,
                    cost * (_SHARED_DISCOUNT if (start.tick, span, parts) in self.shared else 1),
                    tuplet,
                )

    def _divided(
        self,
        start: _Point,
        end: _Point,
        parts: int,
        cost: float,
        tuplet: bool,
        in_tuplet: bool,
        best: Reading,
    ) -> Reading:
        """The best reading in so many parts, or `best` if that is better."""
        span, length = end.tick - start.tick, end.seconds - start.seconds
        shared = (start.tick, span, parts) in self.shared
        empty_cost = 0.0 if shared else _EMPTY_IN_TUPLET_COST if tuplet else _EMPTY_COST
        ways = []
        for part in range(1, parts):
            tick, seconds = start.tick + span * part // parts, start.seconds + length * part / parts
            # Quintuplets and septuplets have a stroke on every part.
            first, stop = (
                (start.after + part - 1, start.after + part) if parts > 3 else (start.after, end.before)
            )
            points = self.points(tick, seconds, length, self.spread, first, stop, empty_cost)
            ways.append([way for way in reversed(points) if parts <= 3 or way[0].before < way[0].after])
        for choice in product(*ways):
            total = cost + sum(way[1] for way in choice)
            inside = {b.before - a.after for a, b in pairwise((start, *(way[0] for way in choice), end))}
            dotted = parts == 2 and choice[0][0].after == start.after
            if len(inside) > 1 and not dotted and not (shared and 0 in inside):
                total += _UNEVEN_COST * min(max(inside) - min(inside), 1.7)
            ticks: tuple[int, ...] = ()
            divisions: tuple[Division, ...] = ((start.tick, span, parts),)
            left = start
            for right, _ in (*choice, (end, 0.0)):
                if total >= best.cost or right.before < left.after:
                    break
                part_reading = self.read(left, right, in_tuplet or tuplet)
                total += part_reading.cost
                ticks += part_reading.ticks + (right.tick,) * (
                    right is not end and right.after - right.before
                )
                divisions += part_reading.divisions
                left = right
            else:
                if total < best.cost:
                    best = Reading(total, ticks, divisions)
        return best


def _stray_cost(seconds: float) -> float:
    """For a stroke that is moved so far, to a point that no stroke was close enough to fill."""
    return 4 + abs(seconds) / 0.02
