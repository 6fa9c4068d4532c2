"""What the scripts of the review page and of the app draw and play. `static/piece.js` has the same types."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from notewright.arrays import Array
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.performance import UNKNOWN, Metre, Performance, Source
from notewright_plugins.lib.notation.counting import counted_bars
from notewright_plugins.lib.review import look
from notewright_plugins.lib.review.recording import MARGIN_SECONDS, SEGMENT_SECONDS, read_recording

# About the level of the page's piano, so that a switch between the two does not jump.
_PLAYBACK_RMS = 0.06
_MOST_GAIN = 1000
_DECIMALS = 4


def piece_data(
    performance: Performance, media: dict[str, Any] | None, doubtful_below: float = look.DOUBTFUL_BELOW
) -> dict[str, Any]:
    """`media` is from `media_index`. Notes come as columns."""
    notes, source, metre = performance.notes, performance.source, performance.metre or Metre()
    duration = look.duration(performance, media["duration"] if media else 0)
    bars = counted_bars(performance) if len(metre.beats) > 1 else []
    return {
        "title": source.title,
        "composer": source.composer,
        "start": source.start,
        "duration": duration,
        "range": look.pitch_range(performance),
        "doubtfulBelow": doubtful_below,
        "notes": {
            "id": np.asarray(notes.id).tolist(),
            "onset": _rounded(notes.onset),
            "release": _rounded(notes.release),
            "end": _rounded(performance.sound_ends()),
            "pitch": notes.pitch.tolist(),
            "velocity": notes.velocity.tolist(),
            # Rounded down, since 1 means that it was not measured.
            "confidence": (
                np.floor(notes.confidence * 1000 + 1e-9 * (notes.confidence < 0.999)) / 1000
            ).tolist(),
            "hand": look.hands(performance).tolist(),
            "spelling": [None if place == UNKNOWN else place for place in notes.stated("spelling").tolist()],
            "cents": np.rint(source.cents_at(notes.onset)).astype(int).tolist(),
        },
        "pedal": _rounded(performance.pedal),
        "beats": _rounded(metre.beats),
        "statedBeats": _rounded(metre.stated_beats),
        "statedDownbeats": _rounded(metre.stated_downbeats),
        "bars": [
            {
                "number": bar.number,
                "start": round(bar.start, _DECIMALS),
                "end": round(bar.end, _DECIMALS),
                "beats": [round(beat, _DECIMALS) for beat in bar.beats],
                "firstBeat": bar.first_beat,
                "signature": str(bar.signature),
                "compound": bar.signature.compound,
                "fifths": int(bar.key.fifths),
                "minor": bool(bar.key.minor),
            }
            for bar in bars
        ],
        "swing": performance.swing,
        "sensitivity": performance.spare.sensitivity if performance.spare else None,
        "media": media,
    }


def media_index(
    source: Source, suffix: str | None, keep: Callable[[str, bytes], str]
) -> dict[str, Any] | None:
    """The spectrogram as short grey JPEGs and, with a `suffix`, the sound in short files of that kind.

    `keep` takes a file's name and content, and gives its URL. The browser decodes only those that are due.
    The pictures span the whole keyboard, because a missed note may lie outside the range of those found.
    """
    pitches = LOWEST_KEY, LOWEST_KEY + KEYS - 1
    if not (recording := read_recording(source, pitches, suffix)):
        return None
    tiles, gain = [], min(_PLAYBACK_RMS / max(recording.rms, 1e-9), _MOST_GAIN)
    for number, start in enumerate(np.arange(0, recording.duration, SEGMENT_SECONDS)):
        columns, left, right = recording.tile(start, start + SEGMENT_SECONDS)
        if len(columns):
            Image.fromarray(columns.T[::-1]).save(file := BytesIO(), "jpeg", quality=60, optimize=True)
            tiles.append({"start": left, "end": right, "url": keep(f"{number}.jpg", file.getvalue())})
    segments = [
        {
            "start": one.start,
            "end": one.end,
            "gain": one.gain * gain,
            "url": keep(f"{number}{suffix}", one.content),
        }
        for number, one in enumerate(recording.segments)
    ]
    return {
        "duration": recording.duration,
        "offset": 0,
        "margin": MARGIN_SECONDS,
        "pitches": pitches,
        "tiles": tiles,
        "segments": segments,
    }


def _rounded(seconds: Array) -> Any:
    return seconds.astype(float).round(_DECIMALS).tolist()
