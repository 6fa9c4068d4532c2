import numpy as np
import pytest

from notewright import Grid, Registry, Shapes, Transcriber, read_midi
from notewright.networks.backend import keras
from notewright.networks.export import NotExportableError
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import load_network
from notewright.recipe import load_recipe
from notewright.recipe.layers import shipped_recipes
from notewright.training.experiment import run
from notewright.training.loop.networks import save_model
from notewright_plugins.models.paper import ModelB


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("piano_modelA", ["model.activation=gelu"]),
        ("piano_modelB", []),
        ("piano_modelC", ["dataset.channels=2", "extractor.channels=keep", "model.activation=leaky_relu"]),
        (
            "piano_modelB",
            ["extractor={bins: linear, window_ms: 32}", "model={units: [8], context_frames: 3}"],
        ),
    ],
)
def test_onnx_agrees_with_keras_and_a_row_depends_on_its_window_alone(name, overrides, tmp_path):
    recipe, rng = load_recipe(name, overrides), np.random.default_rng(0)
    model, shapes = recipe.pipeline.model, recipe.pipeline.shapes
    keras.utils.set_random_seed(0)
    weights = [array + rng.normal(0, 0.01, array.shape) for array in model.build(shapes).get_weights()]
    save_model(tmp_path / "model", recipe, weights, [])
    folder = ModelFolder.open(tmp_path / "model", Registry())
    assert (folder.path / "model.onnx").exists()
    onnx = load_network(folder)
    features = rng.normal(size=(81, shapes.bins, shapes.channels)).astype(np.float32)
    output = onnx(features)["mnpm"]
    np.testing.assert_allclose(output, load_network(folder, "keras")(features)["mnpm"], atol=1e-4)
    features[40] += 3
    changed = np.flatnonzero((onnx(features)["mnpm"] != output).any(axis=1))
    assert changed.tolist() == list(range(40 - model.reach, 41 + model.reach))


def test_a_window_needs_a_centre():
    with pytest.raises(ValueError, match="odd"):
        ModelB(context_frames=8)


def test_each_label_gets_an_output_of_its_own_width():
    network = ModelB().build(Shapes(Grid(16000, 512), 99, 2, 21, 1, {"onset": 88, "pedal": 1}))
    assert {name: output.shape[2:] for name, output in network.output.items()} == {
        "onset": (88,),
        "pedal": (1,),
    }


@pytest.mark.parametrize("name", [name for name in shipped_recipes() if name.startswith("experiments/")])
def test_every_variant_of_a_shipped_experiment_differs_and_has_three_seeds(name):
    runs = load_recipe(name).runs
    assert [recipe.seed for _, recipe in runs] == [0, 1, 2] * (len(runs) // 3)
    assert len({recipe.to_yaml() for _, recipe in runs}) == len(runs)


def test_a_model_that_cannot_be_exported_transcribes_through_keras(tiny, finished, tmp_path, monkeypatch):
    def refuse(network):
        raise NotExportableError("a layer")

    monkeypatch.setattr("notewright.training.loop.networks.to_onnx", refuse)
    result = run(tiny, tmp_path)
    assert not (tmp_path / "model" / "model.onnx").exists()
    [pair] = load_recipe(tiny).pipeline.dataset.splits().test
    notes = Transcriber(tmp_path).transcribe(pair.audio).notes
    assert notes.pitch.tolist() == read_midi(tmp_path / "test_piece.mid").notes.pitch.tolist()
    assert result.metrics["frame"] == pytest.approx(finished.metrics["frame"], abs=0.5)
