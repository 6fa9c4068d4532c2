"""What was played: notes and pedal in seconds, and what analysers have found out about them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self, cast, overload

import numpy as np

from notewright.arrays import Array, namespace
from notewright.instruments import PEDALS

RIGHT_HAND, LEFT_HAND = 0, 1


class Note(NamedTuple):
    """One key stroke: down at `onset` and up at `release` (seconds), with MIDI pitch and velocity."""

    onset: float
    release: float
    pitch: int
    velocity: int = 64
    confidence: float = 1.0


@dataclass(frozen=True, eq=False)
class Notes:
    """A sequence of `Note`, kept as one `[notes]` array for each field.

    Under tracing the length is fixed, and rows of velocity 0 are padding.
    """

    onset: Array
    release: Array
    pitch: Array
    velocity: Array
    confidence: Array

    @classmethod
    def of(cls, notes: Iterable[tuple[Any, ...]] = ()) -> Self:
        """From `Note`s, or tuples in its order; sorted by onset, then pitch."""
        return cls.from_arrays(*np.array([Note(*note) for note in notes], np.float64).reshape(-1, 5).T)

    @classmethod
    def from_arrays(
        cls, onset: Any, release: Any, pitch: Any, velocity: Any = 64, confidence: Any = 1
    ) -> Self:
        """From `[notes]` arrays, or one number for all the notes; sorted by onset, then pitch."""
        columns = np.broadcast_arrays(onset, release, np.rint(pitch), np.rint(velocity), confidence)
        order = np.lexsort((columns[2], columns[0]))
        types = (float, float, int, int, float)
        return cls(*(column[order].astype(kind) for column, kind in zip(columns, types, strict=True)))

    @property
    def columns(self) -> tuple[Array, ...]:
        return self.onset, self.release, self.pitch, self.velocity, self.confidence

    def __len__(self) -> int:
        return len(self.onset)

    def __iter__(self) -> Iterator[Note]:
        return map(Note, *(column.tolist() for column in self.columns))

    @overload
    def __getitem__(self, index: int) -> Note: ...
    @overload
    def __getitem__(self, index: slice | Array) -> "Notes": ...
    def __getitem__(self, index: int | slice | Array) -> "Note | Notes":
        if isinstance(index, int | np.integer):
            return Note(*(column[index].item() for column in self.columns))
        return Notes(*(column[index] for column in self.columns))

    def next_strike(self) -> Array:
        """`[notes]`: when each note's key is next struck, in seconds; infinity if never."""
        xp = namespace(self.onset)
        key = xp.where(self.velocity > 0, self.pitch, -1)
        order = xp.lexsort((self.onset, key))
        again = (xp.roll(key[order], -1) == key[order]) & (xp.arange(len(self)) < len(self) - 1)
        strikes: Array = xp.where(again, xp.roll(self.onset[order], -1), xp.inf)[xp.argsort(order)]
        return strikes


@dataclass(frozen=True, eq=False)
class Metre:
    """The pulse of a performance.

    `beats` are rising times in seconds, and `downbeats` those of them that begin a bar. A beat is one
    `denominator` note or, in compound time (6/8, 9/8, 12/8), three of them.
    """

    beats: Array
    downbeats: Array
    numerator: int = 4
    denominator: int = 4

    @property
    def compound(self) -> bool:
        return self.numerator > 3 and self.numerator % 3 == 0

    @property
    def beats_per_bar(self) -> int:
        return self.numerator // 3 if self.compound else self.numerator

    @property
    def quarters_per_beat(self) -> float:
        return (12 if self.compound else 4) / self.denominator


@dataclass(frozen=True)
class Key:
    """A key signature: sharps count up and flats count down."""

    fifths: int = 0
    minor: bool = False


@dataclass(frozen=True)
class Source:
    """Where a performance came from. Its time zero lies `start` seconds into the file `audio`.

    `track` is the audio track that was asked for, from 1. `tuning` has `(seconds, cents above A440)` for each
    change in the tuning that was corrected, and `tuning_cents` is its median over time.
    """

    title: str = ""
    audio: Path | None = None
    start: float = 0.0
    end: float | None = None
    tuning_cents: float | None = None
    track: int | None = None
    tuning: tuple[tuple[float, float], ...] = ()
    gain_control_undone: bool = False

    def cents_at(self, seconds: Array) -> Array:
        """The tuning at those times."""
        starts, cents = np.array(self.tuning or [(0, self.tuning_cents or 0)], float).T
        tunings: Array = cents[np.searchsorted(starts[1:], seconds, side="right")]
        return tunings


