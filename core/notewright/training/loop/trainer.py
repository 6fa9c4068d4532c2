"""The one training loop: epochs of Keras's `fit`, each validated and saved."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

from notewright.arrays import Array
from notewright.components import KerasModel, Loss
from notewright.errors import TrainingError
from notewright.networks.backend import keras
from notewright.recipe.settings import TrainSettings
from notewright.reports.scoring import Scoring
from notewright.training.loop.checkpoint import Checkpoint
from notewright.training.loop.task import Batch, TrainingData, joined
from notewright.workers import progress_bar

_SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda _: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}
_log = logging.getLogger(__name__)


def optimizer(settings: TrainSettings) -> Any:
    shared = {
        "learning_rate": settings.learning_rate,
        "weight_decay": settings.weight_decay,
        "global_clipnorm": 1.0,
    }
    match settings.optimizer:
        case "adamw":
            return keras.optimizers.AdamW(**shared)
        case "muon":
            return keras.optimizers.Muon(
                **shared, adam_weight_decay=settings.weight_decay, exclude_layers=["head"]
            )
        case "sgd":
            return keras.optimizers.SGD(**shared, momentum=0.9)


def train(
    network: KerasModel,
    losses: Mapping[str, Loss],
    data: TrainingData,
    steps: int,
    settings: TrainSettings,
    scoring: Scoring,
    checkpoint_path: Path,
) -> Checkpoint:
    """Trains for `steps` an epoch, from the checkpoint if there is one."""
    network.compile(optimizer(settings), dict(losses))
    network.optimizer.build(network.trainable_variables)
    variables = [*network.variables, *network.optimizer.variables]
    checkpoint = Checkpoint.load(checkpoint_path)
    history = checkpoint.history
    if history:
        _log.info("Resuming after epoch %d.", len(history))
        for variable, value in zip(variables, checkpoint.state, strict=True):
            variable.assign(value)
    while (done := _share_done(history, settings)) < 1 and not _out_of_patience(history, settings.patience):
        began, epoch = perf_counter(), len(history) + 1
        warmup = min(epoch / (settings.warmup_epochs + 1), 1)
        rate = settings.learning_rate * warmup * _SCHEDULES[settings.schedule](done)
        network.optimizer.learning_rate.assign(rate)
        row = {"epoch": epoch, "step": epoch * steps, "learning_rate": rate}
        row |= _fit(network, data.batches(epoch, steps), steps, f"Epoch {epoch}")
        if data.train_probe:
            row["train_loss"] = _loss(losses, *_predict(network, data.train_probe))
        true, found = _predict(network, data.validation)
        row["validation_loss"] = _loss(losses, true, found)
        if not math.isfinite(row["loss"] + row["validation_loss"]):
            raise TrainingError(
                f"Training diverged in epoch {epoch}: the loss is not finite. Lower train.learning_rate."
            )
        row[scoring.curve] = data.score(true, found)
        row["seconds"] = perf_counter() - began + (history[-1]["seconds"] if history else 0)
        history.append(row)
        if settings.keep == "last" or _best_epoch(history) == epoch:
            checkpoint.kept_weights, checkpoint.kept_epoch = network.get_weights(), epoch
        checkpoint.state = [variable.numpy() for variable in variables]
        checkpoint.save(checkpoint_path)
        _log.info(
            "Epoch %d: loss %.4f, validation loss %.4f, %s %.1f, %.0f s",
            *(
                epoch,
                row["loss"],
                row["validation_loss"],
                scoring.curve_title,
                row[scoring.curve],
                row["seconds"],
            ),
        )
    return checkpoint


def _predict(network: KerasModel, batches: Sequence[Batch]) -> tuple[dict[str, Array], dict[str, Array]]:
    """The labels of all the batches, and the network's outputs for them."""
    outputs = [network.predict_on_batch(features) for features, _ in batches]
    return joined([labels for _, labels in batches]), joined(outputs)


def _loss(losses: Mapping[str, Loss], true: Mapping[str, Array], found: Mapping[str, Array]) -> float:
    parts = (keras.losses.get(loss)(true[name], found[name]) for name, loss in losses.items())
    return sum(float(keras.ops.mean(part)) for part in parts)


def _fit(network: KerasModel, batches: Iterator[Batch], steps: int, title: str) -> dict[str, float]:
    waited = 0.0

    def timed(advance: Callable[[float], None]) -> Iterator[Batch]:
        nonlocal waited
        asked = perf_counter()
        for batch in batches:
            waited += perf_counter() - asked
            yield batch
            advance(1)
            asked = perf_counter()

    began = perf_counter()
    with progress_bar(title, steps) as advance:
        fitted = network.fit(timed(advance), steps_per_epoch=steps, shuffle=False, verbose=0)
    return {"loss": fitted.history["loss"][0], "fit_seconds": perf_counter() - began, "wait_seconds": waited}


def _share_done(history: Sequence[dict[str, Any]], settings: TrainSettings) -> float:
    """Of the epochs, or of those that the time budget leaves room for."""
    epochs = settings.epochs
    if settings.minutes and history:
        spent = history[-1]["seconds"]
        left = 60 * settings.minutes - spent
        if left <= 0:
            return 1
        if len(history) > 1:  # the first epoch also compiles, so it says nothing of the pace
            pace = (spent - history[0]["seconds"]) / (len(history) - 1)
            epochs = min(epochs, len(history) + int(left / pace))
    return len(history) / epochs


def _best_epoch(history: Sequence[dict[str, Any]]) -> int:
    return int(min(history, key=lambda row: row["validation_loss"])["epoch"])


def _out_of_patience(history: Sequence[dict[str, Any]], patience: int | None) -> bool:
    return bool(patience and history and len(history) - _best_epoch(history) >= patience)
