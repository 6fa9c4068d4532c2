"""The review page: the data that its scripts draw and play, set into the template."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from notewright.instruments import KEYS, LOWEST_KEY
from notewright.performance import Performance
from notewright.reports.pages import data_url, render
from notewright_plugins.lib.project.encode import encode_project
from notewright_plugins.lib.review import look
from notewright_plugins.lib.review.recording import MARGIN_SECONDS, SEGMENT_SECONDS, Recording, read_recording

# About the level of the page's synthesiser, so that a switch between the two does not jump.
_PLAYBACK_RMS = 0.06
_MOST_GAIN = 1000


def review_page(performance: Performance, doubtful_below: float, *, sound: bool) -> str:
    notes = performance.notes
    # The whole keyboard, because a missed note may lie outside the range of those found.
    low, high = int(notes.pitch.min(initial=LOWEST_KEY)), int(notes.pitch.max(initial=LOWEST_KEY + KEYS - 1))
    recording = read_recording(performance.source, (low, high), sound=sound)
    duration = look.duration(performance, recording.duration if recording else 0)
    doubtful = notes.confidence < doubtful_below
    piece = {
        "duration": duration,
        "low": low,
        "high": high,
        "colours": look.COLOURS,
        "doubtfulIds": np.asarray(notes.id)[doubtful].tolist(),
        **encode_project(performance, decimals=3),
        "tiles": _tiles(recording) if recording else [],
        "segments": _segments(recording) if recording else [],
    }
    return render(
        "review.html",
        __package__,
        title=look.title(performance),
        facts=look.describe(performance, duration),
        legend=look.legend(performance, doubtful_below),
        doubtful=int(doubtful.sum()),
        piece=piece,
    )


def _tiles(recording: Recording) -> list[dict[str, Any]]:
    """The spectrogram in short JPEGs, of which the browser decodes only those in view."""
    tiles, palette = [], look.spectrogram_palette().tobytes()
    for start in np.arange(0, recording.duration, SEGMENT_SECONDS):
        columns, left, right = recording.tile(start, start + SEGMENT_SECONDS)
        image, file = Image.fromarray(columns.T[::-1]), BytesIO()
        image.putpalette(palette)
        image.convert("RGB").save(file, "jpeg", quality=70, subsampling=0, optimize=True)
        tiles.append({"start": left, "end": right, "url": data_url(file.getvalue(), "image/jpeg")})
    return tiles


def _segments(recording: Recording) -> list[dict[str, Any]]:
    gain = min(_PLAYBACK_RMS / recording.rms, _MOST_GAIN)
    return [
        {
            "start": segment.start,
            "end": segment.end,
            "lead": MARGIN_SECONDS,
            "gain": segment.gain * gain,
            "mp3": b64encode(segment.mp3).decode(),
        }
        for segment in recording.segments
    ]
