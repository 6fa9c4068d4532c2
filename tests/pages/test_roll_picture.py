from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import soundfile
from PIL import Image, ImageColor
from scipy import ndimage

from notewright import Metre, Notes, Performance, Registry, Source
from notewright_plugins.lib.review.look import COLOURS
from notewright_plugins.lib.review.recording import MARGIN_SECONDS, RATE, read_recording


def draw(performance, **options):
    picture = Registry().create("writer", "png", **options)(performance)
    return np.asarray(Image.open(BytesIO(picture)).convert("RGB"), int)


def bars(picture, colour):
    """The left, right and top of each patch of a colour below the heading, across as shares of the roll."""
    matches = np.abs(picture[84:] - ImageColor.getrgb(COLOURS[colour])).max(axis=2) < 25
    patches = ndimage.find_objects(ndimage.label(matches)[0])
    return [((across.start - 62) / 1510, (across.stop - 62) / 1510, down.start) for down, across in patches]


def test_hands_pedal_and_doubtful_notes_are_drawn_at_their_times(duet):
    picture = draw(duet)
    (left,), (right,), (pedal,) = (bars(picture, colour) for colour in ("left", "right", "pedal"))
    seconds = 30 * np.array([left[:2], right[:2], pedal[:2]])
    assert seconds == pytest.approx(np.array([[1, 3], [4, 8], [2, 5]]), abs=0.05)
    assert right[2] < left[2] < pedal[2]
    assert {round(30 * start) for start, _, _ in bars(picture, "doubtful")} == {10, 24}
    assert not bars(draw(duet, doubtful_below=0.1), "doubtful")


def test_a_long_piece_is_broken_into_lines():
    onsets = np.arange(0, 200, 30) + 15
    found = bars(draw(Performance(Notes.from_arrays(onsets, onsets + 3, 60, 127))), "right")
    assert [start for start, _, _ in found] == pytest.approx([0.5] * 7, abs=0.002)


@pytest.mark.parametrize(
    "performance",
    [
        Performance(source=Source("$\\frac$ 夢 \udcff" * 30)),
        Performance(Notes.of([(-1, 0, 0), (0, 0, 127)]), metre=Metre(np.zeros(1), np.zeros(0))),
    ],
)
@pytest.mark.filterwarnings("error")
def test_next_to_nothing_still_gives_a_picture_and_a_page(performance):
    assert tuple(draw(performance)[0, 0]) == ImageColor.getrgb(COLOURS["page"])
    assert f"{len(performance.notes)} notes".encode() in Registry().create("writer", "html")(performance)


@pytest.mark.parametrize(("level", "cents"), [(0.5, 0), (0.001, -45)])
def test_the_spectrogram_lies_under_the_notes_at_any_level_and_tuning(record, level, cents):
    source = Source(audio=record([(20, 24, 81 + cents / 100)], 26, level), start=2, tuning_cents=cents)
    recording = read_recording(source, (69, 93))
    assert recording.duration == pytest.approx(24)
    assert recording.spectrogram.sum(axis=0).argmax() == 3 * (81 - 69) + 1
    lit = np.flatnonzero(recording.spectrogram[:, 3 * (81 - 69) + 1] > 220) / 40
    assert (lit[0], lit[-1]) == pytest.approx((18, 22), abs=0.08)
    assert np.diff(lit) == pytest.approx(1 / 40)
    assert read_recording(replace(source, audio=None), (69, 93)) is None


def test_the_segments_join_into_the_recording(record):
    path = record([(0, 21, 60), (19.5, 20.5, 76)], 21, rate=RATE)
    margin, parts = round(MARGIN_SECONDS * RATE), []
    for segment in read_recording(Source(audio=path), (60, 61), ".mp3").segments:
        parts.append(segment.gain * soundfile.read(BytesIO(segment.content))[0][margin:-margin])
    error = np.concatenate(parts) - soundfile.read(path)[0]
    assert error.std() < 0.005
    assert np.abs(error[20 * RATE - 500 : 20 * RATE + 500]).max() < 0.01
