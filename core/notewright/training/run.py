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
from notewright.components import EndlessDataset, Pair, Splits
from notewright.errors import InputError
from notewright.examples import Audio, AudioExample, Predictions
from notewright.inference.folder import IN_RUN, ModelFolder
from notewright.inference.level import standardised
from notewright.inference.runtime import load_network
from notewright.inference.transcriber import Transcriber
from notewright.io.atomic import write_atomically
from notewright.io.audio import read_audio
from notewright.io.midi import encode_midi, read_midi
from notewright.metrics import mean_scores, score
from notewright.performance import Performance
from notewright.recipe import Recipe
from notewright.registry import Registry
from notewright.reports.run import run_report
from notewright.training import networks
from notewright.training.alignment import misalignment, warn_of
from notewright.training.batches import Batches, clean_batches, threaded_batches
from notewright.training.examples import ExampleSource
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
    needed = (
        ("validation", "test")
        if isinstance(recipe.pipeline.dataset, EndlessDataset)
        else ("train", "validation", "test")
    )
    if empty := [name for name in needed if not getattr(splits, name)]:
        raise InputError(f"{recipe.name}: the dataset's {empty[0]} split is empty. Give it more pairs.")
    further = {name: dataset.splits() for name, dataset in recipe.evaluate.items()}
    if untested := [name for name, tests in further.items() if not tests.test]:
        raise InputError(
            f"{recipe.name}: evaluate.{untested[0]}: its test split is empty. Give it more pairs."
        )
    for tests in (splits, *further.values()):
        _check_test_pairs(tests, recipe.pipeline.shapes.grid.rate)
    training = _train(recipe, splits, folder, registry)

    transcriber = Transcriber(folder, registry=registry)
    scores, first = _test(transcriber, splits)
    evaluated = {name: _test(transcriber, tests)[0] for name, tests in further.items()}
    metrics = {**scores, "evaluate": evaluated, **training}
    write_atomically(folder / "test_piece.mid", encode_midi(first))
    write_atomically(
        folder / REPORT, _report(recipe, splits.test[0], metrics, ModelFolder.open(folder, registry))
    )
    write_atomically(folder / METRICS, json.dumps(metrics, indent=2))
    (folder / CHECKPOINT).unlink()


def _check_test_pairs(splits: Splits, rate: int) -> None:
    """Training never reads them, so a bad one would show only at the end, or only as a low score."""
    if not splits.rendered:
        for pair in splits.test:
            audio = standardised(read_audio(pair.audio, rate, 1))
            warn_of(pair, misalignment(audio, read_midi(pair.midi)))


def _train(recipe: Recipe, splits: Splits, folder: Path, registry: Registry) -> dict[str, Any]:
    settings, size = recipe.train, recipe.train.batch_size
    network = networks.build_for_training(recipe, registry)
    source, validation = (
        ExampleSource(recipe.pipeline, pairs, settings.clip_frames)
        for pairs in (splits.train, splits.validation)
    )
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


def _test(transcriber: Transcriber, splits: Splits) -> tuple[dict[str, Any], Performance]:
    """The scores on the test split, and the first piece's transcription."""
    true = [read_midi(pair.midi) for pair in splits.test]
    found = [transcriber.transcribe(pair.audio) for pair in splits.test]
    files = {pair.name: score(*sides) for pair, *sides in zip(splits.test, true, found, strict=True)}
    # With no pedal found at all, the score would only be the share of the pieces that have none.
    left_out = {} if any(len(one.pedal) for one in found) else {"pedal": None}
    return {
        **mean_scores(files.values()),
        **left_out,
        "test_audio": "rendered" if splits.rendered else "real",
        "files": {name: scores | left_out for name, scores in files.items()},
    }, found[0]


def _report(recipe: Recipe, pair: Pair, metrics: dict[str, Any], model: ModelFolder) -> str:
    shapes = recipe.pipeline.shapes
    audio = standardised(read_audio(pair.audio, shapes.grid.rate, shapes.audio_channels))
    opening = Audio(audio.samples[: _REPORT_SECONDS * audio.rate], audio.rate)
    example = recipe.pipeline.featurise(AudioExample(opening, read_midi(pair.midi)))
    predictions = Predictions(load_network(model)(example.features.values), shapes.grid)
    return run_report(recipe.name, recipe.to_yaml(), metrics, example, predictions)
