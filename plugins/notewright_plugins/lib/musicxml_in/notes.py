"""Written notes as key strokes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from notewright.arrays import Array
from notewright.instruments import PITCHES
from notewright.performance import UNKNOWN, Notes
from notewright_plugins.lib.musicxml_in.measures import Measure, WrittenNote
from notewright_plugins.lib.musicxml_in.values import DECIMALS, ROUNDING_QUARTERS

GRACE_SECONDS = 0.06

_SHORTEST_NOTE_SECONDS = 1e-4


@dataclass(slots=True)
class Stroke:
    """From `start` to `stop`, with its tied notes. The last of them is in the played measure `measure`."""

    note: WrittenNote
    start: float
    stop: float
    measure: int
    ornament: int


def play_notes(
    measures: Sequence[Measure], starts: Sequence[float], seconds: Callable[[Array], Array]
) -> Notes:
    """`measures` are in playing order and begin at `starts`, and `seconds` gives the time of a position.

    Grace notes before the first position come before time zero.
    """
    strokes = join_ties(measures, starts)
    written = [stroke.note for stroke in strokes]
    start, stop = np.array([(stroke.start, stroke.stop) for stroke in strokes]).reshape(-1, 2).T
    onset, release = seconds(start), seconds(stop)
    for index, step in _grace_lengths(written, onset.tolist()):
        onset[index] -= written[index].grace * step
        if stop[index] == start[index]:
            release[index] = onset[index] + step
    names = "pitch", "velocity", "hand", "voice", "spelling"
    columns = {name: np.array([getattr(note, name) for note in written], int) for name in names}
    columns["ornament"] = np.array([stroke.ornament for stroke in strokes], int)
    notes = _merge_unisons(Notes.from_arrays(onset, release, **columns))
    release = np.maximum(np.minimum(notes.release, notes.next_strike()), notes.onset + _SHORTEST_NOTE_SECONDS)
    hand, ornament = (_if_stated(notes.stated(name)) for name in ("hand", "ornament"))
    return replace(notes, release=release, id=None, hand=hand, ornament=ornament)


def _if_stated(column: Array) -> Array | None:
    return column if (column != UNKNOWN).any() else None


def join_ties(measures: Sequence[Measure], starts: Sequence[float]) -> list[Stroke]:
    """In order of their starts. A tie may change voice, and may pass over notes, as in a broken chord."""
    strokes = []
    tied: dict[tuple[int, int], dict[str, Stroke]] = defaultdict(dict)  # by part and pitch, then by voice
    for index, (measure, origin) in enumerate(zip(measures, starts, strict=False)):
        for note in sorted(measure.notes, key=lambda note: (note.start, -note.grace)):
            start = round(origin + note.start, DECIMALS)
            stop = round(origin + note.start + note.length, DECIMALS)
            part, voice = note.line
            waiting = tied[part, note.pitch]
            if note.tied_from and (stroke := _take_tie(waiting, voice, start, index)):
                stroke.stop, stroke.measure = max(stroke.stop, stop), index
                if stroke.ornament == UNKNOWN:
                    stroke.ornament = note.ornament
            else:
                strokes.append(stroke := Stroke(note, start, stop, index, note.ornament))
            if note.tied_to:
                waiting[voice] = stroke
    return strokes


def _take_tie(waiting: dict[str, Stroke], voice: str, start: float, measure: int) -> Stroke | None:
    """The voice's own if it ends here, or else the latest. One from before the last measure is stale."""
    if voice in waiting and abs(waiting[voice].stop - start) < ROUNDING_QUARTERS:
        return waiting.pop(voice)
    while waiting:
        if (stroke := waiting.popitem()[1]).measure >= measure - 1:
            return stroke
    return None


def _grace_lengths(notes: Sequence[WrittenNote], times: Sequence[float]) -> Iterator[tuple[int, float]]:
    """The index and seconds of each grace note. A run takes at most half the time since its voice's note."""
    struck: dict[tuple[int, str], float] = {}
    runs: dict[tuple[tuple[int, str], float], float] = {}
    for index, (note, time) in enumerate(zip(notes, times, strict=True)):
        if note.grace:
            room = time - struck.get(note.line, -np.inf)
            step = min(GRACE_SECONDS, room / (2 * note.grace)) if room > 0 else GRACE_SECONDS
            yield index, runs.setdefault((note.line, time), step)
        else:
            struck[note.line] = time


def _merge_unisons(notes: Notes) -> Notes:
    """A key that several voices strike at once gives one note: the longest, as loud as the loudest."""
    if not len(notes):
        return notes
    instant: Array = np.cumsum(np.diff(notes.onset, prepend=-np.inf) > 10.0 ** (3 - DECIMALS))
    key: Array = instant * PITCHES + notes.pitch
    order: Array = np.lexsort((-notes.release, key))
    first: Array = np.flatnonzero(np.diff(key[order], prepend=-1))
    merged = notes[order[first]]
    return replace(
        merged,
        onset=notes.onset[np.searchsorted(instant, instant[order[first]])],
        velocity=np.maximum.reduceat(notes.velocity[order], first),
        ornament=np.maximum.reduceat(notes.stated("ornament")[order], first),
    )
