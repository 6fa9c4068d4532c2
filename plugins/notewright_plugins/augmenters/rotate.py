"""Rotation of the spectrogram by any angle."""

from dataclasses import dataclass

import numpy as np

from notewright import FeatureExample, Shapes
from notewright.arrays import Rng
from notewright.options import Range
from notewright_plugins.augmenters.label_layout import require_column_for_each_bin, require_no_events
from notewright_plugins.augmenters.warp import warp


@dataclass(frozen=True)
class Rotate:
    """Turns features and labels about their centre, by any angle. The corners are lost.

    degrees: the range of the angle, with a frame as long as a semitone is high. A positive angle makes a
        held note rise.
    """

    degrees: Range[float] = (-10.0, 10.0)

    stages = ("features",)

    def check(self, shapes: Shapes) -> None:
        require_no_events(shapes, "Rotation", "Use the labeler mnpm.")
        require_column_for_each_bin(shapes, "Rotation")

    def __call__(self, example: FeatureExample, rng: Rng) -> FeatureExample:
        angle = np.radians(rng.uniform(*self.degrees))
        cos, sin = np.cos(angle), np.sin(angle)
        return warp(example, np.array([[cos, sin], [-sin, cos]]))
