"""A table of notes."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

import numpy as np

from notewright import InputError, Notes, Performance, Source
from notewright.arrays import Array
from notewright.io.files import read_limited
from notewright.io.midi import LONGEST_HOURS, MOST_NOTES
from notewright.performance import UNKNOWN
from notewright_plugins.lib.project.encode import HANDS

MOST_MEBIBYTES = 64
_LATEST = LONGEST_HOURS * 3600
_NEEDED = ("onset", "release", "pitch")
# Each column's range, and its value where it is missing.
_COLUMNS = {
    "onset": (-_LATEST, _LATEST, None),
    "release": (-_LATEST, _LATEST, None),
    "pitch": (0, 127, None),
    "velocity": (0, 127, 64),
    "confidence": (0, 1, 1),
    "sound_end": (-_LATEST, _LATEST, -_LATEST),
}
_OTHER_NAMES = {
    **dict.fromkeys(("start", "starttimes", "onsettime"), "onset"),
    **dict.fromkeys(("end", "offset", "endtimes", "offsettime"), "release"),
    **dict.fromkeys(("pitchmidi", "midipitch"), "pitch"),
    "soundend": "sound_end",
}
_MOST_TITLE_LINES = 20


@dataclass(frozen=True)
class CsvReader:
    """A table of onset and release (seconds), pitch and perhaps velocity, confidence, sound_end and hand."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv", ".tsv")

    def __call__(self, path: Path) -> Performance:
        text = read_limited(path, MOST_MEBIBYTES, "tables").decode("utf-8-sig", errors="replace")
        try:
            rows = [
                _note(cells, f"{path}:{line}") for line, cells in islice(_rows(text, path), MOST_NOTES + 1)
            ]
        except csv.Error as error:
            raise InputError(f"{path}: is not a table: {error}. Save it as CSV again.") from error
        if len(rows) > MOST_NOTES:
            raise InputError(f"{path}: has more than the limit of {MOST_NOTES:,} notes. Split it.")
        *played, sound_end, hand = np.array(rows, float).reshape(-1, len(_COLUMNS) + 1).T
        notes = Notes.from_arrays(*played, **({"hand": hand} if (hand != UNKNOWN).any() else {}))
        return Performance(notes, _pedal(played[1], sound_end), source=Source(path.stem))


def _rows(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The cells under the header, by column, with the number of each line that has some."""
    for delimiter in ",;\t":
        table = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        for names in map(_names, islice(table, _MOST_TITLE_LINES)):
            if not set(_NEEDED) <= set(names):
                continue
            if repeated := [name for name in _COLUMNS if names.count(name) > 1]:
                raise InputError(f"{path}: has two columns for {repeated[0]}. Delete one.")
            for row in table:
                # Basic Pitch's last column runs on. Elsewhere, decimal commas would shift the cells.
                if "".join(row[len(names) :]).strip() and names[-1] != "pitchbend":
                    raise InputError(f"{path}:{table.line_num}: has more cells than the header. Correct it.")
                if "".join(row).strip() and row[0].strip().casefold() not in names:
                    yield table.line_num, dict(zip(names, map(str.strip, row), strict=False))
            return
    raise InputError(
        f"{path}: has no header with onset, release and pitch. Add it, and save as CSV in UTF-8."
    )


def _names(header: Sequence[str]) -> list[str]:
    words = (re.sub(r"\(.*\)|[^a-z]", "", cell.casefold()) for cell in header)
    return [_OTHER_NAMES.get(word, word) for word in words]


def _note(cells: dict[str, str], place: str) -> list[float]:
    """The values of `_COLUMNS`, and the hand."""
    values: list[float] = []
    for name, (lowest, highest, default) in _COLUMNS.items():
        cell = cells.get(name, "")
        try:
            value = default if not cell and default is not None else float(cell.replace(",", "."))
        except ValueError:
            value = math.nan
        whole = name in ("pitch", "velocity")
        if not lowest <= value <= highest or (whole and value % 1):
            wanted = f"a {'whole ' * whole}number from {lowest} to {highest}"
            raise InputError(f"{place}: the {name} is {cell[:20]!r}. Give {wanted}.")
        values.append(value)
    if values[1] < values[0]:
        raise InputError(f"{place}: the release is before the onset. Give both in seconds from the start.")
    hand = cells.get("hand", "").casefold()
    if hand and hand not in HANDS:
        raise InputError(f"{place}: the hand is {hand[:20]!r}. Give left or right, or leave it empty.")
    return [*values, HANDS.index(hand) if hand else UNKNOWN]


def _pedal(release: Array, sound_end: Array) -> Array:
    """`[presses, 2]`: the least pedalling that lets each note sound so long."""
    spans = np.column_stack([release, sound_end])[sound_end > release]
    down, up = spans[np.argsort(spans[:, 0])].T
    up = np.maximum.accumulate(up)
    begins = down >= np.append(-np.inf, up)[:-1]
    return np.column_stack([down[begins], up[np.roll(begins, -1)]])
