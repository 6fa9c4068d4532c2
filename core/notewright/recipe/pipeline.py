"""A recipe's components, built, and the path that an example takes through them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from notewright.arrays import Array, Rng, choose
from notewright.components import Augmenter, Dataset, Decoder, Extractor, KerasModel, Labeler, Model
from notewright.data import Audio, AudioExample, FeatureExample, Label, NoteExample, Shapes
from notewright.errors import PluginError, suggest
from notewright.performance import Performance
from notewright.registry.abilities import Abilities


@dataclass(frozen=True)
class Step:
    """An augmenter under its recipe name, with the chance that it touches an example."""

    name: str
    augmenter: Augmenter
    probability: float = 1.0

    def __call__[Example: (AudioExample, FeatureExample, NoteExample)](
        self, example: Example, rng: Rng
    ) -> list[Example]:
        """An augmenter that enumerates turns one example into several."""
        touched = self.probability == 1 or rng.random() < self.probability
        if touched is False:
            return [example]
        result = self.augmenter(example, rng)
        # Under tracing the draw is not known yet, so both outcomes are computed.
        results = result if isinstance(result, list) else [choose(touched, result, example)]
        if not all(isinstance(one, type(example)) for one in results):
            raise PluginError(
                f"The augmenter '{self.name}' must return the {type(example).__name__} that it makes."
            )
        if isinstance(example, FeatureExample):
            return [replace(one, stated=example.stated) for one in results]
        return results


def augment[Example: (AudioExample, FeatureExample, NoteExample)](
    example: Example, steps: Sequence[Step], rng: Rng
) -> list[Example]:
    """Runs the steps in order."""
    examples = [example]
    for step in steps:
        examples = [result for one in examples for result in step(one, rng)]
    return examples


@dataclass(frozen=True)
class Pipeline:
    """dataset -> audio augmenters -> extractor, labeler -> feature augmenters -> model -> decoder."""

    dataset: Dataset
    audio_steps: Sequence[Step]
    extractor: Extractor
    labeler: Labeler
    feature_steps: Sequence[Step]
    model: Model
    decoder: Decoder

    @property
    def traceable(self) -> bool:
        """Whether JAX can compile everything from the dataset to the batch."""
        augmenters = [step.augmenter for step in (*self.audio_steps, *self.feature_steps)]
        parts = (self.dataset, self.extractor, self.labeler, *augmenters)
        return all(Abilities.of(part).traceable for part in parts)

    @property
    def reach(self) -> int:
        return self.model.reach

    def build(self) -> KerasModel:
        return self.model.build(self.shapes)

    def featurise(self, example: AudioExample) -> FeatureExample:
        features = self.extractor(example.audio)
        labels = self.labeler(example.performance, features.grid, len(features.values))
        return FeatureExample(features, labels, self._stated)

    @cached_property
    def shapes(self) -> Shapes:
        """Found by passing one frame of silence through the extractor and the labeler."""
        grid, channels = self.extractor.grid, self.dataset.channels
        silence = Audio(np.zeros((grid.hop, channels), np.float32), grid.rate)
        probe = self.featurise(AudioExample(silence, Performance()))
        _, bins, depth = probe.features.values.shape
        labels = {name: label.shape[1] for name, label in probe.labels.items()}
        return Shapes(grid, bins, depth, probe.features.lowest_pitch, channels, labels, self._stated)

    def check_labels(self) -> None:
        """Raises `ValueError` if what the labeler states does not suit its labels."""
        for name, label in self._stated.items():
            if name not in self.shapes.labels:
                raise ValueError(
                    f"it states '{name}', which it does not give. {suggest(name, self.shapes.labels)}"
                )
            if label.kind == "class":
                raise ValueError(f"'{name}' is of classes. For frames, give each class a binary column.")
            if not label.range[0] <= 0 <= label.range[1]:
                raise ValueError(f"the range of '{name}' must include 0, which is the label of silence.")

    @cached_property
    def _stated(self) -> dict[str, Label]:
        return stated_labels(self.labeler)


def stated_labels(labeler: object) -> dict[str, Label]:
    stated = Abilities.of(labeler).label_types or {}
    if not isinstance(stated, Mapping) or not all(isinstance(one, Label) for one in stated.values()):
        raise PluginError("The labeler's label_types must be a dict from names to notewright.data.Label.")
    return dict(stated)


def check_ranges(labels: Mapping[str, Array], stated: Mapping[str, Label]) -> None:
    for name, label in stated.items():
        if not label.holds(values := labels[name]):
            expected = "whole numbers" if label.kind == "class" else "values"
            raise PluginError(
                f"The labeler gave '{name}' from {values.min():g} to {values.max():g}, but states {expected} "
                f"from {label.range[0]:g} to {label.range[1]:g}. Correct the labels, or its label_types."
            )
