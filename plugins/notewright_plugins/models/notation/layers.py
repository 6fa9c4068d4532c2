"""Layers of the network that writes scores."""

from typing import Any

import numpy as np

from notewright.networks.backend import keras
from notewright.networks.export import Graph, bidirectional
from notewright_plugins.lib.tagger.classes import TICKS, VALUES

ops = keras.ops

POOLED_CHANNELS = 40
_COMPARED_CHANNELS = 16
_PERIODS = tuple(round(TICKS * quarters) for quarters in (1, 1.5, 2, 3, 4, 6, 8))
_REACH = 3  # periods, over which a weight falls by e
_SCALE = 0.2
_LONGEST_LAG = 240 * TICKS - 1  # no multiple of a period, so it stands for all that are longer


class Combs(keras.Layer):  # type: ignore[misc]
    """For each period, a sum over the notes that lie whole periods away in written time, the nearest most.

    It takes `[batch, notes, POOLED_CHANNELS]` and the logits of the gaps. The last channels of each sum are
    multiplied by the note's own, which tells how alike the music is a period away.
    """

    def compute_output_shape(self, values_shape: Any, gaps_shape: Any) -> Any:
        return (*values_shape[:2], len(_PERIODS) * POOLED_CHANNELS)

    def call(self, values: Any, gaps: Any) -> Any:
        places = ops.cumsum(ops.take(VALUES.astype(np.int32), ops.argmax(gaps, axis=-1)), axis=1)
        lags = ops.cast(ops.abs(places[:, :, None] - places[:, None, :]), values.dtype)
        apart = ops.where(lags > 0, lags, np.inf)
        sums = []
        for period in _PERIODS:
            phase = ops.cast(places % period, "int16")
            weights = ops.exp(apart * (-1 / (_REACH * period))) * (phase[:, :, None] == phase[:, None, :])
            sums.append(weights @ values * _SCALE)
        sums = ops.stack(sums, axis=2)
        own = ops.concatenate(
            [ops.ones_like(values[..., _COMPARED_CHANNELS:]), values[..., -_COMPARED_CHANNELS:]], axis=-1
        )
        return ops.reshape(sums * own[:, :, None], (*ops.shape(values)[:2], -1))

    def to_onnx(self, graph: Graph, values: str, gaps: str) -> str:
        def axis(number: int) -> Any:
            return np.array([number], np.int64)

        ticks = graph.op("Gather", VALUES.astype(np.int32), graph.op("ArgMax", gaps, axis=-1, keepdims=0))
        places = graph.op("CumSum", ticks, axis(1))
        apart = graph.op("Sub", *(graph.op("Unsqueeze", places, axis(number)) for number in (2, 1)))
        lags = graph.op("Min", graph.op("Abs", apart), np.array([_LONGEST_LAG], np.int32))
        steps = np.arange(_LONGEST_LAG + 1)
        combs = [
            _SCALE * (steps % period == 0) * (steps > 0) * np.exp(-steps / (_REACH * period))
            for period in _PERIODS
        ]
        weights = graph.op("Gather", np.column_stack(combs).astype(np.float32), lags)
        # The weights are symmetric, so one product serves all the periods.
        sums = graph.op(
            "MatMul", graph.op("Transpose", graph.reshape(weights, 0, -1), perm=[0, 2, 1]), values
        )
        compared = (np.arange(POOLED_CHANNELS) >= POOLED_CHANNELS - _COMPARED_CHANNELS).astype(np.float32)
        own = graph.op("Add", graph.op("Mul", values, compared), 1 - compared)
        products = graph.op(
            "Mul",
            graph.reshape(sums, -1, len(_PERIODS), POOLED_CHANNELS),
            graph.op("Unsqueeze", own, axis(2)),
        )
        return graph.reshape(products, 0, -1)


class TwoWayLstm(keras.Layer):  # type: ignore[misc]
    """A bidirectional LSTM. PyTorch's is called directly, since on a CPU Keras would loop in Python."""

    def __init__(self, units: int, **options: Any) -> None:
        super().__init__(**options)
        self.units = units
        self.both = keras.layers.Bidirectional(keras.layers.LSTM(units, return_sequences=True))

    def build(self, shape: Any) -> None:
        self.both.build(shape)

    def compute_output_shape(self, shape: Any) -> Any:
        return (*shape[:2], 2 * self.units)

    def call(self, x: Any) -> Any:
        if keras.backend.backend() != "torch":
            return self.both(x)
        import torch

        weights: dict[str, Any] = {}
        for suffix, layer in (("l0", self.both.forward_layer), ("l0_reverse", self.both.backward_layer)):
            kernel, recurrent, bias = (weight.value.to(x.dtype) for weight in layer.weights[:3])
            named = {"weight_ih": kernel.T, "weight_hh": recurrent.T, "bias_ih": bias, "bias_hh": 0 * bias}
            weights |= {f"{name}_{suffix}": weight.contiguous() for name, weight in named.items()}
        lstm = torch.nn.LSTM(x.shape[-1], self.units, batch_first=True, bidirectional=True, device="meta")
        return torch.func.functional_call(lstm, weights, (x,))[0]

    def to_onnx(self, graph: Graph, x: str) -> str:
        return bidirectional(graph, self.both, x)
