"""One project: its JSON, which every edit replaces at once, and the way back."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock
from pydantic import ValidationError, validate_call

from notewright import Performance, Registry, UsageError, edits
from notewright.errors import suggest
from notewright.io.files import write_atomically
from notewright.io.formats import PROJECT_FORMAT, Formats, find_format
from notewright_plugins.app.engraver import Engraver
from notewright_plugins.app.history import History, revision_of
from notewright_plugins.app.media import Media
from notewright_plugins.lib.review import look
from notewright_plugins.lib.review.piece import piece_data

FILE, SUMMARY, _HISTORY = "project.json", ".summary.json", ".history"
_WARNINGS = ".warnings.json"
_TRAVELS = {"undo": -1, "redo": 1}
_TIMES = {"time", "times", "onset", "start", "end", "lift", "press"}
_REMEMBERED_STATES = 20
_EXPORTING = Lock()  # The libraries that draw are not thread-safe.


@dataclass
class Edit:
    """`undo`, `redo` or one of `notewright.edits`. One that is `continued` is undone with the one before.

    start: the piece's `source.start` as the user saw it. A cut changes that, and the meaning of every time.
    """

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    continued: bool = False
    start: float | None = None

    def __call__(self, performance: Performance) -> Performance:
        if self.name not in edits.__all__:
            raise UsageError(f"There is no edit '{self.name}'. {suggest(self.name, edits.__all__)}")
        if self.start not in (None, performance.source.start) and _TIMES & self.arguments.keys():
            raise UsageError("A cut has just moved the music, so that edit was not made. Make it again.")
        try:
            return _checked(self.name)(performance, **self.arguments)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{self.name}: {first['loc'][0]}: {first['msg']}.") from error


class Project:
    """Threads, and other servers, may share its folder."""

    def __init__(self, folder: Path, registry: Registry) -> None:
        self.folder, self._registry = folder, registry
        self._formats = Formats.converting([PROJECT_FORMAT], {}, registry)
        self._threads, self._servers = Lock(), FileLock(folder / ".lock")
        self._states: dict[str, Performance] = {}
        self._engraver = Engraver()
        self.media = Media(folder)

    def begin(self, performance: Performance) -> None:
        performance = self._formats.analyse(performance)
        self._store(History.open(self.folder / _HISTORY), "", performance)
        self._summarise(performance)

    def keep_warnings(self, warnings: list[str]) -> None:
        """Those of its import."""
        if warnings:
            write_atomically(self.folder / _WARNINGS, json.dumps(warnings))

    def view(self) -> dict[str, Any]:
        """What the page shows."""
        return self.apply([])

    def apply(self, steps: Sequence[Edit]) -> dict[str, Any]:
        """Saves each in turn, and gives the view. It says why any were `refused`."""
        refused = []
        with self._present() as (history, performance):
            for edit in steps:
                if edit.name in _TRAVELS:
                    performance = self._travel(history, _TRAVELS[edit.name])
                    continue
                try:
                    performance = self._formats.analyse(edit(performance))
                except UsageError as error:
                    refused.append(str(error))
                    continue
                continued = edit.continued and history.steps[history.place].name == edit.name
                self._store(history, edit.name, performance, in_place=continued)
            summary = self._summarise(performance)
        present, redone, warnings = history.steps[history.place], history.step(1), self.folder / _WARNINGS
        return {
            **piece_data(performance, self.media.index(performance.source)),
            **summary,
            "refused": refused,
            "warnings": json.loads(warnings.read_bytes()) if warnings.exists() else [],
            "revision": present.revision,
            "undo": present.name if history.step(-1) else None,
            "redo": redone.name if redone else None,
        }

    def lines(self, edges: list[float], width: int, exact: bool) -> dict[str, Any]:
        """See `Engraver.lines`."""
        with self._present() as (history, performance):
            revision = history.steps[history.place].revision
        return {"revision": revision, **self._engraver.lines(performance, edges, width, exact)}

    def export(self, word: str, options: Mapping[str, Any]) -> tuple[str, bytes]:
        """The suffix and the content of what `engine convert` makes of the project's file."""
        formats = Formats.converting([find_format(word, self._registry) or word], options, self._registry)
        with self._threads, self._servers:
            performance = formats.read(self.folder / FILE)
        [writer] = formats.writers.values()
        with _EXPORTING:
            return writer.suffixes[0], writer(formats.analyse(performance))

    @contextmanager
    def _present(self) -> Iterator[tuple[History, Performance]]:
        """The file decides. Where the history lacks it, after a kill or an edit by hand, it is a new step."""
        with self._threads, self._servers:
            content, history = (self.folder / FILE).read_bytes(), History.open(self.folder / _HISTORY)
            revision, step = revision_of(content), history.step()
            performance = self._state(revision)
            if not step or step.revision != revision:
                history.add("change_outside", content)
            yield history, performance

    def _travel(self, history: History, offset: int) -> Performance:
        if step := history.step(offset):
            write_atomically(self.folder / FILE, history.content(step))
            history.go(offset)
        return self._state(history.steps[history.place].revision)

    def _state(self, revision: str) -> Performance:
        """That of the file, whose digest this is."""
        if revision not in self._states:
            self._remember(revision, self._formats.analyse(self._formats.read(self.folder / FILE)))
        return self._states[revision]

    def _remember(self, revision: str, performance: Performance) -> None:
        self._states = dict(list(self._states.items())[-_REMEMBERED_STATES:]) | {revision: performance}

    def _store(self, history: History, name: str, performance: Performance, in_place: bool = False) -> None:
        content, present = self._formats.writers[PROJECT_FORMAT](performance), history.step()
        revision = revision_of(content)
        if not present or present.revision != revision:
            write_atomically(self.folder / FILE, content)
            history.add(name, content, in_place)
            self._remember(revision, performance)

    def _summarise(self, performance: Performance) -> dict[str, str]:
        """For the list of projects, which would be slow if it opened them all."""
        source = performance.source
        facts = look.describe(performance, performance.duration)
        summary = {"title": source.title, "composer": source.composer, "facts": facts}
        write_atomically(self.folder / SUMMARY, json.dumps(summary))
        return summary


@cache
def _checked(name: str) -> Callable[..., Performance]:
    """The edit, with the types of its arguments checked against its signature."""
    edit = getattr(edits, name)
    return validate_call(config={"arbitrary_types_allowed": True, "allow_inf_nan": False})(edit)  # type: ignore[no-any-return]
