"""The chunks of a standard MIDI file, as tracks on one clock."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from notewright.errors import InputError
from notewright.io.files import read_limited
from notewright.io.midi.events import read_track
from notewright.io.midi.tempo import DEFAULT_TEMPO, TempoMap
from notewright.io.midi.track import RESET_CONTROLLERS, MalformedError, Track, in_order

MOST_MEBIBYTES = 8
MOST_NOTES = 1_000_000
MOST_TRACKS = 1024

_HEADER, _CHUNK = struct.Struct(">4sIHHh"), struct.Struct(">4sI")

_log = logging.getLogger(__name__)


def read_tracks(path: Path) -> tuple[list[Track], TempoMap]:
    content = read_limited(path, MOST_MEBIBYTES, "MIDI files")
    try:
        tracks, clock = _read_tracks(content, path)
    except MalformedError as error:
        raise InputError(f"{path}: is not a valid MIDI file: {error}. Export it again.") from error
    if sum(len(track.notes) for track in tracks) > MOST_NOTES:
        raise InputError(f"{path}: has more than the limit of {MOST_NOTES:,} notes. Split it.")
    return tracks, clock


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
    tracks = [read_track(body, cut_off=cut_off) for body, cut_off in chunks]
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
            key_signatures=track.key_signatures + np.array([start, 0, 0]),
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
