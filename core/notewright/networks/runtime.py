"""Runs a model folder's network: through ONNX Runtime where it has a graph, else through Keras."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Literal, TypeAlias, get_args

import numpy as np

from notewright.arrays import Array
from notewright.errors import UsageError, suggest
from notewright.networks.folder import GRAPH, INT8_GRAPH, ModelFolder, damage_reported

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
    gpus = _available(_GPUS)
    name = INT8_GRAPH if runtime == "fastest" and not gpus and (folder.path / INT8_GRAPH).exists() else GRAPH
    with damage_reported(folder.path / name):
        graph = open_graph(folder.read(name), gpus)

    def network(features: Array) -> dict[str, Array]:
        with damage_reported(folder.path / name):
            return graph(features)

    return network


def open_graph(content: bytes, gpus: Sequence[str] = (), *, keep_memory: bool = True) -> Network:
    """From a serialised ONNX model. Each call runs on its caller's thread alone.

    `keep_memory` holds on to the buffers of the largest input so far, which speeds up later calls.
    """
    from notewright.networks.onnx_runtime import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole chunks on separate threads scale better than split operators
    options.enable_mem_pattern = False  # a plan for each length of input would only fill memory
    options.enable_cpu_mem_arena = keep_memory
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, options, [*gpus, _CPU])
    source, names = session.get_inputs()[0].name, [output.name for output in session.get_outputs()]

    def network(features: Array) -> dict[str, Array]:
        outputs = session.run(None, {source: features[None]})
        return {label: output[0] for label, output in zip(names, outputs, strict=True)}

    return network


def _available(providers: Sequence[str]) -> list[str]:
    from notewright.networks.onnx_runtime import onnxruntime

    return [provider for provider in onnxruntime.get_available_providers() if provider in providers]


def _keras_network(folder: ModelFolder) -> Network:
    model, turn = folder.keras_model(), Lock()

    def network(features: Array) -> dict[str, Array]:
        with turn:
            return {
                name: np.asarray(output[0]) for name, output in model.predict_on_batch(features[None]).items()
            }

    return network
