from dataclasses import replace

import numpy as np
import pytest

from notewright import InputError, Metre, Notes, Performance
from notewright.errors import OutputError
from notewright.networks.backend import keras
from notewright_plugins.analysers.hands import find_hands
from notewright_plugins.analysers.network import open_network, shipped_network, softmax
from notewright_plugins.analysers.rhythm.outputs import COUNTS, DOWNBEATS, PHASES
from notewright_plugins.analysers.training.__main__ import main
from notewright_plugins.analysers.training.barring import with_bars
from notewright_plugins.analysers.training.examples import beats_example
from notewright_plugins.analysers.training.figuration import with_figuration
from notewright_plugins.analysers.training.fit import build, export
from notewright_plugins.analysers.training.scores import UNKNOWN, read_score
from notewright_plugins.writers.midi import MidiWriter


@pytest.fixture
def waltz(tmp_path):
    """A two-track file in 3/4 at 120, with a pickup of one beat."""
    beats = 0.5 * np.arange(121)
    rows = [(0, 0.5, 79)]
    for bar, start in enumerate(beats[1::3]):
        root = (48, 53, 55, 48)[bar % 4]
        rows += [
            (start, start + 0.5, root - 12),
            (start, start + 1, root + 28),
            (start + 1, start + 1.5, root + 24),
        ]
        rows += [(start + delay, start + delay + 0.3, root + up) for delay in (0.5, 1) for up in (4, 7)]
    notes = Notes.of(rows)
    performance = Performance(
        notes, metre=Metre(beats, beats[1::3], 3, 4), hands=(notes.pitch < 70).astype(int)
    )
    path = tmp_path / "dance.mid"
    path.write_bytes(MidiWriter(split_hands=True)(performance))
    return path


def downbeats(score):
    places = score.pulse.beats[np.isin(score.pulse.counts, DOWNBEATS)]
    return places[(places >= 0) & (places < 120)]


def test_a_score_has_its_bars_and_hands(waltz):
    score = read_score(waltz)
    assert downbeats(score) == pytest.approx(np.arange(1, 120, 3))
    assert (score.written.hands == (score.written.notes.pitch < 70)).all()
    assert score.played().notes.onset == pytest.approx(score.written.notes.onset / 2)


def test_bars_are_found_for_a_score_without_them(waltz):
    barred = with_bars(replace(read_score(waltz), pulse=None), shipped_network("beats"))
    assert downbeats(barred) == pytest.approx(np.arange(1, 120, 3))


@pytest.mark.parametrize("seed", range(4))
def test_labels_follow_the_notes_through_humanising(waltz, seed):
    labels = beats_example(read_score(waltz), np.random.default_rng(seed)).labels
    counts = labels["count"][(labels["count"] != UNKNOWN) & (labels["phase"] == 0)]
    assert len(counts) > 0.8 * len(labels["count"])
    assert {COUNTS[count] for count in counts} == {(3, 0), (3, 1), (3, 2)}
    assert np.isin(np.diff(counts) % 3, [0, 1]).mean() > 0.95


def test_figuration_divides_the_beat_evenly(waltz):
    score = read_score(waltz)
    onsets = with_figuration(score, np.random.default_rng(0)).written.notes.onset
    assert onsets * PHASES == pytest.approx(np.rint(onsets * PHASES))
    assert np.mean(onsets % 1 > 0) > 0.25


def test_the_exported_network_agrees_with_keras():
    keras.utils.set_random_seed(0)
    model = build(5, {"a": 3, "b": 2}, width=8, dilations=(1, 4), memory=6)
    rows = np.random.default_rng(0).standard_normal((30, 5), np.float32)
    exported = open_network(export(model))(rows)
    for name, logits in model.predict_on_batch(rows[None]).items():
        assert exported[name] == pytest.approx(softmax(logits[0]), abs=0.005)


def test_the_command_learns_hands_and_overwrites_nothing(waltz, tmp_path):
    main(tmp_path, tmp_path / "out", beat_steps=0, hand_steps=30)
    played = read_score(waltz).played()
    network = open_network((tmp_path / "out" / "hands.onnx").read_bytes())
    assert np.mean(find_hands(played.notes, network) == played.hands) > 0.95
    with pytest.raises(OutputError, match="exists already"):
        main(tmp_path, tmp_path / "out")
    with pytest.raises(InputError, match="no score with a time signature"):
        main(tmp_path, tmp_path / "other", exclude=["dan*"])
