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

_WEIGHTED = ("Conv", "MatMul", "Gemm")


def quantise(model: onnx.ModelProto, clips: Iterable[Array]) -> onnx.ModelProto:
    """Calibrates on `clips` of features, each `[1, frames, bins, channels]`.

    Weights take 7 bits, since processors without VNNI add pairs of products in 16 bits, where 8 can saturate.
    """
    feeds = ({model.graph.input[0].name: clip} for clip in clips)
    with TemporaryDirectory() as folder:
        simplified, quantised = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(simplified)
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        body = _before_last_layers(onnx.load(simplified).graph)
        by_channel = {node.input[1]: [{"axis": 0}] for node in body if node.op_type == "Conv"}
        logging.disable(logging.WARNING)  # it advises the simplification that was just done
        try:
            quantization.quantize_static(
                simplified,
                quantised,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,
                nodes_to_quantize=[node.name for node in body],
                extra_options={"TensorQuantOverrides": by_channel},
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(quantised)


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
