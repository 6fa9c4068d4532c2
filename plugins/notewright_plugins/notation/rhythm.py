"""The simplest rhythm that explains when some chords were struck.

Each beat is divided in two or three, and its parts again, for as long as the better fit pays for the harder
reading. A part runs between the strokes that were put on its ends, not between ideal times, so rubato and
misplaced beats move the grid with them. Costs are in nats, roughly.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, product
from operator import sub
from typing import NamedTuple, TypeAlias

from notewright_plugins.notation.timeline import SHORTEST, Timeline

Division: TypeAlias = tuple[int, int, int]
"""The tick at which a stretch starts, its length in ticks, and into how many parts it is divided."""
Habits: TypeAlias = Mapping[tuple[int, int], float]
"""By length and number of parts: the share of the beats that have such a division."""

_PARTS_COST = {2: 0.6, 3: 1.3, 5: 5.5, 7: 7.5}
_EMPTY_COST = 0.7
_EMPTY_IN_TUPLET_COST = 1.8
_UNEVEN_COST = 0.8
_DUPLET_COST = 4.0
_DISAGREEMENT_COST = 1.0
_RARITY_WEIGHT = 1.0
_SHARED_DISCOUNT = 0.5
_RAREST = 0.01
_NEIGHBOURHOOD_BEATS = 16
_BRISK_SECONDS, _FASTEST_SECONDS = 0.08, 0.03
_BEAT_SPREAD = (0.025, 0.025)
_PART_SPREAD = (0.014, 0.055)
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
    """`ticks` for each stroke, and the `divisions` of each beat."""

    ticks: list[int]
    divisions: list[tuple[Division, ...]]

    def habits(self) -> Iterator[Habits]:
        """For each beat, how often a beat uses each division nearby; the whole piece counts a little too."""
        uses = [Counter({division[1:] for division in divisions}) for divisions in self.divisions]
        overall = Counter(division for used in uses for division in used)
        busy = max(1, sum(map(bool, uses)))
        for beat in range(len(uses)):
            near = (
                uses[max(0, beat - _NEIGHBOURHOOD_BEATS) : beat]
                + uses[beat + 1 : beat + 1 + _NEIGHBOURHOOD_BEATS]
            )
            nearby = Counter(division for used in near for division in used)
            weight = sum(map(bool, near)) + 4
            yield {
                division: (nearby[division] + 4 * total / busy) / weight
                for division, total in overall.items()
            }


def read_rhythm(
    strokes: Sequence[Stroke],
    timeline: Timeline,
    habits: Sequence[Habits] | None = None,
    shared: Rhythm | None = None,
) -> Rhythm:
    """`strokes` are in order of time. With `habits` from an earlier reading, rare divisions cost more.

    Those of `shared`, the rhythm of both hands together, cost less.
    """
    reader = _Reader(strokes, timeline, set(chain(*shared.divisions)) if shared else set())
    beats = timeline.seconds.tolist()
    best = {_Point(0, beats[0], 0, 0): 0.0}
    if strokes:
        best = dict(reader.points(0, beats[0], beats[1] - beats[0], _BEAT_SPREAD, 0, len(strokes)))
    steps: list[dict[_Point, tuple[float, _Point, Reading]]] = []
    for beat in range(1, len(beats)):
        reader.begin_beat(habits[beat - 1] if habits else None)
        period = min(beats[beat] - beats[beat - 1], beats[min(beat + 1, len(beats) - 1)] - beats[beat])
        step = {}
        for end, cost in reader.points(
            beat * timeline.beat, beats[beat], period, _BEAT_SPREAD, 0, len(strokes)
        ):
            ways = [
                (so_far + cost + (reading := reader.read(start, end, False)).cost, start, reading)
                for start, so_far in best.items()
                if start.after <= end.before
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
    return Rhythm(ticks, divisions[::-1])


class _Reader:
    def __init__(self, strokes: Sequence[Stroke], timeline: Timeline, shared: set[Division]) -> None:
        self.shared = shared
        self.strokes = strokes
        self.times = [stroke.seconds for stroke in strokes]
        self.compound_beat = timeline.beat if timeline.metre.compound else 0
        self.begin_beat(None)

    def begin_beat(self, habits: Habits | None) -> None:
        self.habits = habits
        self.known: dict[tuple[_Point, _Point, bool], Reading] = {}

    def points(
        self, tick: int, seconds: float, length: float, spread: tuple[float, float], first: int, stop: int
    ) -> list[tuple[_Point, float]]:
        """The ways to fill a grid point, with their costs: by no stroke, or the one just before or after."""
        split = bisect_left(self.times, seconds, first, stop)
        deviation = spread[0] + spread[1] * length
        ways = [(_Point(tick, seconds, split, split), 0.0)]
        for index in range(max(first, split - 1), min(stop, split + 1)):
            error = abs(self.times[index] - seconds)
            if error < min(4 * deviation, 0.45 * length):
                cost = 3 * math.log1p((error / deviation) ** 2 / 6) + self._disagreement(index, tick)
                ways.append((_Point(tick, self.times[index], index, index + 1), cost))
        return ways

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
            if parts > 3:
                index = start.after + part - 1
                ways.append(self.points(tick, seconds, length, _PART_SPREAD, index, index + 1)[1:])
            else:
                (empty, _), *filled = self.points(
                    tick, seconds, length, _PART_SPREAD, start.after, end.before
                )
                ways.append([*filled, (empty, empty_cost)])
        for choice in product(*ways):
            total = cost + sum(way[1] for way in choice)
            if (
                parts == 2
                and not shared
                and (choice[0][0].before == start.after) != (choice[0][0].after == end.before)
            ):
                total += _UNEVEN_COST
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
