"""One plain recipe, from its data to its report."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.components import EndlessDataset, Pair, Splits
from notewright.data import Audio, AudioExample, Predictions
from notewright.errors import InputError
from notewright.inference.level import standardised
from notewright.inference.transcriber import Transcriber
from notewright.io.audio import read_audio
from notewright.io.files import write_atomically
from notewright.io.midi import encode_midi, read_midi
from notewright.networks.folder import IN_RUN, ModelFolder
from notewright.networks.runtime import load_network
from notewright.recipe import Recipe
from notewright.registry import Registry
from notewright.reports.run import run_report
from notewright.training import networks
from notewright.training.batches import Batches, clean_batches, threaded_batches
from notewright.training.evaluation import checked, test_scores, validation_score
from notewright.training.excerpts import ExampleSource
from notewright.training.results import CHECKPOINT, METRICS, REPORT
from notewright.training.trainer import train
from notewright.workers import use_one_blas_thread

_ENDLESS_STEPS = 100
_VALIDATION_CLIPS, _TRAIN_PROBE_CLIPS, _CALIBRATION_CLIPS = 256, 64, 64
_REPORT_SECONDS = 20
_log = logging.getLogger(__name__)


def execute(recipe: Recipe, folder: Path, registry: Registry) -> None:
    """Fills the run's folder. `METRICS` is written last, and so marks a finished run."""
    use_one_blas_thread()
    splits = recipe.pipeline.dataset.splits()
    endless = isinstance(recipe.pipeline.dataset, EndlessDataset)
    if empty := [name for name in ("train", "validation")[endless:] if not getattr(splits, name)]:
        raise InputError(f"{recipe.name}: the dataset's {empty[0]} split is empty. Give it more pairs.")
    learned, rate = [*splits.train, *splits.drawn_from, *splits.validation], recipe.pipeline.shapes.grid.rate
    splits = checked(splits, f"{recipe.name}: the dataset's", learned, rate)
    further = {
        name: checked(dataset.splits(), f"{recipe.name}: evaluate.{name}: its", learned, rate)
        for name, dataset in recipe.evaluate.items()
    }
    start = ModelFolder.open(recipe.train.start_from, registry) if recipe.train.start_from else None
    metrics = _train(recipe, splits, start, folder)
    transcriber = Transcriber(folder, registry=registry)
    scores = test_scores(transcriber, splits, further)
    if start:
        models = {"before": Transcriber(start.path, registry=registry), "after": transcriber}
        tested = {"before": test_scores(models["before"], splits, further), "after": scores}
        validated = {when: validation_score(model, splits.validation) for when, model in models.items()}
        keep_start = recipe.train.keep == "best" and validated["before"] > validated["after"]
        metrics["fine_tuning"] = {
            **tested,
            "validation": validated,
            "kept": "start" if keep_start else "trained",
        }
        if keep_start:
            start.copy_to(folder / IN_RUN)
            transcriber, scores = models["before"], tested["before"]
    metrics = scores | metrics
    write_atomically(folder / "test_piece.mid", encode_midi(transcriber.transcribe(splits.test[0].audio)))
    write_atomically(
        folder / REPORT, _report(recipe, splits.test[0], metrics, ModelFolder.open(folder, registry))
    )
    write_atomically(folder / METRICS, json.dumps(metrics, indent=2))
    (folder / CHECKPOINT).unlink()


def _train(recipe: Recipe, splits: Splits, start: ModelFolder | None, folder: Path) -> dict[str, Any]:
    settings, size = recipe.train, recipe.train.batch_size
    network = networks.build_for_training(recipe, start)
    # Rendered pairs state all that was played.
    teacher = load_network(start, "float") if start and not splits.rendered else None
    source, validation = (
        ExampleSource(recipe.pipeline, pairs, settings.clip_frames, teacher)
        for pairs in (splits.train, splits.validation)
    )
    for names, count in Counter(", ".join(sorted(names)) for names in source.missing if names).items():
        _log.info("%d of the pairs cannot give these labels, so the start's are kept: %s.", count, names)
    batches = _batches(recipe, source)
    steps = settings.steps_per_epoch or -(-len(source.excerpts) // size) or _ENDLESS_STEPS
    probes = (
        clean_batches(source, size, -(-_TRAIN_PROBE_CLIPS // size)),
        clean_batches(validation, size, -(-_VALIDATION_CLIPS // size)),
    )
    _log.info("Training %s weights, %d steps an epoch.", f"{network.count_params():,}", steps)
    result = train(network, batches, steps, probes, settings, folder / CHECKPOINT)
    networks.save_model(
        folder / IN_RUN, recipe, result.kept_weights, islice(_clips(batches), _CALIBRATION_CLIPS)
    )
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


def _batches(recipe: Recipe, source: ExampleSource) -> Batches:
    if recipe.pipeline.traceable and networks.device() in ("gpu", "tpu"):
        from notewright.training.tracing import traced_batches

        return traced_batches(source, recipe.train.batch_size, recipe.seed)
    return threaded_batches(source, recipe.train.batch_size, recipe.seed)


def _clips(batches: Batches) -> Iterator[Array]:
    for features, _ in batches(0, _CALIBRATION_CLIPS):
        yield from np.asarray(features)[:, None]


def _report(recipe: Recipe, pair: Pair, metrics: dict[str, Any], model: ModelFolder) -> str:
    shapes = recipe.pipeline.shapes
    audio = standardised(read_audio(pair.audio, shapes.grid.rate, shapes.audio_channels))
    opening = Audio(audio.samples[: _REPORT_SECONDS * audio.rate], audio.rate)
    example = recipe.pipeline.featurise(AudioExample(opening, read_midi(pair.midi)))
    predictions = Predictions(load_network(model)(example.features.values), shapes.grid)
    return run_report(recipe.name, recipe.to_yaml(), metrics, example, predictions)
