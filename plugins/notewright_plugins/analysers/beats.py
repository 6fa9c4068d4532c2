"""Beats and bars."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from notewright.options import Flag, Positive, parse_time
from notewright.performance import DENOMINATORS, MOST_UNITS, Metre, Performance, TimeSignature
from notewright.performance.stating import (
    QUICKEST_TEMPO,
    SLOWEST_TEMPO,
    snapped,
    with_downbeats,
    with_signature,
    with_tempo,
)

_DOWNBEAT = Flag("--downbeat", "When a bar begins, as 12.5 or 1:30. It may be repeated.", "TIME")
_SYMBOLS = {"c": "4/4", "c|": "2/2", "¢": "2/2"}


def parse_meter(text: str) -> TimeSignature:
    """From text such as "6/8"."""
    match = re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", _SYMBOLS.get(text.strip().lower(), text))
    if not match or not 1 <= int(match[1]) <= MOST_UNITS or int(match[2]) not in DENOMINATORS:
        raise ValueError(
            f"{text!r} is not a time signature. Write it like '3/4' or '6/8': "
            f"1 to {MOST_UNITS} over one of {', '.join(map(str, DENOMINATORS))}."
        )
    return TimeSignature(int(match[1]), int(match[2]))


@dataclass(frozen=True)
class BeatTracker:
    """Finds the beats, the bars and the time signature from the notes, following rubato.

    tempo: the rough number of beats a minute, from 15 to 360. In 6/8 a beat is a dotted quarter note.
    meter: the time signature, such as "3/4" or "6/8".
    downbeat: times at which a bar begins, as seconds or "minutes:seconds". The bars around them follow.
    """

    tempo: Annotated[Positive | None, Flag("--tempo", "The tempo, in place of the estimate.", "BPM")] = None
    meter: Annotated[str | None, Flag("--meter", "The time signature, such as 6/8.", "N/D")] = None
    downbeat: Annotated[tuple[str | float, ...], _DOWNBEAT] = ()

    def __post_init__(self) -> None:
        if self.tempo is not None and not SLOWEST_TEMPO <= self.tempo <= QUICKEST_TEMPO:
            raise ValueError(
                f"The tempo must be from {SLOWEST_TEMPO} to {QUICKEST_TEMPO} beats a minute, "
                f"not {self.tempo:g}."
            )
        if self.meter is not None:
            parse_meter(self.meter)
        for time in self.downbeat:
            try:
                parse_time(time)
            except ValueError as error:
                raise ValueError(f"The downbeat {error}") from error

    def __call__(self, performance: Performance) -> Performance:
        from notewright_plugins.analysers.rhythm.stated import completed

        metre = performance.metre or Metre()
        if self.meter is not None:
            metre = with_signature(metre, parse_meter(self.meter), performance.notes.onset)
        if self.tempo is not None:
            metre = with_tempo(metre, self.tempo, performance.notes.onset)
        if self.downbeat:
            times = [parse_time(time) for time in self.downbeat]
            metre = with_downbeats(metre, snapped(times, performance, completed(performance, metre).beats))
        return replace(performance, metre=completed(performance, metre))
