"""Static 8-bit quantisation of an ONNX graph."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import onnx
import onnxruntime
from onnxruntime import quantization

from notewright.arrays import Array

_LEVELS = onnxruntime.GraphOptimizationLevel
_WEIGHTED = ("Conv", "MatMul", "Gemm")


def quantise(model: onnx.ModelProto, clips: Iterable[Array]) -> onnx.ModelProto:
    """Calibrates on `clips` of features, each `[1, frames, bins, channels]`.

    Weights take 7 bits, since processors without VNNI add pairs of products in 16 bits, where 8 can saturate.
    """
    feeds = ({model.graph.input[0].name: clip} for clip in clips)
    simplified = _optimised(model, _LEVELS.ORT_ENABLE_BASIC)
    body = _before_last_layers(simplified.graph)
    by_channel = {node.input[1]: [{"axis": 0}] for node in body if node.op_type == "Conv"}
    with TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # it advises the simplification that was just done
        try:
            quantization.quantize_static(
                simplified,
                path := Path(folder, "int8.onnx"),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,
                nodes_to_quantize=[node.name for node in body],
                extra_options={"TensorQuantOverrides": by_channel},
            )
        finally:
            logging.disable(logging.NOTSET)
        fused = _optimised(onnx.load(path), _LEVELS.ORT_ENABLE_ALL)
    _skip_round_trips(fused.graph)
    return fused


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


def _optimised(model: onnx.ModelProto, level: object) -> onnx.ModelProto:
    """As ONNX Runtime would run it, less the one rewrite that depends on the processor."""
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level, options.log_severity_level = level, 3
        options.optimized_model_filepath = str(Path(folder, "optimised.onnx"))
        onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            ["CPUExecutionProvider"],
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
