"""A standard MIDI file as a performance."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.local import open_input
from notewright.io.midi import with_mido, with_symusic
from notewright.io.midi.tempo import DEFAULT_TEMPO, TempoMap
from notewright.io.midi.track import RESET_CONTROLLERS, SUSTAIN, MalformedError, Track
from notewright.performance import PITCHES, Notes, Performance, Source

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

    `tracks` is `[notes]`, each note's track, counting only those with notes. `time_signatures` is
    `[changes, 3]`: tick, numerator and denominator.
    """

    performance: Performance
    tracks: Array
    tempo_map: TempoMap
    time_signatures: Array


def read_midi(path: str | PathLike[str], *, merge_unisons: bool = True) -> Performance:
    """The notes and the sustain pedal of every track and channel but the drums, as if on one piano.

    A restrike ends the earlier note. With `merge_unisons`, a key struck twice at one instant gives one note.
    """
    return read_sequenced(path, merge_unisons=merge_unisons).performance


def read_sequenced(path: str | PathLike[str], *, merge_unisons: bool = True) -> Sequenced:
    """`read_midi`, with the file's tracks, tempos and time signatures."""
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
    notes, owners = _notes(tracks, clock, merge_unisons)
    performance = Performance(notes, clock.seconds(_pedal(tracks)), source=Source(path.stem))
    if performance.duration > LONGEST_HOURS * 3600:
        raise InputError(f"{path}: is longer than the limit of {LONGEST_HOURS} hours. Shorten or split it.")
    signatures = _in_order([track.time_signatures for track in tracks])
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
        yield replace(
            track,
            notes=track.notes + np.array([start, start, 0, 0, 0]),
            controls=np.vstack([track.controls, [track.end, SUSTAIN, 0]]) + np.array([start, 0, 0]),
            tempos=np.vstack([[0, DEFAULT_TEMPO], track.tempos]) + np.array([start, 0]),
            time_signatures=track.time_signatures + np.array([start, 0, 0]),
        )
        start += track.end


def _clock(division: int, tracks: list[Track]) -> TempoMap:
    """A negative division gives SMPTE frames a second and ticks a frame, and tempos play no part."""
    frames, ticks = -(division >> 8), division & 0xFF
    if division > 0:
        tempos = _in_order([np.array([[0, DEFAULT_TEMPO]]), *(track.tempos for track in tracks)])
        tempos = tempos[tempos[:, 1] > 0]
        return TempoMap(division, *tempos[np.append(np.diff(tempos[:, 0]) > 0, True)].T)
    if not frames or not ticks:
        raise MalformedError("its time division is zero")
    if frames == 29:  # The code for 30 / 1.001 frames a second.
        return TempoMap(30 * ticks, tempos=np.array([1_001_000]))
    return TempoMap(frames * ticks, tempos=np.array([1_000_000]))


def _notes(tracks: list[Track], clock: TempoMap, merge_unisons: bool) -> tuple[Notes, Array]:
    """The notes, and the track of each."""
    tables = [track.notes for track in tracks]
    owners = np.cumsum([len(table) > 0 for table in tables]).repeat(list(map(len, tables))) - 1
    down, up, pitch, velocity, channel = np.concatenate(tables).T
    up = _first_release(down, up, (owners * (channel.max(initial=0) + 1) + channel) * PITCHES + pitch)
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


def _pedal(tracks: list[Track]) -> Array:
    """`[presses, 2]` ticks. A pedal that is left down rises with the last note or controller."""
    ticks, controller, value = _in_order([track.controls for track in tracks]).T
    last = max(ticks.max(initial=0), *(track.notes[:, 1].max(initial=0) for track in tracks))
    moved = (controller == SUSTAIN) | (controller == RESET_CONTROLLERS)
    pressed = np.append(((controller == SUSTAIN) & (value >= 64))[moved], False)
    presses: Array = np.append(ticks[moved], last)[np.diff(pressed, prepend=False)].reshape(-1, 2)
    return presses[presses[:, 1] > presses[:, 0]]


def _in_order(tables: list[Array]) -> Array:
    """One table, sorted by its first column, the ticks."""
    joined = np.concatenate(tables)
    return joined[np.argsort(joined[:, 0], kind="stable")]
