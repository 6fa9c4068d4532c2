"""The document: all that is known about one take. Times are in seconds.

A finding is *stated*, by an option, a file or an edit, or else *estimated*. Analysers leave what is stated.
"""

from notewright.performance.changes import SAME_SECONDS
from notewright.performance.document import Performance
from notewright.performance.key import Key
from notewright.performance.metre import DENOMINATORS, Metre, TimeSignature
from notewright.performance.notes import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN, Note, Notes
from notewright.performance.source import Source

__all__ = [
    "DENOMINATORS",
    "LEFT_HAND",
    "ORNAMENTS",
    "RIGHT_HAND",
    "SAME_SECONDS",
    "UNKNOWN",
    "Key",
    "Metre",
    "Note",
    "Notes",
    "Performance",
    "Source",
    "TimeSignature",
]
