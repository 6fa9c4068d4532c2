"""Runs of the task `notes`, with the components of `note_plugin.py`."""

import json
import re
import shutil

import numpy as np
import pytest

from notewright import Notes, Performance, Registry, Transcriber, UsageError, run
from notewright.networks.runtime import NoteModel
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright.training.loop.checkpoint import Checkpoint

SCORES = ("hand_accuracy", "length_accuracy", "rises_f1", "touch_r2")
LEAPS = Performance(Notes.of((n / 4, n / 4 + 0.25, pitch) for n, pitch in enumerate([40, 80, 55, 65, 72])))


@pytest.fixture(scope="module")
def registry(note_plugin):
    return Registry([note_plugin.Hooks()])


@pytest.fixture(scope="module")
def recipe(note_recipe):
    return note_recipe | {"export": {"int8": True}}


@pytest.fixture(scope="module")
def trained(recipe, registry, tmp_path_factory):
    return run(recipe, tmp_path_factory.mktemp("notes") / "run", registry=registry)


def test_it_learns_every_kind_of_label_that_it_predicts(trained):
    metrics = trained.metrics
    assert tuple(metrics["score_titles"]) == SCORES
    assert min(scores[key] for scores in (metrics, metrics["evaluate"]["others"]) for key in SCORES) > 93
    assert metrics["history"][0]["validation_score"] < metrics["history"][-1]["validation_score"] > 95
    assert f"Score on the test split: hand accuracy {metrics['hand_accuracy']:.1f}, " in trained.summary()


def test_the_scores_are_the_saved_models_on_the_known_notes(trained, registry, note_plugin):
    model, right = NoteModel(trained.folder, registry=registry), {}
    for name, piece in note_plugin.Pieces().splits().test.items():
        hand = piece.performance.notes.hand
        right[name] = (model.predict(piece.performance)["hand"].argmax(axis=1) == hand)[hand != UNKNOWN]
        assert trained.metrics["files"][name]["hand_accuracy"] == pytest.approx(100 * right[name].mean())
    assert trained.metrics["hand_accuracy"] == pytest.approx(100 * np.hstack([*right.values()]).mean())


def test_the_report_has_the_scores_the_labels_and_the_curves(trained):
    page = (trained.folder / "report.html").read_text(encoding="utf-8")
    assert f"<dt>touch R²</dt><dd>{trained.metrics['touch_r2']:.1f}</dd>" in page
    assert "<td>others</td>" in page and "<td>test 33</td>" in page and page.count("<img") == 2
    assert not re.search("audio|frame|spectrogram", re.sub('src="[^"]*"', "", page), re.IGNORECASE)


def test_an_interrupted_run_resumes_to_the_same_weights(
    recipe, registry, trained, tmp_path, weights, monkeypatch
):
    def save_and_stop(checkpoint, path, save=Checkpoint.save):
        save(checkpoint, path)
        if len(checkpoint.history) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        run(recipe, tmp_path, registry=registry)
    resumed = run(recipe, tmp_path, registry=registry)
    np.testing.assert_array_equal(weights(tmp_path), weights(trained.folder))
    assert resumed.metrics["files"] == trained.metrics["files"]


def test_an_analyser_runs_the_model_folder(trained, registry):
    analyser = registry.create("analyser", "tagged_hands", model=str(trained.folder / "model"))
    assert analyser(LEAPS).hands.tolist() == [LEFT_HAND, RIGHT_HAND, LEFT_HAND, RIGHT_HAND, RIGHT_HAND]
    assert analyser(Performance()).hands.tolist() == []


def test_the_graphs_agree_with_keras(trained, registry):
    eight_bit, exact, keras = (
        NoteModel(trained.folder, runtime=runtime, registry=registry).predict(LEAPS)["touch"]
        for runtime in ("fastest", "float", "keras")
    )
    np.testing.assert_allclose(exact, keras, atol=1e-5)
    assert 0 < abs(eight_bit - exact).max() < 0.1


def test_a_folder_holds_several_networks(trained, registry, tmp_path, note_plugin):
    shutil.copytree(trained.folder / "model", tmp_path / "first")
    shutil.copytree(Registry().create("pretrained", "piano-fast"), tmp_path / "second")
    assert (
        NoteModel(tmp_path, "first", registry=registry).shapes.label_types == note_plugin.Written.label_types
    )
    with pytest.raises(UsageError, match="is a model of frames"):
        NoteModel(tmp_path, "second", registry=registry)
    with pytest.raises(UsageError, match=r"holds no network 'frist'\. Did you mean 'first'"):
        NoteModel(tmp_path, "frist", registry=registry)


def test_it_is_not_taken_for_a_transcriber_by_this_version_or_the_last(trained, registry):
    with pytest.raises(UsageError, match="is a model of notes"):
        Transcriber(trained.folder, registry=registry)
    assert json.loads((trained.folder / "model" / "model.json").read_text())["format"] == 2


def test_an_experiment_compares_fine_tunings_on_endless_pieces(
    note_recipe, registry, trained, tmp_path, weights
):
    recipe = note_recipe | {
        "dataset": "endless_pieces",
        "train.start_from": str(trained.folder),
        "train.epochs": 1,
        "variants": {"harsh": {"train.learning_rate": 3}},
    }
    result = run(recipe, tmp_path, registry=registry)
    [harsh] = result.runs["harsh"]
    assert harsh.metrics["fine_tuning"]["after"]["touch_r2"] < 80
    assert "The starting model is kept" in harsh.summary()
    np.testing.assert_array_equal(weights(harsh.folder), weights(trained.folder))
    assert result.metrics["variants"]["harsh"]["touch_r2"]["mean"] == trained.metrics["touch_r2"]
    assert "others: hand accuracy" in result.summary() and "audio" not in result.table
