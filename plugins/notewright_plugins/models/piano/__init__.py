"""The key-sharing network of the shipped models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from notewright import Shapes
from notewright.components import KerasModel
from notewright.instruments import KEYS, LOWEST_KEY, PITCHES
from notewright.options import Count

PEDAL_DILATIONS = (1, 3, 9)


@dataclass(frozen=True)
class PianoNetwork:
    """A convolutional network in which all 88 keys share their weights.

    Each key gathers the features at its partials. Residual blocks then mix over time and over musical
    intervals. Before the last two, a branch that hears the whole keyboard finds the pedal and tells the keys.

    channels: the width of the blocks.
    dilations: for each block, the distance in frames between its three taps.
    stem_channels: the features that a key gathers from each partial.
    mixed_channels: how many channels of a block are mixed across keys.
    pedal_channels: the width of the whole-keyboard branch.
    fixed_statistics: training keeps the batch normalisation's statistics. It is for going on from trained
        weights in small batches, where it is also faster.
    """

    channels: Count = 48
    dilations: tuple[Count, ...] = (1, 2, 4, 8, 16, 1)
    stem_channels: Count = 16
    mixed_channels: Count = 16
    pedal_channels: Count = 48
    fixed_statistics: bool = False

    def __post_init__(self) -> None:
        if self.mixed_channels > self.channels:
            raise ValueError("mixed_channels cannot be more than channels")

    @property
    def reach(self) -> int:
        return 1 + sum(self.dilations) + sum(PEDAL_DILATIONS)

    def check(self, shapes: Shapes) -> None:
        lowest = shapes.lowest_pitch
        if lowest is None or lowest > LOWEST_KEY or lowest + shapes.bins < LOWEST_KEY + KEYS:
            raise ValueError("it needs features pooled by pitch that cover the keyboard, 21 to 108")
        if not set(shapes.labels.values()) <= {1, KEYS, PITCHES}:
            raise ValueError("it needs labels of 1, 88 or 128 columns")

    def build(self, shapes: Shapes) -> KerasModel:
        from notewright_plugins.models.piano.network import build

        return build(self, shapes)

    def losses(self, shapes: Shapes) -> Mapping[str, str | Callable[[Any, Any], Any]]:
        from notewright_plugins.models.piano.losses import LOSSES

        return {name: LOSSES.get(name, "binary_crossentropy") for name in shapes.labels}
