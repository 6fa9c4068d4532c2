"""The source paper's three networks, as we interpret them: each gives one row of labels for a frame."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Interval, MinLen

from notewright import Shapes
from notewright.components import KerasModel
from notewright.instruments import PITCHES
from notewright.options import Count
from notewright_plugins.models.label_ranges import require_unit_ranges

_RARE = -3  # the logit from which outputs start, since most labels are off


@dataclass(frozen=True)
class ModelA:
    """Model A: dense layers on one spectrogram frame.

    units: the width of each dense layer.
    activation: of every hidden layer.
    dropout: the share of the inputs to the output layer, and between dense layers, that training drops.
    """

    units: tuple[Count, ...] = (512, 512)
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid"] = "relu"
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.1

    @property
    def reach(self) -> int:
        return 0

    def check(self, shapes: Shapes) -> None:
        require_unit_ranges(shapes)

    def build(self, shapes: Shapes) -> KerasModel:
        from notewright.networks.backend import keras

        layers = keras.layers
        features = keras.Input((None, shapes.bins, shapes.channels), name="features")
        x = self._convolve(features)
        # Where convolutions end in a bin for each column, every pitch is read from its own bin.
        by_pitch = x is not features and not self.units and _bins_are_columns(shapes)
        if not by_pitch:
            x = layers.Reshape((-1, x.shape[2] * x.shape[3]))(x)
        for index, units in enumerate(self.units):
            x = layers.Dropout(self.dropout)(x) if index else x
            x = layers.Dense(units, self.activation, name=f"dense{index}")(x)
        x = layers.Dropout(self.dropout)(x)
        outputs = {}
        for name, columns in shapes.labels.items():
            rare = keras.initializers.Constant(_RARE)
            logits = layers.Dense(1 if by_pitch else columns, bias_initializer=rare, name=f"head_{name}")(x)
            logits = layers.Reshape((-1, columns))(logits)
            outputs[name] = layers.Activation("sigmoid", dtype="float32", name=name)(logits)
        return keras.Model(features, outputs)

    def losses(self, shapes: Shapes) -> dict[str, str]:
        return dict.fromkeys(shapes.labels, "binary_crossentropy")

    def _convolve(self, features: Any) -> Any:
        """What the dense layers see of each frame: `[batch, frames, bins, channels]`."""
        return features


@dataclass(frozen=True)
class ModelB(ModelA):
    """Model B: a small convolutional network on a window of frames.

    One wide convolution along frequency finds the partials, and the others follow them through time.

    units: the width of each dense layer after the convolutions; these see all the bins at once.
    activation: of every hidden layer.
    dropout: the share of the inputs to the output layer, and between dense layers, that training drops.
    context_frames: the window, an odd number of frames centred on the one that is labelled.
    span_bins: the width of the first convolution.
    filters: the channels of the first convolution, and of each along time; these share the window.
    intervals: for each, one more convolution, which compares bins that far apart.
    """

    units: tuple[Count, ...] = ()
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.0
    context_frames: Count = 49
    span_bins: Count = 57
    filters: Annotated[tuple[Count, ...], MinLen(2)] = (32, 16, 16, 16, 16, 16)
    intervals: tuple[Count, ...] = (12, 1)

    def __post_init__(self) -> None:
        if self.context_frames % 2 == 0:
            raise ValueError("context_frames must be odd, so that the window has a centre")

    @property
    def reach(self) -> int:
        return self.context_frames // 2

    def _convolve(self, features: Any) -> Any:
        from notewright.networks.backend import keras

        def layer(x: Any, filters: int, size: tuple[int, int], dilation: tuple[int, int] = (1, 1)) -> Any:
            options = {"padding": "same", "dilation_rate": dilation, "activation": self.activation}
            y = keras.layers.Conv2D(filters, size, **options)(x)
            return keras.layers.Add()([x, y]) if filters == x.shape[-1] else y

        # Each layer along time doubles the reach of those before it, so the window has no holes.
        wide, first, *others = self.filters
        dilations, near = [], self.reach
        for _ in others:
            dilations.append(near // 2)
            near -= near // 2
        x = layer(layer(features, wide, (1, self.span_bins)), first, (2 * near + 1, 1))
        for interval in self.intervals:
            x = layer(x, first, (1, 3), (1, interval))
        for filters, dilation in zip(others, reversed(dilations), strict=True):
            x = layer(x, filters, (3 if dilation else 1, 1), (dilation or 1, 1))
        return x


@dataclass(frozen=True)
class ModelC(ModelB):
    """Model C: a deeper convolutional network on a wider window of frames.

    It is model B with more layers, both along time and across musical intervals.

    units: the width of each dense layer after the convolutions; these see all the bins at once.
    activation: of every hidden layer.
    dropout: the share of the inputs to the output layer, and between dense layers, that training drops.
    context_frames: the window, an odd number of frames centred on the one that is labelled.
    span_bins: the width of the first convolution.
    filters: the channels of the first convolution, and of each along time; these share the window.
    intervals: for each, one more convolution, which compares bins that far apart.
    """

    context_frames: Count = 65
    filters: Annotated[tuple[Count, ...], MinLen(2)] = (32, 16, 16, 16, 16, 16, 16)
    intervals: tuple[Count, ...] = (12, 19, 7, 1)


def _bins_are_columns(shapes: Shapes) -> bool:
    lowest = {shapes.lowest_pitch, *(label.lowest_pitch for label in shapes.label_types.values())}
    return lowest == {0} and {shapes.bins, *shapes.labels.values()} == {PITCHES}
