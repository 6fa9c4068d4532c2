"""Compiles a pipeline of traceable components with JAX, so that the accelerator makes its own batches."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np

from notewright.arrays import Rng
from notewright.training.frames.excerpts import ExampleSource
from notewright.training.loop.task import Batch, Batches

_STOCK = 1 << 17


class TracedRng:
    """The part of NumPy's `Generator` that traceable components may use, on a JAX key."""

    def __init__(self, key: jax.Array) -> None:
        self._key, self._batches_drawn = key, 0
        self._stocks: dict[Callable[..., jax.Array], tuple[jax.Array, int]] = {}

    def __array_namespace__(self) -> Any:
        return jnp

    def random(self, size: Any = ()) -> jax.Array:
        return self._take(jax.random.uniform, size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = ()) -> Any:
        return low + (high - low) * self.random(size)

    def standard_normal(self, size: Any = ()) -> jax.Array:
        return self._take(jax.random.normal, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = ()) -> Any:
        return loc + scale * self.standard_normal(size)

    def integers(self, low: Any, high: Any = None, size: Any = ()) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return low + (self._take(jax.random.bits, size) % jnp.uint32(high - low)).astype(jnp.int32)

    def _take(self, draw: Callable[..., jax.Array], size: Any) -> jax.Array:
        """From a stock of numbers, since every call of JAX's generator adds to the time to compile."""
        count = int(np.prod(size))
        stock, used = self._stocks.get(draw, (jnp.zeros(0), 0))
        if used + count > len(stock):
            self._batches_drawn += 1
            key = jax.random.fold_in(self._key, self._batches_drawn)
            stock, used = draw(key, (count + _STOCK,)), 0
            stock = jax.lax.optimization_barrier(stock)  # type: ignore[no-untyped-call]
        self._stocks[draw] = stock, used + count
        return stock[used : used + count].reshape(size)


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
