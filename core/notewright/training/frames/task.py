"""The task `frames`: from frames of audio to labels for each frame, scored on the decoded notes."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from notewright.arrays import Array
from notewright.components import EndlessDataset, Loss, Pair, Splits
from notewright.data import Audio, AudioExample, Predictions
from notewright.errors import InputError, RecipeError
from notewright.inference.level import standardised
from notewright.inference.transcriber import Transcriber
from notewright.io.audio import read_audio
from notewright.io.files import write_atomically
from notewright.io.midi import encode_midi, read_midi
from notewright.metrics import mean_scores, score
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import load_network
from notewright.recipe import Recipe
from notewright.recipe.pipeline import Pipeline
from notewright.registry import Registry
from notewright.registry.abilities import Abilities
from notewright.reports.frame_labels import draw_frame_labels
from notewright.reports.scoring import FRAMES
from notewright.training.frames.alignment import misalignment, warn_of
from notewright.training.frames.batches import clean_batches, threaded_batches
from notewright.training.frames.excerpts import ExampleSource
from notewright.training.frames.overlap import without_overlap
from notewright.training.label_scores import label_score
from notewright.training.loop.networks import device
from notewright.training.loop.task import TRAIN_PROBE_CLIPS, VALIDATION_CLIPS, Batches, TrainingData

_REPORT_SECONDS = 20
_log = logging.getLogger(__name__)


class FrameTask:
    scoring = FRAMES

    def __init__(self, recipe: Recipe, pipeline: Pipeline, registry: Registry) -> None:
        self._recipe, self._pipeline, self._registry = recipe, pipeline, registry
        self.clip_shape = (recipe.train.clip_frames, pipeline.shapes.bins, pipeline.shapes.channels)
        splits, endless = pipeline.dataset.splits(), isinstance(pipeline.dataset, EndlessDataset)
        if empty := [name for name in ("train", "validation")[endless:] if not getattr(splits, name)]:
            raise InputError(f"{recipe.name}: the dataset's {empty[0]} split is empty. Give it more pairs.")
        learned, rate = [*splits.train, *splits.drawn_from, *splits.validation], pipeline.shapes.grid.rate
        tests = {"": splits} | {name: dataset.splits() for name, dataset in recipe.evaluate.items()}
        titles = {name: f"evaluate.{name}: its" if name else "the dataset's" for name in tests}
        self._further = {
            name: _checked(one, f"{recipe.name}: {titles[name]}", learned, rate)
            for name, one in tests.items()
        }
        self._left_out = [
            pair.name
            for name, one in tests.items()
            for pair in one.test
            if pair not in self._further[name].test
        ]
        self._splits = self._further.pop("")

    def losses(self) -> Mapping[str, Loss]:
        return self._pipeline.model.losses(self._pipeline.shapes)

    def check_outputs(self, names: Collection[str]) -> None:
        shapes = self._pipeline.shapes
        try:
            predicted = replace(shapes, labels={name: shapes.labels[name] for name in names})
            Abilities.of(self._pipeline.decoder).check(predicted)
        except ValueError as error:
            raise RecipeError(
                f"{self._recipe.name}: decoder: the model predicts only {', '.join(names)}, and {error}"
            ) from error

    def data(self, start: ModelFolder | None) -> TrainingData:
        splits, size = self._splits, self._recipe.train.batch_size
        # Rendered pairs state all that was played.
        teacher = load_network(start, "float") if start and not splits.rendered else None
        source, validation = (
            ExampleSource(self._pipeline, pairs, self._recipe.train.clip_frames, teacher)
            for pairs in (splits.train, splits.validation)
        )
        for names, count in Counter(", ".join(sorted(names)) for names in source.missing if names).items():
            message = "The MIDI of %d pairs does not show these labels, so the starting model gives them: %s."
            _log.info(message, count, names)
        return TrainingData(
            self._batches(source),
            len(source.excerpts),
            clean_batches(source, size, -(-TRAIN_PROBE_CLIPS // size)),
            clean_batches(validation, size, -(-VALIDATION_CLIPS // size)),
            self._frame_f1,
        )

    def test_scores(self, model: Path) -> dict[str, Any]:
        transcriber = Transcriber(model, registry=self._registry)

        def scores(splits: Splits) -> dict[str, Any]:
            return _scores(transcriber, splits.test) | {
                "test_audio": "rendered" if splits.rendered else "real"
            }

        further = {name: scores(one) for name, one in self._further.items()}
        left_out = {"left_out": self._left_out} if self._left_out else {}
        return scores(self._splits) | {"evaluate": further} | left_out

    def validation_score(self, model: Path) -> float:
        """The mean of the F1 scores that a run shows."""
        scores = _scores(Transcriber(model, registry=self._registry), self._splits.validation)
        return fmean(scores[name] for name in FRAMES.shown)

    def illustrate(self, run: Path) -> Figure:
        pair, shapes = self._splits.test[0], self._pipeline.shapes
        transcribed = Transcriber(run, registry=self._registry).transcribe(pair.audio)
        write_atomically(run / "test_piece.mid", encode_midi(transcribed))
        audio = standardised(read_audio(pair.audio, shapes.grid.rate, shapes.audio_channels))
        opening = Audio(audio.samples[: _REPORT_SECONDS * audio.rate], audio.rate)
        example = self._pipeline.featurise(AudioExample(opening, read_midi(pair.midi)))
        outputs = load_network(ModelFolder.open(run, self._registry))(example.features.values)
        return draw_frame_labels(example, Predictions(outputs, shapes.grid))

    def _batches(self, source: ExampleSource) -> Batches:
        if self._pipeline.traceable and device() in ("gpu", "tpu"):
            from notewright.training.frames.tracing import traced_batches

            return traced_batches(source, self._recipe.train.batch_size, self._recipe.seed)
        return threaded_batches(source, self._recipe.train.batch_size, self._recipe.seed)

    def _frame_f1(self, true: Mapping[str, Array], found: Mapping[str, Array]) -> float:
        """Of the label of sounding notes: binary, lasting, and of those the one that is most often on."""
        types = self._pipeline.shapes.label_types
        name = max(
            true, key=lambda one: (types[one].kind == "binary", not types[one].instants, true[one].sum())
        )
        return label_score(types[name].kind, true[name], found[name])


def _checked(tests: Splits, title: str, learned: Sequence[Pair], rate: int) -> Splits:
    """Without the test pairs that repeat one of `learned`.

    Training never reads test pairs, so a bad one would show only at the end, or only as a low score.
    """
    if not tests.test:
        raise InputError(f"{title} test split is empty. Give it more pairs.")
    if not tests.rendered:
        for pair in tests.test:
            audio = standardised(read_audio(pair.audio, rate, 1))
            warn_of(pair, misalignment(audio, read_midi(pair.midi)))
    if not (tests := without_overlap(tests, learned)).test:
        raise InputError(f"{title} test split holds only recordings that training uses too. Give it others.")
    return tests


def _scores(transcriber: Transcriber, pairs: Sequence[Pair]) -> dict[str, Any]:
    true = [read_midi(pair.midi) for pair in pairs]
    found = [transcriber.transcribe(pair.audio) for pair in pairs]
    files = {pair.name: score(*sides) for pair, *sides in zip(pairs, true, found, strict=True)}
    # With no pedal at all on one side, the score would only be the share of the pieces that have none.
    pedalled = all(any(len(one.pedal) for one in side) for side in (true, found))
    left_out = {} if pedalled else {"pedal": None}
    return {
        **mean_scores(files.values()),
        **left_out,
        "files": {name: scores | left_out for name, scores in files.items()},
    }
