"""Plain tracks, read by symusic, which is many times faster than mido.

symusic goes wrong in silence on some valid tracks: it misreads system exclusive packets, lets its clock
overflow, and drops notes that are never released and controllers on channels without notes. Each is ruled out
here, or the track is declined.
"""

import re
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.track import ALL_NOTES_OFF, CHANNELS, Track, count_long_numbers

_HEADER = b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk"
_END_OF_TRACK, _EMPTY_TEXT, _END_OF_SYSEX = b"\xff\x2f\0", b"\xff\x01\0", b"\xf7"
_ODD_TEMPO_OR_METRE = re.compile(rb"\xff(?:\x51[^\x03]|\x58(?!\x04.[\0-\x07]))", re.DOTALL)
_RELEASE_ALL = [
    b"".join(bytes([0, 0x80 | channel, key, 0]) for key in range(128)) for channel in range(CHANNELS)
]


def read_track(body: bytes) -> Track | None:
    """`body` is the content of an MTrk chunk. `None` if the result might not be right."""
    from symusic.core import ScoreTick

    if _END_OF_SYSEX in body or _ODD_TEMPO_OR_METRE.search(body) or not body.endswith(_END_OF_TRACK):
        return None
    if count_long_numbers(body, 3) >= 8:  # Enough to overflow 32 bits.
        return None
    addressed = [one for one in range(CHANNELS) if any(kind | one in body for kind in (0x90, 0xB0, 0xC0))]
    channels = addressed or [0]
    body = body.removesuffix(_END_OF_TRACK) + _coda(channels)
    try:
        score = ScoreTick.from_midi(_HEADER + len(body).to_bytes(4) + body)
        parts = list(score.tracks)
        name = parts[0].name if parts else ""
    except (RuntimeError, ValueError):
        return None
    if len(parts) != len(channels):  # A channel has changed its program.
        return None
    tables = [_table(part.notes, "time", "duration", "pitch", "velocity") for part in parts]
    if not all(map(len, tables)):
        return None
    markers = np.array([table[table[:, 0].argmax()] for table in tables])
    end, owners = int(markers[0, 0]) - 2, (markers[:, 3] - 1).tolist()
    if (markers[:, :3] != (end + 2, 0, 0)).any() or sorted(owners) != channels:
        return None
    notes = _with_channels([table[table[:, 0] <= end] for table in tables], owners)
    notes[:, 1] += notes[:, 0]
    controls = _with_channels([_table(part.controls, "time", "number", "value") for part in parts], owners)
    unreleased = (notes[:, 1] > end).any() or any((controls[:, 1] == one).any() for one in ALL_NOTES_OFF)
    if unreleased or notes.min(initial=0) < 0 or len(notes) + len(markers) != sum(map(len, tables)):
        return None
    programs = _with_channels([np.array([[0, part.program]])[: bool(part.program)] for part in parts], owners)
    signatures = _table(score.time_signatures, "time", "numerator", "denominator")
    keys = _table(score.key_signatures, "time", "key", "tonality")
    keys = keys[(abs(keys[:, 1]) <= 7) & np.isin(keys[:, 2], (0, 1))]
    return Track(notes, controls, programs, _table(score.tempos, "time", "mspq"), signatures, keys, end, name)


def _coda(channels: list[int]) -> bytes:
    """In place of the end mark: a tick later every key is released, and a tick after that each channel plays
    a marker note, whose velocity names it. Unreleased notes then show, and no channel is without notes."""
    releases = b"".join(_RELEASE_ALL[channel] for channel in channels)
    markers = b"".join(bytes([0, 0x90 | one, 0, one + 1, 0, 0x80 | one, 0, 0]) for one in channels)
    return _EMPTY_TEXT + b"\1" + releases[1:] + b"\1" + markers[1:] + b"\0" + _END_OF_TRACK


def _with_channels(tables: list[Array], channels: list[int]) -> Array:
    return np.column_stack([np.concatenate(tables), np.repeat(channels, list(map(len, tables)))])


def _table(events: Any, *names: str) -> Array:
    if not len(events):
        return np.zeros((0, len(names)), np.int64)
    columns = events.numpy()
    return np.array([columns[name] for name in names], np.int64).T
