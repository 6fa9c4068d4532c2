import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from notewright import Audio, AudioExample, InputError, Notes, Performance, Registry
from notewright.arrays import rms
from notewright.io.midi import encode_midi
from notewright.metrics import score
from notewright_plugins.lib.rendering.sfz import read_sfz

RATE = 16000
registry = Registry()


def decibels(samples):
    return 20 * np.log10(rms(samples))


def tone(hz, seconds=1):
    return np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE).astype(np.float32)


def test_a_note_sounds_at_its_time_and_pitch(render):
    sound = render(Performance(Notes.of([(0.5, 1.5, 69, 80)])), 2)
    assert np.argmax(abs(sound) > 0.1 * abs(sound).max()) / RATE == pytest.approx(0.505, abs=0.008)
    assert abs(np.fft.rfft(sound[RATE // 2 : -RATE // 2]))[:660].argmax() == pytest.approx(440, abs=5)


def test_the_pedal_keeps_a_released_note_sounding(render):
    notes = Notes.of([(0.1, 0.4, 55, 80)])
    damped, held = (render(Performance(notes, np.array([press])), 2) for press in ([1.8, 1.9], [0.3, 1.9]))
    assert decibels(held[RATE : RATE * 3 // 2]) > decibels(damped[RATE : RATE * 3 // 2]) + 15


def test_twice_the_velocity_is_about_15_db_louder(render):
    soft, loud = (render(Performance(Notes.of([(0, 1, 60, velocity)])), 0.2) for velocity in (50, 100))
    assert decibels(loud) - decibels(soft) == pytest.approx(15, abs=2)


def test_sfz_regions_inherit_and_are_trimmed(tmp_path):
    (tmp_path / "my samples").mkdir()
    soundfile.write(tmp_path / "my samples/a 4.wav", np.r_[np.zeros(1600), tone(440)], RATE)
    (tmp_path / "piano.sfz").write_text(
        "// a piano\r\n<control> default_path=my samples\\\r\n<group> lovel=10 hivel=60\r\n"
        "<region> sample=a 4.wav key=A4 tune=-50\n<group> trigger=release <region> sample=missing.wav"
    )
    [sample] = read_sfz(tmp_path / "piano.sfz")
    assert (sample.pitch, sample.velocities) == (69.5, (10, 60))
    assert len(sample.wave) == pytest.approx(RATE + 64, abs=2)


@pytest.mark.parametrize(
    ("text", "pitches"),
    [
        ("<group> pitch_keycenter=40 <region> sample=a.wav key=69", [69]),
        ("<region> sample=a.wav pitch_keycenter=57 key=69", [57]),
        ("<control> octave_offset=1 note_offset=-2 <region> sample=a.wav key=59", [69]),
        ("<group> tune=10 <region> sample=a.wav key=69 pitch=25", [68.75]),
        ("<region> sample=a.wav key=69 <region> sample=a.wav key=-1", [69]),
        ("<region> sample=a.wav key=69 hicc64=63 <region> sample=a.wav key=70 locc64=64", [69]),
        ("<region> sample=a.wav key=69 locc64=0 <region> sample=a.wav on_locc64=64", [69]),
        ("<region> sample=*silence key=20 <region> sample=a.wav key=69", [69]),
    ],
)
def test_sfz_notes_and_their_pitches(tmp_path, text, pitches):
    soundfile.write(tmp_path / "a.wav", tone(440), RATE)
    (tmp_path / "piano.sfz").write_text(text)
    assert [sample.pitch for sample in read_sfz(tmp_path / "piano.sfz")] == pitches


@pytest.mark.parametrize("text", ["", "<region> key=60", '#include "x.sfz"'])
def test_an_unusable_sfz_is_named(tmp_path, text):
    (tmp_path / "piano.sfz").write_text(text)
    with pytest.raises(InputError, match=r"piano\.sfz"):
        read_sfz(tmp_path / "piano.sfz")


def heard_in(piano, example):
    """The onset F1 of a clip's labels against what the shipped model hears in it."""
    notes = example.performance.notes
    inside = notes[(notes.velocity > 0) & (notes.onset > 0) & (notes.onset < example.audio.duration)]
    return score(Performance(Notes.from_arrays(*inside.columns)), piano.transcribe(example.audio))["onset"]


@pytest.mark.parametrize("source", ["composed", "passagework", "music", "recordings"])
def test_endless_clips_are_new_and_match_their_labels(piano, piece, sound, tmp_path, source):
    (tmp_path / "piece.mid").write_bytes(encode_midi(piece))
    soundfile.write(tmp_path / "piece.wav", sound, RATE)
    options = {
        "composed": {},
        "passagework": {"passagework": 100},
        "music": {"music": {tmp_path: 100}},
        "recordings": {"recordings": tmp_path, "recorded_share": 1},
    }
    dataset, rng = (
        registry.create("dataset", "endless", composed_pieces=1, **options[source]),
        np.random.default_rng(0),
    )
    clips = [dataset.draw(rng, 4 * RATE, RATE) for _ in range(5)]
    assert len({clip.audio.samples.tobytes() for clip in clips}) == 5
    assert np.median([heard_in(piano, clip) for clip in clips]) > 85


@pytest.fixture
def pairs(render, tmp_path):
    """Makes a folder with one recording: a slow line, 4 notes a second."""

    def write(pedal=()):
        onset = np.arange(0.2, 39, 0.25)
        line = Notes.from_arrays(onset, onset + 0.2, np.random.default_rng(0).integers(45, 85, len(onset)))
        played = Performance(line, np.reshape(pedal, (-1, 2)))
        (tmp_path / "line.mid").write_bytes(encode_midi(played))
        soundfile.write(tmp_path / "line.wav", render(played, 40), RATE)
        return tmp_path

    return write


@pytest.mark.parametrize(("pedal", "fewest", "most"), [((), 30, 60), ((0.0, 40.0), 10, 20)])
def test_only_unpedalled_cuts_are_layered(piano, pairs, pedal, fewest, most):
    options = {"recordings": pairs(pedal), "recorded_share": 1, "recorded_layers": 3}
    dataset, rng = (
        registry.create("dataset", "endless", composed_pieces=1, **options),
        np.random.default_rng(0),
    )
    clips = [dataset.draw(rng, 4 * RATE, RATE) for _ in range(5)]
    struck = [(n.velocity > 0) & (abs(n.onset - 2) < 2) for n in (clip.performance.notes for clip in clips)]
    assert fewest < np.median([one.sum() for one in struck]) < most
    assert np.median([heard_in(piano, clip) for clip in clips]) > 90


def test_the_compiled_chain_makes_batches_that_the_model_understands(pairs):
    # XLA's CPU transforms can deadlock on a small thread pool, so this runs apart and on one thread.
    script, flags = (
        Path(__file__).with_name("traced_chain.py"),
        {"XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"},
    )
    done = subprocess.run(
        [sys.executable, script, pairs()], env=os.environ | flags, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) > 0.75


@pytest.mark.parametrize(("colour", "slope"), [("white", 0), ("pink", -3), ("brown", -6)])
def test_noise_has_its_level_and_decibels_per_octave(colour, slope):
    clean = AudioExample(Audio(tone(440, 8)[:, None], RATE), Performance())
    noisy = registry.create("augmenter", "noise", colour=colour, snr_db=17)(clean, np.random.default_rng(0))
    noise = (noisy.audio.samples - clean.audio.samples)[:, 0]
    spectrum = abs(np.fft.rfft(noise))
    assert decibels(clean.audio.samples) - decibels(noise) == pytest.approx(17, abs=0.01)
    assert decibels(spectrum[16000:32000]) - decibels(spectrum[8000:16000]) == pytest.approx(slope, abs=0.3)


def test_noise_from_a_file_can_stand_alone(tmp_path):
    soundfile.write(tmp_path / "whine.wav", tone(3000), RATE)
    played = AudioExample(Audio(tone(440)[:, None], RATE), Performance(Notes.of([(0, 1, 69)])))
    result = registry.create("augmenter", "noise", files=tmp_path, alone=True)(
        played, np.random.default_rng(0)
    )
    assert abs(np.fft.rfft(result.audio.samples[:, 0])).argmax() == 3000
    assert len(result.performance.notes) == 0
