"""What one track of a MIDI file says about a piano, in ticks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from notewright.arrays import Array

CHANNELS, DRUM_CHANNEL = 16, 9
RESET_CONTROLLERS = 121
OWN_TEXT = "Written by Notewright"
"""A text event that vouches for a file's time and key signatures: they are no sequencer's defaults."""
ALL_NOTES_OFF = (120, 123)


def in_order(tables: Sequence[Array]) -> Array:
    """One table, sorted by its first column, the ticks."""
    joined: Array = np.concatenate(tables)
    return joined[np.argsort(joined[:, 0], kind="stable")]


class MalformedError(Exception):
    """The content is not valid MIDI. The message is the cause, as a clause."""


@dataclass(frozen=True, eq=False)
class Track:
    """Integer tables. A note-off answers the oldest note-on of its key.

    notes: `[n, 5]` of down, up, pitch, velocity and channel.
    controls: `[n, 4]` of tick, controller, value and channel.
    programs: `[n, 3]` of tick, program and channel.
    tempos: `[n, 2]` of tick and microseconds for a quarter note.
    time_signatures: `[n, 3]` of tick, numerator and denominator.
    key_signatures: `[n, 3]` of tick, fifths from -7 to 7, and 1 for minor.
    ours: whether it has `OWN_TEXT`.
    """

    notes: Array
    controls: Array
    programs: Array
    tempos: Array
    time_signatures: Array
    key_signatures: Array
    end: int
    name: str = ""
    system_exclusive: Sequence[bytes] = ()
    ours: bool = False

    @cached_property
    def channels(self) -> list[int]:
        """Those with notes."""
        return np.flatnonzero(np.bincount(self.notes[:, -1])).tolist()
