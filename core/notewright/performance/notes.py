"""Key strokes, and what is stated about each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, overload

import numpy as np

from notewright.arrays import Array, namespace, nearest

RIGHT_HAND, LEFT_HAND = 0, 1
ORNAMENTS = ("trill", "mordent", "inverted mordent", "turn", "inverted turn")
UNKNOWN = -99
"""In a column of `Notes`, for a note of which nothing is stated."""

FLATTEST, SHARPEST = -15, 19
"""The ends of the line of fifths: F double flat and B double sharp."""

_STATED = ("hand", "voice", "spelling", "ornament", "onset_stated", "release_stated")
_KEY_SECONDS = 1e6  # longer than any piece, so that one number sorts by key and then by time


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

    The further columns follow their notes through indexing, excerpts and joins. All but `id` hold only what
    is stated, with `UNKNOWN` elsewhere, and are None where nothing is.

    id: a number that no other note has; by default the note's first place.
    hand: `RIGHT_HAND` or `LEFT_HAND`.
    voice: from 1, within the hand.
    spelling: the place on the line of fifths, where F is -1, C is 0 and F sharp is 6.
    ornament: an index into `ORNAMENTS`.
    onset_stated, release_stated: 1 where that time was set by hand, so that a score must follow it.

    Under tracing the length is fixed, rows of velocity 0 are padding, and there are no further columns.
    """

    onset: Array
    release: Array
    pitch: Array
    velocity: Array
    confidence: Array
    id: Array | None = None
    hand: Array | None = None
    voice: Array | None = None
    spelling: Array | None = None
    ornament: Array | None = None
    onset_stated: Array | None = None
    release_stated: Array | None = None

    def __post_init__(self) -> None:
        traced = not isinstance(self.onset, np.ndarray)
        for name, column in self._further().items():
            if traced or len(column) != len(self):  # `replace` has put in other notes.
                object.__setattr__(self, name, None)
        if self.id is None and not traced:
            object.__setattr__(self, "id", np.arange(len(self)))

    @classmethod
    def of(cls, notes: Iterable[tuple[Any, ...]] = ()) -> Self:
        """From `Note`s, or tuples in its order; sorted by onset, then pitch."""
        return cls.from_arrays(*np.array([Note(*note) for note in notes], np.float64).reshape(-1, 5).T)

    @classmethod
    def from_arrays(
        cls, onset: Any, release: Any, pitch: Any, velocity: Any = 64, confidence: Any = 1, **further: Any
    ) -> Self:
        """From `[notes]` arrays, or one number for all the notes; sorted by onset, then pitch."""
        played = onset, release, np.rint(pitch), np.rint(velocity), confidence
        columns = np.broadcast_arrays(*played, *further.values())
        order = np.lexsort((columns[2], columns[0]))
        types = (float, float, int, int, float, *[int] * len(further))
        typed: list[Array] = [column[order].astype(kind) for column, kind in zip(columns, types, strict=True)]
        return cls(*typed[:5], **dict(zip(further, typed[5:], strict=True)))

    @classmethod
    def join(cls, parts: Iterable["Notes"]) -> Self:
        """Sorted by onset, then pitch. If ids would repeat, each part's are moved past those before it."""
        listed = [Notes.of(), *parts]
        ids = [np.asarray(part.id) for part in listed]
        if len(np.unique(np.concatenate(ids))) < sum(map(len, ids)):
            ends = np.cumsum([part.max(initial=-1) + 1 for part in ids])
            ids = [part + first for part, first in zip(ids[1:], ends, strict=False)]
        known = [name for name in _STATED if any(getattr(part, name) is not None for part in listed)]
        stated = {name: np.concatenate([part.stated(name) for part in listed]) for name in known}
        columns = zip(*(part.columns for part in listed), strict=True)
        return cls.from_arrays(*map(np.concatenate, columns), id=np.concatenate(ids), **stated)

    @property
    def columns(self) -> tuple[Array, ...]:
        """The fields of `Note`."""
        return self.onset, self.release, self.pitch, self.velocity, self.confidence

    def stated(self, name: str) -> Array:
        """`[notes]`: a column, all `UNKNOWN` where it is None."""
        column: Array | None = getattr(self, name)
        return np.full(len(self), UNKNOWN) if column is None else column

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
        further = {name: column[index] for name, column in self._further().items()}
        return Notes(*(column[index] for column in self.columns), **further)

    def next_strike(self) -> Array:
        """`[notes]`: when each note's key is next struck, in seconds; infinity if never."""
        xp = namespace(self.onset)
        key = xp.where(self.velocity > 0, self.pitch, -1)
        order = xp.lexsort((self.onset, key))
        again = (xp.roll(key[order], -1) == key[order]) & (xp.arange(len(self)) < len(self) - 1)
        strikes: Array = xp.where(again, xp.roll(self.onset[order], -1), xp.inf)[xp.argsort(order)]
        return strikes

    def apart_from(self, others: "Notes", seconds: float) -> "Notes":
        """Those whose key is not struck in `others` within so many seconds."""
        if not len(others):
            return self
        own, theirs = (notes.pitch * _KEY_SECONDS + notes.onset for notes in (self, others))
        theirs = np.sort(theirs)
        apart: Array = abs(theirs[nearest(theirs, own)] - own) > seconds
        return self[apart]

    def _further(self) -> dict[str, Array]:
        return {name: column for name in ("id", *_STATED) if (column := getattr(self, name)) is not None}
