"""Dilation of the spectrogram along time."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Interval

from notewright import FeatureExample, Shapes
from notewright.arrays import Array, Rng
from notewright.options import Range
from notewright_plugins.augmenters.label_layout import require_no_events


@dataclass(frozen=True)
class Stretch:
    """Makes features and labels longer or shorter in time, at the same pitch.

    factor: the range of the new length over the old, from 0.1 to 10.
    """

    factor: Range[Annotated[float, Interval(ge=0.1, le=10)]] = (0.8, 1.25)

    stages = ("features",)

    def check(self, shapes: Shapes) -> None:
        require_no_events(shapes, "Stretching", "Use 'pitch_shift' on the audio instead.")

    def __call__(self, example: FeatureExample, rng: Rng) -> FeatureExample:
        values = example.features.values
        last = len(values) - 1
        frames = max(1, round(len(values) * rng.uniform(*self.factor)))
        source = ((np.arange(frames) + 0.5) * len(values) / frames - 0.5).clip(0, last)
        before, weight = source.astype(int), (source % 1).astype(np.float32)
        after = np.minimum(before + 1, last)

        def resampled(array: Array) -> Array:
            start = array[before]
            return np.asarray(start + ((array[after] - start).T * weight).T)

        labels = {name: resampled(label) for name, label in example.labels.items()}
        return FeatureExample(replace(example.features, values=resampled(values)), labels)
