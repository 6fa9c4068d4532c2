from importlib.util import find_spec

import numpy as np
import pytest
import yaml

from notewright import Registry, Transcriber, read_midi
from notewright.metrics import score
from notewright.networks.folder import ModelFolder
from notewright.recipe import load_recipe
from notewright.training.results import RunResult

SHIPPED = ModelFolder.open("piano-fast", Registry())
RECIPE = SHIPPED.components | {
    "dataset": {"use": "rendered", "pieces": 4, "validation_pieces": 1, "test_pieces": 1, "seconds": 4},
    "labeler": {"use": "piano"},
    "train": {
        "start_from": "piano-fast",
        "keep": "last",
        "epochs": 1,
        "steps_per_epoch": 3,
        "batch_size": 2,
        "clip_frames": 64,
    },
}
BACK_ENDS = [
    "jax",
    pytest.param("torch", marks=pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")),
]


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_the_piano_network_goes_on_training_with_its_statistics_fixed(back_end, start_engine, tmp_path):
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(RECIPE))
    settings = ["model.fixed_statistics=true", "train.mixed_precision=true", "train.learning_rate=1e-4"]
    arguments = ["-o", tmp_path / "run", *(f"--set={setting}" for setting in settings)]
    process = start_engine("run", tmp_path / "recipe.yaml", *arguments, KERAS_BACKEND=back_end)
    assert process.wait(200) == 0, process.stderr.read()

    trained = ModelFolder.open(tmp_path / "run", Registry())
    for variable, before, after in zip(
        SHIPPED.keras_model().weights, SHIPPED.weights(), trained.weights(), strict=True
    ):
        assert np.array_equal(before, after) != variable.trainable, variable.path
    assert RunResult.read(tmp_path / "run").metrics["history"][0]["validation_f1"] > 85

    pair = load_recipe(RECIPE).pipeline.dataset.splits().test[0]
    assert score(read_midi(pair.midi), Transcriber(tmp_path / "run").transcribe(pair.audio))["onset"] > 90
