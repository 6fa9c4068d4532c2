"""The work for one file. A job can be pickled, so that it runs on a cluster as it does here."""

from dataclasses import dataclass, field
from functools import lru_cache
from os import urandom
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from notewright.destinations import Task
from notewright.errors import NotewrightError
from notewright.output import Formats
from notewright.performance import Performance
from notewright.registry import Registry

if TYPE_CHECKING:
    from notewright.inference.transcriber import Transcriber

# Analysers and writers need not be thread-safe: the libraries that draw and engrave are not.
_WRITING = Lock()


@dataclass(frozen=True)
class Outcome:
    """What a user is told about a file. `skipped` are the targets that appeared during the work."""

    notes: int
    tuning_cents: float | None
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    errors: list[NotewrightError] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """Reads a task's source and writes its targets. A format that fails does not cost the others."""

    formats: Formats = field(compare=False)
    force: bool

    def __call__(self, task: Task) -> Outcome:
        performance = self.read(task)
        with _WRITING:
            return self.write(self.formats.analyse(performance), task)

    def write(self, performance: Performance, task: Task) -> Outcome:
        outcome = Outcome(len(performance.notes), performance.source.tuning_cents)
        for name, path in task.targets.items():
            try:
                written = self.formats.write(name, performance, path, self.force)
                (outcome.written if written else outcome.skipped).append(path)
            except NotewrightError as error:
                outcome.errors.append(error)
        return outcome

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
