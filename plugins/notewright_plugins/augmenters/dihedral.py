"""The paper's lossless augmentation: the symmetries of a line, a square or a cube."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from notewright import FeatureExample, Shapes
from notewright.arrays import Array, Rng
from notewright.errors import suggest
from notewright_plugins.augmenters.label_layout import (
    require_column_for_each_bin,
    require_no_events,
    require_semitone_bins,
)
from notewright_plugins.augmenters.symmetry import Symmetry, symmetries

TIME, FREQUENCY = 0, 1
SUBGROUPS: dict[str, Callable[[Symmetry], bool]] = {
    "all": lambda symmetry: True,
    "flips": lambda symmetry: not symmetry.swaps_axes,
    "rotations": lambda symmetry: symmetry.is_rotation,
}


@dataclass(frozen=True)
class Dihedral:
    """Flips and turns features without loss: 2 symmetries in 1-D, 8 in 2-D, 48 in 3-D.

    dimensions: 1 is time (t); 2 adds frequency (f); 3 adds the channels (c) of stereo or surround audio.
    elements: `all`, `flips`, `rotations`, or a list such as `[+t+f, -t+f, +f+t]`. A name says, for each axis
        of the result, which axis of the input runs along it, forwards (+) or backwards (-).
    draw: `random` picks one element for each example; `all` makes an example with each.
    labels: `follow` moves them with the features; `keep` leaves them. Unless set, they follow in 1-D and
        2-D, and are kept in 3-D.
    """

    dimensions: Literal[1, 2, 3] = 2
    elements: Literal["all", "flips", "rotations"] | tuple[str, ...] = "all"
    draw: Literal["random", "all"] = "random"
    labels: Literal["follow", "keep"] | None = None

    stages = ("features",)

    def __post_init__(self) -> None:
        if self.dimensions == 3 and self.labels == "follow":
            raise ValueError("Labels have no channel axis, so they cannot follow in 3-D. Leave out 'labels'.")
        if not self.chosen:
            raise ValueError("The list of elements is empty. Name at least one, or use 'all'.")

    @cached_property
    def chosen(self) -> tuple[Symmetry, ...]:
        group = symmetries(self.dimensions)
        if isinstance(self.elements, str):
            return tuple(filter(SUBGROUPS[self.elements], group))
        by_name = {symmetry.name: symmetry for symmetry in group}
        for name in self.elements:
            if name not in by_name:
                raise ValueError(f"{name!r} is no element in {self.dimensions}-D. {suggest(name, by_name)}")
        return tuple(by_name[name] for name in self.elements)

    @property
    def keeps_labels(self) -> bool:
        return self.dimensions == 3 or self.labels == "keep"

    @cached_property
    def _swaps_axes(self) -> bool:
        return any(symmetry.swaps_axes for symmetry in self.chosen)

    def check(self, shapes: Shapes) -> None:
        if self.dimensions == 3:
            if shapes.channels < 2 or shapes.channels != shapes.audio_channels:
                raise ValueError(
                    "3-D symmetries need two or more audio channels and a feature channel for each, not"
                    f" {shapes.audio_channels} and {shapes.channels}. Use stereo data, and an extractor that"
                    " keeps the channels and has one window."
                )
            return
        if self._swaps_axes:
            require_semitone_bins(shapes, "Swapping time and frequency", "Or set 'elements: flips'.")
        if self.keeps_labels:
            return
        if any(symmetry.moves(TIME) for symmetry in self.chosen):
            require_no_events(shapes, "Turning the time axis", "Use 'reverse' on the audio instead.")
        if self._swaps_axes:
            require_column_for_each_bin(shapes, "Swapping time and frequency")
        elif any(symmetry.moves(FREQUENCY) for symmetry in self.chosen):
            _require_one_middle_pitch(shapes)

    def __call__(self, example: FeatureExample, rng: Rng) -> FeatureExample | list[FeatureExample]:
        _, bins, channels = example.features.values.shape
        side = None
        if self.dimensions == 3:
            side = channels
        elif self._swaps_axes:
            side, example = bins, _fill_last_tile(example, bins)
        if self.draw == "all":
            return [self._transform(example, symmetry, side) for symmetry in self.chosen]
        return self._transform(example, self.chosen[rng.integers(len(self.chosen))], side)

    def _transform(self, example: FeatureExample, symmetry: Symmetry, side: int | None) -> FeatureExample:
        labels = example.labels
        if not self.keeps_labels:
            labels = {name: symmetry.apply(label, side) for name, label in labels.items()}
        values = symmetry.apply(example.features.values, side)
        return FeatureExample(replace(example.features, values=values), labels)


def _require_one_middle_pitch(shapes: Shapes) -> None:
    if shapes.lowest_pitch is None:
        return
    for name, columns in shapes.labels.items():
        lowest = shapes.label_types[name].lowest_pitch
        if lowest is None and columns > 1 and name in shapes.stated:
            raise ValueError(f"The columns of '{name}' are not pitches, so cannot flip. Set 'labels: keep'.")
        lowest = shapes.lowest_pitch if lowest is None else lowest
        if columns > 1 and 2 * lowest + columns != 2 * shapes.lowest_pitch + shapes.bins:
            raise ValueError(
                f"Flipping frequency would part '{name}' from the features, as their middle pitches differ."
                " Give the extractor the labels' range of pitches, or use 'pitch_shift'."
            )


def _fill_last_tile(example: FeatureExample, side: int) -> FeatureExample:
    features = example.features
    missing = -len(features.values) % side
    if not missing:
        return example

    def padded(array: Array, value: float) -> Array:
        return np.concatenate([array, np.full((missing, *array.shape[1:]), value, array.dtype)])

    labels = {name: padded(label, 0) for name, label in example.labels.items()}
    return FeatureExample(replace(features, values=padded(features.values, features.silence)), labels)
