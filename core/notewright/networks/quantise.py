"""8-bit quantisation of an ONNX graph."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
from onnx import numpy_helper

from notewright.arrays import Array
from notewright.networks.graph import TRACED
from notewright.networks.onnx_runtime import onnxruntime, quantization_tools

_LARGEST_WEIGHT = 64
_LEVELS = onnxruntime.GraphOptimizationLevel
_WEIGHTED = ("Conv", "MatMul", "Gemm")
_CPU = ["CPUExecutionProvider"]
_QUANTISED = "_quantized"  # what ONNX Runtime adds to a kernel's name


class _Constants:
    """A graph's stored tensors, by name."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._stored = {one.name: one for one in graph.initializer}

    def read(self, names: Iterable[str]) -> list[Array]:
        return [numpy_helper.to_array(self._stored[name]).astype(float) for name in names]

    def write(self, name: str, values: Array) -> None:
        kind = numpy_helper.to_array(self._stored[name]).dtype
        self._stored[name].CopyFrom(numpy_helper.from_array(values.astype(kind), name))


def quantise(model: onnx.ModelProto, clips: Iterable[Array]) -> onnx.ModelProto:
    """Calibrates on `clips` of features, each `[1, frames, bins, channels]`.

    Weights take 7 bits, since processors without VNNI add pairs of products in 16 bits, where 8 can saturate.
    """
    if any(node.op_type == "LSTM" for node in model.graph.node):
        return _quantise_dynamically(model)
    quantization = quantization_tools()
    feeds = [{model.graph.input[0].name: clip} for clip in clips]
    simplified = _optimised(model, _LEVELS.ORT_ENABLE_BASIC)
    _clear_nans(simplified.graph)
    # The steps inside a traced layer, such as a mask of -1e9, do not fit in 8 bits.
    body = [node for node in _before_last_layers(simplified.graph) if TRACED not in node.name]
    by_channel = {node.input[1]: [{"axis": 0}] for node in body if node.op_type == "Conv"}
    with TemporaryDirectory() as folder:
        with _without_advice():
            quantization.quantize_static(
                deepcopy(simplified),  # which it strips of its weights
                path := Path(folder, "int8.onnx"),
                SimpleNamespace(get_next=partial(next, iter(feeds), None)),
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,
                nodes_to_quantize=[node.name for node in body],
                # The clips' mean range gives finer steps than their widest.
                extra_options={"TensorQuantOverrides": by_channel, "CalibMovingAverage": True},
            )
        fused = _optimised(onnx.load(path), _LEVELS.ORT_ENABLE_ALL)
    _skip_round_trips(fused.graph)
    means = _input_means(simplified, feeds)
    _correct_biases(fused.graph, simplified, means)
    _join_by_copying(fused.graph, simplified, means)
    return fused


