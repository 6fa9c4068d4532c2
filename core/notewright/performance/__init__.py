"""The document: all that is known about one take. Times are in seconds.

A finding is *stated*, by an option, a file or an edit, or else *estimated*. Analysers leave what is stated.
"""

from notewright.performance.changes import SAME_SECONDS
from notewright.performance.document import Performance
from notewright.performance.key import MOST_FIFTHS, Key
from notewright.performance.metre import DENOMINATORS, MOST_UNITS, Metre, TimeSignature
from notewright.performance.notes import (
    FLATTEST,
    LEFT_HAND,
    ORNAMENTS,
    RIGHT_HAND,
    SHARPEST,
    UNKNOWN,
    Note,
    Notes,
)
from notewright.performance.source import Source
from notewright.performance.spare import USUAL_SENSITIVITY, Spare, adjusted

__all__ = [
    "DENOMINATORS",
    "FLATTEST",
    "LEFT_HAND",
    "MOST_FIFTHS",
    "MOST_UNITS",
    "ORNAMENTS",
    "RIGHT_HAND",
    "SAME_SECONDS",
    "SHARPEST",
    "UNKNOWN",
    "USUAL_SENSITIVITY",
    "Key",
    "Metre",
    "Note",
    "Notes",
    "Performance",
    "Source",
    "Spare",
    "TimeSignature",
    "adjusted",
]
