"""A recipe's components, built, and the path that an example takes through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from notewright.arrays import Rng
from notewright.components import Augmenter, Dataset, Decoder, Extractor, Labeler, Model
from notewright.examples import Audio, AudioExample, FeatureExample, Shapes
from notewright.performance import Performance

_Example = TypeVar("_Example", AudioExample, FeatureExample)


@dataclass(frozen=True)
class Step:
    """An augmenter under its recipe name, with the chance that it touches an example."""

    name: str
    augmenter: Augmenter
    probability: float = 1.0


def augment(example: _Example, steps: Sequence[Step], rng: Rng) -> list[_Example]:
    """Runs the steps in order. An augmenter that enumerates turns one example into several."""
    examples = [example]
    for step in steps:
        results = [step.augmenter(one, rng) if rng.random() < step.probability else one for one in examples]
        examples = [one for result in results for one in (result if isinstance(result, list) else [result])]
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
