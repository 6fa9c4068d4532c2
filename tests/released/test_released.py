"""What version 0.1.0 wrote still opens whole. `make_fixtures.py` made the files."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from notewright import RecipeError, Registry, Transcriber, run
from notewright.networks.folder import ModelFolder
from notewright.recipe import load_recipe
from notewright.reports.comparison import compare, comparison_table
from notewright.training.loop.checkpoint import Checkpoint

HERE = Path(__file__).parent
TINY = HERE / "recipes" / "tiny.yaml"
EXPECTED = json.loads((HERE / "expected.json").read_text())
METRICS = json.loads((HERE / "finished" / "metrics.json").read_text())
REGISTRY = Registry([SimpleNamespace(**runpy.run_path(HERE / "third_party.py"))])


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    folder = shutil.copytree(HERE / "interrupted", tmp_path_factory.mktemp("released") / "run")
    return run(TINY, folder, registry=REGISTRY)


@pytest.mark.parametrize(("runtime", "tolerance"), [("fastest", 0.04), ("float", 1e-3), ("keras", 1e-3)])
def test_a_model_folder_gives_the_notes_that_it_gave(runtime, tolerance):
    notes = Transcriber(HERE / "finished" / "model", runtime=runtime).transcribe(HERE / "take.flac").notes
    np.testing.assert_allclose(list(notes), EXPECTED["notes"][runtime], atol=tolerance)


def test_a_finished_run_is_read_and_not_trained_again(tmp_path, monkeypatch):
    shutil.copytree(HERE / "finished", tmp_path / "finished")
    monkeypatch.chdir(tmp_path)
    result = run(TINY, "finished", registry=REGISTRY)
    assert result.metrics == METRICS
    assert result.summary().replace("\\", "/") == EXPECTED["summary"]
    assert f"| {METRICS['frame']:8.1f} |" in comparison_table(compare({"released": [result.metrics]}))


def test_an_interrupted_run_ends_where_it_would_have(resumed):
    *before, last = resumed.metrics["history"]
    assert before == Checkpoint.load(HERE / "interrupted" / "checkpoint.npz").history
    assert last.keys() == METRICS["history"][-1].keys()
    assert last["validation_f1"] == pytest.approx(METRICS["history"][-1]["validation_f1"], abs=1)
    now, then = (ModelFolder.open(path, REGISTRY).weights() for path in (resumed.folder, HERE / "finished"))
    for found, expected in zip(now, then, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_run_on_frames_is_still_written_in_the_same_form(resumed):
    assert resumed.metrics.keys() == METRICS.keys()
    for name in ("model/model.json", "model/recipe.yaml"):
        assert (resumed.folder / name).read_text() == (HERE / "finished" / name).read_text()


def test_a_recipe_resolves_to_the_same_values():
    resolved = load_recipe(HERE / "recipes" / "experiment.yaml", registry=REGISTRY).resolved
    assert json.loads(json.dumps(resolved)) == EXPECTED["experiment"]


def test_an_onset_label_that_states_nothing_is_still_not_reversed():
    with pytest.raises(RecipeError, match="no meaning for the label 'onset'"):
        load_recipe(TINY, ["augment.features=[reverse]"], REGISTRY)
