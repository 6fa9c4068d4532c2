from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import Audio, AudioExample, FeatureExample, Features, Grid, Notes, Performance, Shapes
from notewright_plugins.augmenters.crop import Crop
from notewright_plugins.augmenters.pitch_shift import PitchShift
from notewright_plugins.augmenters.reverse import Reverse
from notewright_plugins.augmenters.rotate import Rotate
from notewright_plugins.augmenters.scale import Scale
from notewright_plugins.augmenters.stretch import Stretch

GRID = Grid(1000, 100)
PAPER = Shapes(GRID, bins=128, channels=1, lowest_pitch=0, audio_channels=1, labels={"mnpm": 128})
LINEAR = replace(PAPER, bins=1025, lowest_pitch=None)
PIANO = replace(PAPER, labels={"onset": 88, "frame": 88, "pedal": 1})
RNG = np.random.default_rng(0)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def ramp(frames):
    """Features and labels that hold each frame's number."""
    label = np.arange(frames, dtype=np.float32)[:, None].repeat(128, axis=1)
    return FeatureExample(Features(label[..., None], GRID, 0), {"mnpm": label})


def one_cell(frame, pitch):
    label = np.zeros((128, 128), np.float32)
    label[frame, pitch] = 1
    return FeatureExample(Features(2 * label[..., None] - 1, GRID, 0, silence=-1), {"mnpm": label})


def played(notes, pedal=(), seconds=4):
    """Stereo samples that hold their own time in milliseconds, and its negative."""
    samples = np.arange(1000 * seconds, dtype=np.float32)[:, None] * np.float32([1, -1])
    return AudioExample(Audio(samples, 1000), Performance(Notes.of(notes), np.reshape(pedal, (-1, 2))))


@given(st.integers(1, 100), generators)
def test_a_crop_of_features_is_one_passage_with_its_labels(frames, rng):
    result = Crop(seconds=(2, 6))(ramp(frames), rng)
    kept = result.features.values[:, 0, 0]
    assert min(20, frames) <= len(kept) <= 60
    assert (np.diff(kept) == 1).all()
    assert np.array_equal(result.labels["mnpm"][:, 0], kept)


def test_crops_reach_every_start_and_end():
    crops = [Crop(seconds=(0.1, 9))(ramp(3), RNG).labels["mnpm"][:, 0] for _ in range(100)]
    assert {tuple(crop) for crop in crops} == {(0,), (1,), (2,), (0, 1), (1, 2), (0, 1, 2)}


@given(generators)
def test_a_crop_of_audio_keeps_a_note_that_only_the_pedal_holds(rng):
    result = Crop(seconds=(1, 1))(played([(-1, -0.5, 60), (9, 10, 62)], pedal=[-0.8, 5]), rng)
    start = result.audio.samples[0, 0] / 1000
    assert result.audio.duration == 1
    assert result.performance.notes.onset == pytest.approx([-1 - start])
    assert result.performance.sound_ends() == pytest.approx([5 - start])


def test_reversed_audio_mirrors_the_time_for_which_each_note_sounds():
    example = played(
        [(-1, 0.5, 60, 10), (1, 1.2, 62, 20), (2, 2.1, 62, 30), (3.5, 5, 64, 40)], pedal=[1.1, 3]
    )
    result = Reverse()(example, RNG)
    assert np.array_equal(result.audio.samples, example.audio.samples[::-1])
    assert [note[:4] for note in result.performance.notes] == [
        (-1, 0.5, 64, 40),
        (1, 2, 62, 30),
        (2, 3, 62, 20),
        (3.5, 5, 60, 10),
    ]
    assert result.performance.sound_ends().tolist() == [0.5, 2, 3, 5]
    assert Reverse(labels="keep")(example, RNG).performance is example.performance


