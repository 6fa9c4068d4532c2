"""A piece as a table with a row for each written note, in order of start and then of pitch.

Places and lengths are in quarter notes, once the time signature has been made one of `SIGNATURES`.
Whatever the source does not say is `UNKNOWN`.
"""

from collections.abc import Sequence
from enum import IntFlag, auto
from itertools import pairwise
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.performance import UNKNOWN, TimeSignature
from notewright_plugins.lib.tagger.classes import family

ROW = np.dtype(
    [
        ("start", "f8"),
        ("clock", "f8"),  # the start in seconds, at the piece's own tempo
        ("length", "f4"),
        ("held", "f4"),  # how long a sequencer holds it, where `length` is not known
        ("place", "f4"),  # in the bar
        ("signature", "i2"),  # an index into `SIGNATURES`
        ("pitch", "i2"),
        ("spelling", "i2"),
        ("fifths", "i2"),
        ("hand", "i2"),
        ("velocity", "i2"),
        ("ornament", "i2"),
        ("press", "i2"),  # which press of the pedal holds it
        ("grace", "i2"),  # as in `WrittenNote`
        ("marks", "i2"),
    ]
)

_FEWEST_BARS = 4


class Mark(IntFlag):
    """`SUNG` is a song's tune. `TRILLED` is a note of a trill that is written out, other than its first."""

    STACCATO = auto()
    FERMATA = auto()
    ARPEGGIO = auto()
    SUNG = auto()
    SWING = auto()
    TRILLED = auto()
    OFF_GRID = auto()


def has(rows: Array, mark: Mark) -> Array:
    return np.asarray(rows["marks"] & int(mark) > 0)


def table(start: Any, **columns: Any) -> Array:
    """From arrays or single values, in the order given."""
    rows = np.empty(len(start), ROW)
    for name in ROW.names or ():
        rows[name] = (columns | {"start": start}).get(name, 0 if name in ("grace", "marks") else UNKNOWN)
    return rows


def in_order(*parts: Array) -> Array:
    """Sorted, on the keyboard, and with one note, the longest, where several voices strike one key."""
    rows = np.concatenate(parts)
    rows["start"] = rows["start"].round(5)
    rows = rows[(rows["pitch"] >= LOWEST_KEY) & (rows["pitch"] < LOWEST_KEY + KEYS)]
    rows = rows[np.lexsort((-rows["length"], rows["pitch"], -rows["grace"], rows["start"]))]
    new = np.ones(len(rows), bool)
    new[1:] = np.any([np.diff(rows[name]) != 0 for name in ("start", "grace", "pitch")], axis=0)
    return np.asarray(rows[new])


def with_bars(rows: Array, lines: Array, signatures: Sequence[TimeSignature]) -> Array:
    """With each note's signature and place. `lines` are the starts of the bars, and the end of the last.

    A signature that lasts only a few bars is left unknown, as is the place in a bar that is too long.
    """
    spans, full = np.diff(lines), np.array([signature.quarters_per_bar for signature in signatures])
    run = np.cumsum([0, *(a != b for a, b in pairwise(signatures))])
    lasting = np.bincount(run)[run] >= _FEWEST_BARS
    index, scale = np.array([family(signature) or (UNKNOWN, 1) for signature in signatures]).T
    scale = scale[np.maximum.accumulate(np.where(lasting, np.arange(len(run)), lasting.argmax()))]
    short = spans < full - 1e-3
    upbeat = short & np.append(True, short[:-1])  # a pickup, or the rest of a bar after a repeat sign
    bar = (np.searchsorted(lines, rows["start"] + 1e-4) - 1).clip(0, len(spans) - 1)
    place = rows["start"] - lines[bar] + (upbeat * (full - spans))[bar]
    rows["place"] = np.where((spans > full + 1e-3)[bar], UNKNOWN, (place * scale[bar]).clip(0))
    rows["signature"] = np.where(lasting, index, UNKNOWN)[bar]
    rows["start"] = np.interp(rows["start"], lines, np.append(0, np.cumsum(spans * scale)))
    for name in ("length", "held"):
        rows[name] = np.where(rows[name] > 0, rows[name] * scale[bar], UNKNOWN)
    return in_order(rows)


def presses_at(presses: Array, moments: Array) -> Array:
    """`[moments]`: which of `[presses, 2]` is down, or `UNKNOWN`."""
    index = np.searchsorted(presses[:, 0], moments, side="right") - 1
    return np.where(moments < np.append(presses[:, 1], -np.inf)[index], index, UNKNOWN)


def transposed(rows: Array, fifths: int) -> Array:
    """Moved along the line of fifths, by the nearest interval."""
    rows = rows.copy()
    rows["pitch"] += (7 * fifths + 6) % 12 - 6
    for name in ("spelling", "fifths"):
        rows[name] += (rows[name] != UNKNOWN) * np.int16(fifths)
    return in_order(rows)
