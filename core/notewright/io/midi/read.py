"""A standard MIDI file as a performance."""

import logging
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.instruments import PITCHES
from notewright.io.files import check_track, open_input
from notewright.io.midi import with_mido, with_symusic
from notewright.io.midi.parts import Part, choose_parts, find_parts
from notewright.io.midi.pedals import pedal_moves, presses
from notewright.io.midi.tempo import DEFAULT_TEMPO, TempoMap
from notewright.io.midi.track import CHANNELS, RESET_CONTROLLERS, MalformedError, Track, in_order
from notewright.performance import Notes, Performance, Source

MOST_MEBIBYTES = 8
MOST_NOTES = 1_000_000
MOST_TRACKS = 1024
LONGEST_HOURS = 24

_SHORTEST_NOTE_SECONDS = 1e-4
_SHORT_TRACK_BYTES = 256
_HEADER, _CHUNK = struct.Struct(">4sIHHh"), struct.Struct(">4sI")

_log = logging.getLogger(__name__)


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
    merge_unisons: bool = True,
) -> Performance:
    """The notes and pedals of the file's pianos or, if it has none, of all but the drums, as if on one piano.

    track: the tracks to take in their place, counting those with notes from 1; each channel counts as one.
    invert_pedal: for a sustain pedal that is wired the wrong way round.
    merge_unisons: a key that is struck twice at one instant gives one note. A restrike ends the earlier note.
    """
    return read_sequenced(
        path, track=track, invert_pedal=invert_pedal, merge_unisons=merge_unisons
    ).performance


def read_sequenced(
    path: str | PathLike[str],
    *,
    track: int | Collection[int] = (),
    invert_pedal: bool = False,
    merge_unisons: bool = True,
) -> Sequenced:
    """`read_midi`, with the file's tracks, tempos and time signatures."""
    numbers = track if isinstance(track, Collection) else [track]
    check_track(min(numbers, default=None))
    path = Path(path)
    with open_input(path) as file:
        content = file.read((MOST_MEBIBYTES << 20) + 1)
    if len(content) > MOST_MEBIBYTES << 20:
        raise InputError(f"{path}: is larger than the limit for MIDI files, {MOST_MEBIBYTES} MiB. Split it.")
    try:
        tracks, clock = _read_tracks(content, path)
    except MalformedError as error:
        raise InputError(f"{path}: is not a valid MIDI file: {error}. Export it again.") from error
    if sum(len(track.notes) for track in tracks) > MOST_NOTES:
        raise InputError(f"{path}: has more than the limit of {MOST_NOTES:,} notes. Split it.")
    parts = choose_parts(find_parts(tracks), numbers, path)
    notes, owners = _notes(parts, clock, merge_unisons)
    moves = pedal_moves(tracks, parts, path, invert_pedal)
    controls = np.column_stack([clock.seconds(moves[:, 0]), moves[:, 1:]]) if len(moves) else None
    performance = Performance(
        notes, clock.seconds(presses(moves)), source=Source(path.stem), controls=controls
    )
    if performance.duration > LONGEST_HOURS * 3600:
        raise InputError(f"{path}: is longer than the limit of {LONGEST_HOURS} hours. Shorten or split it.")
    signatures = in_order([track.time_signatures for track in tracks])
    return Sequenced(performance, owners, clock, signatures[(signatures[:, 1:] > 0).all(axis=1)])


def _read_tracks(content: bytes, path: Path) -> tuple[list[Track], TempoMap]:
    """The tracks on one clock. An RMID or MacBinary wrapper is passed over."""
    start = content.find(b"MThd", 0, 4096)
    if start < 0 or len(content) < start + _HEADER.size:
        raise MalformedError("it has no MIDI header")
    _, size, kind, count, division = _HEADER.unpack_from(content, start)
    if count > MOST_TRACKS:
        raise InputError(f"{path}: has {count} tracks; the limit is {MOST_TRACKS}. Merge some.")
    chunks = list(_track_chunks(content, start + _CHUNK.size + size))
    if not chunks:
        raise MalformedError("it has no tracks")
    if len(chunks) > MOST_TRACKS:
        raise MalformedError("it has more tracks than its header says")
    if len(chunks) < count or chunks[-1][1]:
        _log.warning("%s: the file is cut off. Using what can be read.", path)
    tracks = [_read_track(body, cut_off) for body, cut_off in chunks]
    if kind == 2:
        tracks = list(_one_after_another(tracks))
    return tracks, _clock(division, tracks)


def _track_chunks(content: bytes, position: int) -> Iterator[tuple[bytes, bool]]:
    """Each track's body, and whether it is cut off. Other chunks are skipped, as the standard asks."""
    while position + _CHUNK.size <= len(content):
        name, size = _CHUNK.unpack_from(content, position)
        position += _CHUNK.size + size
        if name == b"MTrk":
            yield content[position - size : position], position > len(content)


def _read_track(body: bytes, cut_off: bool) -> Track:
    quick = None if len(body) < _SHORT_TRACK_BYTES else with_symusic.read_track(body)
    return quick or with_mido.read_track(body, cut_off=cut_off)


def _one_after_another(tracks: list[Track]) -> Iterator[Track]:
    """The tracks of a type 2 file are separate pieces, each with its own tempo."""
    start = 0
    for track in tracks:
        resets = [[track.end, RESET_CONTROLLERS, 0, channel] for channel in set(track.controls[:, -1])]
        yield replace(
            track,
            notes=track.notes + np.array([start, start, 0, 0, 0]),
            controls=np.vstack([track.controls, *resets]) + np.array([start, 0, 0, 0]),
            programs=track.programs + np.array([start, 0, 0]),
            tempos=np.vstack([[0, DEFAULT_TEMPO], track.tempos]) + np.array([start, 0]),
            time_signatures=track.time_signatures + np.array([start, 0, 0]),
        )
        start += track.end


def _clock(division: int, tracks: list[Track]) -> TempoMap:
    """A negative division gives SMPTE frames a second and ticks a frame, and tempos play no part."""
    frames, ticks = -(division >> 8), division & 0xFF
    if division > 0:
        tempos = in_order([np.array([[0, DEFAULT_TEMPO]]), *(track.tempos for track in tracks)])
        tempos = tempos[tempos[:, 1] > 0]
        return TempoMap(division, *tempos[np.append(np.diff(tempos[:, 0]) > 0, True)].T)
    if not frames or not ticks:
        raise MalformedError("its time division is zero")
    if frames == 29:  # The code for 30 / 1.001 frames a second.
        return TempoMap(30 * ticks, tempos=np.array([1_001_000]))
    return TempoMap(frames * ticks, tempos=np.array([1_000_000]))


def _notes(parts: list[Part], clock: TempoMap, merge_unisons: bool) -> tuple[Notes, Array]:
    """The notes, and the track of each."""
    tables = [part.notes for part in parts]
    owners = np.unique([part.track for part in parts], return_inverse=True)[1].repeat(list(map(len, tables)))
    down, up, pitch, velocity, channel = np.concatenate([np.zeros((0, 5), np.int64), *tables]).T
    up = _first_release(down, up, (owners * CHANNELS + channel) * PITCHES + pitch)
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
    """A key is up at its next note-off, whichever note-on that answers, so that no note gets stuck."""
    line = np.unique(key, return_inverse=True)[1] * (up.max(initial=0) + 1)
    releases = np.sort(line + up)
    following = np.searchsorted(releases, line + down, side="right").clip(max=len(up) - 1)
    return np.where(up > down, releases[following] - line, up)
