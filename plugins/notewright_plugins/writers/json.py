"""All that is known of a performance, for programs."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

from notewright.arrays import Array
from notewright.performance import LEFT_HAND, Performance


@dataclass(frozen=True)
class JsonWriter:
    """Notes and pedal in seconds, with the beats, metre, key, hands and tuning where they were found."""

    suffixes: ClassVar[tuple[str, ...]] = (".json",)
    needs: ClassVar[tuple[str, ...]] = ("beats", "key", "hands")

    def __call__(self, performance: Performance) -> bytes:
        source, metre = performance.source, performance.metre
        content: dict[str, Any] = {"title": source.title, "start": source.start}
        if source.tuning_cents is not None:
            content["tuning_cents"] = round(float(source.tuning_cents), 1)
        if performance.key is not None:
            content["key"] = {"fifths": int(performance.key.fifths), "minor": bool(performance.key.minor)}
        if metre is not None:
            content["metre"] = {"numerator": int(metre.numerator), "denominator": int(metre.denominator)}
            content |= {"beats": _rounded(metre.beats), "downbeats": _rounded(metre.downbeats)}
        content["notes"] = _notes(performance)
        content["pedal"] = [{"down": down, "up": up} for down, up in _rounded(performance.pedal)]
        return (json.dumps(content, allow_nan=False) + "\n").encode()


def _notes(performance: Performance) -> list[dict[str, Any]]:
    notes = performance.notes
    columns = {
        "onset": _rounded(notes.onset),
        "release": _rounded(notes.release),
        "sound_end": _rounded(performance.sound_ends()),
        "pitch": notes.pitch.tolist(),
        "velocity": notes.velocity.tolist(),
        "confidence": _rounded(notes.confidence),
    }
    if performance.hands is not None:
        columns["hand"] = ["left" if hand == LEFT_HAND else "right" for hand in performance.hands.tolist()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _rounded(values: Array) -> Any:
    return values.astype(float).round(4).tolist()
