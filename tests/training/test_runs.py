import json
import shutil

import numpy as np
import pytest
import yaml

import notewright
from notewright import InputError, Transcriber, UsageError, read_midi
from notewright.errors import TrainingError
from notewright.recipe import load_recipe
from notewright.training.experiment import run

BRIEF = ["train.epochs=1"]


def test_a_run_leaves_its_recipe_model_scores_and_report(tiny, finished):
    folder, metrics = finished.folder, finished.metrics
    assert {path.name for path in folder.glob("[!.]*")} == {
        "recipe.yaml",
        "code.json",
        "model",
        "metrics.json",
        "report.html",
        "test_piece.mid",
    }
    assert load_recipe(folder / "recipe.yaml").resolved == load_recipe(tiny).resolved
    assert json.loads((folder / "metrics.json").read_text()) == metrics
    assert [row["step"] for row in metrics["history"]] == [12, 24, 36, 48]
    assert metrics["history"][-1]["train_loss"] < metrics["history"][0]["train_loss"]
    assert "The test audio was rendered" in (folder / "report.html").read_text()


def test_the_scores_are_those_of_the_saved_model_on_the_test_piece(tiny, finished, tmp_path):
    [pair] = load_recipe(tiny).pipeline.dataset.splits().test
    found = Transcriber(finished.folder).transcribe(pair.audio).save(tmp_path / "found.mid")
    assert list(read_midi(found).notes) == list(read_midi(finished.folder / "test_piece.mid").notes)
    assert notewright.evaluate(pair.midi, found)["frame"] == pytest.approx(finished.metrics["frame"], abs=1)
    assert finished.metrics["frame"] > 35  # An untrained network scores below 5.


def test_a_model_that_finds_no_pedal_has_no_pedal_score(finished):
    assert finished.metrics["pedal"] is None
    assert "<dt>Pedal" not in (finished.folder / "report.html").read_text()


def test_the_same_command_shows_the_finished_result(tiny, finished, start_engine):
    written = (finished.folder / "metrics.json").stat().st_mtime_ns
    engine = start_engine("run", tiny, "--out", finished.folder)
    *_, scores, command = engine.communicate()[0].splitlines()
    assert engine.returncode == 0
    assert scores.startswith(f"F1 on the test split (rendered audio): frame {finished.metrics['frame']:.1f}")
    assert command.endswith(f"engine transcribe RECORDING --model {finished.folder}")
    assert (finished.folder / "metrics.json").stat().st_mtime_ns == written


def test_a_used_folder_is_refused(tiny, finished, tmp_path):
    with pytest.raises(UsageError, match="different recipe"):
        run(tiny, finished.folder, ["seed=1"])
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UsageError, match="not a run's folder"):
        run(tiny, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_run_that_was_stored_before_an_option_existed_is_still_the_same_run(tiny, finished, tmp_path):
    folder = shutil.copytree(finished.folder, tmp_path / "run")
    stored = yaml.safe_load((folder / "recipe.yaml").read_text())
    del stored["extractor"]["floor_db"]
    (folder / "recipe.yaml").write_text(yaml.safe_dump(stored))
    assert run(tiny, folder).metrics == finished.metrics


def test_one_override_trains_on_a_folder_of_pairs(tiny, tmp_path, caplog, monkeypatch):
    splits = load_recipe(tiny, ["dataset.seconds=12"]).pipeline.dataset.splits()
    for name in ("train", "validation", "test"):
        (tmp_path / "pairs" / name).mkdir(parents=True)
        for pair in getattr(splits, name):
            for file in (pair.audio, pair.midi):
                shutil.copy(file, tmp_path / "pairs" / name)
    for late in (tmp_path / "pairs" / name for name in ("train/piece003.mid", "test/piece000.mid")):
        read_midi(late).retimed(shift=0.4).save(late, force=True)
    monkeypatch.chdir(tmp_path)
    result = run(tiny, overrides=["dataset.path=pairs", *BRIEF])
    assert result.folder.match("runs/tiny-*")
    assert (result.metrics["test_audio"], list(result.metrics["files"])) == ("real", ["test/piece000"])
    tested, trained = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert "piece000.mp3 does not line up with piece000.mid" in tested
    assert "piece003.mp3 does not line up with piece003.mid" in trained


def test_a_damaged_test_recording_is_named_before_any_training(tiny, tmp_path):
    pair = load_recipe(tiny).pipeline.dataset.splits().test[0]
    for name in ("train", "validation", "test"):
        (tmp_path / "pairs" / name).mkdir(parents=True)
        for file in (pair.audio, pair.midi):
            shutil.copy(file, tmp_path / "pairs" / name / f"{name}{file.suffix}")
    (tmp_path / "pairs" / "test" / "test.mp3").write_bytes(b"")
    with pytest.raises(InputError, match=r"test\.mp3: the file is empty"):
        run(tiny, tmp_path / "run", [f"dataset.path={tmp_path / 'pairs'}", *BRIEF])
    assert not (tmp_path / "run" / "model").exists()


def test_an_empty_split_is_named_before_any_training(tiny, tmp_path):
    with pytest.raises(InputError, match="train split is empty"):
        run(tiny, tmp_path, ["dataset.pieces=2"])


def test_a_refused_run_leaves_its_folder_free(tiny, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no recording with a MIDI file"):
        run(tiny, tmp_path / "run", [f"dataset.path={tmp_path / 'empty'}"])
    assert not list(tmp_path.glob("run/[!.]*"))


def test_a_missing_back_end_is_named(tiny, tmp_path, start_engine):
    process = start_engine("run", tiny, "-o", tmp_path, KERAS_BACKEND="openvino")
    assert "cannot load its back end 'openvino'" in process.communicate(timeout=60)[1]


def test_an_experiment_skips_its_finished_runs(tiny, finished, tmp_path, weights):
    recipe = {"extends": str(tiny), "seeds": [0, 1], "variants": {"plain": {}}}
    folder = tmp_path / "experiment"
    first = run(recipe, folder)
    done, lost = folder / "plain" / "seed0", folder / "plain" / "seed1"
    np.testing.assert_array_equal(weights(done), weights(finished.folder))
    assert not np.allclose(weights(done), weights(lost))
    assert "plain, seed 1</title>" in (lost / "report.html").read_text()
    assert first.metrics["variants"]["plain"]["frame"]["values"][0] == finished.metrics["frame"]

    written = (done / "metrics.json").stat().st_mtime_ns
    shutil.rmtree(lost)
    second = run(recipe, folder)
    assert (done / "metrics.json").stat().st_mtime_ns == written
    assert second.metrics["variants"]["plain"]["frame"] == first.metrics["variants"]["plain"]["frame"]


def test_training_that_diverges_says_so_and_leaves_no_model(tiny, tmp_path):
    with pytest.raises(TrainingError, match=r"diverged in epoch 1.*learning_rate"):
        run(tiny, tmp_path, ["train.learning_rate=1e30"])
    assert not (tmp_path / "model").exists()
    assert not (tmp_path / "metrics.json").exists()
