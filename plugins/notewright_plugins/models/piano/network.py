"""The piano network's layout."""

from functools import partial
from typing import Any

from notewright import Shapes
from notewright.components import KerasModel
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.networks.backend import keras
from notewright_plugins.models.piano import PEDAL_DILATIONS, PianoNetwork
from notewright_plugins.models.piano.layers import (
    Convolution,
    GatherPartials,
    KeyBias,
    MixIntervals,
    Output,
    PoolKeys,
)

layers = keras.layers


def build(size: PianoNetwork, shapes: Shapes) -> KerasModel:
    convolution = partial(Convolution, fixed_statistics=size.fixed_statistics)

    def unit(x: Any, name: str, channels: int, taps: tuple[int, int] = (1, 1), dilation: int = 1) -> Any:
        return layers.ReLU()(convolution(channels, taps, dilation, name=name)(x))

    def block(x: Any, name: str, dilation: int) -> Any:
        timed = unit(x, f"{name}_time", size.channels, (3, 1), dilation)
        both = layers.Concatenate()(
            [timed, MixIntervals(size.mixed_channels, name=f"{name}_intervals")(timed)]
        )
        return layers.Add()([x, convolution(size.channels, gain=0.3, name=f"{name}_join")(both)])

    features = keras.Input((None, shapes.bins, shapes.channels), name="features")
    x = unit(features, "stem", size.stem_channels, (3, 3))
    x = GatherPartials(LOWEST_KEY - (shapes.lowest_pitch or 0))(x)
    x = KeyBias(name="keys")(unit(x, "partials", size.channels))
    blocks = list(enumerate(size.dilations))
    for index, dilation in blocks[:-2]:
        x = block(x, f"block{index}", dilation)

    whole = PoolKeys()(x)
    for index, dilation in enumerate(PEDAL_DILATIONS):
        whole = unit(whole, f"whole{index}", size.pedal_channels, (3, 1), dilation)
    x = layers.Add()([x, convolution(size.channels, gain=0.1, name="whole_to_keys")(whole)])

    for index, dilation in blocks[-2:]:
        x = block(x, f"block{index}", dilation)
    x = unit(x, "last", size.channels)
    per_key = {name: _beside_keys(shapes, name) for name, columns in shapes.labels.items() if columns > 1}
    per_frame = {name: (0, 0) for name in shapes.labels if name not in per_key}
    return keras.Model(features, _outputs(x, "head_keys", per_key) | _outputs(whole, "head_whole", per_frame))


def _beside_keys(shapes: Shapes, label: str) -> tuple[int, int]:
    """How many of a label's columns lie below the keyboard, and how many above."""
    below = LOWEST_KEY - (shapes.label_types[label].lowest_pitch or 0)
    return below, shapes.labels[label] - KEYS - below


def _outputs(x: Any, name: str, labels: dict[str, tuple[int, int]]) -> dict[str, Any]:
    if not labels:
        return {}
    logits = layers.Dense(len(labels), bias_initializer=keras.initializers.Constant(-2), name=name)(x)
    return {
        label: Output(channel, padding, name=label)(logits)
        for channel, (label, padding) in enumerate(labels.items())
    }
