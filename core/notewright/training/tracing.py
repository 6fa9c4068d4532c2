"""Compiles a pipeline of traceable components with JAX, so that the accelerator makes its own batches."""

from collections.abc import Iterator
from typing import Any, cast

import jax
import jax.numpy as jnp

from notewright.arrays import Rng
from notewright.training.batches import Batch, Batches
from notewright.training.examples import ExampleSource


class TracedRng:
    """The part of NumPy's `Generator` that traceable components may use, on a JAX key."""

    def __init__(self, key: jax.Array) -> None:
        self._key, self._draws = key, 0

    def __array_namespace__(self) -> Any:
        return jnp

    def random(self, size: Any = ()) -> jax.Array:
        return jax.random.uniform(*self._next(size))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = ()) -> Any:
        return low + (high - low) * self.random(size)

    def standard_normal(self, size: Any = ()) -> jax.Array:
        return jax.random.normal(*self._next(size))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = ()) -> Any:
        return loc + scale * self.standard_normal(size)

    def integers(self, low: Any, high: Any = None, size: Any = ()) -> jax.Array:
        return jax.random.randint(*self._next(size), *((0, low) if high is None else (low, high)))

    def _next(self, size: int | tuple[int, ...]) -> tuple[jax.Array, tuple[int, ...]]:
        self._draws += 1
        return jax.random.fold_in(self._key, self._draws), (size,) if isinstance(size, int) else size


def traced_batches(source: ExampleSource, batch_size: int, seed: int) -> Batches:
    def clip(key: jax.Array) -> Batch:
        [example] = source.augmented(None, cast(Rng, TracedRng(key)))
        return example.features.values, dict(example.labels)

    def batch(epoch: Any, step: Any) -> Batch:
        key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), epoch), step)
        return jax.vmap(clip)(jax.random.split(key, batch_size))

    # Sample banks would be compiled into the program as constants. They become its arguments instead.
    program, layout = jax.make_jaxpr(batch, return_shape=True)(0, 0)
    constants, structure = jax.device_put(program.consts), jax.tree.structure(layout)
    compiled = jax.jit(lambda held, *place: jax.core.eval_jaxpr(program.jaxpr, held, *place))

    def batches(epoch: int, steps: int) -> Iterator[Batch]:
        return (jax.tree.unflatten(structure, compiled(constants, epoch, step)) for step in range(steps))

    return batches
