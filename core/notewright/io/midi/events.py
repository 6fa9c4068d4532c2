"""The events of one track, read as leniently as a player would.

mido's reader does not serve: it refuses a file for one odd meta event, loses the delta time of an unknown
one, and goes astray when running status continues after a system message.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.track import ALL_NOTES_OFF, CHANNELS, OWN_TEXT, MalformedError, Track

_NOTE_ON, _CONTROL, _PROGRAM, _PITCH_BEND = 0x90, 0xB0, 0xC0, 0xE0
_SYSTEM, _ESCAPE, _META = 0xF0, 0xF7, 0xFF
_TEXT, _NAME, _END, _TEMPO, _TIME_SIGNATURE, _KEY_SIGNATURE = 0x01, 0x03, 0x2F, 0x51, 0x58, 0x59
# System common and real-time messages have no place in a file, but some recorders leave them in.
_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1, 0xF6: 0, 0xF8: 0, 0xFA: 0, 0xFB: 0, 0xFC: 0, 0xFE: 0}
_MOST_TICKS = 1 << 40


def read_track(body: bytes, *, cut_off: bool = False) -> Track:
    """`body` is the content of an MTrk chunk. If that is `cut_off`, it may stop within an event."""
    tables = _Tables()
    end, whole = _read_events(iter(body), tables)
    if end > _MOST_TICKS:
        raise MalformedError("a track holds bytes that are not events, or an impossibly late one")
    if not whole and not cut_off:
        raise MalformedError("a track stops in the middle of an event")
    for channel in range(CHANNELS):
        tables.release_all(channel, end)
    return Track(
        _table(tables.notes, 5),
        _table(tables.controls, 4),
        _table(tables.programs, 3),
        _table(tables.tempos, 2),
        _table(tables.time_signatures, 3),
        _table(tables.key_signatures, 3),
        end,
        tables.name,
        tables.system_exclusive,
        tables.ours,
    )


@dataclass
class _Tables:
    """Those of `Track`, row after row in flat lists.

    held: by channel and pitch, the places in `notes` of the releases that are still to come, oldest first.
    """

    notes: list[int] = field(default_factory=list)
    controls: list[int] = field(default_factory=list)
    programs: list[int] = field(default_factory=list)
    tempos: list[int] = field(default_factory=list)
    time_signatures: list[int] = field(default_factory=list)
    key_signatures: list[int] = field(default_factory=list)
    name: str = ""
    ours: bool = False
    system_exclusive: list[bytes] = field(default_factory=list)
    held: list[dict[int, deque[int]]] = field(
        default_factory=lambda: [defaultdict(deque) for _ in range(CHANNELS)]
    )

    def release_all(self, channel: int, tick: int) -> None:
        for places in self.held[channel].values():
            for place in places:
                self.notes[place] = tick
        self.held[channel].clear()

    def add_meta(self, tick: int, kind: int, data: bytes) -> None:
        """One that is unknown or makes no sense is skipped."""
        if kind == _NAME and not self.name:
            self.name = data.decode(errors="replace")
        elif kind == _TEXT:
            self.ours |= data == OWN_TEXT.encode()
        elif kind == _TEMPO and len(data) >= 3:
            self.tempos += tick, int.from_bytes(data[:3])
        elif kind == _TIME_SIGNATURE and len(data) >= 2 and data[1] < 8:
            self.time_signatures += tick, data[0], 2 ** data[1]
        elif kind == _KEY_SIGNATURE and len(data) >= 2:
            fifths = int.from_bytes(data[:1], signed=True)
            if abs(fifths) <= 7 and data[1] < 2:
                self.key_signatures += tick, fifths, data[1]


def _read_events(stream: Iterator[int], tables: _Tables) -> tuple[int, bool]:
    """Fills `tables`. Returns the tick of the last whole event, and whether no broken one follows it.

    Channel messages are read in line, because a call for each would double the time.
    """
    notes, controls, held = tables.notes, tables.controls, tables.held
    end = kind = channel = 0
    try:
        for delta in stream:
            tick = end + (delta if delta < 0x80 else _variable_length(delta, stream))
            number = next(stream)
            if number >= _SYSTEM:  # Running status outlives these, as it does in players.
                if _read_system_event(number, stream, tick, tables):
                    return tick, True
                end = tick
                continue
            if number >= 0x80:
                kind, channel = number & 0xF0, number & 0x0F
                if (number := next(stream)) > 127:
                    number = 127
            elif not kind:
                raise MalformedError("an event has no status byte")

            if kind < _PROGRAM or kind == _PITCH_BEND:
                if (value := next(stream)) > 127:
                    value = 127
                if kind == _NOTE_ON and value:
                    held[channel][number].append(len(notes) + 1)
                    notes += tick, tick, number, value, channel
                elif kind <= _NOTE_ON:  # A note-off, in either form.
                    if places := held[channel][number]:
                        notes[places.popleft()] = tick
                elif kind == _CONTROL:
                    controls += tick, number, value, channel
                    if number in ALL_NOTES_OFF:
                        tables.release_all(channel, tick)
            elif kind == _PROGRAM:
                tables.programs += tick, number, channel
            end = tick
    except StopIteration:
        return end, False
    return end, True


def _read_system_event(status: int, stream: Iterator[int], tick: int, tables: _Tables) -> bool:
    """Whether it is the end of the track, after which there is only padding."""
    if status == _META:
        kind = next(stream)
        tables.add_meta(tick, kind, _take(_variable_length(next(stream), stream), stream))
        return kind == _END
    if status in (_SYSTEM, _ESCAPE):
        tables.system_exclusive.append(_take(_variable_length(next(stream), stream), stream))
    elif status in _DATA_BYTES:
        _take(_DATA_BYTES[status], stream)
    else:
        raise MalformedError(f"undefined status byte {status:#x}")
    return False


def _variable_length(byte: int, stream: Iterator[int]) -> int:
    """The number that begins with `byte`. It stops growing past the limit, or a long one would be slow."""
    number = byte & 0x7F
    while byte >= 0x80:
        byte = next(stream)
        if number <= _MOST_TICKS:
            number = number << 7 | byte & 0x7F
    return number


def _take(count: int, stream: Iterator[int]) -> bytes:
    data = bytes(islice(stream, count))
    if len(data) < count:
        raise StopIteration
    return data


def _table(flat: list[int], columns: int) -> Array:
    return np.fromiter(flat, np.int64, len(flat)).reshape(-1, columns)
