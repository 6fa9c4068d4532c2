"""Plain tracks, read by symusic, which is many times faster than mido.

symusic goes wrong in silence on some valid tracks: it misreads system exclusive packets, lets its clock
overflow, and drops notes that are never released and controllers on channels without notes. Each is ruled out
here, or the track is declined.
"""

import re
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.track import ALL_NOTES_OFF, DRUM_CHANNEL, Track, count_long_numbers

_HEADER = b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk"
_END_OF_TRACK, _EMPTY_TEXT, _END_OF_SYSEX = b"\xff\x2f\0", b"\xff\x01\0", b"\xf7"
_ODD_TEMPO_OR_METRE = re.compile(rb"\xff(?:\x51[^\x03]|\x58(?!\x04.[\0-\x07]))", re.DOTALL)
_RELEASE_ALL = [b"".join(bytes([0, 0x80 | channel, key, 0]) for key in range(128)) for channel in range(16)]


def read_track(body: bytes) -> Track | None:
    """`body` is the content of an MTrk chunk. `None` if the result might not be right."""
    from symusic.core import ScoreTick

    if _END_OF_SYSEX in body or _ODD_TEMPO_OR_METRE.search(body) or not body.endswith(_END_OF_TRACK):
        return None
    if count_long_numbers(body, 3) >= 8:  # Enough to overflow 32 bits.
        return None
    channels = [
        one for one in range(16) if one != DRUM_CHANNEL and (0x90 | one in body or 0xB0 | one in body)
    ]
    body = body.removesuffix(_END_OF_TRACK) + _coda(channels or [0])
    try:
        score = ScoreTick.from_midi(_HEADER + len(body).to_bytes(4) + body)
    except (RuntimeError, ValueError):
        return None
    parts = [part for part in score.tracks if not part.is_drum]
    if not parts:
        return None
    tables = [_table(part.notes, "time", "duration", "pitch", "velocity") for part in parts]
    notes = np.column_stack([np.concatenate(tables), np.arange(len(parts)).repeat(list(map(len, tables)))])
    notes[:, 1] += notes[:, 0]
    controls = np.concatenate([_table(part.controls, "time", "number", "value") for part in parts])
    end = int(notes[:, 0].max()) - 2
    markers = (notes[:, 0] > end) & (notes[:, 1] == notes[:, 0]) & (notes[:, 2] == 0)
    notes = notes[~markers]
    unreleased = (notes[:, 1] > end).any() or any((controls[:, 1] == one).any() for one in ALL_NOTES_OFF)
    if unreleased or markers.sum() != max(len(channels), 1) or notes.min(initial=0) < 0:
        return None
    signatures = _table(score.time_signatures, "time", "numerator", "denominator")
    return Track(notes, controls, _table(score.tempos, "time", "mspq"), signatures, end)


def _coda(channels: list[int]) -> bytes:
    """In place of the end mark: a tick later every key is released, and a tick after that each channel plays
    a marker note. Unreleased notes then show, and no channel is without notes."""
    releases = b"".join(_RELEASE_ALL[channel] for channel in channels)
    markers = b"".join(bytes([0, 0x90 | channel, 0, 1, 0, 0x80 | channel, 0, 0]) for channel in channels)
    return _EMPTY_TEXT + b"\1" + releases[1:] + b"\1" + markers[1:] + b"\0" + _END_OF_TRACK


def _table(events: Any, *names: str) -> Array:
    if not len(events):
        return np.zeros((0, len(names)), np.int64)
    columns = events.numpy()
    return np.array([columns[name] for name in names], np.int64).T
