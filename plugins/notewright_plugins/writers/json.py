"""The project file."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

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
                lines.append(f'"{name}": [\n    {_rows(value)}\n  ]')
            else:
                lines.append(f'"{name}": {encode(value)}')
        return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()


def _rows(rows: list[dict[str, Any]]) -> str:
    """They hold no text of the user's, so replacing is safe. The app writes them all after every edit."""
    from pydantic_core import to_json

    compact = to_json(rows).decode()[1:-1]
    return compact.replace('":', '": ').replace(',"', ', "').replace("},{", "},\n    {")
