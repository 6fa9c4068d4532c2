"""Transposition."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from notewright.options import Flag
from notewright.performance import Performance

_FLAG = Flag("--transpose", "Write the music so many semitones higher, or with a minus lower.", "SEMITONES")


@dataclass(frozen=True)
class Transposer:
    """Moves the notes, keys and spellings, after the other analysers have seen them as they were played.

    transpose: semitones upwards.
    """

    transpose: Annotated[int, Interval(ge=-48, le=48), _FLAG] = 0
    runs_last: ClassVar[bool] = True

    def __call__(self, performance: Performance) -> Performance:
        from notewright.edits import transpose

        return transpose(performance, self.transpose)
