import shutil

import numpy as np

from notewright.recipe import load_recipe
from notewright.training.experiment import run
from notewright.training.frames.batches import threaded_batches
from notewright.training.frames.excerpts import ExampleSource
from notewright.training.loop.checkpoint import Checkpoint


def test_a_killed_run_resumes_and_equals_an_uninterrupted_one(tiny, tmp_path, start_engine, weights, caplog):
    overrides = ["train.epochs=8", "train.keep=last"]
    engine = start_engine("run", tiny, "--out", tmp_path / "killed", *(f"--set={one}" for one in overrides))
    next(line for line in engine.stderr if line.startswith("Epoch 2:"))
    engine.kill()
    engine.wait()
    assert not (tmp_path / "killed" / "metrics.json").exists()
    with caplog.at_level("INFO"):
        resumed = run(tiny, tmp_path / "killed", overrides)
    assert "Resuming after epoch" in caplog.text
    whole = run(tiny, tmp_path / "whole", overrides)
    np.testing.assert_array_equal(weights(resumed.folder), weights(whole.folder))
    assert resumed.metrics["files"] == whole.metrics["files"]


def test_two_runs_fill_one_cache_and_one_shares_its_batches_between_devices(
    tiny, finished, tmp_path, start_engine, weights
):
    cache = {"NOTEWRIGHT_CACHE": str(tmp_path / "cache")}
    devices = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    plain = start_engine("run", tiny, "--out", tmp_path / "plain", **cache)
    shared = start_engine("run", tiny, "--out", tmp_path / "shared", **cache, **devices)
    logs = [engine.communicate()[1] for engine in (plain, shared)]
    assert (plain.returncode, shared.returncode) == (0, 0), logs
    assert "".join(logs).count("pieces for the cache") == 1
    assert "Training on 2 of 2 devices" in logs[1]
    np.testing.assert_array_equal(weights(tmp_path / "plain"), weights(finished.folder))
    np.testing.assert_allclose(weights(tmp_path / "shared"), weights(finished.folder), atol=1e-2)


def test_a_damaged_cache_is_rebuilt(tiny, tmp_path, monkeypatch):
    def batches():
        pipeline = load_recipe(tiny).pipeline
        source = ExampleSource(pipeline, pipeline.dataset.splits().train, 32)
        return [features for features, _ in threaded_batches(source, 4, 0)(1, 6)]

    monkeypatch.setenv("NOTEWRIGHT_CACHE", str(tmp_path))
    before = batches()
    for pattern in ("rendered/*/*.mp3", "audio/*/*.f32", "features/*/*.f32"):
        files = list(tmp_path.glob(pattern))
        assert files
        for file in files:
            file.write_bytes(file.read_bytes()[:-1000] + bytes(1000))
    np.testing.assert_array_equal(batches(), before)


def test_a_damaged_checkpoint_starts_the_training_again(tiny, finished, tmp_path, weights, caplog):
    shutil.copy(finished.folder / "recipe.yaml", tmp_path)
    (tmp_path / "checkpoint.npz").write_bytes(b"PK\x03\x04 and no more")
    run(tiny, tmp_path)
    assert "checkpoint.npz is damaged" in caplog.text
    np.testing.assert_array_equal(weights(tmp_path), weights(finished.folder))


def test_no_cut_or_changed_byte_makes_a_checkpoint_fail_or_mislead(tmp_path, caplog):
    caplog.set_level("ERROR")
    path = tmp_path / "checkpoint.npz"
    Checkpoint([{"epoch": 1}], [np.arange(3.0)], [np.ones(2)], 1).save(path)
    content = path.read_bytes()
    for place in range(0, len(content), 3):
        for damaged in (content[:place], content[:place] + b"\xa5" + content[place + 1 :]):
            path.write_bytes(damaged)
            loaded = Checkpoint.load(path)
            arrays = [array.tolist() for array in (*loaded.state, *loaded.kept_weights)]
            assert (loaded.history, arrays) in (([], []), ([{"epoch": 1}], [[0, 1, 2], [1, 1]]))
