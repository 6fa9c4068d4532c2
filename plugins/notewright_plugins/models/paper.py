"""The source paper's three networks, as we interpret them: each gives one row of labels for a frame."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Interval, MinLen

from notewright import Shapes
from notewright.components import KerasModel
from notewright.options import Count


@dataclass(frozen=True)
class ModelA:
    """Model A: dense layers on one spectrogram frame.

    units: the width of each dense layer.
    activation: of every hidden layer.
    dropout: the share of each dense layer's outputs that training drops.
    """

    units: tuple[Count, ...] = (512, 512)
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid"] = "relu"
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.1

    @property
    def reach(self) -> int:
        return 0

    def build(self, shapes: Shapes) -> KerasModel:
        from notewright.backend import keras

        layers = keras.layers
        features = keras.Input((None, shapes.bins, shapes.channels), name="features")
        x = self._window(features)
        x = layers.Reshape((-1, x.shape[2] * x.shape[3]))(x)
        for index, units in enumerate(self.units):
            x = layers.Dense(units, self.activation, name=f"dense{index}")(x)
            x = layers.Dropout(self.dropout)(x)
        rare = keras.initializers.Constant(-3)
        outputs = {
            name: layers.Dense(columns, "sigmoid", bias_initializer=rare, dtype="float32", name=name)(x)
            for name, columns in shapes.labels.items()
        }
        return keras.Model(features, outputs)

    def losses(self, shapes: Shapes) -> dict[str, str]:
        return dict.fromkeys(shapes.labels, "binary_crossentropy")

    def _window(self, features: Any) -> Any:
        """What the dense layers see of each frame: `[batch, frames, bins, channels]`."""
        return features


@dataclass(frozen=True)
class ModelB(ModelA):
    """Model B: a small convolutional network on a window of frames, then dense layers.

    units: the width of each dense layer.
    activation: of every hidden layer.
    dropout: the share of each dense layer's outputs that training drops.
    context_frames: the window, an odd number of frames centred on the one that is labelled.
    filters: the channels of each convolution; they share the window between them.
    """

    units: tuple[Count, ...] = (384,)
    context_frames: Count = 9
    filters: Annotated[tuple[Count, ...], MinLen(1)] = (8,)

    def __post_init__(self) -> None:
        if self.context_frames % 2 == 0:
            raise ValueError("context_frames must be odd, so that the window has a centre")

    @property
    def reach(self) -> int:
        return self.context_frames // 2

    def _window(self, features: Any) -> Any:
        from notewright.backend import keras

        x = features
        share, extra = divmod(self.reach, len(self.filters))
        for index, filters in enumerate(self.filters):
            size = (2 * (share + (index < extra)) + 1, 3)
            x = keras.layers.Conv2D(
                filters, size, padding="same", activation=self.activation, name=f"conv{index}"
            )(x)
        return x


@dataclass(frozen=True)
class ModelC(ModelB):
    """Model C: a deeper convolutional network on a wider window of frames, then dense layers.

    units: the width of each dense layer.
    activation: of every hidden layer.
    dropout: the share of each dense layer's outputs that training drops.
    context_frames: the window, an odd number of frames centred on the one that is labelled.
    filters: the channels of each convolution; they share the window between them.
    """

    units: tuple[Count, ...] = (384, 384)
    context_frames: Count = 13
    filters: Annotated[tuple[Count, ...], MinLen(1)] = (8, 8, 8)
