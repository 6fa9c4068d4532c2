"""The work for one file. A job can be pickled, so that it runs on a cluster as it does here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from os import urandom
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from notewright.batch.destinations import Request
from notewright.errors import NotewrightError, unexpected
from notewright.io.formats import Formats
from notewright.performance import Performance, Source

if TYPE_CHECKING:
    from notewright.inference.transcriber import Transcriber

# Analysers and writers need not be thread-safe: the libraries that draw and engrave are not.
_WRITING = Lock()


@dataclass(frozen=True)
class Outcome:
    """What a user is told about a file. `skipped` are the targets that appeared during the work."""

    notes: int
    source: Source
    findings: Mapping[str, str]
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    errors: list[NotewrightError] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """Reads a request's source and writes its targets. A format that fails does not cost the others."""

    formats: Formats = field(compare=False)
    force: bool

    def __call__(self, request: Request) -> Outcome:
        performance = self.read(request)
        with _WRITING:
            return self.write(self.formats.analyse(performance), request)

    def write(self, performance: Performance, request: Request) -> Outcome:
        outcome = Outcome(len(performance.notes), performance.source, performance.findings())
        for name, path in request.targets.items():
            try:
                written = self.formats.write(name, performance, path, self.force)
                (outcome.written if written else outcome.skipped).append(path)
            except NotewrightError as error:
                outcome.errors.append(error)
            except Exception as error:
                outcome.errors.append(unexpected(error, f"{path}: "))
        return outcome

    def read(self, request: Request) -> Performance:
        raise NotImplementedError


@dataclass(frozen=True)
class Conversion(Job):
    """The job for files of notes."""

    def read(self, request: Request) -> Performance:
        return self.formats.read(request.source)


@dataclass(frozen=True)
class Transcription(Job):
    """The job for recordings. A job's copies are equal, so that a worker loads the model once.

    `settings` are the options of `Transcriber`, and `passage` those of its `transcribe`.
    """

    settings: Mapping[str, Any] = field(compare=False)
    passage: Mapping[str, Any] = field(compare=False)
    identity: bytes = field(default_factory=lambda: urandom(8))

    @lru_cache(maxsize=1)  # noqa: B019  Keeping the last job's model is the point.
    def transcriber(self) -> "Transcriber":
        from notewright.inference.transcriber import Transcriber

        return Transcriber(**self.settings)

    def read(self, request: Request) -> Performance:
        return self.transcriber().transcribe(request.source, **self.passage)
