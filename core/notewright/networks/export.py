"""Functional Keras models to ONNX graphs.

Tensors stay channels-last; ONNX Runtime cancels the transposes around convolutions. A custom layer takes
part by having a method `to_onnx(graph, *inputs) -> output`, in which tensors are names.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from notewright.arrays import Array
from notewright.components import KerasModel
from notewright.networks.backend import keras

_OPSET, _IR_VERSION = 21, 10
_ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "relu": ("Relu", {}),
    "sigmoid": ("Sigmoid", {}),
    "tanh": ("Tanh", {}),
    "elu": ("Elu", {}),
    "selu": ("Selu", {}),
    "gelu": ("Gelu", {}),
    "softplus": ("Softplus", {}),
    "softmax": ("Softmax", {}),
    "leaky_relu": ("LeakyRelu", {"alpha": 0.2}),
}


class NotExportableError(Exception):
    """The model holds something that has no ONNX form here."""


class Graph:
    """An ONNX graph being built. Each method adds nodes and returns the name of the result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.scope = ""

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Any operator. Arrays among the inputs become constants."""
        name = f"{self.scope}/{kind}_{len(self.nodes)}"
        names = [tensor if isinstance(tensor, str) else self._constant(tensor) for tensor in inputs]
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def slice(self, tensor: str, start: int, stop: int, axis: int) -> str:
        return self.op("Slice", tensor, *np.array([[start], [stop], [axis]], np.int64))

    def reshape(self, tensor: str, *shape: int) -> str:
        """`shape` leaves out the batch. In it, 0 keeps an axis's length and -1 takes what is left."""
        return self.op("Reshape", tensor, np.array([0, *shape], np.int64))

    def channels_first(
        self, kind: str, tensor: str, rank: int, *inputs: str | Array, **attributes: Any
    ) -> str:
        """An operator that ONNX defines on channels-first tensors."""
        moved = self.op("Transpose", tensor, perm=[0, rank - 1, *range(1, rank - 1)])
        return self.op("Transpose", self.op(kind, moved, *inputs, **attributes), perm=[0, *range(2, rank), 1])

    def convolve(
        self, tensor: str, kernel: Array, *bias: Array, dilations: Sequence[int], same: bool = True
    ) -> str:
        """`kernel` is `[*size, in, out]`, as in Keras."""
        spans = [(size - 1) * step * same for size, step in zip(kernel.shape, dilations, strict=False)]
        pads = [span // 2 for span in spans] + [span - span // 2 for span in spans]
        weights = np.moveaxis(kernel, (-1, -2), (0, 1))
        return self.channels_first(
            "Conv", tensor, kernel.ndim, weights, *bias, dilations=dilations, pads=pads
        )

    def activate(self, tensor: str, activation: Callable[..., Any]) -> str:
        name = getattr(activation, "__name__", "")
        if name == "linear":
            return tensor
        _require(name in _ACTIVATIONS and activation is keras.activations.get(name), f"the activation {name}")
        kind, attributes = _ACTIVATIONS[name]
        return self.op(kind, tensor, **attributes)

    def _constant(self, values: Array) -> str:
        self.constants.append(
            numpy_helper.from_array(np.ascontiguousarray(values), f"c{len(self.constants)}")
        )
        return self.constants[-1].name


def to_onnx(model: KerasModel) -> onnx.ModelProto:
    """Inputs keep their names, and so do outputs that are in a dict. Raises `NotExportableError`."""
    _require(isinstance(model, keras.Function), "a model that is not functional")
    graph = Graph()
    names = {id(tensor): tensor.name for tensor in model.inputs}
    for layer in model.operations:
        if not isinstance(layer, keras.layers.InputLayer):
            graph.scope = layer.name
            inputs = [names.get(id(tensor), "") for tensor in keras.tree.flatten(layer.input)]
            _require(all(inputs), f"the shared layer {layer.name}")
            names[id(layer.output)] = _convert(graph, layer, inputs)
    outputs = (
        model.output
        if isinstance(model.output, dict)
        else dict(zip(model.output_names, model.outputs, strict=True))
    )
    for name, tensor in outputs.items():
        _require(id(tensor) in names, f"the output {name}")
        graph.nodes.append(helper.make_node("Identity", [names[id(tensor)]], [name], name))
    body = helper.make_graph(
        graph.nodes,
        "notewright",
        [_describe(tensor.name, tensor) for tensor in model.inputs],
        [_describe(name, tensor) for name, tensor in outputs.items()],
        graph.constants,
    )
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)


def _convert(graph: Graph, layer: Any, inputs: list[str]) -> str:
    if hasattr(layer, "to_onnx"):
        return str(layer.to_onnx(graph, *inputs))
    layers, tensor = keras.layers, inputs[0]
    weights = layer.get_weights() if isinstance(layer, keras.Layer) else []
    # Exact types only: a subclass may compute anything.
    match type(layer):
        case layers.Dense:
            product = graph.op("MatMul", tensor, weights[0])
            return graph.activate(
                graph.op("Add", product, weights[1]) if layer.use_bias else product, layer.activation
            )
        case layers.Conv1D | layers.Conv2D:
            _require(max(layer.strides) == layer.groups == 1 and layer.padding != "causal", layer.name)
            same = layer.padding == "same"
            return graph.activate(
                graph.convolve(tensor, *weights, dilations=layer.dilation_rate, same=same), layer.activation
            )
        case layers.BatchNormalization:
            _require(layer.axis == -1 and len(weights) == 4, layer.name)
            return graph.channels_first(
                "BatchNormalization", tensor, layer.input.ndim, *weights, epsilon=layer.epsilon
            )
        case layers.MaxPooling2D:
            _require(layer.padding == "valid", layer.name)
            return graph.channels_first(
                "MaxPool", tensor, 4, kernel_shape=layer.pool_size, strides=layer.strides
            )
        case layers.Activation:
            return graph.activate(tensor, layer.activation)
        case layers.ReLU:
            _require(layer.max_value is None and not layer.negative_slope and not layer.threshold, layer.name)
            return graph.op("Relu", tensor)
        case layers.Add:
            return graph.op("Add" if len(inputs) == 2 else "Sum", *inputs)
        case layers.Concatenate:
            return graph.op("Concat", *inputs, axis=layer.axis)
        case layers.Reshape:
            return graph.reshape(tensor, *layer.target_shape)
        case layers.Dropout | layers.SpatialDropout1D | layers.SpatialDropout2D | layers.Identity:
            return tensor
    raise NotExportableError(f"the layer {layer.name}")


def _describe(name: str, tensor: Any) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, tensor.shape)


def _require(condition: object, what: str) -> None:
    if not condition:
        raise NotExportableError(what)
