"""The user's projects: a folder for each."""

import json
import logging
import os
import re
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from notewright import InputError, NotewrightError, Registry
from notewright.errors import OutputError, unexpected
from notewright.io.files import staged
from notewright_plugins.app.importing import (
    INBOX,
    Cancelled,
    Importer,
    Job,
    check_size,
    safe_name,
    waiting_file,
)
from notewright_plugins.app.project import FILE, SUMMARY, Project

_ID = re.compile("[0-9a-f]{12}")
_OPEN_PROJECTS = 4
_log = logging.getLogger(__name__)


class NoSuchProject(InputError):
    """It was deleted, perhaps in another tab."""


def projects_folder() -> Path:
    folder = os.environ.get("NOTEWRIGHT_PROJECTS") or user_data_path("notewright", False) / "projects"
    return Path(folder).expanduser().absolute()


class Library:
    """Files are imported one at a time, since each takes all the cores."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"{folder}: cannot be made: {error.strerror}. Set NOTEWRIGHT_PROJECTS."
            ) from error
        self.folder, self.registry = folder, Registry()
        self._importer, self._worker = Importer(self.registry), ThreadPoolExecutor(1)
        self._jobs: dict[str, Job] = {}
        self._opened = lru_cache(_OPEN_PROJECTS)(lambda id: Project(folder / id, self.registry))
        self._closing = False

    def project(self, id: str) -> Project:
        if not _ID.fullmatch(id) or not (self.folder / id / FILE).is_file() or waiting_file(self.folder / id):
            raise NoSuchProject("That project is no longer there.")
        return self._opened(id)

    def listing(self) -> list[dict[str, Any]]:
        """Imports that are under way or have failed, and then the projects from the last edited."""
        jobs, listed = dict(self._jobs), list[dict[str, Any]]()
        for folder in self._folders():
            if waiting_file(folder) or (folder.name in jobs and jobs[folder.name].share < 1):
                continue
            with suppress(OSError):  # It is being deleted.
                entry = {"id": folder.name, "title": folder.name, "edited": (folder / FILE).stat().st_mtime}
                with suppress(OSError, ValueError):
                    entry |= json.loads((folder / SUMMARY).read_bytes())
                jobs.pop(folder.name, None)
                listed.append(entry)
        pending = [
            {"id": id, "title": job.title, "share": job.share, "error": job.error} for id, job in jobs.items()
        ]
        return [*reversed(pending), *sorted(listed, key=lambda entry: -entry["edited"])]

    def reserve(self, name: str) -> Path:
        """Where a new file of that name is to be put, in a new project's folder, before `start`."""
        (folder := self.folder / secrets.token_hex(6)).mkdir(0o700)
        return folder / INBOX / safe_name(name)

    def start(self, path: Path) -> str:
        """Queues the import, and gives the project's id."""
        id = path.parent.parent.name
        self._jobs[id] = Job(path.stem)
        self._worker.submit(self._import, id, self._jobs[id])
        return id

    def add_copy(self, original: Path) -> str:
        """A project's JSON brings along the recording beside it."""
        check_size(str(original), original.stat().st_size)
        recording = self._importer.recording_of(original) if original.suffix.lower() == ".json" else None
        path = self.reserve(original.name)
        for source, target in ((recording, path.parent.parent), (original, path.parent)):
            if source:
                with staged(target / safe_name(source.name)) as draft:
                    shutil.copyfile(source, draft)
        return self.start(path)

    def resume(self) -> None:
        """Takes up the imports that an earlier server left."""
        for folder in self._folders():
            if path := waiting_file(folder):
                self.start(path)

    def delete(self, id: str) -> None:
        """Or cancels its import."""
        if job := self._jobs.pop(id, None):
            job.cancelled.set()
        if _ID.fullmatch(id):
            self._remove(id)

    def warm_up(self) -> None:
        """Loads the model while the user looks for a file."""
        with suppress(RuntimeError):  # The server has ended already.
            self._worker.submit(lambda: self._importer.transcriber)

    def close(self) -> None:
        self._closing = True
        for job in list(self._jobs.values()):
            job.cancelled.set()
        self._worker.shutdown(cancel_futures=True)

    def plain(self, message: object) -> str:
        """Without the folders of the copy, which mean nothing to the user."""
        inside = re.escape(f"{self.folder}{os.sep}") + rf"{_ID.pattern}[\\/](?:{re.escape(INBOX)}[\\/])?"
        return re.sub(inside, "", str(message))

    def _folders(self) -> list[Path]:
        return [folder for folder in self.folder.iterdir() if _ID.fullmatch(folder.name)]

    def _import(self, id: str, job: Job) -> None:
        try:
            job.report(0)
            with FileLock(self.folder / id / ".import.lock", timeout=0):
                if path := waiting_file(self.folder / id):
                    self._importer.run(job, path, self._opened(id))
            job.report(1)
        except Timeout:  # Another server has it.
            self._jobs.pop(id, None)
        except Exception as error:
            _log.debug("The error's traceback:", exc_info=error)
            # A take from the microphone has no other copy, so it stays unless the file itself is at fault.
            stopped = isinstance(error, Cancelled) or job.cancelled.is_set()
            if isinstance(error, InputError) or (stopped and not self._closing):
                self._remove(id)
            job.error = self.plain(error if isinstance(error, NotewrightError) else unexpected(error))

    def _remove(self, id: str) -> None:
        shutil.rmtree(self.folder / id, ignore_errors=True)
