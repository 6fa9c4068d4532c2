"""A performance as the plain values of its JSON."""

from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.performance import ORNAMENTS, UNKNOWN, Key, Metre, Performance, Source, TimeSignature
from notewright_plugins.lib.note_names import FLATTEST, LETTERS, SHARPEST

VERSION = 1
HANDS = ("right", "left")
SPELLINGS = {
    place: LETTERS[(place + 1) % 7] + "#" * ((place + 1) // 7) + "b" * -((place + 1) // 7)
    for place in range(FLATTEST, SHARPEST + 1)
}
"""By the place on the line of fifths."""


def encode_project(performance: Performance, decimals: int | None = None) -> dict[str, Any]:
    """Nothing is lost, unless the times are rounded to `decimals`."""

    def listed(values: Array) -> Any:
        return (values.astype(float) if decimals is None else values.astype(float).round(decimals)).tolist()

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
        content |= {"beats": listed(metre.beats), "downbeats": listed(metre.downbeats)}
        stated |= _stated_times(metre)
    content["stated"] = stated

    notes = performance.notes
    columns = {
        "id": np.asarray(notes.id).tolist(),
        "onset": listed(notes.onset),
        "release": listed(notes.release),
        "sound_end": listed(performance.sound_ends()),
        "pitch": notes.pitch.tolist(),
        "velocity": notes.velocity.tolist(),
        "confidence": listed(notes.confidence),
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    hands = notes.hand if performance.hands is None else performance.hands
    for name, column, meaning in (
        ("hand", hands, HANDS.__getitem__),
        ("hand_stated", notes.hand, lambda _: True),
        ("voice", notes.voice, int),
        ("spelling", notes.spelling, SPELLINGS.get),
        ("ornament", notes.ornament, ORNAMENTS.__getitem__),
    ):
        for row, value in zip(rows, () if column is None else column.tolist(), strict=False):
            if value != UNKNOWN:
                row[name] = meaning(value)
    content |= {"notes": rows, "pedal": [{"down": down, "up": up} for down, up in listed(performance.pedal)]}
    if performance.controls is not None:
        moves = listed(performance.controls)
        content["controls"] = [
            {"time": at, "controller": int(one), "depth": int(to)} for at, one, to in moves
        ]
    return content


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
        name: True if len(some) and np.array_equal(some, every) else some.astype(float).tolist()
        for name, (some, every) in pairs.items()
    }
    return stated | ({"tempo": metre.stated_tempo} if metre.stated_tempo else {})
