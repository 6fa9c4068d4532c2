"""What one track of a MIDI file says about a piano, in ticks."""

from dataclasses import dataclass

from notewright.arrays import Array

DRUM_CHANNEL = 9
SUSTAIN, RESET_CONTROLLERS = 64, 121
ALL_NOTES_OFF = (120, 123)
_HIGH_BIT = bytes(byte >> 7 for byte in range(256))


def count_long_numbers(body: bytes, length: int) -> int:
    """At most so many variable-length numbers in a track have more than `length` bytes."""
    return body.translate(_HIGH_BIT).count(b"\1" * length)


class MalformedError(Exception):
    """The content is not valid MIDI. The message is the cause, as a clause."""


@dataclass(frozen=True, eq=False)
class Track:
    """Integer tables, without the drum channel. A note-off answers the oldest note-on of its key.

    notes: `[n, 5]` of down, up, pitch, velocity, and a number that tells the channels apart.
    controls: `[n, 3]` of tick, controller and value.
    tempos: `[n, 2]` of tick and microseconds for a quarter note.
    time_signatures: `[n, 3]` of tick, numerator and denominator.
    """

    notes: Array
    controls: Array
    tempos: Array
    time_signatures: Array
    end: int
