"""The project file."""

import json
from dataclasses import dataclass
from typing import ClassVar

from notewright.performance import Performance
from notewright_plugins.lib.project.encode import encode_project


@dataclass(frozen=True)
class JsonWriter:
    """All that is known of a performance, to edit and convert again: notes, pedals, bars, keys and hands."""

    suffixes: ClassVar[tuple[str, ...]] = (".json",)
    needs: ClassVar[tuple[str, ...]] = ("beats", "key", "hands")

    def __call__(self, performance: Performance) -> bytes:
        """A line for each key and each note, so that it can be edited by hand."""
        encode, lines = json.JSONEncoder(allow_nan=False).encode, []
        for name, value in encode_project(performance).items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                lines.append(f'"{name}": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
            else:
                lines.append(f'"{name}": {encode(value)}')
        return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()