@dataclass(frozen=True, eq=False)
class Performance:
    """Notes, and the sustain pedal as `[presses, 2]` rising, disjoint `[down, up)` times in seconds.

    Analysers fill in `metre`, `key` and `hands` (`[notes]` of `RIGHT_HAND` or `LEFT_HAND`). `controls`
    is `[moves, 3]` of seconds, controller and depth from 0 to 127, in order, where a MIDI file gave the
    positions of the `PEDALS`. Where it disagrees with `pedal` about the sustain pedal, `pedal` holds.
    """

    notes: Notes = field(default_factory=Notes.of)
    pedal: Array = field(default_factory=lambda: np.zeros((0, 2)))
    metre: Metre | None = None
    key: Key | None = None
    hands: Array | None = None
    source: Source = Source()
    controls: Array | None = None

    @classmethod
    def join(cls, parts: Iterable["Performance"]) -> Self:
        """The notes and pedal of parts that share one clock and come in order."""
        listed: list[Performance] = [cls(), *parts]
        columns = zip(*(part.notes.columns for part in listed), strict=True)
        pedal = np.concatenate([part.pedal for part in listed])
        moves = [part.controls for part in listed if part.controls is not None]
        notes = Notes.from_arrays(*map(np.concatenate, columns))
        return cls(notes, pedal, controls=np.concatenate(moves) if moves else None)

    @property
    def duration(self) -> float:
        """Seconds until the last key and the pedal are up."""
        return float(max(self.notes.release.max(initial=0), self.pedal.max(initial=0)))

    def sound_ends(self) -> Array:
        """`[notes]`: a note sounds until its key and the pedal are both up, or its key is struck again."""
        xp = namespace(self.notes.onset)
        ends = self.notes.release
        if len(self.pedal):
            press = xp.searchsorted(self.pedal[:, 0], ends, side="right") - 1
            ends = xp.where(press >= 0, xp.maximum(ends, self.pedal[press, 1]), ends)
        return cast(Array, xp.minimum(ends, self.notes.next_strike()))

    def retimed(self, scale: Any = 1.0, shift: Any = 0.0) -> "Performance":
        """The notes and pedal, with each time `t` moved to `t * scale + shift`."""
        return self.warped(lambda times: times * scale + shift)

    def warped(self, move: Callable[[Array], Array]) -> "Performance":
        """The notes and pedal, with their times put through `move`, which must keep their order."""
        notes = replace(self.notes, onset=move(self.notes.onset), release=move(self.notes.release))
        moves = self.controls
        controls = None if moves is None else np.column_stack([move(moves[:, 0]), moves[:, 1:]])
        return Performance(notes, move(self.pedal), controls=controls)

    def excerpt(self, start: float, end: float) -> "Performance":
        """What sounds in `[start, end)`, with `start` as time zero. Notes struck earlier begin below zero."""
        heard = (self.notes.onset < end) & (self.sound_ends() > start)
        pressed = (self.pedal[:, 0] < end) & (self.pedal[:, 1] > start)
        controls = None if self.controls is None else _moves_within(self.controls, start, end)
        return Performance(self.notes[heard], self.pedal[pressed], controls=controls).retimed(shift=-start)

    def save(self, path: str | PathLike[str], *, force: bool = False, **options: Any) -> Path:
        """Writes the format that the suffix names. `options` go to the writer and to its analysers."""
        from notewright.io.formats import save

        return save(self, Path(path), force=force, **options)


def _moves_within(controls: Array, start: float, end: float) -> Array:
    """Those in `[start, end)`, after each pedal's last move before that."""
    kept = (controls[:, 0] >= start) & (controls[:, 0] < end)
    for pedal in PEDALS:
        kept[np.flatnonzero((controls[:, 0] < start) & (controls[:, 1] == pedal))[-1:]] = True
    return controls[kept]
