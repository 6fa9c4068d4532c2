"""Runs a model folder's network: through ONNX Runtime where it has a graph, else through Keras."""

from collections.abc import Callable, Sequence
from os import PathLike
from threading import Lock
from typing import Literal, TypeAlias, get_args

import numpy as np

from notewright.arrays import Array
from notewright.components import NoteExtractor
from notewright.data import NoteShapes
from notewright.errors import PluginError, UsageError, suggest
from notewright.networks.folder import GRAPH, INT8_GRAPH, ModelFolder, damage_reported
from notewright.performance import Performance
from notewright.registry import Registry

Network: TypeAlias = Callable[[Array], dict[str, Array]]
"""Features `[rows, ...]` to named outputs `[rows, columns]`, of frames or notes. Threads may share it."""

Runtime: TypeAlias = Literal["fastest", "float", "keras"]

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider")


class NoteModel:
    """A model that was trained on notes, loaded for an analyser. Threads may share it.

    model: a pretrained model's name, a model folder or a run's folder.
    network: the name of a model folder within that one, where it holds several.
    runtime: `float` passes over the 8-bit graph, and `keras` over both graphs.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        network: str | None = None,
        *,
        runtime: Runtime = "fastest",
        registry: Registry | None = None,
    ) -> None:
        folder = ModelFolder.open(model, registry or Registry(), task="notes", network=network)
        self.shapes: NoteShapes = folder.shapes
        self.extractor: NoteExtractor = folder.component("extractor")
        self.network = load_network(folder, runtime, keep_memory=False)

    def predict(self, performance: Performance) -> dict[str, Array]:
        """`[notes, columns]` for each label that the model predicts, in the order of the notes."""
        if len(performance.notes):
            return self.network(note_features(self.extractor, performance, self.shapes.features))
        outputs = self.network(np.zeros((1, self.shapes.features), np.float32))
        return {name: output[:0] for name, output in outputs.items()}


def note_features(extractor: NoteExtractor, performance: Performance, width: int | None = None) -> Array:
    """Float32 `[notes, width]`. Raises `PluginError` if the extractor gives anything else."""
    features, notes = np.asarray(extractor(performance), np.float32), len(performance.notes)
    if features.ndim != 2 or features.shape != (notes, width or features.shape[1]):
        raise PluginError(
            f"The extractor gave the shape {features.shape} for {notes} notes. "
            f"It must give [notes, {width or 'features'}]."
        )
    if not np.isfinite(features).all():
        raise PluginError("The extractor gave features that are not finite. Correct it.")
    return features


def load_network(folder: ModelFolder, runtime: Runtime = "fastest", *, keep_memory: bool = True) -> Network:
    """`float` passes over the 8-bit graph, and `keras` over both graphs."""
    if runtime not in get_args(Runtime):
        raise UsageError(f"There is no runtime '{runtime}'. {suggest(runtime, get_args(Runtime))}")
    graphs = {"fastest": (INT8_GRAPH, GRAPH), "float": (GRAPH,), "keras": ()}[runtime]
    if not (present := [name for name in graphs if (folder.path / name).exists()]):
        return _keras_network(folder)
    gpus = _available(_GPUS)
    name = present[-1 if gpus else 0]
    with damage_reported(folder.path / name):
        graph = open_graph(folder.read(name), gpus, keep_memory=keep_memory)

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
