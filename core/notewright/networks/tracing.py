"""Any Keras layer to ONNX operators, by running it: with jax2onnx on JAX, and else by Keras's own export."""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from onnx import compose, helper

from notewright.networks.backend import keras
from notewright.networks.graph import OPSET, TRACED, Graph


def trace(
    graph: Graph, function: Callable[..., Any], tensors: Sequence[Any], names: Sequence[str]
) -> list[str]:
    """Adds a `function` from Keras `tensors`, which have `names` in the graph, to a list of tensors."""
    with _quietly():
        part = (_with_jax2onnx if keras.backend.backend() == "jax" else _with_keras)(function, tensors)
    prefix = f"{graph.scope}{TRACED}{len(graph.nodes)}/"
    body = compose.add_prefix(part, prefix).graph
    for name, source in zip(names, body.input, strict=True):
        graph.nodes.append(helper.make_node("Identity", [name], [source.name], source.name))
    for number, node in enumerate(body.node):
        node.name = f"{prefix}{node.op_type}_{number}"  # Quantising picks nodes by name.
    graph.nodes.extend(body.node)
    graph.constants.extend(body.initializer)
    return [output.name for output in body.output]


def call_traceably(layer: Any, *args: Any, **kwargs: Any) -> Any:
    """`layer(*args, **kwargs)`, with a causal mask spelt out: jax2onnx has one for fixed lengths only."""
    ops, layers = keras.ops, keras.layers
    attends = type(layer) in (layers.MultiHeadAttention, layers.GroupQueryAttention)
    if attends and kwargs.get("use_causal_mask") and kwargs.get("attention_mask") is None:
        given = dict(zip(("query", "value"), args, strict=False)) | kwargs
        rows, columns = (ops.cumsum(ops.ones_like(given[name][..., 0]), 1) for name in ("query", "value"))
        kwargs |= {"use_causal_mask": False, "attention_mask": rows[:, :, None] >= columns[:, None, :]}
    return layer(*args, **kwargs)


def _with_jax2onnx(function: Callable[..., Any], tensors: Sequence[Any]) -> onnx.ModelProto:
    """As Keras's export would, but that gives each input a length of its own, so that no two can be added."""
    import notewright.networks.onnx_runtime  # noqa: F401  Telemetry goes off before jax2onnx can load it.

    if not find_spec("jax2onnx"):
        raise ImportError('tracing it needs an extra: pip install ".[export]"')
    import jax
    import jax2onnx  # type: ignore

    def shape(tensor: Any) -> list[int | str]:
        return [size or ("frames" if axis else "batch") for axis, size in enumerate(tensor.shape)]

    inputs = [jax.ShapeDtypeStruct(shape(tensor), tensor.dtype) for tensor in tensors]  # type: ignore[no-untyped-call]
    part: onnx.ModelProto = jax2onnx.to_onnx(function, inputs, opset=OPSET)
    return part


def _with_keras(function: Callable[..., Any], tensors: Sequence[Any]) -> onnx.ModelProto:
    inputs = [keras.Input(batch_shape=tensor.shape, dtype=tensor.dtype) for tensor in tensors]
    signature = [keras.InputSpec(dtype=one.dtype, shape=one.shape, name=one.name) for one in inputs]
    with TemporaryDirectory() as folder:
        keras.Model(inputs, function(*inputs)).export(
            path := Path(folder, "part.onnx"), "onnx", False, [signature], opset_version=OPSET
        )
        return onnx.load(path)


@contextmanager
def _quietly() -> Iterator[None]:
    """Tracers warn of their own workings, and PyTorch's C++ prints a failed graph among the results."""
    sys.stdout.flush()
    output = os.dup(1)
    with Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings(action="ignore"):
        os.dup2(nowhere.fileno(), 1)
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)
            os.dup2(output, 1)
            os.close(output)