def _quantise_dynamically(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime has an 8-bit LSTM only in this form, which finds the range of each input as it runs."""
    with TemporaryDirectory() as folder, _without_advice():
        quantization_tools().quantize_dynamic(
            _optimised(model, _LEVELS.ORT_ENABLE_BASIC),
            path := Path(folder, "int8.onnx"),
            op_types_to_quantize=["MatMul", "LSTM"],
            per_channel=True,
            reduce_range=True,
        )
        return onnx.load(path)


@contextmanager
def _without_advice() -> Iterator[None]:
    """The quantiser advises a simplification that has been done."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _clear_nans(graph: onnx.GraphProto) -> None:
    """JAX's variance holds a NaN, for an empty input. Calibration would fail to find its range."""
    stored = _Constants(graph)
    for name in [one.name for one in graph.initializer if one.data_type == onnx.TensorProto.FLOAT]:
        (values,) = stored.read([name])
        if np.isnan(values).any():
            stored.write(name, np.nan_to_num(values))


def _input_means(exact: onnx.ModelProto, feeds: Sequence[dict[str, Array]]) -> dict[str, Array]:
    """What each convolution reads on average, `[channels]`, by the name of its kernel."""
    convolutions = (node for node in exact.graph.node if node.op_type == "Conv" and TRACED not in node.name)
    sources = {node.input[1]: node.input[0] for node in convolutions}
    probed = deepcopy(exact)
    for kernel, source in sources.items():
        probed.graph.node.append(onnx.helper.make_node("GlobalAveragePool", [source], [f"{kernel}_mean"]))
        probed.graph.output.add(name=f"{kernel}_mean")
    session = onnxruntime.InferenceSession(probed.SerializeToString(), providers=_CPU)
    rows = [session.run([f"{kernel}_mean" for kernel in sources], feed) for feed in feeds]
    return {
        kernel: np.mean([row[index] for row in rows], axis=0).ravel() for index, kernel in enumerate(sources)
    }


def _correct_biases(graph: onnx.GraphProto, exact: onnx.ModelProto, means: dict[str, Array]) -> None:
    """Rounding a kernel shifts the mean of its output, which would move note ends. The bias takes it back."""
    stored, unrounded = _Constants(graph), _Constants(exact.graph)
    for conv in (node for node in graph.node if node.op_type == "QLinearConv" and len(node.input) == 9):
        scale, kernel, steps, bias = stored.read(conv.input[index] for index in (1, 3, 4, 8))
        (wanted,) = unrounded.read([name := conv.input[3].removesuffix(_QUANTISED)])
        taps = tuple(range(2, kernel.ndim))
        lost = wanted.sum(axis=taps) / steps[:, None] - kernel.sum(axis=taps)
        stored.write(conv.input[8], np.rint(bias + lost @ means[name] / scale))


def _skip_round_trips(graph: onnx.GraphProto) -> None:
    """Removes conversions to float and straight back, which are left where transposes have cancelled."""
    to_float = {node.output[0]: node for node in graph.node if node.op_type == "DequantizeLinear"}
    for node in graph.node:
        source = to_float.get(node.input[0])
        if node.op_type == "QuantizeLinear" and source and source.input[1:] == node.input[1:]:
            node.CopyFrom(onnx.helper.make_node("Identity", source.input[:1], list(node.output), node.name))
    read = {name for node in graph.node for name in node.input} | {output.name for output in graph.output}
    for name in to_float.keys() - read:
        graph.node.remove(to_float[name])


def _join_by_copying(graph: onnx.GraphProto, exact: onnx.ModelProto, means: dict[str, Array]) -> None:
    """Joining channels brings them all to one scale, which takes a seventh of the piano network's time.

    Where only a 1 by 1 convolution reads them, they are copied as they are and its weights allow for that.
    """
    stored = _Constants(graph)
    described = onnx.shape_inference.infer_shapes(exact).graph.value_info
    axes = {one.name: [axis.dim_value for axis in one.type.tensor_type.shape.dim] for one in described}
    originals = {node.name: node for node in exact.graph.node if node.op_type == "Concat"}
    for join in (node for node in graph.node if node.op_type == "QLinearConcat"):
        conv, *others = (node for node in graph.node if join.output[0] in node.input)
        if others or conv.op_type != "QLinearConv" or len(conv.input) < 9:
            continue
        names = conv.input[3], conv.input[4], conv.input[8]
        (kernel, steps, bias), (scale, zero) = stored.read(names), stored.read(join.input[:2])
        original = originals[join.name]  # Its channels may come first, where those of `join` come last.
        widths = [axes[name][original.attribute[0].i] for name in original.input]
        if join.attribute[0].i not in (-1, kernel.ndim - 1) or kernel[0].size != sum(widths):
            continue
        scales, zeros = (np.repeat(stored.read(join.input[first::3]), widths) for first in (3, 4))
        weights = kernel.reshape(len(kernel), -1) * steps[:, None] * scales / scale
        new_steps = abs(weights).max(axis=1) / _LARGEST_WEIGHT + 1e-12
        rounded = np.rint(weights / new_steps[:, None])
        lost = (weights / new_steps[:, None] - rounded) @ (means[names[0].removesuffix(_QUANTISED)] / scales)
        new_bias = np.rint(bias * steps / new_steps + rounded @ (zero - zeros) + lost)
        for name, values in zip(names, (rounded.reshape(kernel.shape), new_steps, new_bias), strict=True):
            stored.write(name, values)
        for first in range(3, len(join.input), 3):
            join.input[first : first + 2] = join.input[:2]


def _optimised(model: onnx.ModelProto, level: object) -> onnx.ModelProto:
    """As ONNX Runtime would run it, less the one rewrite that depends on the processor."""
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level, options.log_severity_level = level, 3
        options.optimized_model_filepath = str(Path(folder, "optimised.onnx"))
        onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            _CPU,
            disabled_optimizers=["NchwcTransformer"],
        )
        result = onnx.load(options.optimized_model_filepath)
    # It imports every operator set that it knows, which an older ONNX Runtime would refuse.
    used = [
        opset
        for opset in result.opset_import
        if any(node.domain == opset.domain for node in result.graph.node)
    ]
    result.ClearField("opset_import")
    result.opset_import.extend(used)
    return result


def _before_last_layers(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The last layer before each output stays in float: 256 levels are too few for a velocity's logit."""
    feeding: set[str] = set()
    body = []
    for node in reversed(graph.node):
        if inside := bool(feeding.intersection(node.output)):
            body.append(node)
        if inside or node.op_type in _WEIGHTED:
            feeding.update(node.input)
    return body
