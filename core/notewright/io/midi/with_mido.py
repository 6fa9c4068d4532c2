"""Any track, read by mido as leniently as a player would."""

from collections import defaultdict, deque
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec
from io import BytesIO
from typing import Any

import numpy as np

from notewright.io.midi.track import ALL_NOTES_OFF, MalformedError, Track, count_long_numbers

_NOTE_OFF, _NOTE_ON, _CONTROL, _PROGRAM, _SYSTEM = 0x80, 0x90, 0xB0, 0xC0, 0xF0
_NAME, _END, _TEMPO, _TIME_SIGNATURE, _KEY_SIGNATURE = 0x03, 0x2F, 0x51, 0x58, 0x59
_MOST_TICKS = 1 << 40


def read_track(body: bytes, *, cut_off: bool = False) -> Track:
    """`body` is the content of an MTrk chunk. If that is `cut_off`, it may stop within an event."""
    if count_long_numbers(body, 50_000):  # mido would take quadratic time over one.
        raise MalformedError("a track holds bytes that are not events")
    player = _Player(b"MTrk" + len(body).to_bytes(4) + body)
    try:
        _mido_reader().read_track(player, clip=True)
    except _EndOfTrack:
        pass
    except EOFError as error:
        if not cut_off:
            raise MalformedError("a track stops in the middle of an event") from error
    except (OSError, ValueError) as error:
        raise MalformedError(str(error)) from error
    return player.track()


class _EndOfTrack(Exception):
    """What follows the mark is padding."""


class _Player(BytesIO):
    """A track chunk that takes note of each event that mido reads from it."""

    def __init__(self, chunk: bytes) -> None:
        super().__init__(chunk)
        self.tick = 0
        self.status = 0
        self.held: dict[int, dict[int, deque[tuple[int, int]]]] = defaultdict(lambda: defaultdict(deque))
        self.notes: list[int] = []
        self.controls: list[int] = []
        self.programs: list[int] = []
        self.name = ""
        self.system_exclusive: list[bytes] = []
        self.tempos: list[int] = []
        self.time_signatures: list[int] = []
        self.key_signatures: list[int] = []

    def play(self, delta: int, status: int, number: int = 0, value: int = 0) -> None:
        self.wait(delta)
        if status >= _SYSTEM:
            return
        self.status, kind, channel = status, status & 0xF0, status & 0x0F
        if kind == _NOTE_ON and value:
            self.held[channel][number].append((self.tick, value))
        elif kind in (_NOTE_ON, _NOTE_OFF) and self.held[channel][number]:
            down, velocity = self.held[channel][number].popleft()
            self.notes += down, self.tick, number, velocity, channel
        elif kind == _CONTROL:
            self.controls += self.tick, number, value, channel
            if number in ALL_NOTES_OFF:
                self.release_all(channel)
        elif kind == _PROGRAM:
            self.programs += self.tick, number, channel

    def mark(self, delta: int, kind: int, data: list[int]) -> None:
        self.wait(delta)
        if kind == _END:
            raise _EndOfTrack
        if kind == _NAME and not self.name:
            self.name = bytes(data).decode(errors="replace")
        elif kind == _TEMPO and len(data) >= 3:
            self.tempos += self.tick, int.from_bytes(data[:3])
        elif kind == _TIME_SIGNATURE and len(data) >= 2 and data[1] < 8:
            self.time_signatures += self.tick, data[0], 2 ** data[1]
        elif kind == _KEY_SIGNATURE and len(data) >= 2 and (data[0] + 7) % 256 < 15 and data[1] < 2:
            self.key_signatures += self.tick, (data[0] + 7) % 256 - 7, data[1]

    def wait(self, delta: int) -> None:
        self.tick += delta
        if self.tick > _MOST_TICKS:
            raise MalformedError("an event comes impossibly late")

    def release_all(self, channel: int) -> None:
        for pitch, strikes in self.held.pop(channel, {}).items():
            for down, velocity in strikes:
                self.notes += down, self.tick, pitch, velocity, channel

    def track(self) -> Track:
        for channel in list(self.held):
            self.release_all(channel)
        tables = (self.notes, 5), (self.controls, 4), (self.programs, 3), (self.tempos, 2)
        notes, controls, programs, tempos = (np.array(flat, np.int64).reshape(-1, n) for flat, n in tables)
        signatures = np.array(self.time_signatures, np.int64).reshape(-1, 3)
        keys = np.array(self.key_signatures, np.int64).reshape(-1, 3)
        return Track(
            notes, controls, programs, tempos, signatures, keys, self.tick, self.name, self.system_exclusive
        )


class _Undecoded:
    """In place of `mido.Message`, whose checks take most of the time."""

    @staticmethod
    def from_bytes(content: list[int], time: int) -> list[int]:
        return content


@cache
def _mido_reader() -> Any:
    """A private copy of mido's file module that hands raw events to a `_Player`; other users keep theirs.

    As it comes, mido refuses a file for one odd meta event, loses the delta time of an unknown one, and goes
    astray when running status continues after a system message.
    """
    spec: Any = import_module("mido.midifiles.midifiles").__spec__
    mido: Any = module_from_spec(spec)
    spec.loader.exec_module(mido)
    read_message = mido.read_message

    def on_message(player: _Player, status: int, peeked: list[int], delta: int, clip: bool) -> None:
        if peeked and status >= _SYSTEM:
            status = player.status
        player.play(delta, *read_message(player, status, peeked, delta, clip))

    def on_sysex(player: _Player, delta: int, clip: bool) -> None:
        if (first := player.getbuffer()[player.tell() - 1]) < 0x80:
            on_message(player, _SYSTEM, [first], delta, clip)
        else:
            player.system_exclusive.append(bytes(mido.read_bytes(player, mido.read_variable_int(player))))
            player.wait(delta)

    def on_meta(player: _Player, delta: int) -> None:
        player.mark(delta, mido.read_byte(player), mido.read_bytes(player, mido.read_variable_int(player)))

    mido.Message = _Undecoded
    mido.read_message, mido.read_sysex, mido.read_meta_message = on_message, on_sysex, on_meta
    return mido
