"""The project file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from notewright.io.midi import Bars
from notewright.performance import Performance


@dataclass(frozen=True)
class JsonReader:
    """Notewright's own JSON, with all that it holds.

    bars: `estimate` drops its beats, bars and time signatures.
    """

    bars: Bars = "auto"
    suffixes: ClassVar[tuple[str, ...]] = (".json",)

    def __call__(self, path: Path) -> Performance:
        from notewright_plugins.lib.project.decode import read_project

        performance = read_project(path)
        return replace(performance, metre=None) if self.bars == "estimate" else performance
