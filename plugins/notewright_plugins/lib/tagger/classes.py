"""What the network says of each note. Every output is a choice among classes."""

from enum import IntEnum
from functools import cache

import numpy as np

from notewright.performance import MOST_FIFTHS, TimeSignature

TICKS = 48
"""To a quarter note."""

VALUES = np.array(
    [
        *range(17),
        *(18, 20, 21, 24, 28, 30, 32, 33, 36, 40, 42, 44, 45, 48, 54, 56, 60, 64, 66, 72, 80, 84, 90, 96),
        *(108, 120, 132, 144, 168, 192, 216, 240, 288, 384),
    ]
)
"""Written lengths and distances, in ticks."""

SIGNATURES = tuple(TimeSignature(*pair) for pair in ((4, 4), (3, 4), (2, 4), (6, 8), (9, 8), (12, 8)))
"""Others, such as 3/8 and 6/4, are these in longer or shorter notes."""

COUNTS = tuple((signature, beat) for signature in SIGNATURES for beat in range(signature.beats_per_bar))
"""A time signature, and a beat of its bar from 0."""

PHASES = TICKS * 3 // 2
"""The ticks of the longest beat."""

PACES = np.linspace(np.log(0.12), np.log(3.5), 42)
"""The logarithm of the seconds that a quarter note takes."""

MOST_ALTER = 2


class Role(IntEnum):
    """`ORNAMENT` is a note that a sign stands for, and `STRAY` a slip of the player or the transcriber."""

    WRITTEN = 0
    GRACE = 1
    ORNAMENT = 2
    STRAY = 3


class Ending(IntEnum):
    """Where a note ends, against the next onset on its staff."""

    BEFORE = 0
    AT = 1
    AFTER = 2


CLASSES = {
    "draft_gap": len(VALUES),
    "gap": len(VALUES),
    "length": len(VALUES),
    "ending": len(Ending),
    "phase": PHASES,
    "count": len(COUNTS),
    "pace": len(PACES),
    "swing": 2,
    "role": len(Role),
    "hand": 2,
    "alter": 2 * MOST_ALTER + 1,
    "key": 2 * MOST_FIFTHS + 1,
}
"""`gap` is the written distance from the note before, and `draft_gap` the first layers' view of it."""


@cache
def family(signature: TimeSignature) -> tuple[int, float] | None:
    """Which of `SIGNATURES` it is when its notes are made so many times as long, if any."""
    numerator, denominator = signature.numerator, signature.denominator
    if (numerator, denominator) in ((2, 2), (4, 8)):
        numerator, denominator = 4 * numerator // denominator, 4
    for index, known in enumerate(SIGNATURES):
        if known.numerator == numerator:
            return index, denominator / known.denominator
    return None


def beat_ticks(signature: TimeSignature) -> int:
    """How long the network takes its beat to be."""
    _, scale = family(signature) or (0, max(1, signature.denominator / 8))
    return round(TICKS * signature.quarters_per_beat * scale)
