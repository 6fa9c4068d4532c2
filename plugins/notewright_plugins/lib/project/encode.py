"""A performance as the plain values of its JSON."""

from dataclasses import replace
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.performance import (
    FLATTEST,
    ORNAMENTS,
    SHARPEST,
    UNKNOWN,
    Key,
    Metre,
    Notes,
    Performance,
    Source,
    TimeSignature,
)
from notewright_plugins.lib.note_names import LETTERS

VERSION = 1
HANDS = ("right", "left")
SPELLINGS = {
    place: LETTERS[(place + 1) % 7] + "#" * ((place + 1) // 7) + "b" * -((place + 1) // 7)
    for place in range(FLATTEST, SHARPEST + 1)
}
"""By the place on the line of fifths."""


def encode_project(performance: Performance) -> dict[str, Any]:
    """Nothing is lost."""
    content = {"version": VERSION, **_source(performance.source)}
    stated: dict[str, Any] = {}
    if key := performance.key:
        content["key"], stated["key"] = _key(key), key.stated
        content["key_changes"] = [
            {"time": seconds, **_key(one), "stated": one.stated} for seconds, one in performance.key_changes
        ]
    if metre := performance.metre:
        content["metre"], stated["metre"] = _signature(metre.signature), metre.stated_signature
        content["metre_changes"] = [
            {"time": seconds, **_signature(one), "stated": one.stated} for seconds, one in metre.changes
        ]
        content |= {"beats": _floats(metre.beats), "downbeats": _floats(metre.downbeats)}
        stated |= _stated_times(metre)
    if performance.swing is not None:
        stated["swing"] = performance.swing
    content["stated"] = stated

    notes, spare = performance.notes, performance.spare
    hands = notes.hand if performance.hands is None else performance.hands
    content["notes"] = _rows(
        notes,
        {
            "id": notes.id,
            "onset": notes.onset,
            "release": notes.release,
            "sound_end": performance.sound_ends(),
        },
        hands,
    )
    content["pedal"] = [{"down": down, "up": up} for down, up in _floats(performance.pedal)]
    if spare:
        content |= {"sensitivity": spare.sensitivity, "threshold": spare.threshold}
        times = {"onset": spare.notes.onset, "release": spare.notes.release}
        content["spare_notes"] = _rows(replace(spare.notes, hand=None), times, spare.notes.hand)
    if performance.controls is not None:
        moves = _floats(performance.controls)
        content["controls"] = [
            {"time": at, "controller": int(one), "depth": int(to)} for at, one, to in moves
        ]
    return content


def _rows(notes: Notes, first: dict[str, Any], hands: Array | None) -> list[dict[str, Any]]:
    """`first` has the columns that come before the pitch."""
    columns = first | {"pitch": notes.pitch, "velocity": notes.velocity, "confidence": notes.confidence}
    values = (column.tolist() for column in columns.values())
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
    for name, column, meaning in (
        ("hand", hands, HANDS.__getitem__),
        ("hand_stated", notes.hand, lambda _: True),
        ("voice", notes.voice, int),
        ("spelling", notes.spelling, SPELLINGS.get),
        ("ornament", notes.ornament, ORNAMENTS.__getitem__),
        ("onset_stated", notes.onset_stated, bool),
        ("release_stated", notes.release_stated, bool),
    ):
        for row, value in zip(rows, () if column is None else column.tolist(), strict=False):
            if value != UNKNOWN:
                row[name] = meaning(value)
    return rows


def _floats(values: Array) -> Any:
    return values.astype(float).tolist()


def _source(source: Source) -> dict[str, Any]:
    """The recording goes by its name alone, so that a shared file shows nothing of its owner's folders."""
    known = {
        "composer": source.composer or None,
        "recording": source.audio and source.audio.name,
        "end": source.end,
        "track": source.track,
        "tuning_cents": source.tuning_cents,
        "tuning": [{"time": seconds, "cents": cents} for seconds, cents in source.tuning] or None,
        "gain_control_undone": source.gain_control_undone or None,
        "transposition": source.transposition or None,
    }
    given = {name: value for name, value in known.items() if value is not None}
    return {"title": source.title, "start": source.start, **given}


def _key(key: Key) -> dict[str, Any]:
    return {"fifths": int(key.fifths), "minor": bool(key.minor)}


def _signature(signature: TimeSignature) -> dict[str, Any]:
    return {"numerator": int(signature.numerator), "denominator": int(signature.denominator)}


def _stated_times(metre: Metre) -> dict[str, Any]:
    """True stands for all of them."""
    pairs = {
        "beats": (metre.stated_beats, metre.beats),
        "downbeats": (metre.stated_downbeats, metre.downbeats),
    }
    stated: dict[str, Any] = {
        name: True if len(some) and np.array_equal(some, every) else _floats(some)
        for name, (some, every) in pairs.items()
    }
    return stated | ({"tempo": metre.stated_tempo} if metre.stated_tempo else {})
