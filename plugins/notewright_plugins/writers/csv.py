"""A table of notes."""

from dataclasses import dataclass
from typing import ClassVar

from notewright.performance import Performance


@dataclass(frozen=True)
class CsvWriter:
    """A table with a row for each note: onset, release, sound_end (seconds), pitch, velocity, confidence."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    needs: ClassVar[tuple[str, ...]] = ()

    def __call__(self, performance: Performance) -> bytes:
        rows = (
            f"{note.onset:.4f},{note.release:.4f},{end:.4f},{note.pitch},{note.velocity},{note.confidence:.3f}\n"
            for note, end in zip(performance.notes, performance.sound_ends().tolist(), strict=True)
        )
        return "".join(["onset,release,sound_end,pitch,velocity,confidence\n", *rows]).encode()
