"""Key signatures."""

from dataclasses import dataclass, field, replace
from typing import Self

MOST_FIFTHS = 7


@dataclass(frozen=True)
class Key:
    """A key signature: sharps count up and flats count down."""

    fifths: int = 0
    minor: bool = False
    stated: bool = field(default=False, compare=False)

    def transposed(self, semitones: int) -> Self:
        """By the name with fewer accidentals, unless it moves by octaves."""
        return replace(self, fifths=(self.fifths + 7 * semitones + 6) % 12 - 6) if semitones % 12 else self
