"""How each played note is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from notewright.arrays import Array, nearest
from notewright.data import Label, NoteExample
from notewright.performance import MOST_FIFTHS, UNKNOWN
from notewright_plugins.lib.scores.table import Mark, has
from notewright_plugins.lib.tagger import classes
from notewright_plugins.lib.tagger.classes import COUNTS, SIGNATURES, TICKS, VALUES, Ending, Role

_BEAT_TICKS = np.array([classes.beat_ticks(signature) for signature in SIGNATURES])
_BAR_TICKS = np.array([round(TICKS * signature.quarters_per_bar) for signature in SIGNATURES])
_FIRST_COUNT = np.array([COUNTS.index((signature, 0)) for signature in SIGNATURES])


@dataclass(frozen=True)
class NotationLabels:
    """Each note's written distance from the last, value, place in the bar, tempo, hand, key and spelling.

    It needs the annotations of the dataset `scores`.
    """

    for_task: ClassVar = "notes"
    label_types: ClassVar = {name: Label.categorical(count) for name, count in classes.CLASSES.items()}

    def __call__(self, example: NoteExample) -> Mapping[str, Array]:
        rows, role = example.annotations["written"], example.annotations["role"]
        written, off_grid = role == Role.WRITTEN, has(rows, Mark.OFF_GRID)
        start = np.rint(rows["start"] * TICKS)
        # A note that comes out of turn, or has no value of its own, takes no written time.
        reached = np.maximum.accumulate(np.where(written, start, start.min()))
        doubtful = off_grid | np.roll(off_grid, 1) | (np.arange(len(rows)) == 0)
        gap = nearest(VALUES, np.diff(reached, prepend=reached[0])), ~doubtful
        signature = rows["signature"].clip(0)
        barred = written & ~off_grid & (rows["signature"] >= 0) & (rows["place"] >= 0)
        place = np.rint(rows["place"] * TICKS).astype(int) % _BAR_TICKS[signature]
        beat, phase = np.divmod(place, _BEAT_TICKS[signature])
        valued, alter = written & (rows["length"] > 0), (rows["spelling"] + 1) // 7
        labels = {
            "draft_gap": gap,
            "gap": gap,
            "length": (nearest(VALUES, rows["length"] * TICKS), valued),
            "ending": (_endings(rows, written), valued & (rows["hand"] >= 0)),
            "phase": (phase, barred),
            "count": (_FIRST_COUNT[signature] + beat, barred),
            "pace": (nearest(classes.PACES, example.annotations["pace"]), True),
            "swing": (has(rows, Mark.SWING), True),
            "role": (role, ~off_grid),
            "hand": (rows["hand"], True),
            "alter": (alter + classes.MOST_ALTER, (abs(alter) <= classes.MOST_ALTER) & (role <= Role.GRACE)),
            "key": (rows["fifths"] + MOST_FIFTHS, abs(rows["fifths"]) <= MOST_FIFTHS),
        }
        return {name: np.where(known, values, UNKNOWN) for name, (values, known) in labels.items()}


def _endings(rows: Array, written: Array) -> Array:
    following = np.full(len(rows), np.inf)
    for hand in (0, 1):
        own = rows["hand"] == hand
        starts = np.append(np.unique(rows["start"][own & written]), np.inf)
        following[own] = starts[np.searchsorted(starts, rows["start"][own] + 1e-3)]
    beyond = (rows["start"] + rows["length"] - following) * TICKS
    return np.select([beyond < -0.5, beyond > 0.5], [Ending.BEFORE, Ending.AFTER], Ending.AT)
