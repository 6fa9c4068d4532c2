"""The components of a recipe on notes, with checks of what they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from notewright.arrays import Array
from notewright.components import KerasModel, NoteDataset, NoteExtractor, NoteLabeler, NoteNetwork
from notewright.data import NoteExample, NoteShapes
from notewright.errors import PluginError
from notewright.networks.runtime import note_features
from notewright.performance import UNKNOWN, Notes, Performance
from notewright.recipe.pipeline import Step, check_ranges, stated_labels

_PROBE = Performance(Notes.of([(0, 1, 48), (0, 0.5, 64), (0.5, 1, 67), (1, 2, 72)]))


@dataclass(frozen=True)
class NotePipeline:
    """dataset -> augmenters -> extractor, labeler -> model."""

    dataset: NoteDataset
    steps: Sequence[Step]
    extractor: NoteExtractor
    labeler: NoteLabeler
    model: NoteNetwork

    reach = None  # A piece goes through the network whole.

    def build(self) -> KerasModel:
        return self.model.build(self.shapes)

    @cached_property
    def shapes(self) -> NoteShapes:
        """Found by passing a few notes through the extractor."""
        return NoteShapes(note_features(self.extractor, _PROBE).shape[1], stated_labels(self.labeler))

    def check_labels(self) -> None:
        """Raises `ValueError` if the labeler does not state labels that notes can have."""
        if not self.shapes.label_types:
            raise ValueError("it states no labels. A labeler of notes needs label_types.")
        for name, label in self.shapes.label_types.items():
            if label.range[0] <= UNKNOWN:
                raise ValueError(f"the range of '{name}' must lie above UNKNOWN, which is {UNKNOWN}.")

    def features(self, example: NoteExample) -> Array:
        """`[notes, features]`."""
        return note_features(self.extractor, example.performance, self.shapes.features)

    def labels(self, example: NoteExample) -> dict[str, Array]:
        """`[notes]` for each stated label. One that the labeler leaves out is `UNKNOWN` throughout."""
        stated = self.shapes.label_types
        labels = {name: np.full(len(example), UNKNOWN, np.float32) for name in stated}
        for name, values in self.labeler(example).items():
            if name not in stated:
                raise PluginError(f"The labeler gave '{name}', which is not in its label_types. Add it.")
            if np.shape(values) != (len(example),):
                raise PluginError(
                    f"The labeler gave '{name}' the shape {np.shape(values)} for {len(example)} notes. "
                    "Give one number for each note."
                )
            labels[name][:] = values
        check_ranges({name: values[values != UNKNOWN] for name, values in labels.items()}, stated)
        return labels
