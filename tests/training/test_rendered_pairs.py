import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import soundfile

import notewright_plugins
from notewright import Audio, AudioExample, read_audio, read_midi
from notewright.inference.level import standardised
from notewright.recipe import load_recipe
from notewright.training.frames.alignment import misalignment
from notewright.training.frames.excerpts import ExampleSource
from notewright_plugins.datasets.rendered import Rendered
from notewright_plugins.lib.rendering.compose import chord_vocabularies

FEW = {"pieces": 3, "validation_pieces": 1, "test_pieces": 1}


def chords_in(pairs):
    notes = [note for pair in pairs for note in read_midi(pair.midi).notes]
    return {tuple(note.pitch for note in chord) for _, chord in groupby(notes, lambda note: note.onset)}


@pytest.fixture(scope="module")
def pieces():
    splits = Rendered(**FEW, seconds=60).splits()
    pairs = [*splits.train, *splits.validation, *splits.test]
    return [(standardised(read_audio(pair.audio)), read_midi(pair.midi)) for pair in pairs]


def test_each_split_has_its_own_polyphonic_pedalled_piece_within_the_compass(pieces):
    assert len({tuple(played.notes.pitch) for _, played in pieces}) == 3
    for audio, played in pieces:
        assert audio.duration == pytest.approx(60, abs=0.1)
        assert (played.sound_ends() - played.notes.onset).sum() > 1.5 * 60
        assert len(played.pedal)
        assert set(played.notes.pitch) <= set(range(33, 89))


def test_pieces_are_rendered_again_after_a_change_to_the_reverb_or_to_a_sample(tmp_path):
    shutil.copytree(Path(notewright_plugins.__file__).parent, tmp_path / "notewright_plugins")
    reverb = tmp_path / "notewright_plugins/augmenters/reverb.py"
    (tmp_path / "piano.sfz").write_text("<region> sample=a.wav key=69")
    code = f"""
from pathlib import Path
from notewright_plugins.datasets.rendered import Rendered
print(Rendered(**{FEW}, seconds=1, pianos={{Path("piano.sfz"): 1}}).splits().test[0].audio)
"""

    def rendered(hz=440, addition=""):
        soundfile.write(tmp_path / "a.wav", np.sin(2 * np.pi * hz * np.arange(16000) / 16000) / 2, 16000)
        reverb.write_text(reverb.read_text() + addition)
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    first = rendered()
    assert rendered(addition="# A comment.\n") == first
    assert len({first, rendered(hz=441), rendered(addition="DRY = True\n")}) == 3


def test_single_notes_sound_one_at_a_time():
    [pair] = Rendered(**FEW, seconds=8, music="single_notes", pitches=(60, 71)).splits().train
    played = read_midi(pair.midi)
    assert (played.sound_ends()[:-1] < played.notes.onset[1:]).all()
    assert len(set(played.notes.pitch)) > 3
    assert set(played.notes.pitch) <= set(range(60, 72))


@pytest.mark.parametrize("size", [12, 24, 600])
def test_the_two_vocabularies_share_every_key_and_no_chord(size):
    seen, unseen = chord_vocabularies(np.random.default_rng(size), size)
    assert len({*seen, *unseen}) == 2 * size
    assert Counter(np.ravel(seen)) == Counter(np.ravel(unseen))


@pytest.mark.parametrize("unseen", [False, True])
def test_only_the_test_pieces_take_unseen_chords(unseen):
    splits = Rendered(**FEW, seconds=12, music="chords", chords=12, unseen_chords=unseen).splits()
    trained, validated, tested = map(chords_in, (splits.train, splits.validation, splits.test))
    assert trained & validated
    assert tested.isdisjoint(trained | validated) == unseen


def test_pairs_that_line_up_pass(pieces):
    for audio, played in pieces:
        assert misalignment(audio, played) is None
        assert misalignment(audio, played.retimed(shift=0.02)) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shift": -0.2}, r"from 0 s on, the sound is 0.(19|20|21) s late"),
        ({"shift": 1.5}, r"the sound is 1.(49|50|51) s early"),
        ({"scale": 1.003}, r"from \d+ s on"),
        ({"scale": 2}, "notes begin after the audio has ended"),
    ],
)
def test_a_shift_or_a_drift_is_described(pieces, change, words):
    for audio, played in pieces:
        assert re.search(words, misalignment(audio, played.retimed(**change)) or "")


def test_swapped_and_silent_recordings_do_not_match(pieces):
    (audio, _), (_, other), _ = pieces
    assert "do not match" in misalignment(audio, other)
    assert "do not match" in misalignment(Audio(audio.samples * 0, audio.rate), other)


def test_cached_excerpts_of_a_long_piece_are_its_features_and_labels_in_order(tiny):
    pipeline = load_recipe(tiny, ["extractor.hop_ms=16"]).pipeline
    [pair] = Rendered(**FEW, seconds=60).splits().train
    whole = pipeline.featurise(AudioExample(standardised(read_audio(pair.audio)), read_midi(pair.midi)))
    source = ExampleSource(pipeline, [pair], 500)
    cached = [source.clean(excerpt) for excerpt in source.excerpts]
    values = np.concatenate([example.features.values for example in cached])
    np.testing.assert_allclose(values, whole.features.values, atol=1e-3)
    afresh = [pipeline.featurise(source.audio(excerpt, None)) for excerpt in source.excerpts]
    for examples in (cached, afresh):
        labels = np.concatenate([example.labels["mnpm"] for example in examples])
        assert (labels != whole.labels["mnpm"]).sum() < 20  # a note's edge may lie exactly on a frame
