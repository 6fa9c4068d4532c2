"""The names of notes. A place is on the line of fifths: F is -1, C is 0, F sharp is 6 and B flat is -2."""

from functools import cache
from typing import NamedTuple

LETTERS = "FCGDAEB"


class Spelling(NamedTuple):
    """`step` counts staff positions above C0."""

    letter: str
    alter: int
    octave: int
    step: int


@cache
def spelling_of(pitch: int, place: int) -> Spelling:
    letter, alter = LETTERS[(place + 1) % 7], (place + 1) // 7
    # MusicXML has nothing below C0, which is already far below the piano.
    octave = max((pitch - alter) // 12 - 1, 0)
    return Spelling(letter, alter, octave, 7 * octave + "CDEFGAB".index(letter))


def signature_alter(letter: str, fifths: int) -> int:
    """What the key signature does to a letter."""
    return (fifths - LETTERS.index(letter) + 6) // 7
