"""The spectrogram and the sound of a project's recording, as small files that the page fetches when due."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from notewright import Source
from notewright.io.files import staged
from notewright_plugins.lib.review.piece import media_index

_INDEX = "index.json"


class Media:
    """They cover the whole recording, so that a cut can be undone, and are made again if missing."""

    def __init__(self, project: Path) -> None:
        self.folder, self._project = project / ".media", project

    def index(self, source: Source) -> dict[str, Any] | None:
        """As `media_index` gives it, with the times of `source`."""
        if source.audio is None or not source.audio.is_file():
            return None
        with FileLock(self._project / ".media.lock"):
            if not (self.folder / _INDEX).exists():
                self._make(source)
        index: dict[str, Any] | None = json.loads((self.folder / _INDEX).read_bytes())
        if index:
            end = index["duration"] if source.end is None else min(source.end, index["duration"])
            index |= {"offset": source.start, "duration": end - source.start}
        return index

    def _make(self, source: Source) -> None:
        tuning = tuple((seconds + source.start, cents) for seconds, cents in source.tuning)
        with staged(self.folder) as draft:
            draft.mkdir()

            def keep(name: str, content: bytes) -> str:
                (draft / name).write_bytes(content)
                return f"projects/{self._project.name}/media/{name}"

            index = media_index(replace(source, start=0, end=None, tuning=tuning), ".flac", keep)
            (draft / _INDEX).write_text(json.dumps(index), encoding="utf-8")
