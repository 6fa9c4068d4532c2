"""Functional Keras models to ONNX graphs, a layer at a time.

A layer with a method `to_onnx(graph, *inputs) -> output`, in which tensors are names, gives its own form.
The commonest layers become ONNX's operators for them, and any other is traced.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
from onnx import helper

from notewright.components import KerasModel
from notewright.networks.backend import keras
from notewright.networks.graph import OPSET, Graph, NotExportableError, require
from notewright.networks.operators import bidirectional, convert
from notewright.networks.tracing import call_traceably, trace

__all__ = ["Graph", "NotExportableError", "bidirectional", "to_onnx"]

_IR_VERSION = 10
_CHECKED_FRAMES = (32, 75)
_TOLERANCE = 0.01  # of an output's largest value; a GPU multiplies with 10 bits


def to_onnx(model: KerasModel) -> onnx.ModelProto:
    """Inputs keep their names, and so do outputs that are in a dict. Raises `NotExportableError`."""
    require(isinstance(model, keras.Function), "a model that is not functional")
    outputs = (
        model.output
        if isinstance(model.output, dict)
        else dict(zip(model.output_names, model.outputs, strict=True))
    )
    flat, exporter = keras.Model(model.inputs, list(outputs.values())), _Exporter()
    results = exporter.add_model(flat, [tensor.name for tensor in model.inputs])
    for name, result in zip(outputs, results, strict=True):
        exporter.graph.nodes.append(helper.make_node("Identity", [result], [name], name))
    body = helper.make_graph(
        exporter.graph.nodes,
        "notewright",
        [_describe(tensor.name, tensor) for tensor in model.inputs],
        [_describe(name, tensor) for name, tensor in outputs.items()],
        exporter.graph.constants,
    )
    exported = helper.make_model(body, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=_IR_VERSION)
    if exporter.traced:
        _check(exported, flat, f"the trace of {', '.join(exporter.traced)}")
    return exported


class _Exporter:
    """`traced` lists the layers that had to be."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.traced: list[str] = []

    def add_model(self, model: KerasModel, inputs: Sequence[str]) -> list[str]:
        """Cloning is Keras's public way to visit each call of a layer, with its arguments."""
        tensors = [keras.Input(batch_shape=tensor.shape, dtype=tensor.dtype) for tensor in model.inputs]
        names = dict(zip(map(id, tensors), inputs, strict=True))

        def visit(layer: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(layer, keras.Layer) and args:  # A mask travels beside the tensors, unseen here.
                require(not _tensors(layer.compute_mask(args[0], None)), f"the mask of {layer.name}")
            result = layer(*args, **kwargs)
            results = _tensors(result)
            added = self._add_call(layer, args, kwargs, names, len(results))
            names.update(zip(map(id, results), added, strict=True))
            return result

        clone = keras.models.clone_model(
            keras.Model(model.inputs, model.outputs),
            input_tensors=tensors,
            clone_function=lambda layer: layer,
            call_function=visit,
        )
        return [names[id(tensor)] for tensor in clone.outputs]

    def _add_call(
        self, layer: Any, args: Sequence[Any], kwargs: dict[str, Any], names: dict[int, str], results: int
    ) -> list[str]:
        graph, tensors = self.graph, _tensors((args, kwargs))
        graph.scope, inputs = layer.name, [names[id(tensor)] for tensor in tensors]
        options = keras.tree.flatten(
            [args[1:], [value for key, value in kwargs.items() if key != "training"]]
        )
        plain = all(option is None for option in options)  # no mask, first state or the like
        if plain and isinstance(layer, keras.Function | keras.Sequential) and not hasattr(layer, "to_onnx"):
            return self.add_model(layer, inputs)
        if plain and type(layer) is keras.layers.TimeDistributed:
            return [self._add_for_each_frame(layer.layer, tensors[0], inputs[0])]
        nodes, constants = len(graph.nodes), len(graph.constants)
        with suppress(NotExportableError):
            if hasattr(layer, "to_onnx"):
                return [str(layer.to_onnx(graph, *inputs))]
            if plain and results == 1:
                return [convert(graph, layer, inputs, tensors[0].ndim)]
        del graph.nodes[nodes:], graph.constants[constants:]
        return self._add_trace(layer, (args, kwargs), names)

    def _add_for_each_frame(self, layer: Any, tensor: Any, name: str) -> str:
        """With the frames as one batch. Keras loops over them, which no tracer can for every length."""
        graph, frame = self.graph, keras.Input(tensor.shape[2:], dtype=tensor.dtype)
        require(all(frame.shape[1:]), f"the layer {layer.name}")
        rows = graph.op("Reshape", name, np.array([-1, *frame.shape[1:]], np.int64))
        result, *others = self.add_model(keras.Model(frame, layer(frame)), [rows])
        require(not others, f"the layer {layer.name}")
        shape = graph.op("Concat", graph.op("Shape", name, end=2), graph.op("Shape", result, start=1), axis=0)
        return graph.op("Reshape", result, shape)

    def _add_trace(self, layer: Any, arguments: Any, names: dict[int, str]) -> list[str]:
        distinct = {id(tensor): tensor for tensor in _tensors(arguments)}

        def call(*values: Any) -> Any:
            given = dict(zip(distinct, values, strict=True))
            args, kwargs = keras.tree.map_structure(lambda one: given.get(id(one), one), arguments)
            return [
                one for one in keras.tree.flatten(call_traceably(layer, *args, **kwargs)) if one is not None
            ]

        self.traced.append(layer.name)
        try:
            return trace(self.graph, call, list(distinct.values()), [names[key] for key in distinct])
        except Exception as error:  # The tracers share no error class.
            raise NotExportableError(f"the layer {layer.name} ({_cause(error)})") from error


def _check(exported: onnx.ModelProto, model: KerasModel, what: str) -> None:
    """A trace may hold for one length alone, or use an operator that ONNX Runtime lacks, and not say so."""
    from notewright.networks.onnx_runtime import onnxruntime

    options, rng = onnxruntime.SessionOptions(), np.random.default_rng(0)
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(
            exported.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        for frames in _CHECKED_FRAMES:
            feed = {
                one.name: rng.random([one.shape[0] or 1, *(size or frames for size in one.shape[1:])]).astype(
                    one.dtype
                )
                for one in model.inputs
            }
            expected = keras.tree.flatten(model.predict_on_batch(list(feed.values())))
            for found, wanted in zip(session.run(None, feed), expected, strict=True):
                margin = _TOLERANCE * abs(wanted).max()
                if found.shape != wanted.shape or not np.allclose(found, wanted, 0, margin):
                    raise ValueError(f"it differs from Keras at {frames} frames")
    except Exception as error:
        raise NotExportableError(f"{what} ({_cause(error)})") from error


def _tensors(structure: Any) -> list[Any]:
    return [one for one in keras.tree.flatten(structure) if isinstance(one, keras.KerasTensor)]


def _describe(name: str, tensor: Any) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype))
    return helper.make_tensor_value_info(name, kind, tensor.shape)


def _cause(error: Exception) -> str:
    """Keras puts the place of an error first, and then the error in bold."""
    lines = str(error).split("\x1b[1m")[-1].replace("\x1b[0m", "").strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
