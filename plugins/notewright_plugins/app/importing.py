"""From a file that a user gave to the first state of a project."""

import logging
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from threading import Event

from notewright import InputError, Performance, Registry, Transcriber
from notewright.io.audio import open_audio
from notewright.io.formats import Formats
from notewright_plugins.app.project import FILE, Project

LONGEST_MINUTES, MOST_NOTES, MOST_GIBIBYTES = 90, 50_000, 4
INBOX = ".new"
"""Holds the file until the project is made."""
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')
_LONGEST_STEM_BYTES = 200
_TRANSCRIBING_SHARE = 0.75


class Cancelled(Exception):
    """The user, or the end of the server, has stopped an import."""


@dataclass
class Job:
    """The import of one file. `share` is how much is done."""

    title: str
    share: float = 0
    error: str = ""
    cancelled: Event = field(default_factory=Event)

    def report(self, share: float) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        self.share = share


def safe_name(name: str) -> str:
    """A name for the copy that any system takes, and that is none of the project's own files."""
    path = PureWindowsPath(_NOT_IN_NAMES.sub("_", name))
    stem = path.stem.lstrip(". ").encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    return (stem or "recording") + path.suffix[:12]


def waiting_file(project: Path) -> Path | None:
    """The one that is still to be imported into that folder."""
    return next((project / INBOX).glob("[!.]*"), None)


def check_size(name: str, size: int) -> None:
    if size > MOST_GIBIBYTES << 30:
        raise InputError(f"{name}: is larger than the limit of {MOST_GIBIBYTES} GiB. Give its sound alone.")


class Importer:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._readers = Formats.converting([], {}, registry)

    @cached_property
    def transcriber(self) -> Transcriber:
        return Transcriber(keep_spare=True, registry=self._registry)

    def holds_notes(self, path: Path) -> bool:
        return any(path.suffix.lower() in reader.suffixes for reader in self._readers.readers.values())

    def recording_of(self, path: Path) -> Path | None:
        """The one that lies beside a file of notes, and that it names."""
        audio = self._readers.read(path).source.audio
        return audio if audio and audio.is_file() and not self.holds_notes(audio) else None

    def run(self, job: Job, path: Path, project: Project) -> None:
        """Makes the project of that file in its inbox. Until the end, a kill leaves it to be done again."""
        with _collected() as warnings:
            performance = self._readers.read(path) if self.holds_notes(path) else self._transcribed(job, path)
        _check_length(path, performance.duration)
        if len(performance.notes) > MOST_NOTES:
            raise InputError(f"{path}: has more than the app's {MOST_NOTES:,} notes. Use 'engine convert'.")
        if not len(performance.notes):
            warnings.append(f"{path}: no piano notes were found in it.")
        project.keep_warnings([_for_the_page(text, path) for text in warnings])
        job.report(_TRANSCRIBING_SHARE)
        source = performance.source
        audio = source.audio and project.folder / safe_name(source.audio.name)
        kept = replace(source, audio=None if audio == project.folder / FILE else audio)
        with ThreadPoolExecutor(1) as pool:
            media = pool.submit(project.media.index, kept if self.holds_notes(path) else source)
            project.begin(replace(performance, source=kept))
            media.result()
        if audio and not self.holds_notes(path):
            path.replace(audio)
        shutil.rmtree(path.parent)

    def _transcribed(self, job: Job, path: Path) -> Performance:
        with open_audio(path) as stream:
            _check_length(path, stream.duration or 0)
        return self.transcriber.transcribe(
            path, progress=lambda share: job.report(share * _TRANSCRIBING_SHARE)
        )


def _for_the_page(warning: str, path: Path) -> str:
    advice = " That is on the command line: write --format json there, and open the result here."
    return warning.replace(str(path), path.name) + advice * (" --" in warning)


def _check_length(path: Path, seconds: float) -> None:
    if seconds > 60 * LONGEST_MINUTES:
        raise InputError(f"{path}: is longer than the app's {LONGEST_MINUTES} minutes. Split it.")


@contextmanager
def _collected() -> Iterator[list[str]]:
    """The page shows what the command line would print, such as that a recording is cut off."""
    warnings: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    logging.root.addHandler(collector := Collector(logging.WARNING))
    try:
        yield warnings
    finally:
        logging.root.removeHandler(collector)
