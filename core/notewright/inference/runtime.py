"""Runs a model folder's network: through ONNX Runtime where it has a graph, else through Keras."""

from collections.abc import Callable
from threading import Lock
from typing import Literal, TypeAlias, get_args

import numpy as np

from notewright.arrays import Array
from notewright.errors import UsageError, suggest
from notewright.inference.folder import GRAPH, INT8_GRAPH, ModelFolder, damage_reported

Network: TypeAlias = Callable[[Array], dict[str, Array]]
"""`[frames, bins, channels]` to named outputs `[frames, columns]`. Threads may share it."""

Runtime: TypeAlias = Literal["fastest", "float", "keras"]

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider")


def load_network(folder: ModelFolder, runtime: Runtime = "fastest") -> Network:
    """`float` passes over the 8-bit graph, and `keras` over both graphs."""
    if runtime not in get_args(Runtime):
        raise UsageError(f"There is no runtime '{runtime}'. {suggest(runtime, get_args(Runtime))}")
    if runtime == "keras" or not (folder.path / GRAPH).exists():
        return _keras_network(folder)
    from notewright.onnx_runtime import onnxruntime

    gpus = [provider for provider in onnxruntime.get_available_providers() if provider in _GPUS]
    name = INT8_GRAPH if runtime == "fastest" and not gpus and (folder.path / INT8_GRAPH).exists() else GRAPH
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole chunks on separate threads scale better than split operators
    options.enable_mem_pattern = False  # a plan for each length of input would only fill memory
    options.log_severity_level = 4
    with damage_reported(folder.path / name):
        session = onnxruntime.InferenceSession(folder.read(name), options, [*gpus, _CPU])
    source, names = session.get_inputs()[0].name, [output.name for output in session.get_outputs()]

    def network(features: Array) -> dict[str, Array]:
        with damage_reported(folder.path / name):
            outputs = session.run(None, {source: features[None]})
        return {label: output[0] for label, output in zip(names, outputs, strict=True)}

    return network


def _keras_network(folder: ModelFolder) -> Network:
    model, turn = folder.keras_model(), Lock()

    def network(features: Array) -> dict[str, Array]:
        with turn:
            return {
                name: np.asarray(output[0]) for name, output in model.predict_on_batch(features[None]).items()
            }

    return network
