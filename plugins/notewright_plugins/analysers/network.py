"""The trained networks that ship with the analysers."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from notewright.arrays import Array

WEIGHTS = Path(__file__).parent / "weights"

Network: TypeAlias = Callable[[Array], Mapping[str, Array]]
"""`[rows, features]` to named `[rows, classes]` probabilities."""


def softmax(logits: Array) -> Array:
    """Logits to probabilities, along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def open_network(graph: bytes) -> Network:
    """From a serialised ONNX model. It runs on the caller's thread, since files are analysed side by side."""
    from notewright.onnx_runtime import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]

    def run(features: Array) -> Mapping[str, Array]:
        logits = session.run(names, {session.get_inputs()[0].name: features[None]})
        return {name: softmax(batch[0]) for name, batch in zip(names, logits, strict=True)}

    return run


@cache
def shipped_network(name: str) -> Network:
    """`beats` or `hands`."""
    return open_network((WEIGHTS / f"{name}.onnx").read_bytes())
