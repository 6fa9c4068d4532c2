"""How messages name the tracks or parts of a file of notes."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

_MOST_LISTED, _LONGEST_NAME = 16, 40
_log = logging.getLogger(__name__)


class PartSummary(NamedTuple):
    """`label` has the number that `--track` takes, as in "track 2"."""

    label: str
    name: str
    notes: int
    instrument: str = ""

    def __str__(self) -> str:
        name = self.name and repr(self.name[:_LONGEST_NAME])
        facts = name, self.instrument, f"{self.notes:,} note{'s' * (self.notes != 1)}"
        return f"{self.label} ({', '.join(filter(None, facts))})"


def list_parts[Part](parts: Sequence[Part], summarise: Callable[[Part], PartSummary]) -> str:
    listed = ", ".join(str(summarise(part)) for part in parts[:_MOST_LISTED])
    return listed + f" and {len(parts) - _MOST_LISTED} more" * (len(parts) > _MOST_LISTED)


def warn_of_left_out[Part](
    path: Path, parts: Sequence[Part], chosen: Sequence[Part], summarise: Callable[[Part], PartSummary]
) -> None:
    """Of those `parts`, if any, that are not `chosen`."""
    if others := [part for part in parts if part not in chosen]:
        message = "%s: using %s; leaving out %s. --track N picks others."
        _log.warning(message, path, list_parts(chosen, summarise) or "nothing", list_parts(others, summarise))
