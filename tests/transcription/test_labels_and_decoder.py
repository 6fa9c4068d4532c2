import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import Audio, Grid, Notes, Performance, Predictions, Registry
from notewright.inference.chunks import cut_chunks, decode_stream
from notewright.metrics import score
from notewright_plugins.lib.rendering.compose import polyphony

GRID = Grid(1000, 10)
registry = Registry()
label, decode = registry.create("labeler", "piano"), registry.create("decoder", "onsets")


def test_labels_of_one_pedalled_note():
    played = Performance(Notes.of([(0.0225, 0.05, 60, 127)]), np.array([[0.04, 0.08]]))
    labels = {name: rows[:, -1 if name == "pedal" else 39] for name, rows in label(played, GRID, 10).items()}
    expected = {
        "onset": [0, 0, 1, 0.5, 0, 0, 0, 0, 0, 0],
        "shift": [0, 0, 0.625, 0.125, 0, 0, 0, 0, 0, 0],
        "velocity": [0, 0, 1, 1, 0, 0, 0, 0, 0, 0],
        "offset": [0, 0, 0, 0, 0, 0, 0, 0, 1, 0],
        "sounding": [0, 0, 0.25, 1, 1, 1, 1, 1, 0.5, 0],
        "key_down": [0, 0, 0.25, 1, 1, 0.5, 0, 0, 0, 0],
        "pedal": [0, 0, 0, 0, 0.5, 1, 1, 1, 0.5, 0],
    }
    assert {name: rows.tolist() for name, rows in labels.items()} == {
        name: pytest.approx(rows, abs=1e-5) for name, rows in expected.items()
    }


@given(st.integers(0, 1000))
def test_decoding_the_labels_gives_the_performance_back(seed):
    played = polyphony(np.random.default_rng(seed), 8)
    scores = score(played, decode(Predictions(label(played, GRID, 1300), GRID)))
    assert scores["with_velocity"] == 100
    assert scores["with_offset"] > 98
    assert scores["pedal"] > 98


def test_a_short_dip_does_not_end_a_note():
    outputs = label(Performance(Notes.of([(0.1, 1.5, 60, 80)])), GRID, 200)
    outputs["sounding"][50:53] *= 0.3
    [note] = decode(Predictions(outputs, GRID)).notes
    assert note.release == pytest.approx(1.5, abs=0.005)


def doubted(played, time, pitch, peak):
    """The pitches heard at `time`, when that key's onset is only `peak` high."""
    outputs, frame = label(played, GRID, 200), round(time * 100)
    outputs["onset"][frame - 1 : frame + 2, pitch - 21] *= peak
    notes = decode(Predictions(outputs, GRID)).notes
    return notes.pitch[abs(notes.onset - time) < 0.02].tolist()


def test_a_doubtful_restrike_counts_only_if_its_chord_repeats():
    chords = [
        (time, time + 0.2, pitch, 70) for time in (0.2025, 0.4025, 0.6025, 0.8025) for pitch in (60, 64)
    ]
    line = [(time, time + 0.2, 65 + round(time * 5), 70) for time in (0.2025, 0.4025, 0.6025, 0.8025)]
    assert doubted(Performance(Notes.of(chords)), 0.6, 60, 0.55) == [60, 64]
    assert doubted(Performance(Notes.of(chords[::2] + line)), 0.6, 60, 0.55) == [68]


def test_a_low_peak_counts_if_it_is_spread_over_two_frames():
    between, on_a_frame = (Performance(Notes.of([(time, 1, 60, 70)])) for time in (0.505, 0.5))
    assert doubted(between, 0.5, 60, 0.4) == [60]
    assert doubted(on_a_frame, 0.5, 60, 0.4) == []


def test_a_key_is_held_until_the_pedal_that_catches_it():
    outputs = label(Performance(Notes.of([(0.1, 0.6, 60, 80)]), np.array([[0.5, 1.5]])), GRID, 200)
    outputs["key_down"][30:] = 0
    assert decode(Predictions(outputs, GRID)).sound_ends() == pytest.approx([1.5], abs=0.005)


@given(st.integers(0, 1000), st.integers(20, 400))
def test_decoding_in_stretches_equals_decoding_whole(seed, size):
    outputs = label(polyphony(np.random.default_rng(seed), 10), GRID, 1200)
    parts = (
        {name: rows[start : start + size] for name, rows in outputs.items()} for start in range(0, 1200, size)
    )
    whole, joined = decode(Predictions(outputs, GRID)), Performance.join(decode_stream(parts, GRID, decode))
    np.testing.assert_allclose(joined.notes.columns, whole.notes.columns, atol=1e-6)
    np.testing.assert_allclose(joined.pedal, whole.pedal, atol=1e-6)


@given(st.integers(0, 300), st.integers(1, 50), st.integers(1, 9), st.integers(0, 12))
def test_chunks_keep_each_frame_once_with_its_context(length, block, frames, margin):
    samples, kept = np.arange(length), []
    for chunk in cut_chunks((samples[i : i + block] for i in range(0, length, block)), 4, frames, margin):
        starts = chunk.samples[::4][chunk.keep]
        assert chunk.samples[0] == max(starts[0] - 4 * margin, 0)
        assert chunk.samples[-1] >= min(starts[-1] + 4 * margin, length - 1)
        kept += starts.tolist()
    assert kept == samples[::4].tolist()


@pytest.mark.parametrize(
    ("options", "peak"),
    [
        ({}, (69, 0)),
        ({"bins": "linear", "window_ms": 100}, (44, 0)),
        ({"pitches": (21, 108), "bins_per_semitone": 3}, (48, 1)),
    ],
)
def test_a_tone_peaks_in_its_bin(options, peak):
    tone = np.sin(2 * np.pi * 440 * np.arange(16000, dtype=np.float32) / 16000)[:, None]
    frame = registry.create("extractor", "dft", **options)(Audio(tone, 16000)).values[15]
    assert np.unravel_index(frame.argmax(), frame.shape) == peak


def test_a_click_peaks_in_its_frame_and_channel():
    samples = np.zeros((512 * 2000, 2), np.float32)
    samples[512 * 1990, 1] = 1
    features = registry.create("extractor", "dft", channels="keep")(Audio(samples, 16000))
    assert features.values[:, 100, 1].argmax() == 1990
    np.testing.assert_allclose(features.values[:, :, 0], features.silence, rtol=1e-5)


def test_a_booming_key_is_evened_and_a_crescendo_is_kept():
    pitch, swell = np.tile([60, 62, 64, 65, 67], 40), np.linspace(40, 100, 200)
    heard = Notes.from_arrays(np.arange(200) / 5, np.arange(200) / 5 + 0.1, pitch, swell + 12 * (pitch == 64))
    error = decode.finish(Performance(heard)).notes.velocity - swell
    assert error[pitch == 64].mean() - error[pitch != 64].mean() == pytest.approx(12 / 3, abs=1)
    assert error[:50].mean() == pytest.approx(error[-50:].mean(), abs=0.5)
