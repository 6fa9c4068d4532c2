"""A plugin for the task `notes`. Its rules are simple enough to learn in a moment."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from notewright import Notes, Performance, Registry, hookimpl
from notewright.components import NoteSplits
from notewright.data import Label, NoteExample
from notewright.networks.backend import keras
from notewright.networks.runtime import NoteModel
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN

LENGTHS = np.array([0.1, 0.25, 0.5])
SPLIT = 60


def compose(rng, count):
    """The left hand plays below `SPLIT`, and a third of the notes do not say so."""
    onset, pitch, length = np.arange(count) / 4, rng.integers(36, 84, count), rng.integers(3, size=count)
    hand = np.where(rng.random(count) < 1 / 3, UNKNOWN, np.where(pitch < SPLIT, LEFT_HAND, RIGHT_HAND))
    notes = Notes.from_arrays(onset, onset + LENGTHS[length], pitch, rng.integers(30, 110, count), hand=hand)
    return NoteExample(Performance(notes), {"length": length})


@dataclass(frozen=True)
class Pieces:
    """Some are shorter than a clip, and most end within one."""

    seed: int = 0
    for_task = "notes"

    def splits(self):
        rng = np.random.default_rng(self.seed)
        sizes = {"train": [0, 5, 300, 410, 90], "validation": [70, 9], "test": [200, 33]}
        return NoteSplits(
            *({f"{name} {size}": compose(rng, size) for size in split} for name, split in sizes.items())
        )


class Endless(Pieces):
    def splits(self):
        return replace(super().splits(), train={})

    def draw(self, rng, notes):
        return compose(rng, notes)


class Played:
    for_task = "notes"

    def __call__(self, performance):
        notes = performance.notes
        held = np.log(notes.release - notes.onset)
        return np.column_stack([(notes.pitch - 60) / 6, 2 * held + 3, (notes.velocity - 70) / 25])


class Written:
    for_task = "notes"
    label_types: ClassVar = {
        "hand": Label.categorical(["right", "left"]),
        "length": Label.categorical(3),
        "rises": Label("binary"),
        "touch": Label("value", (-3, 3)),
        "finger": Label.categorical(5),
    }

    def __call__(self, example):
        notes = example.performance.notes
        return {
            "hand": notes.stated("hand"),
            "length": example.annotations["length"],
            "rises": np.r_[UNKNOWN, np.diff(notes.pitch) > 0],
            "touch": (notes.velocity - 70) / 25,
        }


@dataclass(frozen=True)
class Tagger:
    """It leaves out the label `finger`."""

    width: int = 24
    for_task = "notes"

    def build(self, shapes):
        notes = keras.Input((None, shapes.features))
        x = keras.layers.Dropout(0.05)(
            keras.layers.Conv1D(self.width, 3, padding="same", activation="relu")(notes)
        )
        heads = {"hand": "softmax", "length": None, "rises": "sigmoid", "touch": None}
        return keras.Model(
            notes, {name: keras.layers.Dense(shapes.labels[name], heads[name])(x) for name in heads}
        )

    def losses(self, shapes):
        return {
            "hand": "sparse_categorical_crossentropy",
            "length": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            "rises": "binary_crossentropy",
            "touch": "mse",
        }


class Drop:
    stages = ("notes",)

    def __call__(self, example, rng):
        return example.select(rng.random(len(example)) > 0.2)


@dataclass(frozen=True)
class Hands:
    model: str

    def __call__(self, performance):
        outputs = NoteModel(self.model, registry=Registry([Hooks()])).predict(performance)
        return replace(performance, hands=outputs["hand"].argmax(axis=1))


class Hooks:
    """`changes` takes the place of components, by their names."""

    def __init__(self, **changes):
        self.changes = changes

    def _with_changes(self, **factories):
        return {name: self.changes.get(name, factory) for name, factory in factories.items()}

    @hookimpl
    def notewright_datasets(self):
        return self._with_changes(pieces=Pieces, endless_pieces=Endless)

    @hookimpl
    def notewright_extractors(self):
        return self._with_changes(played=Played)

    @hookimpl
    def notewright_labelers(self):
        return self._with_changes(written=Written)

    @hookimpl
    def notewright_augmenters(self):
        return self._with_changes(drop=Drop)

    @hookimpl
    def notewright_models(self):
        return self._with_changes(tagger=Tagger)

    @hookimpl
    def notewright_analysers(self):
        return {"tagged_hands": Hands}
