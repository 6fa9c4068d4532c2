"""Beats and bars."""

import re
from dataclasses import dataclass, replace

import numpy as np

from notewright.options import Positive
from notewright.performance import Metre, Performance
from notewright_plugins.analysers.network import shipped_network
from notewright_plugins.analysers.rhythm.features import Hints
from notewright_plugins.analysers.rhythm.tracker import track

_SLOWEST, _QUICKEST = 15, 360
_MOST_UNITS = 24
_UNITS = (1, 2, 4, 8, 16, 32)
_SYMBOLS = {"c": "4/4", "c|": "2/2", "¢": "2/2"}


def parse_meter(text: str) -> Metre:
    """A metre without beats, from a time signature such as "6/8"."""
    match = re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", _SYMBOLS.get(text.strip().lower(), text))
    if not match or not 1 <= int(match[1]) <= _MOST_UNITS or int(match[2]) not in _UNITS:
        raise ValueError(
            f"{text!r} is not a time signature. Write it like '3/4' or '6/8': "
            f"1 to {_MOST_UNITS} over one of {', '.join(map(str, _UNITS))}."
        )
    return Metre(np.zeros(0), np.zeros(0), int(match[1]), int(match[2]))


@dataclass(frozen=True)
class BeatTracker:
    """Finds the beats, the bars and the time signature from the notes, following rubato.

    tempo: the rough number of beats a minute, from 15 to 360. In 6/8 a beat is a dotted quarter note.
    meter: the time signature, such as "3/4" or "6/8".
    """

    tempo: Positive | None = None
    meter: str | None = None

    def __post_init__(self) -> None:
        if self.tempo is not None and not _SLOWEST <= self.tempo <= _QUICKEST:
            raise ValueError(
                f"The tempo must be from {_SLOWEST} to {_QUICKEST} beats a minute, not {self.tempo:g}."
            )
        if self.meter is not None:
            parse_meter(self.meter)

    def __call__(self, performance: Performance) -> Performance:
        period = None if self.tempo is None else 60 / self.tempo
        network = shipped_network("beats")
        if self.meter is None:
            return replace(performance, metre=track(performance, network, Hints(period)))
        given = parse_meter(self.meter)
        found = track(performance, network, Hints(period, given.beats_per_bar, given.compound))
        return replace(performance, metre=replace(given, beats=found.beats, downbeats=found.downbeats))
