import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from notewright import Performance, Registry, read_midi, run, transcribe
from notewright.metrics import score
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import load_network
from notewright.recipe import load_recipe
from notewright.training.frames.excerpts import ExampleSource
from notewright_plugins.datasets.rendered import Rendered


@pytest.fixture(scope="module")
def pedalled():
    return Rendered(pieces=5, validation_pieces=1, test_pieces=1, seconds=8).splits()


@pytest.fixture(scope="module")
def with_pedal(pedalled):
    return next(pair for pair in pedalled.train if len(read_midi(pair.midi).pedal))


@pytest.fixture(scope="module")
def unpedalled(pedalled, tmp_path_factory):
    """The same pairs, whose MIDI has no pedal but notes that last as long as they sound."""
    folder = tmp_path_factory.mktemp("unpedalled")
    for name in ("train", "validation", "test"):
        for pair in getattr(pedalled, name):
            read_midi(pair.midi).save(folder / name / pair.midi.name, sustain=True)
            shutil.copy(pair.audio, folder / name)
    return folder


def test_training_starts_from_the_given_weights(tiny, finished, tmp_path, weights):
    settings = ["train.learning_rate=1e-6", "train.keep=last", "train.epochs=1"]
    run(tiny, tmp_path, [f"train.start_from={finished.folder}", *settings])
    assert 0 < abs(weights(tmp_path) - weights(finished.folder)).max() < 1e-3


def test_the_recipe_fits_the_shipped_model(tmp_path):
    tuning = load_recipe("finetune", [f"dataset.path={tmp_path}"]).resolved
    shipped = json.loads((Registry().create("pretrained", "piano") / "model.json").read_text())
    for section in ("extractor", "model"):
        assert json.loads(json.dumps(tuning[section])) == shipped[section]


def test_labels_that_a_pair_cannot_give_are_the_starting_models(with_pedal, unpedalled):
    pipeline = load_recipe("finetune", [f"dataset.path={unpedalled}"]).pipeline
    teacher = load_network(ModelFolder.open("piano", Registry()), "float")
    without = replace(with_pedal, midi=unpedalled / "train" / with_pedal.midi.name)
    source = ExampleSource(pipeline, [with_pedal, without], 250, teacher)
    full, partial = (
        source.clean(next(one for one in source.excerpts if one.recording == index)) for index in (0, 1)
    )
    true = pipeline.labeler(read_midi(with_pedal.midi), pipeline.extractor.grid, 250)
    np.testing.assert_array_equal(full.labels["pedal"], true["pedal"])
    np.testing.assert_array_equal(partial.labels["pedal"], teacher(partial.features.values)["pedal"])
    np.testing.assert_array_equal(partial.labels["onset"], full.labels["onset"])


def test_one_velocity_for_all_notes_is_no_label(with_pedal):
    played, labeler = read_midi(with_pedal.midi), Registry().create("labeler", "piano")
    flat = Performance(replace(played.notes, velocity=0 * played.notes.velocity + 80), played.pedal)
    assert (labeler.missing(played), labeler.missing(flat)) == (set(), {"velocity"})


def test_midi_without_pedal_does_not_erase_the_pedal(with_pedal, unpedalled, tmp_path):
    fast = ModelFolder.open("piano-fast", Registry()).components
    recipe = fast | {
        "dataset": {"use": "folder", "path": str(unpedalled)},
        "labeler": "piano",
        "model": fast["model"] | {"fixed_statistics": True},
        "train": {"start_from": "piano-fast", "keep": "last", "epochs": 1, "steps_per_epoch": 25},
    }
    run(recipe, tmp_path, ["train.batch_size=2", "train.clip_frames=64", "train.learning_rate=5e-4"])
    before, after = (
        score(read_midi(with_pedal.midi), transcribe(with_pedal.audio, model=model))["pedal"]
        for model in ("piano-fast", tmp_path)
    )
    assert after > before - 10 > 60


def test_the_start_is_kept_where_training_made_it_worse(tiny, finished, tmp_path, weights):
    settings = [f"train.start_from={finished.folder}", "train.learning_rate=3", "train.epochs=1"]
    result = run(tiny, tmp_path, settings)
    tuning = result.metrics["fine_tuning"]
    assert tuning["validation"]["after"] < tuning["validation"]["before"]
    np.testing.assert_array_equal(weights(tmp_path), weights(finished.folder))
    assert result.metrics["frame"] == tuning["before"]["frame"] == finished.metrics["frame"]
    assert f"frame {tuning['before']['frame']:.1f} -> {tuning['after']['frame']:.1f}" in result.summary()
    assert "The starting model is kept" in (tmp_path / "report.html").read_text()
