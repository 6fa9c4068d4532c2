"""A performance's notes, moved to the grid of its metre."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from notewright import Note, Performance
from notewright.arrays import Array
from notewright.performance import LEFT_HAND, RIGHT_HAND
from notewright_plugins.lib.chords import TOGETHER_SECONDS, chord_begins
from notewright_plugins.lib.notation.rhythm import Stroke, read_rhythm
from notewright_plugins.lib.notation.timeline import SHORTEST, Timeline, is_plain

_MIDDLE_C = 60
_HELD_SECONDS = 0.07
_GRACE_COST = 2.5
_REREADINGS = 2
_SPREAD_SECONDS = 0.048


@dataclass(frozen=True, eq=False)
class Placement:
    """For each note: its `ticks`, its `hands`, and `grace`.

    `grace` is 0 for a full note, 1 for the grace note just before it, 2 for the one before that, and so on.
    """

    timeline: Timeline
    ticks: Array
    hands: Array
    grace: Array


@dataclass(frozen=True, eq=False)
class Section:
    """A stretch with one kind of beat, on a timeline of its own. It has the notes at `indices` of the whole.

    `start` and `stop` are the ticks of the bar lines that it shares with other sections.
    """

    performance: Performance
    indices: Array
    placement: Placement
    start: int | None = None
    stop: int | None = None


def sections(performance: Performance) -> Iterator[Section]:
    """From the first with a note to the last."""
    onsets, waiting = performance.notes.onset, np.arange(len(performance.notes))
    signatures = performance.metre.signatures if performance.metre and len(onsets) else ()
    changes = [next(run)[0] for _, run in groupby(signatures, lambda change: change[1].quarters_per_beat)]
    for start, stop in pairwise([-np.inf, *changes[1:], np.inf]):
        opens, indices = len(waiting) == len(onsets), waiting[onsets[waiting] < stop - TOGETHER_SECONDS]
        span = performance.between(start, stop) if len(changes) > 1 else performance
        placement = place(part := span.select(indices))
        first, last = (
            placement.timeline.nearest_barline(time) if np.isfinite(time) else None for time in (start, stop)
        )
        # An early note or a grace note may belong to the next section's first beat.
        if last is not None and (placement.ticks >= last).any():
            indices = indices[placement.ticks < last]
            placement = place(part := span.select(indices))
        if first is not None and not opens:
            placement = replace(placement, ticks=np.maximum(placement.ticks, first))
        waiting = np.setdiff1d(waiting, indices, assume_unique=True)
        if len(indices) or not opens or not len(onsets):
            yield Section(part, indices, placement, None if opens else first, last if len(waiting) else None)
        if not len(waiting):
            return


def quantise(performance: Performance) -> Performance:
    """The performance with onsets and releases on the grid of `performance.metre`, in seconds still.

    Each beat gets the simplest division that fits it, triplets too, for each hand if `hands` is known. Grace
    notes come in 64th notes before their note. No note is lost, and none overlaps the next of its pitch.
    """
    notes = performance.notes
    onset, length = np.zeros((2, len(notes)))
    for section in sections(performance):
        onset[section.indices], length[section.indices] = _on_grid(section.performance, section.placement)
    onset = np.maximum(onset, min(0.0, notes.onset.min(initial=0)))
    release = onset + length

    # Two strokes of one key that meet on one tick cannot both sound, so they stay as they were played.
    moved = replace(notes, onset=onset, release=release)
    _, slot, strokes = np.unique(np.c_[onset, notes.pitch], axis=0, return_inverse=True, return_counts=True)
    clash = (strokes[slot.ravel()] > 1) | (release <= onset)
    moved = replace(
        moved, onset=np.where(clash, notes.onset, onset), release=np.where(clash, notes.release, release)
    )
    moved = replace(moved, release=np.minimum(moved.release, moved.next_strike()))
    return replace(performance, notes=moved).select(np.lexsort((moved.pitch, moved.onset)))


def _on_grid(performance: Performance, placement: Placement) -> tuple[Array, Array]:
    """`[notes]` onsets and lengths, in seconds."""
    timeline, onsets = placement.timeline, placement.ticks - placement.grace * SHORTEST
    lines = np.union1d(placement.ticks, np.arange(len(timeline.seconds)) * timeline.beat)
    releases = np.where(placement.grace, onsets + SHORTEST, _releases(performance, placement, lines))
    starts = timeline.to_seconds(onsets)
    return starts, timeline.to_seconds(releases) - starts


def place(performance: Performance) -> Placement:
    """Reads the rhythm of both hands together, and then of each, so that they differ only where it pays."""
    timeline = Timeline.of(performance)
    notes = list(performance.notes)
    hands = performance.hands
    if hands is None:
        hands = np.where(performance.notes.pitch < _MIDDLE_C, LEFT_HAND, RIGHT_HAND)
    in_time = np.argsort(performance.notes.onset, kind="stable")
    ticks, grace = np.zeros(len(notes), int), np.zeros(len(notes), int)

    chords = _chords(notes, in_time.tolist())
    strokes = _strokes(notes, chords, hands)
    together = read_rhythm(strokes, timeline)
    for _ in range(_REREADINGS):
        together = read_rhythm(strokes, timeline, together)
    for chord, tick in zip(chords, together.ticks, strict=True):
        ticks[chord] = tick
    both = set(ticks[hands == RIGHT_HAND].tolist()) & set(ticks[hands == LEFT_HAND].tolist())

    for hand in (RIGHT_HAND, LEFT_HAND):
        chords = _chords(notes, in_time[hands[in_time] == hand].tolist())
        strokes = [
            stroke._replace(expected_tick=int(ticks[chord[0]]) if ticks[chord[0]] in both else None)
            for stroke, chord in zip(_strokes(notes, chords, hands), chords, strict=True)
        ]
        at_tick: dict[int, list[list[int]]] = {}
        for chord, tick in zip(chords, read_rhythm(strokes, timeline, together, True).ticks, strict=True):
            ticks[chord] = tick
            at_tick.setdefault(tick, []).append(chord)
        for group in at_tick.values():
            for rank, indices in enumerate(_graces(notes, group), start=1):
                grace[indices] = rank
    return Placement(timeline, ticks, hands, grace)


def _chords(notes: Sequence[Note], indices: Sequence[int]) -> list[list[int]]:
    """Groups the notes that no listener would hear apart. A key that is struck again begins a new chord."""
    chords: list[list[int]] = []
    for index, begins in zip(indices, chord_begins(np.array([notes[i].onset for i in indices])), strict=True):
        if begins or any(notes[other].pitch == notes[index].pitch for other in chords[-1]):
            chords.append([])
        chords[-1].append(index)
    return chords


def _strokes(notes: Sequence[Note], chords: Sequence[list[int]], hands: Array) -> list[Stroke]:
    times = [sum(notes[index].onset for index in chord) / len(chord) for chord in chords]
    join_costs = [0.0]
    for (before, after), (earlier, later) in zip(pairwise(chords), pairwise(times), strict=True):
        leads = any(hands[a] == hands[b] and _leads_to(notes[a], notes[b]) for a in before for b in after)
        gap = later - earlier
        join_costs.append(
            _GRACE_COST + (gap / _SPREAD_SECONDS) ** 2 if leads else (gap / _SPREAD_SECONDS) ** 2
        )
    return list(map(Stroke, times, join_costs))


def _leads_to(first: Note, second: Note) -> bool:
    """Whether two notes are a melody, and not a chord that was spread."""
    step = abs(first.pitch - second.pitch)
    if step == 0 or second.onset - first.onset < TOGETHER_SECONDS:
        return step == 0
    shared = min(first.release, second.release) - second.onset
    return shared < (2 * _HELD_SECONDS if step <= 2 else min(_HELD_SECONDS, second.onset - first.onset) / 2)


def _graces(notes: Sequence[Note], group: Sequence[list[int]]) -> list[list[int]]:
    """The grace notes among strokes that share a tick: a list for each stroke with some, the last first."""
    full = {notes[index].pitch: notes[index] for index in group[-1]}
    graces = []
    for later, chord in pairwise(reversed(group)):
        following = [*full.values(), *(notes[index] for index in later)]
        leading = [index for index in chord if any(_leads_to(notes[index], note) for note in following)]
        full |= {notes[index].pitch: notes[index] for index in chord if index not in leading}
        if leading:
            graces.append(leading)
    return graces


def _releases(performance: Performance, placement: Placement, lines: Array) -> Array:
    """The tick nearest to each release, after its onset: one of `lines`, or a plain part of a beat."""
    timeline = placement.timeline
    step = timeline.beat // (6 if timeline.metre.compound else 4)
    tuplet_beats = lines[~is_plain(lines)] // timeline.beat
    plain = np.arange(0, lines[-1], step)
    grid = np.union1d(lines, plain[~np.isin(plain // timeline.beat, tuplet_beats)])
    middles = (grid[1:] + grid[:-1]) / 2
    nearest = np.searchsorted(middles, timeline.to_ticks(performance.notes.release))
    earliest = np.searchsorted(grid, placement.ticks, side="right")
    return grid[np.minimum(np.maximum(nearest, earliest), len(grid) - 1)]
