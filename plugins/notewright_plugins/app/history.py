"""The states that a project has been in, on disk, so that undo outlasts the server."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from notewright.io.files import write_atomically

MOST_STEPS = 200
_INDEX = "steps.json"


class Step(NamedTuple):
    """The edit `name` gave the JSON whose digest is `revision`."""

    name: str
    revision: str


def revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass
class History:
    """`steps[place]` is the present. Those after it have been undone."""

    folder: Path
    steps: list[Step]
    place: int

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Empty if it is missing or damaged, since the project is whole without it."""
        try:
            place, steps = json.loads((folder / _INDEX).read_bytes())
            return cls(folder, [Step(*step) for step in steps], place)
        except (OSError, ValueError):
            return cls(folder, [], -1)

    def step(self, offset: int = 0) -> Step | None:
        return self.steps[self.place + offset] if 0 <= self.place + offset < len(self.steps) else None

    def content(self, step: Step) -> bytes:
        return gzip.decompress(self._path(step.revision).read_bytes())

    def add(self, name: str, content: bytes, in_place: bool = False) -> None:
        """After the present step or `in_place` of it. What was undone is forgotten."""
        step, before = Step(name, revision_of(content)), self.steps
        write_atomically(self._path(step.revision), gzip.compress(content, 1))
        self.steps = [*before[: self.place + (not in_place)], step][-MOST_STEPS - 1 :]
        self.go(len(self.steps) - 1 - self.place)
        for revision in {step.revision for step in before} - {step.revision for step in self.steps}:
            self._path(revision).unlink(missing_ok=True)

    def go(self, offset: int) -> None:
        self.place += offset
        write_atomically(self.folder / _INDEX, json.dumps([self.place, self.steps]))

    def _path(self, revision: str) -> Path:
        return self.folder / f"{revision}.json.gz"
