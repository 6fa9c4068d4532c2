"""A standard MIDI file as a performance."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError, UsageError, suggest
from notewright.instruments import PITCHES
from notewright.io.files import check_track
from notewright.io.midi.bars import file_metre, follows_grid, stated_signatures
from notewright.io.midi.container import read_tracks
from notewright.io.midi.parts import Part, choose_parts, find_parts
from notewright.io.midi.pedals import pedal_moves, presses
from notewright.io.midi.staves import stated_hands, stated_keys
from notewright.io.midi.tempo import TempoMap
from notewright.io.midi.track import CHANNELS, in_order
from notewright.performance import DENOMINATORS, UNKNOWN, Metre, Notes, Performance, Source, TimeSignature

LONGEST_HOURS = 24
Bars: TypeAlias = Literal["auto", "file", "estimate"]

_SHORTEST_NOTE_SECONDS = 1e-4
_OVERLAP_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Sequenced:
    """A performance with what its file says of the notation.

    `tracks` is `[notes]`, each note's track, counting only those that were taken. `time_signatures` is
    `[changes, 3]`: tick, numerator and denominator.
    """

    performance: Performance
    tracks: Array
    tempo_map: TempoMap
    time_signatures: Array


def read_midi(
    path: str | PathLike[str],
    *,
    track: int | Collection[int] = (),
    invert_pedal: bool = False,
    bars: Bars = "auto",
    merge_unisons: bool = True,
) -> Performance:
    """The file's pianos or, if it has none, all but the drums, as if on one piano.

    Its keys and hand tracks count as stated, and so do its bars and tempo where the notes follow them.

    track: the tracks to take in their place, counting those with notes from 1; each channel counts as one.
    invert_pedal: for a sustain pedal that is wired the wrong way round.
    bars: `file` takes the file's bars in any case, and `estimate` leaves them to the analysers.
    merge_unisons: a key that is struck twice at one instant gives one note. A restrike ends the earlier note.
    """
    return read_sequenced(Path(path), track, invert_pedal, bars, merge_unisons).performance


def read_sequenced(
    path: Path,
    track: int | Collection[int] = (),
    invert_pedal: bool = False,
    bars: Bars = "auto",
    merge_unisons: bool = True,
) -> Sequenced:
    """`read_midi`, with the file's tracks, tempos and time signatures."""
    numbers = track if isinstance(track, Collection) else [track]
    check_track(min(numbers, default=None))
    if bars not in get_args(Bars):
        raise UsageError(f"There are no bars '{bars}'. {suggest(bars, get_args(Bars))}")
    tracks, clock = read_tracks(path)
    parts = choose_parts(find_parts(tracks), numbers, path)
    notes, owners = _notes(parts, clock, merge_unisons)
    moves = pedal_moves(tracks, parts, path, invert_pedal)
    pedal = clock.seconds(presses(moves))
    if Performance(notes, pedal).duration > LONGEST_HOURS * 3600:
        raise InputError(f"{path}: is longer than the limit of {LONGEST_HOURS} hours. Shorten or split it.")
    signatures = in_order([track.time_signatures for track in tracks])
    ours = any(track.ours for track in tracks)
    trusted = bars == "file" or (ours and len(signatures) > 0)
    metre = None if bars == "estimate" or not len(notes) else _metre(notes, clock, signatures, trusted)
    hands = stated_hands(parts, sequenced=bool(metre and len(metre.beats)))[owners]
    keys = stated_keys(
        in_order([track.key_signatures for track in tracks]), clock, None if ours else notes.pitch
    )
    performance = Performance(
        replace(notes, hand=hands) if (hands != UNKNOWN).any() else notes,
        pedal,
        metre,
        keys[0][1] if keys else None,
        source=Source(path.stem),
        controls=np.column_stack([clock.seconds(moves[:, 0]), moves[:, 1:]]) if len(moves) else None,
        key_changes=keys[1:],
    )
    note_tracks = np.unique([part.track for part in parts], return_inverse=True)[1][owners]
    return Sequenced(performance, note_tracks, clock, signatures[(signatures[:, 1:] > 0).all(axis=1)])


def _metre(notes: Notes, clock: TempoMap, table: Array, trusted: bool) -> Metre | None:
    """Where the notes ignore the grid, a signature that somebody chose still holds."""
    signatures = stated_signatures(table, trusted)
    chosen = {signature for _, signature in signatures}
    usual = chosen <= {TimeSignature()}
    if trusted and not signatures:
        signatures = [(0, TimeSignature())]
    if trusted or follows_grid(clock.ticks(notes.onset), clock, usual):
        end = int(clock.ticks(notes.release.max()))
        if metre := file_metre(clock, signatures, end):
            return metre
    if len(chosen) == 1 and not usual and signatures[0][1].denominator in DENOMINATORS:
        return Metre().with_signatures(signatures[:1])
    return None


def _notes(parts: list[Part], clock: TempoMap, merge_unisons: bool) -> tuple[Notes, Array]:
    """The notes, and the part of each."""
    tables = [part.notes for part in parts]
    owners = np.arange(len(parts)).repeat(list(map(len, tables)))
    down, up, pitch, velocity, channel = np.concatenate([np.zeros((0, 5), np.int64), *tables]).T
    tracks = np.array([part.track for part in parts], int)[owners]
    up = _first_release(down, up, (tracks * CHANNELS + channel) * PITCHES + pitch)
    order = np.lexsort((up, down * PITCHES + pitch))
    if merge_unisons and len(order):
        first = np.flatnonzero(np.diff((down * PITCHES + pitch)[order], prepend=-1))
        longest = order[np.append(first[1:], len(order)) - 1]
        velocity[longest] = np.maximum.reduceat(velocity[order], first)
        order = longest
    onset, release = clock.seconds(down[order]), clock.seconds(up[order])
    notes = Notes(onset, release, pitch[order], velocity[order], np.ones(len(order)))
    release = np.maximum(np.minimum(release, notes.next_strike()), onset + _SHORTEST_NOTE_SECONDS)
    return replace(notes, release=release), owners[order]


def _first_release(down: Array, up: Array, key: Array) -> Array:
    """A key is up at its next note-off, whichever note-on that answers, so that no note gets stuck.

    But where repeated notes overlap a little, and each has a note-off of its own, it waits for that.
    """
    line = np.unique(key, return_inverse=True)[1] * (up.max(initial=0) + 1)
    releases = np.sort(line + up)
    following = np.searchsorted(releases, line + down, side="right").clip(max=len(up) - 1)
    first = np.where(up > down, releases[following] - line, up)
    order = np.argsort(line + down, kind="stable")
    run = np.empty(len(up), int)
    run[order] = np.cumsum((line + down)[order] >= np.roll((line + up)[order], 1))
    answered = ~np.isin(run, run[up == up.max(initial=0)])  # Notes without a note-off last to the end.
    return np.where(answered & (first - down < _OVERLAP_SHARE * (up - down)), up, first)
