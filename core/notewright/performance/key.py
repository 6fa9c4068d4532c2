"""Key signatures."""

from dataclasses import dataclass, field

MOST_FIFTHS = 7


@dataclass(frozen=True)
class Key:
    """A key signature: sharps count up and flats count down."""

    fifths: int = 0
    minor: bool = False
    stated: bool = field(default=False, compare=False)
