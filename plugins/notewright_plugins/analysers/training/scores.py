"""MIDI files whose ticks follow the written music, as material to learn from."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from notewright.arrays import Array
from notewright.io.midi import read_sequenced
from notewright.performance import LEFT_HAND, RIGHT_HAND, Metre, Performance
from notewright_plugins.analysers.rhythm.features import BAR_LENGTHS
from notewright_plugins.analysers.rhythm.outputs import COUNTS

UNKNOWN = -1

_ONE_HELD_OUT_IN = 8
_SPARE_QUARTERS = 12


@dataclass(frozen=True, eq=False)
class WrittenBeats:
    """The written beats. All are `[beats]`: places in quarter notes, classes of `COUNTS`, and 1 if compound.

    The count is `UNKNOWN` where the bar is of a kind that is not learned from.
    """

    beats: Array
    counts: Array
    compound: Array

    @classmethod
    def regular(cls, start: float, end: float, numerator: int, denominator: int) -> Self:
        """Bars of one time signature from `start` up to `end`."""
        metre = Metre(np.zeros(0), np.zeros(0), numerator, denominator)
        beats = np.arange(start, end - 1e-6, metre.quarters_per_beat)
        counts = np.full(len(beats), UNKNOWN)
        # Sequencers use signatures such as 4/8 and 7/4 to fit in cadenzas and pauses.
        if metre.beats_per_bar in BAR_LENGTHS and (denominator <= 4 or numerator % 3 == 0):
            counts = COUNTS.index((metre.beats_per_bar, 0)) + np.arange(len(beats)) % metre.beats_per_bar
        return cls(beats, counts, np.full(len(beats), int(metre.compound)))

    @classmethod
    def of(cls, signatures: list[tuple[float, int, int]], end: float) -> Self:
        """From `(place, numerator, denominator)` in order, up to `end`."""
        stops = [place for place, _, _ in signatures[1:]] + [end]
        parts = [
            cls.regular(place, stop, numerator, denominator)
            for (place, numerator, denominator), stop in zip(signatures, stops, strict=True)
        ]
        return cls(*map(np.concatenate, zip(*((p.beats, p.counts, p.compound) for p in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class GriddedPiece:
    """A piece. `written` is timed in quarter notes, and has `hands` if the file has a track for each.

    `clock` is `[2, knots]`: places in quarter notes, and their times in seconds.
    """

    written: Performance
    clock: Array
    pulse: WrittenBeats | None = None

    def seconds(self, quarters: Array) -> Array:
        return np.asarray(np.interp(quarters, *self.clock))

    def played(self) -> Performance:
        """As the file plays it."""
        notes = self.written.notes
        notes = replace(notes, onset=self.seconds(notes.onset), release=self.seconds(notes.release))
        return replace(self.written, notes=notes, pedal=self.seconds(self.written.pedal))


def is_held_out(path: Path) -> bool:
    """Whether a score is kept for measuring. That goes by its name alone, so it is the same in any folder."""
    return zlib.crc32(path.stem.encode()) % _ONE_HELD_OUT_IN == 0


def read_score(path: Path) -> GriddedPiece:
    """It has a pulse if the file has a time signature, and hands if it has exactly two tracks of notes."""
    file = read_sequenced(path)
    played, tempo_map = file.performance, file.tempo_map
    end = tempo_map.ticks(played.duration) + _SPARE_QUARTERS * tempo_map.ticks_per_quarter
    ticks = np.append(tempo_map.changes[tempo_map.changes < end], end)
    clock = np.stack([ticks / tempo_map.ticks_per_quarter, tempo_map.seconds(ticks)])

    def quarters(seconds: Array) -> Array:
        return np.asarray(tempo_map.ticks(seconds) / tempo_map.ticks_per_quarter)

    # The hands are the labels, so the notes must not state them.
    notes = replace(
        played.notes, onset=quarters(played.notes.onset), release=quarters(played.notes.release), hand=None
    )
    hands = None
    if len(np.unique(file.tracks)) == 2:
        first = file.tracks == file.tracks.min()
        first_is_higher = notes.pitch[first].mean() > notes.pitch[~first].mean()
        hands = np.where(first == first_is_higher, RIGHT_HAND, LEFT_HAND)
    signatures = [
        (tick / tempo_map.ticks_per_quarter, *rest) for tick, *rest in file.time_signatures.tolist()
    ]
    pulse = WrittenBeats.of(signatures, clock[0, -1]) if signatures else None
    return GriddedPiece(Performance(notes, quarters(played.pedal), hands=hands), clock, pulse)
