import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from notewright import Audio, AudioExample, Performance, Registry, Transcriber, read_audio
from notewright.arrays import rms
from notewright.cli import main
from notewright.data import STANDARD_RMS
from notewright.inference.gain_control import GainControl
from notewright.inference.level import standardised, survey
from notewright.metrics import score

RATE = 16000


@pytest.fixture(scope="module")
def hissing(sound):
    return (sound + np.random.default_rng(0).normal(0, sound.std() / 12, len(sound))).astype(np.float32)[
        :, None
    ]


@pytest.fixture(scope="module")
def flattened(hissing):
    compressor = Registry().create("augmenter", "compressor", ratio=(2.5, 2.5), seconds=(0.15, 0.15))
    return compressor(AudioExample(Audio(hissing, RATE), Performance()), np.random.default_rng(0)).audio


def envelope(samples):
    return 10 * np.log10((samples.reshape(-1, RATE // 4) ** 2).mean(axis=1))


def test_the_dynamics_come_back(hissing, flattened):
    restored = standardised(flattened).samples
    before, after = ((envelope(one) - envelope(hissing)).std() for one in (flattened.samples, restored))
    assert after < before / 3
    assert rms(restored) == pytest.approx(STANDARD_RMS, rel=0.2)


def test_velocities_survive_a_gain_control_in_files_and_streams(piano, hissing, flattened):
    untouched = piano.transcribe(hissing, rate=RATE)
    streamed = Performance.join(piano.stream(np.array_split(flattened.samples, 37), RATE))
    for found in (piano.transcribe(flattened), streamed):
        assert score(untouched, found)["velocity_correlation"] > 0.95


def test_undoing_is_reported_and_can_be_turned_off(piano, hissing, flattened, tmp_path, capsys):
    untouched = piano.transcribe(hissing, rate=RATE)
    undone, kept = (one.transcribe(flattened) for one in (piano, Transcriber(undo_gain_control=False)))
    assert score(untouched, kept)["with_velocity"] < score(untouched, undone)["with_velocity"] - 5
    soundfile.write(tmp_path / "a.wav", flattened.samples, RATE, "FLOAT")
    for option in ("--force", "--keep-gain"):
        with pytest.raises(SystemExit, match="0"):
            main(["transcribe", str(tmp_path / "a.wav"), "--force", option])
        assert ("gain control was undone" in capsys.readouterr().err) == (option == "--force")


@pytest.mark.parametrize("seconds", [0.1, 2, 5, 30])
def test_silence_before_the_music_does_not_hide_a_gain_control(flattened, seconds):
    [piece] = survey([np.pad(flattened.samples, ((round(seconds * RATE), 0), (0, 0)))], RATE).pieces
    assert piece.gain_control


def test_sound_at_a_steady_gain_is_only_scaled(sound, hissing):
    soft_and_noisy_then_loud = np.concatenate([hissing, 3 * sound[:, None]])
    for samples in (sound[:, None], hissing, soft_and_noisy_then_loud):
        assert np.corrcoef(standardised(Audio(samples, RATE)).samples.T, samples.T)[0, 1] > 0.99999


@pytest.mark.parametrize("squeeze", [0.8, 0.87, 0.93, 0.99])
def test_a_starved_codec_is_not_taken_for_a_gain_control(hissing, tmp_path, squeeze):
    soundfile.write(tmp_path / "a.mp3", hissing, RATE, compression_level=squeeze, bitrate_mode="CONSTANT")
    [piece] = survey([read_audio(tmp_path / "a.mp3").samples], RATE).pieces
    assert piece.gain_control is None


@given(st.integers(1, 80_000), st.integers(1, 9), st.integers(1, 2))
def test_undoing_keeps_every_sample_however_the_blocks_are_cut(length, blocks, channels):
    samples = np.random.default_rng(0).normal(0, 0.1, (length, channels)).astype(np.float32)
    control = GainControl(-35, -20)
    whole, cut = (np.concatenate([*control.undone(np.array_split(samples, n), RATE)]) for n in (1, blocks))
    np.testing.assert_array_equal(whole, cut)
    assert 0.999 < (whole / samples).min() <= (whole / samples).max() < 10 ** (15.01 / 20)
