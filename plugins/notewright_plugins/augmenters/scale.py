"""Scaling of the spectrogram along both axes."""

from dataclasses import dataclass

import numpy as np

from notewright import FeatureExample, Shapes
from notewright.arrays import Rng
from notewright.options import Positive, Range
from notewright_plugins.augmenters.label_layout import require_column_for_each_bin, require_no_events
from notewright_plugins.augmenters.warp import warp


@dataclass(frozen=True)
class Scale:
    """Zooms features and labels about their centre, in time and pitch alike. The size stays.

    factor: the range of the magnification. Above 1 the edges are lost; below 1 silence comes in.
    """

    factor: Range[Positive] = (0.9, 1.1)

    stages = ("features",)

    def check(self, shapes: Shapes) -> None:
        require_no_events(shapes, "Scaling", "Use the labeler mnpm.")
        require_column_for_each_bin(shapes, "Scaling")

    def __call__(self, example: FeatureExample, rng: Rng) -> FeatureExample:
        return warp(example, np.eye(2) / rng.uniform(*self.factor))