@pytest.mark.parametrize(("labels", "expected"), [("follow", [2, 1, 0]), ("keep", [0, 1, 2])])
def test_reversed_features(labels, expected):
    result = Reverse(labels)(ramp(3), RNG)
    assert result.features.values[:, 5, 0].tolist() == [2, 1, 0]
    assert result.labels["mnpm"][:, 5].tolist() == expected


@pytest.mark.parametrize(
    ("augmenter", "destination"),
    [
        (Rotate((0, 0)), (73, 64)),
        (Rotate((90, 90)), (63, 73)),
        (Rotate((45, 45)), (70, 71)),
        (Scale((3, 3)), (92, 65)),
        (PitchShift((-2, -2)), (73, 62)),
    ],
)
def test_a_cell_and_its_label_go_to_one_place_and_silence_comes_in(augmenter, destination):
    result = augmenter(one_cell(73, 64), RNG)
    values = result.features.values[..., 0]
    assert values[destination] == values.max() > -0.5
    assert result.labels["mnpm"] == pytest.approx((values + 1) / 2, abs=1e-6)
    assert values[[0, 0, -1, -1], [0, -1, 0, -1]] == pytest.approx(-1)


@given(st.integers(1, 200), st.floats(0.1, 10))
def test_stretching_is_even_and_the_same_for_labels(frames, factor):
    result = Stretch((factor, factor))(ramp(frames), RNG)
    assert len(result.features.values) == max(1, round(frames * factor))
    assert np.array_equal(result.features.values[..., 0], result.labels["mnpm"])
    sources = result.labels["mnpm"][:, 0]
    inside = sources[(sources > 0) & (sources < frames - 1)]
    assert np.diff(inside) == pytest.approx(frames / len(sources), abs=1e-3)
    assert sources.mean() == pytest.approx((frames - 1) / 2, abs=1e-3)


def test_shifted_audio_sounds_at_the_pitch_and_time_of_its_notes():
    tone = np.sin(2 * np.pi * 110 * np.arange(4000, dtype=np.float32) / 1000)
    example = replace(played([(1, 2, 45)], pedal=[1.5, 3]), audio=Audio(tone[:, None], 1000))
    result = PitchShift((12, 12))(example, RNG)
    assert result.audio.duration == 2
    assert np.abs(np.fft.rfft(result.audio.samples[:1000, 0])).argmax() == 220
    assert result.performance.notes[0][:3] == (0.5, 1, 57)
    assert result.performance.pedal.tolist() == [[0.75, 1.5]]


def test_no_note_is_shifted_off_the_keyboard():
    example = played([(0, 1, 22), (0, 1, 106)], seconds=1)
    lowest = {PitchShift((-5, 5))(example, RNG).performance.notes[0].pitch for _ in range(40)}
    assert lowest == {21, 22, 23, 24}
    assert PitchShift((5, 5))(one_cell(0, 106), RNG).labels["mnpm"][0, 108] == 1


def test_shifting_features_moves_labels_of_88_keys_and_leaves_the_pedal():
    example = one_cell(3, 60)
    labels = {"onset": example.labels["mnpm"][:, 21:109], "pedal": np.ones((128, 1), np.float32)}
    result = PitchShift((2, 2))(replace(example, labels=labels), RNG)
    assert np.argwhere(result.labels["onset"]).tolist() == [[3, 62 - 21]]
    assert result.labels["pedal"].all()


@pytest.mark.parametrize(
    ("check", "shapes", "cause"),
    [
        (Reverse().check_features, PIANO, "'onset'"),
        (Stretch().check, PIANO, "'onset'"),
        (Rotate().check, LINEAR, "a semitone apart"),
        (Scale().check, replace(PAPER, lowest_pitch=12), "column for each bin"),
        (PitchShift().check_features, LINEAR, "a semitone apart"),
        (PitchShift().check_features, replace(PAPER, labels={"chroma": 12}), "'chroma'"),
    ],
)
def test_what_has_no_meaning_is_refused(check, shapes, cause):
    with pytest.raises(ValueError, match=cause):
        check(shapes)
