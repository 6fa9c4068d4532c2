"""Array types, and what a component needs to run on NumPy and under JAX's tracing alike."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeAlias, cast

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


def windows(samples: Array, size: int, hop: int, count: int) -> Array:
    """`[..., samples]` to `[..., count, size]`: window `i` begins at sample `i * hop`."""
    if isinstance(samples, np.ndarray):
        return np.lib.stride_tricks.sliding_window_view(samples, size, axis=-1)[..., : count * hop : hop, :]
    return samples[..., np.arange(count)[:, None] * hop + namespace(samples).arange(size)]


def hann_magnitudes(frames: Array) -> Array:
    """NumPy `[..., size]` to `[..., size // 2 + 1]`: a Hann-windowed DFT's magnitudes, over `size`."""
    window = np.hanning(frames.shape[-1]).astype(np.float32)
    return abs(np.fft.rfft(frames * window, norm="forward"))


def choose[Data](condition: Any, if_true: Data, if_false: Data) -> Data:
    """One of two examples, or of any like-shaped dataclasses, on a condition that may be traced."""
    if isinstance(condition, bool | np.bool_):
        return if_true if condition else if_false
    first: Any = if_true
    second: Any = if_false
    if first is second:
        return if_true
    if is_dataclass(first):
        names = [field.name for field in fields(first)]
        first = replace(first, **{n: choose(condition, getattr(first, n), getattr(second, n)) for n in names})  # type: ignore[type-var]
    elif isinstance(first, Mapping):
        first = {name: choose(condition, value, second[name]) for name, value in first.items()}
    elif hasattr(first, "shape") and second is not None:
        first = namespace(condition).where(condition, first, second)
    return cast(Data, first)


def add_at(shape: tuple[int, ...], index: tuple[Any, ...], values: Array) -> Array:
    """Zeros, with `values` added at `index`; what shares an index is summed."""
    total: Any = namespace(values).zeros(shape)
    if isinstance(total, np.ndarray):
        np.add.at(total, index, values)
        return total
    return cast(Array, total.at[index].add(values))


def nearest(rising: Array, values: Array) -> Array:
    """For each value, the index of the nearest of `rising`."""
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)


def best_path(evidence: Array, costs: Array | Callable[[int], Array]) -> Array:
    """The Viterbi search: the `[steps]` of states with the most `[steps, states]` `evidence`, less `costs`.

    `costs` is `[to, from]`, or a function that gives that for the move into each step.
    """
    totals, origins = evidence[0], np.zeros(evidence.shape, np.int16)
    for step in range(1, len(evidence)):
        options = totals - (costs(step) if callable(costs) else costs)
        origins[step] = options.argmax(axis=1)
        totals = options.max(axis=1) + evidence[step]
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])
