"""The piano network's own layers, on `[batch, frames, keys, channels]`, each beside its ONNX form."""

from typing import Any

import numpy as np

from notewright.instruments import KEYS
from notewright.networks.backend import keras
from notewright.networks.export import Graph

ops = keras.ops
Layer: Any = keras.Layer

PARTIALS = (-24, -19, -12, 0, 12, 19, 24, 28, 31, 34, 36, 38, 40)
"""Semitones from a key to its first ten partials, and to the keys of which it is the second to fourth."""


class Convolution(Layer):  # type: ignore[misc]
    """A convolution and its batch normalisation. The kernel is a matrix, which is what Muon optimises."""

    def __init__(
        self,
        channels: int,
        size: tuple[int, int] = (1, 1),
        dilation: int = 1,
        *,
        gain: float = 1,
        fixed_statistics: bool = False,
        name: str,
    ) -> None:
        super().__init__(name=name)
        self.channels, self.size, self.dilations = channels, size, (dilation, 1)
        self.fixed_statistics = fixed_statistics
        self.norm = keras.layers.BatchNormalization(
            momentum=0.98, gamma_initializer=keras.initializers.Constant(gain), name="norm"
        )

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel_shape = (*self.size, shape[-1], self.channels)
        rows = int(np.prod(self.kernel_shape[:-1]))
        self.kernel = self.add_weight((rows, self.channels), name="kernel", autocast=False)
        self.norm.build(self.compute_output_shape(shape))

    def call(self, x: Any, training: bool = False) -> Any:
        if training and not self.fixed_statistics:
            return self.norm(self._convolve(x, self.kernel), training=True)
        kernel, bias = self._folded()
        return self._convolve(x, kernel) + ops.cast(bias, self.compute_dtype)

    def _folded(self) -> tuple[Any, Any]:
        """The kernel and the bias that do the normalisation too, which saves several passes over the data."""
        scale = self.norm.gamma * ops.rsqrt(self.norm.moving_variance + self.norm.epsilon)
        return self.kernel * scale, self.norm.beta - self.norm.moving_mean * scale

    def _convolve(self, x: Any, kernel: Any) -> Any:
        kernel = ops.cast(kernel, self.compute_dtype)
        if self.size[1] > 1 or keras.backend.backend() != "jax":
            kernel = ops.reshape(kernel, self.kernel_shape)
            return ops.conv(x, kernel, padding="same", dilation_rate=self.dilations)
        # Along time alone, JAX on a GPU trains a product with shifted copies twice as fast as a convolution.
        step, span = self.dilations[0], (self.size[0] - 1) * self.dilations[0]
        padded = ops.pad(x, ((0, 0), (span // 2, span // 2), (0, 0), (0, 0)))
        taps = [padded[:, start : start - span or None] for start in range(0, span + 1, step)]
        return ops.matmul(ops.concatenate(taps, -1), kernel)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], self.channels)

    def to_onnx(self, graph: Graph, x: str) -> str:
        kernel, bias = map(ops.convert_to_numpy, self._folded())
        return graph.convolve(x, kernel.reshape(self.kernel_shape), bias, dilations=self.dilations)


class GatherPartials(Layer):  # type: ignore[misc]
    """Gives each key the channels found at `PARTIALS`. The lowest key lies at bin `first_key`."""

    def __init__(self, first_key: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.first_key = first_key

    def build(self, shape: tuple[int, ...]) -> None:
        below = max(-min(PARTIALS) - self.first_key, 0)
        above = max(self.first_key + KEYS + max(PARTIALS) - shape[2], 0)
        self.padding = ((0, 0), (0, 0), (below, above), (0, 0))
        self.starts = tuple(below + self.first_key + interval for interval in PARTIALS)

    def call(self, x: Any) -> Any:
        padded = ops.pad(x, self.padding)
        return ops.concatenate([padded[:, :, start : start + KEYS] for start in self.starts], -1)

    def to_onnx(self, graph: Graph, x: str) -> str:
        padded = graph.op("Pad", x, np.array(self.padding, np.int64).T.ravel())
        gathered = graph.op("Gather", padded, np.arange(KEYS)[:, None] + self.starts, axis=2)
        return graph.reshape(gathered, 0, KEYS, -1)


class KeyBias(Layer):  # type: ignore[misc]
    """Adds a learned vector for each key: all that tells the keys apart."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(shape[2:], "zeros", name="embedding")

    def call(self, x: Any) -> Any:
        return x + self.bias

    def to_onnx(self, graph: Graph, x: str) -> str:
        return graph.op("Add", x, self.bias.numpy())


class MixIntervals(Layer):  # type: ignore[misc]
    """Mixes the first channels across all keys, with one weight for each channel and interval."""

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels = channels

    def build(self, shape: tuple[int, ...]) -> None:
        initializer = keras.initializers.RandomNormal(stddev=0.03)
        self.intervals = self.add_weight((self.channels, 2 * KEYS - 1), initializer, name="embedding")

    def matrices(self) -> Any:
        """`[channels, from key, to key]`. Rows one short of the period shift by one, with no slow gather."""
        repeated = ops.tile(ops.pad(self.intervals * 3, ((0, 0), (0, 1))), (1, KEYS))
        shifted = ops.reshape(repeated[:, :-KEYS], (self.channels, KEYS, 2 * KEYS - 1))
        return shifted[:, :, KEYS - 1 :]

    def call(self, x: Any) -> Any:
        if keras.backend.backend() == "jax":
            return ops.einsum("btkc,ckj->btjc", x[..., : self.channels], self.matrices())
        # PyTorch multiplies by an identity matrix several times faster than it copies a transpose.
        pick = ops.eye(self.channels, x.shape[-1], dtype=self.compute_dtype)
        by_channel = ops.matmul(pick, ops.transpose(ops.reshape(x, (-1, x.shape[-1]))))
        mixed = ops.matmul(ops.reshape(by_channel, (self.channels, -1, KEYS)), self.matrices())
        rows = ops.matmul(ops.transpose(ops.reshape(mixed, (self.channels, -1))), pick[:, : self.channels])
        return ops.reshape(rows, (*ops.shape(x)[:-1], self.channels))

    def to_onnx(self, graph: Graph, x: str) -> str:
        interval = np.arange(KEYS, dtype=np.int32) - np.arange(KEYS, dtype=np.int32)[:, None] + KEYS - 1
        matrices = graph.op("Gather", self.intervals.numpy() * 3, interval, axis=1)
        # The reshapes keep ONNX Runtime from transposing all the channels, where these few are enough.
        rows = graph.reshape(graph.slice(x, 0, self.channels, 3), -1, self.channels)
        by_channel = graph.reshape(graph.op("Transpose", rows, perm=[0, 2, 1]), self.channels, -1, KEYS)
        mixed = graph.reshape(graph.op("MatMul", by_channel, matrices), self.channels, -1)
        return graph.reshape(graph.op("Transpose", mixed, perm=[0, 2, 1]), -1, KEYS, self.channels)


class PoolKeys(Layer):  # type: ignore[misc]
    """The largest value of each channel over all keys, as one key."""

    def call(self, x: Any) -> Any:
        return ops.max(x, axis=2, keepdims=True)

    def to_onnx(self, graph: Graph, x: str) -> str:
        return graph.channels_first("MaxPool", x, 4, kernel_shape=[1, KEYS])


class Output(Layer):  # type: ignore[misc]
    """One channel as probabilities `[batch, frames, columns]`, with zeros in `margins` beside the keys."""

    def __init__(self, channel: int, margins: tuple[int, int], **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.channel, self.padding = channel, ((0, 0), (0, 0), margins)

    def call(self, x: Any) -> Any:
        return ops.pad(ops.sigmoid(x[..., self.channel]), self.padding)

    def to_onnx(self, graph: Graph, x: str) -> str:
        by_channel = graph.op("Transpose", x, perm=[0, 3, 1, 2])
        logits = graph.op(
            "Squeeze", graph.slice(by_channel, self.channel, self.channel + 1, 1), np.ones(1, np.int64)
        )
        return graph.op("Pad", graph.op("Sigmoid", logits), np.array(self.padding, np.int64).T.ravel())
