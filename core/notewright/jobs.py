"""The work for one file. A job can be pickled, so that it runs on a cluster as it does here."""

from dataclasses import dataclass, field
from functools import lru_cache
from os import urandom
from typing import TYPE_CHECKING

from notewright.destinations import Task
from notewright.output import Formats
from notewright.performance import Performance
from notewright.registry import Registry

if TYPE_CHECKING:
    from notewright.inference.transcriber import Transcriber


@dataclass(frozen=True)
class Outcome:
    """What a user is told about a finished file."""

    notes: int
    tuning_cents: float | None


@dataclass(frozen=True)
class Job:
    """Reads a task's source and writes its targets."""

    formats: Formats = field(compare=False)
    force: bool

    def __call__(self, task: Task) -> Outcome:
        performance = self.read(task)
        self.formats.write(performance, task.targets, self.force)
        return Outcome(len(performance.notes), performance.source.tuning_cents)

    def read(self, task: Task) -> Performance:
        raise NotImplementedError


@dataclass(frozen=True)
class Conversion(Job):
    """The job for MIDI files."""

    def read(self, task: Task) -> Performance:
        from notewright.io.midi import read_midi

        return read_midi(task.source)


@dataclass(frozen=True)
class Transcription(Job):
    """The job for recordings. A job's copies are equal, so that a worker loads the model once."""

    registry: Registry = field(compare=False)
    model: str
    sensitivity: float = 0.5
    tuning_cents: float | None = None
    start: float = 0.0
    end: float | None = None
    threads: int | None = None
    identity: bytes = field(default_factory=lambda: urandom(8))

    @lru_cache(maxsize=1)  # noqa: B019  Keeping the last job's model is the point.
    def transcriber(self) -> "Transcriber":
        from notewright.inference.transcriber import Transcriber

        return Transcriber(
            self.model,
            sensitivity=self.sensitivity,
            tuning_cents=self.tuning_cents,
            threads=self.threads,
            registry=self.registry,
        )

    def read(self, task: Task) -> Performance:
        return self.transcriber().transcribe(task.source, start=self.start, end=self.end)
