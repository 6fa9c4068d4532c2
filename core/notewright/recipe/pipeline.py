"""A recipe's components, built, and the path that an example takes through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from notewright.arrays import Rng, choose
from notewright.components import Augmenter, Dataset, Decoder, Extractor, Labeler, Model
from notewright.data import Audio, AudioExample, FeatureExample, Shapes
from notewright.performance import Performance

_Example = TypeVar("_Example", AudioExample, FeatureExample)


@dataclass(frozen=True)
class Step:
    """An augmenter under its recipe name, with the chance that it touches an example."""

    name: str
    augmenter: Augmenter
    probability: float = 1.0

    def __call__(self, example: _Example, rng: Rng) -> list[_Example]:
        """An augmenter that enumerates turns one example into several."""
        touched = self.probability == 1 or rng.random() < self.probability
        if touched is False:
            return [example]
        result = self.augmenter(example, rng)
        # Under tracing the draw is not known yet, so both outcomes are computed.
        return result if isinstance(result, list) else [choose(touched, result, example)]


def augment(example: _Example, steps: Sequence[Step], rng: Rng) -> list[_Example]:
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
        return all(getattr(part, "traceable", False) for part in parts)

    def featurise(self, example: AudioExample) -> FeatureExample:
        features = self.extractor(example.audio)
        labels = self.labeler(example.performance, features.grid, len(features.values))
        return FeatureExample(features, labels)

    @cached_property
    def shapes(self) -> Shapes:
        """Found by passing one frame of silence through the extractor and the labeler."""
        grid, channels = self.extractor.grid, self.dataset.channels
        silence = Audio(np.zeros((grid.hop, channels), np.float32), grid.rate)
        probe = self.featurise(AudioExample(silence, Performance()))
        _, bins, depth = probe.features.values.shape
        labels = {name: label.shape[1] for name, label in probe.labels.items()}
        return Shapes(grid, bins, depth, probe.features.lowest_pitch, channels, labels)
