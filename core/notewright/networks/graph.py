"""An ONNX graph being built. Tensors stay channels-last; ONNX Runtime cancels the transposes that follow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from notewright.arrays import Array
from notewright.networks.backend import keras

OPSET = 21
TRACED = "/traced/"  # in the name of each node that came from a trace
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
        require(name in _ACTIVATIONS and activation is keras.activations.get(name), f"the activation {name}")
        kind, attributes = _ACTIVATIONS[name]
        return self.op(kind, tensor, **attributes)

    def _constant(self, values: Array) -> str:
        self.constants.append(
            numpy_helper.from_array(np.ascontiguousarray(values), f"c{len(self.constants)}")
        )
        return self.constants[-1].name


def require(condition: object, what: str) -> None:
    if not condition:
        raise NotExportableError(what)
