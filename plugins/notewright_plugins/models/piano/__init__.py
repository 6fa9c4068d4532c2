"""The key-sharing network of the shipped models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from notewright import Shapes
from notewright.components import KerasModel
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.options import Count
from notewright_plugins.models.label_ranges import require_unit_ranges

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
        if not _covers_keyboard(shapes.lowest_pitch, shapes.bins):
            raise ValueError("it needs features pooled by pitch that cover the keyboard, 21 to 108")
        for name, columns in shapes.labels.items():
            if columns > 1 and not _covers_keyboard(shapes.label_types[name].lowest_pitch, columns):
                raise ValueError(
                    f"it needs labels of one column, or of one for each key, and '{name}' is neither"
                )
        require_unit_ranges(shapes)

    def build(self, shapes: Shapes) -> KerasModel:
        from notewright_plugins.models.piano.network import build

        return build(self, shapes)

    def losses(self, shapes: Shapes) -> Mapping[str, str | Callable[[Any, Any], Any]]:
        from notewright_plugins.models.piano.losses import LOSSES

        return {name: LOSSES.get(name, "binary_crossentropy") for name in shapes.labels}


def _covers_keyboard(lowest_pitch: int | None, semitones: int) -> bool:
    return lowest_pitch is not None and lowest_pitch <= LOWEST_KEY <= lowest_pitch + semitones - KEYS
