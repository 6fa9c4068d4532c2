"""A performance: what was played, and what is stated or estimated about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from notewright.arrays import Array, namespace
from notewright.instruments import PEDALS
from notewright.performance.changes import Changes, warped, within, without_repeats
from notewright.performance.key import Key
from notewright.performance.metre import Metre
from notewright.performance.notes import UNKNOWN, Notes
from notewright.performance.source import Source
from notewright.performance.spare import Spare


@dataclass(frozen=True, eq=False)
class Performance:
    """Notes, and the sustain pedal as `[presses, 2]` rising, disjoint `[down, up)` times in seconds.

    metre: beats, bars and time signatures.
    key: the first key; `key_changes` has the later ones, each with the time of its first downbeat.
    hands: `[notes]` of `RIGHT_HAND` or `LEFT_HAND`, for every note. The stated ones are in `notes.hand`.
    controls: `[moves, 3]` of seconds, controller and depth from 0 to 127, in order, where a file gave the
        positions of the `PEDALS`. Where it disagrees with `pedal` about the sustain pedal, `pedal` holds.
    swing: whether long and short eighths are to be written even, where that is stated.
    spare: the notes that a higher sensitivity would add, where they were kept.
    """

    notes: Notes = field(default_factory=Notes.of)
    pedal: Array = field(default_factory=lambda: np.zeros((0, 2)))
    metre: Metre | None = None
    key: Key | None = None
    hands: Array | None = None
    source: Source = field(default_factory=Source)
    controls: Array | None = None
    key_changes: Changes[Key] = ()
    swing: bool | None = None
    spare: Spare | None = None

    def __post_init__(self) -> None:
        """What is stated of the hands overrules the estimate, and an estimate for other notes goes."""
        hands = self.hands if self.hands is not None and len(self.hands) == len(self.notes) else None
        if (stated := self.notes.hand) is not None:
            merged = stated if hands is None else np.where(stated == UNKNOWN, hands, stated)
            hands = None if (merged == UNKNOWN).any() else merged
        object.__setattr__(self, "hands", hands)
        if self.key is None:
            object.__setattr__(self, "key_changes", ())

    @classmethod
    def join(cls, parts: Iterable["Performance"]) -> Self:
        """Of parts that share one clock and come in order. The source is the first one's."""
        listed = list(parts) or [Performance()]
        played = [part for part in listed if len(part.notes)] or listed[:1]
        starts = [float(min(part.notes.onset, default=0)) for part in played]
        metres = [(start, part.metre) for start, part in zip(starts, played, strict=True) if part.metre]
        keys = without_repeats(
            change
            for start, part in zip(starts, played, strict=True)
            if part.key
            for change in ((start, part.key), *part.key_changes)
        )
        hands = None
        if all(part.hands is not None for part in played):
            hands = Notes.join(replace(part.notes, hand=part.hands) for part in played).hand
        moves = [part.controls for part in listed if part.controls is not None]
        first, last = listed[0].source, listed[-1].source
        spares = [part.spare for part in listed if part.spare]
        return cls(
            Notes.join(part.notes for part in played),
            np.concatenate([part.pedal for part in listed]),
            Metre.join(metres) if metres else None,
            keys[0][1] if keys else None,
            hands,
            replace(first, end=last.end) if first.audio == last.audio else first,
            np.concatenate(moves) if moves else None,
            keys[1:],
            played[0].swing,
            replace(spares[0], notes=Notes.join(spare.notes for spare in spares)) if spares else None,
        )

    @property
    def keys(self) -> Changes[Key]:
        """All of them. The first holds from minus infinity."""
        return ((-np.inf, self.key), *self.key_changes) if self.key else ()

    def findings(self) -> dict[str, str]:
        """For each that it has, whether it is `stated`, `partly stated` or `estimated`."""
        flags: dict[str, Any] = {}
        if metre := self.metre:
            flags["beats"] = np.isin(metre.beats, metre.stated_beats)
            flags["bars"] = np.isin(metre.downbeats, metre.stated_downbeats)
            if metre.stated_signature or len(metre.downbeats):
                flags["time signature"] = [signature.stated for _, signature in metre.signatures]
        flags["key"] = [key.stated for _, key in self.keys]
        flags["hands"] = [] if self.hands is None else self.notes.stated("hand") != UNKNOWN
        return {
            name: "stated" if np.all(stated) else "partly stated" if np.any(stated) else "estimated"
            for name, stated in flags.items()
            if len(stated)
        }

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
        """With each time `t` moved to `t * scale + shift`."""
        return self.warped(lambda times: times * scale + shift)

    def warped(self, move: Callable[[Array], Array]) -> "Performance":
        """With all its times put through `move`, which must keep their order."""
        moves, spare = self.controls, self.spare
        return replace(
            self,
            notes=_warped_notes(self.notes, move),
            pedal=move(self.pedal),
            metre=self.metre and self.metre.warped(move),
            source=self.source.warped(move),
            controls=None if moves is None else np.column_stack([move(moves[:, 0]), moves[:, 1:]]),
            key_changes=warped(self.key_changes, move),
            spare=spare and replace(spare, notes=_warped_notes(spare.notes, move)),
        )

    def select(self, index: slice | Array) -> "Performance":
        """With only those notes, in that order."""
        return replace(self, notes=self.notes[index], hands=None if self.hands is None else self.hands[index])

    def between(self, start: float, end: float) -> "Performance":
        """With the pedals, bars and keys of `[start, end)` only, on the same clock, and all the notes."""
        keys, spare = within(self.keys, start, end), self.spare
        if spare:
            spare = replace(
                spare, notes=spare.notes[(spare.notes.onset >= start) & (spare.notes.onset < end)]
            )
        return replace(
            self,
            pedal=self.pedal[(self.pedal[:, 0] < end) & (self.pedal[:, 1] > start)],
            metre=self.metre and self.metre.between(start, end),
            key=keys[0][1] if keys else None,
            source=self.source.until(end),
            controls=None if self.controls is None else _moves_within(self.controls, start, end),
            key_changes=keys[1:],
            spare=spare,
        )

    def excerpt(self, start: float, end: float) -> "Performance":
        """What sounds in `[start, end)`, with `start` as time zero. Notes struck earlier begin below zero."""
        heard = (self.notes.onset < end) & (self.sound_ends() > start)
        return self.select(heard).between(start, end).retimed(shift=-start)

    def save(self, path: str | PathLike[str], *, force: bool = False, **options: Any) -> Path:
        """Writes the format that the suffix names. `options` go to the writer and to its analysers."""
        from notewright.io.formats import save

        return save(self, Path(path), force=force, **options)


def _warped_notes(notes: Notes, move: Callable[[Array], Array]) -> Notes:
    return replace(notes, onset=move(notes.onset), release=move(notes.release))


def _moves_within(controls: Array, start: float, end: float) -> Array:
    """Those in `[start, end)`, after each pedal's last move before that."""
    kept = (controls[:, 0] >= start) & (controls[:, 0] < end)
    for pedal in PEDALS:
        kept[np.flatnonzero((controls[:, 0] < start) & (controls[:, 1] == pedal))[-1:]] = True
    return controls[kept]
