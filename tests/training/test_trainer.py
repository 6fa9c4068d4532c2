"""The loop, on a problem in which every step of training makes the validation loss worse."""

from itertools import count, repeat

import numpy as np
import pytest

from notewright.networks.backend import keras
from notewright.recipe.settings import TrainSettings
from notewright.reports.scoring import FRAMES
from notewright.training.label_scores import label_score
from notewright.training.loop import trainer
from notewright.training.loop.task import TrainingData

FEATURES = np.ones((1, 4, 1), np.float32)
TAUGHT, OPPOSITE = ((FEATURES, {"mnpm": FEATURES * label}) for label in (1, 0))


@pytest.fixture
def train(tmp_path):
    def train(validation=OPPOSITE, **options):
        settings = TrainSettings(learning_rate=0.1, **options)
        features = keras.Input((None, 1))
        network = keras.Model(
            features, {"mnpm": keras.layers.Dense(1, "sigmoid", kernel_initializer="zeros")(features)}
        )
        data = TrainingData(
            lambda epoch, steps: repeat(TAUGHT, steps),
            1,
            [TAUGHT],
            [validation],
            lambda true, found: label_score("binary", true["mnpm"], found["mnpm"]),
        )
        losses = {"mnpm": "binary_crossentropy"}
        return trainer.train(network, losses, data, 2, settings, FRAMES, tmp_path / "state.npz")

    return train


@pytest.mark.parametrize(("keep", "epoch"), [("best", 1), ("last", 3)])
def test_patience_stops_early_and_the_chosen_weights_are_kept(train, keep, epoch):
    result = train(epochs=10, patience=2, keep=keep)
    assert (len(result.history), result.kept_epoch) == (3, epoch)
    loss_of_kept = np.logaddexp(0, sum(array.item() for array in result.kept_weights))
    assert loss_of_kept == pytest.approx(result.history[epoch - 1]["validation_loss"], rel=1e-4)


def test_patience_lets_a_model_that_improves_finish_its_schedule(train):
    result = train(TAUGHT, epochs=4, patience=1, schedule="linear", warmup_epochs=1)
    assert [row["learning_rate"] for row in result.history] == pytest.approx([0.05, 0.075, 0.05, 0.025])
    assert (result.kept_epoch, result.history[-1]["validation_f1"]) == (4, 100)


def test_a_time_budget_shortens_the_schedule(train, monkeypatch):
    monkeypatch.setattr(trainer, "perf_counter", count().__next__)  # each look at the clock takes a second
    history = train(epochs=1000, minutes=1, schedule="linear").history
    epoch_seconds = history[0]["seconds"]
    assert 60 - epoch_seconds < history[-1]["seconds"] <= 60
    assert history[-1]["learning_rate"] == pytest.approx(0.1 / len(history))


@pytest.mark.parametrize("optimizer", ["adamw", "muon", "sgd"])
@pytest.mark.parametrize("decay", [0, 0.5])
def test_weight_decay_reaches_every_weight(optimizer, decay):
    kernel, bias = (keras.Variable(np.ones(shape, np.float32)) for shape in ((3, 3), (3,)))
    settings = TrainSettings(optimizer=optimizer, learning_rate=0.1, weight_decay=decay)
    trainer.optimizer(settings).apply([kernel * 0, bias * 0], [kernel, bias])
    assert (kernel.numpy().mean(), bias.numpy().mean()) == pytest.approx([1 - 0.1 * decay] * 2)
