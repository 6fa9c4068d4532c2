"""Array types, and what a component needs to run on NumPy and under JAX's tracing alike."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""A NumPy array or, inside a traceable component on an accelerator, a JAX tracer."""

Rng: TypeAlias = np.random.Generator
"""Under tracing it offers `random`, `uniform`, `normal`, `standard_normal` and `integers` only."""


def namespace(source: Array | Rng) -> Any:
    """`numpy` or `jax.numpy`: the module to which an array, or a generator's draws, belong."""
    return np if isinstance(source, np.random.Generator) else source.__array_namespace__()


def decibels_to_gain(decibels: Any) -> Any:
    """The amplitude ratio of a number or an array of decibels."""
    return 10 ** (decibels / 20)


def rms(samples: Array) -> Any:
    """The root mean square of all the values, never quite zero, so that it can divide."""
    return (samples * samples).mean() ** 0.5 + 1e-9
