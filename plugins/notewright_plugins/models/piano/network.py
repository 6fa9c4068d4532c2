"""The piano network's layout."""

from typing import Any

from notewright import Shapes
from notewright.backend import keras
from notewright.components import KerasModel
from notewright.performance import KEYS, LOWEST_KEY, PITCHES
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
    features = keras.Input((None, shapes.bins, shapes.channels), name="features")
    x = _unit(features, "stem", size.stem_channels, (3, 3))
    x = GatherPartials(LOWEST_KEY - (shapes.lowest_pitch or 0))(x)
    x = KeyBias(name="keys")(_unit(x, "partials", size.channels))
    blocks = list(enumerate(size.dilations))
    for index, dilation in blocks[:-2]:
        x = _block(x, f"block{index}", size, dilation)

    whole = PoolKeys()(x)
    for index, dilation in enumerate(PEDAL_DILATIONS):
        whole = _unit(whole, f"whole{index}", size.pedal_channels, (3, 1), dilation)
    x = layers.Add()([x, _normalised(whole, "whole_to_keys", size.channels, gain=0.1)])

    for index, dilation in blocks[-2:]:
        x = _block(x, f"block{index}", size, dilation)
    x = _unit(x, "last", size.channels)
    per_key = {name: columns for name, columns in shapes.labels.items() if columns > 1}
    per_frame = {name: columns for name, columns in shapes.labels.items() if columns == 1}
    return keras.Model(features, _outputs(x, "head_keys", per_key) | _outputs(whole, "head_whole", per_frame))


def _normalised(
    x: Any, name: str, channels: int, size: tuple[int, int] = (1, 1), dilation: int = 1, gain: float = 1
) -> Any:
    gamma = keras.initializers.Constant(gain)
    x = Convolution(channels, size, dilation, name=name)(x)
    return layers.BatchNormalization(momentum=0.98, gamma_initializer=gamma, name=f"{name}_norm")(x)


def _unit(x: Any, name: str, channels: int, size: tuple[int, int] = (1, 1), dilation: int = 1) -> Any:
    return layers.ReLU()(_normalised(x, name, channels, size, dilation))


def _block(x: Any, name: str, size: PianoNetwork, dilation: int) -> Any:
    timed = _unit(x, f"{name}_time", size.channels, (3, 1), dilation)
    both = layers.Concatenate()([timed, MixIntervals(size.mixed_channels, name=f"{name}_intervals")(timed)])
    return layers.Add()([x, _normalised(both, f"{name}_join", size.channels, gain=0.3)])


def _outputs(x: Any, name: str, labels: dict[str, int]) -> dict[str, Any]:
    if not labels:
        return {}
    logits = layers.Dense(len(labels), bias_initializer=keras.initializers.Constant(-2), name=name)(x)
    beside_keys = {PITCHES: (LOWEST_KEY, PITCHES - LOWEST_KEY - KEYS)}
    return {
        label: Output(channel, beside_keys.get(columns, (0, 0)), name=label)(logits)
        for channel, (label, columns) in enumerate(labels.items())
    }
