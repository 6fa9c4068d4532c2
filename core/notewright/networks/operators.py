"""The Keras layers that map straight onto ONNX's operators, which run faster than a trace of them."""

from typing import Any

import numpy as np

from notewright.networks.backend import keras
from notewright.networks.graph import Graph, NotExportableError, require

# The operator, and where Keras keeps each of its gates.
_RECURRENT = {
    keras.layers.LSTM: ("LSTM", [0, 3, 1, 2]),
    keras.layers.GRU: ("GRU", [0, 1, 2]),
    keras.layers.SimpleRNN: ("RNN", [0]),
}
_MERGES = {"sum": "Add", "mul": "Mul", "ave": "Mean"}


def convert(graph: Graph, layer: Any, inputs: list[str], rank: int) -> str:
    """`rank` is that of the first input. Raises `NotExportableError` for any other layer or option."""
    layers, tensor = keras.layers, inputs[0]
    require(getattr(layer, "data_format", None) != "channels_first", layer.name)
    weights = layer.get_weights() if isinstance(layer, keras.Layer) else []
    # Exact types only: a subclass may compute anything.
    match type(layer):
        case layers.Dense:
            product = graph.op("MatMul", tensor, weights[0])
            return graph.activate(
                graph.op("Add", product, weights[1]) if layer.use_bias else product, layer.activation
            )
        case layers.Conv1D | layers.Conv2D:
            require(max(layer.strides) == layer.groups == 1 and layer.padding != "causal", layer.name)
            same = layer.padding == "same"
            return graph.activate(
                graph.convolve(tensor, *weights, dilations=layer.dilation_rate, same=same), layer.activation
            )
        case layers.BatchNormalization:
            require(layer.axis == -1 and len(weights) == 4, layer.name)
            return graph.channels_first("BatchNormalization", tensor, rank, *weights, epsilon=layer.epsilon)
        case layers.LayerNormalization:
            require(layer.axis in ([-1], [rank - 1]) and layer.scale and not layer.rms_scaling, layer.name)
            return graph.op("LayerNormalization", tensor, *weights, epsilon=layer.epsilon)
        case layers.LSTM | layers.GRU | layers.SimpleRNN:
            return _recurrent(graph, layer, tensor)
        case layers.Bidirectional:
            return bidirectional(graph, layer, tensor)
        case layers.MaxPooling1D | layers.MaxPooling2D | layers.AveragePooling1D | layers.AveragePooling2D:
            kind = (
                "MaxPool" if isinstance(layer, layers.MaxPooling1D | layers.MaxPooling2D) else "AveragePool"
            )
            padding = {"auto_pad": "SAME_UPPER"} if layer.padding == "same" else {}
            return graph.channels_first(
                kind, tensor, rank, kernel_shape=layer.pool_size, strides=layer.strides, **padding
            )
        case layers.Activation:
            return graph.activate(tensor, layer.activation)
        case layers.ReLU:
            require(layer.max_value is None and not layer.negative_slope and not layer.threshold, layer.name)
            return graph.op("Relu", tensor)
        case layers.Add:
            return graph.op("Add" if len(inputs) == 2 else "Sum", *inputs)
        case layers.Concatenate:
            return graph.op("Concat", *inputs, axis=layer.axis)
        case layers.Reshape:
            return graph.reshape(tensor, *layer.target_shape)
        case layers.Dropout | layers.SpatialDropout1D | layers.SpatialDropout2D | layers.Identity:
            return tensor
    raise NotExportableError(layer.name)


def _recurrent(graph: Graph, layer: Any, tensor: str) -> str:
    require(type(layer) in _RECURRENT and not layer.stateful, layer.name)
    sigmoid, tanh = keras.activations.sigmoid, keras.activations.tanh
    require(
        layer.activation is tanh and getattr(layer, "recurrent_activation", sigmoid) is sigmoid, layer.name
    )
    kind, gates = _RECURRENT[type(layer)]
    kernel, recurrent, *bias = layer.get_weights()
    # ONNX has a bias for the input and one for the state. In Keras only a GRU may have the second.
    biases = np.zeros((2, kernel.shape[1]), np.float32)
    for values in map(np.atleast_2d, bias):
        biases[: len(values)] = values
    columns = np.arange(kernel.shape[1]).reshape(-1, layer.units)[gates].ravel()
    weights = kernel.T[None, columns], recurrent.T[None, columns], biases[:, columns].reshape(1, -1)
    options = {"linear_before_reset": int(layer.reset_after)} if kind == "GRU" else {}
    steps = graph.op("Transpose", _reversed(graph, tensor) if layer.go_backwards else tensor, perm=[1, 0, 2])
    states = graph.op(kind, steps, *weights, hidden_size=layer.units, **options)
    sequence = graph.op("Transpose", graph.op("Squeeze", states, np.array([1], np.int64)), perm=[1, 0, 2])
    if layer.return_sequences:
        return sequence
    return graph.reshape(graph.op("Gather", sequence, np.array([-1], np.int64), axis=1), -1)


def bidirectional(graph: Graph, layer: Any, tensor: str) -> str:
    """The form of a `keras.layers.Bidirectional`."""
    forward, backward = (
        _recurrent(graph, one, tensor) for one in (layer.forward_layer, layer.backward_layer)
    )
    if layer.return_sequences:
        backward = _reversed(graph, backward)
    if layer.merge_mode == "concat":
        return graph.op("Concat", forward, backward, axis=-1)
    return graph.op(_MERGES[layer.merge_mode], forward, backward)


def _reversed(graph: Graph, tensor: str) -> str:
    """In time."""
    return graph.op("Slice", tensor, *np.array([[-1], [np.iinfo(np.int64).min], [1], [-1]], np.int64))
