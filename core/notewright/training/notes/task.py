"""A recipe on notes: its splits, batches and scores."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from notewright.arrays import Array
from notewright.components import Loss, NoteDataset, NoteSplits
from notewright.data import NoteExample
from notewright.errors import InputError, PluginError
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import NoteModel
from notewright.performance import UNKNOWN
from notewright.recipe import Recipe
from notewright.recipe.note_pipeline import NotePipeline
from notewright.registry import Registry
from notewright.registry.abilities import Abilities
from notewright.reports.note_labels import draw_note_labels
from notewright.reports.scoring import NOTES
from notewright.training.label_scores import MEASURES, label_score
from notewright.training.loop.task import TRAIN_PROBE_CLIPS, VALIDATION_CLIPS, TrainingData, joined
from notewright.training.notes.batches import NoteClips
from notewright.training.notes.losses import masked

_log = logging.getLogger(__name__)


class NoteTask:
    scoring = NOTES

    def __init__(self, recipe: Recipe, pipeline: NotePipeline, registry: Registry) -> None:
        self._recipe, self._pipeline, self._registry = recipe, pipeline, registry
        self._types = pipeline.shapes.label_types
        self.clip_shape = (recipe.train.clip_notes, pipeline.shapes.features)
        splits, title = _splits(pipeline.dataset), f"{recipe.name}: the dataset's"
        self._train, self._validation = (_played(split) for split in (splits.train, splits.validation))
        if not self._train and not Abilities.of(pipeline.dataset).draw:
            raise InputError(f"{title} train split is empty. Give it more pieces.")
        if not self._validation:
            raise InputError(f"{title} validation split is empty. Give it more pieces.")
        learned = {_content(piece) for piece in (*self._train.values(), *self._validation.values())}
        self._tests = self._checked(splits, title, learned)
        self._further = {
            name: self._checked(_splits(dataset), f"{recipe.name}: evaluate.{name}: its", learned)
            for name, dataset in recipe.evaluate.items()
        }

    def losses(self) -> dict[str, Loss]:
        shapes = self._pipeline.shapes
        return {
            name: masked(name, loss, self._types[name], shapes.labels[name]) if name in self._types else loss
            for name, loss in self._pipeline.model.losses(shapes).items()
        }

    def check_outputs(self, names: Collection[str]) -> None:
        """Any will do: an analyser takes what it needs."""

    def data(self, start: ModelFolder | None) -> TrainingData:
        settings = self._recipe.train
        train, validation = (
            NoteClips(self._pipeline, list(pieces.values()), settings.clip_notes, settings.batch_size)
            for pieces in (self._train, self._validation)
        )
        batches, probe = partial(train.augmented, self._recipe.seed), train.clean(TRAIN_PROBE_CLIPS)
        return TrainingData(batches, len(train.places), probe, validation.clean(VALIDATION_CLIPS), self._mean)

    def test_scores(self, model: Path) -> dict[str, Any]:
        opened = NoteModel(model, registry=self._registry)
        scores = self._set_scores(opened, self._tests)
        titles = {self._key(name): f"{name} {MEASURES[label.kind][1]}" for name, label in self._types.items()}
        return {
            **NOTES.marks({key: title for key, title in titles.items() if key in scores}),
            **scores,
            "evaluate": {name: self._set_scores(opened, pieces) for name, pieces in self._further.items()},
        }

    def validation_score(self, model: Path) -> float:
        opened = NoteModel(model, registry=self._registry)
        return self._mean(*_pooled([self._compared(opened, one) for one in self._validation.values()]))

    def illustrate(self, run: Path) -> Figure:
        piece = next(iter(self._tests.values()))
        true, found = self._compared(NoteModel(run, registry=self._registry), piece)
        return draw_note_labels(piece.performance.notes, true, found, self._types)

    def _checked(self, splits: NoteSplits, title: str, learned: Collection[int]) -> dict[str, NoteExample]:
        """The test pieces that training does not use."""
        if not (tests := _played(splits.test)):
            raise InputError(f"{title} test split is empty. Give it more pieces.")
        for name in [name for name, piece in tests.items() if _content(piece) in learned]:
            _log.warning("%s: is left out of the test, as training uses it too.", name)
            del tests[name]
        if not tests:
            raise InputError(f"{title} test split holds only pieces that training uses too. Give it others.")
        for piece in tests.values():  # A bad label would otherwise show only after the training.
            self._pipeline.labels(piece)
        return tests

    def _compared(self, model: NoteModel, piece: NoteExample) -> tuple[dict[str, Array], dict[str, Array]]:
        """The labels that the model predicts, `[notes, 1]`, and its outputs for the whole piece."""
        found, labels = model.predict(piece.performance), self._pipeline.labels(piece)
        return {name: label[:, None] for name, label in labels.items() if name in found}, found

    def _set_scores(self, model: NoteModel, pieces: Mapping[str, NoteExample]) -> dict[str, Any]:
        compared = {name: self._compared(model, piece) for name, piece in pieces.items()}
        files = {name: self._scores(*sides) for name, sides in compared.items()}
        return {**self._scores(*_pooled(list(compared.values()))), "files": files}

    def _scores(self, true: Mapping[str, Array], found: Mapping[str, Array]) -> dict[str, float | None]:
        """None for a label that no note has."""
        scores = {}
        for name, label in true.items():
            known, kind = label[..., 0] != UNKNOWN, self._types[name].kind
            scores[self._key(name)] = (
                label_score(kind, label[known], found[name][known]) if known.any() else None
            )
        return scores

    def _mean(self, true: Mapping[str, Array], found: Mapping[str, Array]) -> float:
        if not (scores := [score for score in self._scores(true, found).values() if score is not None]):
            raise InputError(
                f"{self._recipe.name}: no note of the validation split has a label that the model predicts. "
                "Give it labelled pieces."
            )
        return fmean(scores)

    def _key(self, name: str) -> str:
        return f"{name}_{MEASURES[self._types[name].kind][0]}"


def _splits(dataset: NoteDataset) -> NoteSplits:
    splits = dataset.splits()
    parts = (splits.train, splits.validation, splits.test) if isinstance(splits, NoteSplits) else [None]
    if not all(isinstance(part, Mapping) and _are_examples(part.values()) for part in parts):
        raise PluginError("A dataset of notes must give NoteSplits, each a dict from names to NoteExample.")
    return splits


def _are_examples(pieces: Iterable[object]) -> bool:
    return all(isinstance(piece, NoteExample) for piece in pieces)


def _played(pieces: Mapping[str, NoteExample]) -> dict[str, NoteExample]:
    return {name: piece for name, piece in pieces.items() if len(piece)}


def _content(piece: NoteExample) -> int:
    notes = piece.performance.notes
    return hash((notes.onset.tobytes(), notes.pitch.tobytes()))


def _pooled(pieces: Sequence[Sequence[Mapping[str, Array]]]) -> list[dict[str, Array]]:
    """The labels of all the pieces end to end, and likewise the outputs."""
    return [joined(side) for side in zip(*pieces, strict=True)]
