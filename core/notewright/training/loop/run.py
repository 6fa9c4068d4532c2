"""One plain recipe, from its data to its report."""

import json
import logging
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.io.files import write_atomically
from notewright.networks.folder import IN_RUN, ModelFolder
from notewright.recipe import Recipe
from notewright.registry import Registry
from notewright.reports.run import run_report
from notewright.training.loop import networks
from notewright.training.loop.task import Batches, Task
from notewright.training.loop.trainer import train
from notewright.training.results import CHECKPOINT, METRICS, REPORT

_ENDLESS_STEPS = 100
_CALIBRATION_CLIPS = 64
_log = logging.getLogger(__name__)


def execute(recipe: Recipe, task: Task, folder: Path, registry: Registry) -> None:
    """Fills the run's folder. `METRICS` is written last, and so marks a finished run."""
    source = recipe.train.start_from
    start = ModelFolder.open(source, registry, task=recipe.task) if source else None
    metrics = _train(recipe, task, start, folder)
    scores = task.test_scores(folder)
    if start:
        before, after = task.validation_score(start.path), task.validation_score(folder)
        keep_start = recipe.train.keep == "best" and before > after
        metrics["fine_tuning"] = {
            "before": task.test_scores(start.path),
            "after": scores,
            "validation": {"before": before, "after": after},
            "kept": "start" if keep_start else "trained",
        }
        if keep_start:
            start.copy_to(folder / IN_RUN)
            scores = metrics["fine_tuning"]["before"]
    metrics = scores | metrics
    report = run_report(recipe.name, recipe.to_yaml(), metrics, task.illustrate(folder))
    write_atomically(folder / REPORT, report)
    write_atomically(folder / METRICS, json.dumps(metrics, indent=2))
    (folder / CHECKPOINT).unlink()


def _train(recipe: Recipe, task: Task, start: ModelFolder | None, folder: Path) -> dict[str, Any]:
    settings = recipe.train
    network = networks.build_for_training(recipe, start)
    losses = task.losses()
    predicted = networks.predicted_labels(network, recipe, task.clip_shape, losses)
    task.check_outputs(predicted)
    data = task.data(start)
    steps = settings.steps_per_epoch or -(-data.clips // settings.batch_size) or _ENDLESS_STEPS
    _log.info("Training %s weights, %d steps an epoch.", f"{network.count_params():,}", steps)
    result = train(network, losses, data.only(predicted), steps, settings, task.scoring, folder / CHECKPOINT)
    calibration = islice(_clips(data.batches), _CALIBRATION_CLIPS)
    networks.save_model(folder / IN_RUN, recipe, result.kept_weights, calibration)
    facts = {
        "steps": result.history[-1]["step"],
        "seconds": sum(row["fit_seconds"] for row in result.history),
        "data_wait_seconds": sum(row["wait_seconds"] for row in result.history),
        "parameters": network.count_params(),
        "kept_epoch": result.kept_epoch,
        "device": networks.device(),
        "versions": {package: version(package) for package in ("notewright", "keras", "numpy")},
    }
    return {"training": facts, "history": result.history}


def _clips(batches: Batches) -> Iterator[Array]:
    for features, _ in batches(0, _CALIBRATION_CLIPS):
        yield from np.asarray(features)[:, None]
