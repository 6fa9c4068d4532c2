"""The trained networks that ship with the analysers."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from notewright.arrays import Array
from notewright.networks.runtime import open_graph

WEIGHTS = Path(__file__).parent / "weights"

Network: TypeAlias = Callable[[Array], Mapping[str, Array]]
"""`[rows, features]` to named `[rows, classes]` probabilities."""


def softmax(logits: Array) -> Array:
    """Logits to probabilities, along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def open_network(content: bytes) -> Network:
    """From a serialised ONNX model that gives logits."""
    graph = open_graph(content, keep_memory=False)
    return lambda features: {name: softmax(logits) for name, logits in graph(features).items()}


@cache
def shipped_network(name: str) -> Network:
    """`beats` or `hands`."""
    return open_network((WEIGHTS / f"{name}.onnx").read_bytes())
