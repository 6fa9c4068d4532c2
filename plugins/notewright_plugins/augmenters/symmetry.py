"""The symmetries of a cube, in any number of dimensions, and their action on a tiled array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np

from notewright.arrays import Array

AXIS_LETTERS = "tfc"
"""Time, frequency and channels."""


@dataclass(frozen=True)
class Symmetry:
    """Axis `i` of the result runs along axis `order[i]` of the input, backwards if `flips[i]`."""

    order: tuple[int, ...]
    flips: tuple[bool, ...]

    @property
    def name(self) -> str:
        """Such as `-t+f`: for each axis of the result, its direction and the axis that it comes from."""
        return "".join(
            "+-"[flip] + AXIS_LETTERS[axis] for axis, flip in zip(self.order, self.flips, strict=True)
        )

    @property
    def swaps_axes(self) -> bool:
        return list(self.order) != sorted(self.order)

    @property
    def is_rotation(self) -> bool:
        inversions = sum(first > later for i, first in enumerate(self.order) for later in self.order[i:])
        return (inversions + sum(self.flips)) % 2 == 0

    def moves(self, axis: int) -> bool:
        return axis < len(self.order) and (self.order[axis] != axis or self.flips[axis])

    def apply(self, array: Array, side: int | None = None) -> Array:
        """Tiles the leading axes with cubes of that side and transforms each cube where it lies.

        Values beyond the last whole cube stay in place. Without a side, the array is one tile.
        """
        dimensions = len(self.order)
        sides = array.shape[:dimensions] if side is None else (side,) * dimensions
        tiling = [(length // (edge or 1), edge) for length, edge in zip(array.shape, sides, strict=False)]
        covered = tuple(slice(count * edge) for count, edge in tiling)
        # Even axes count the tiles, and odd axes run within one.
        split = [size for sizes in tiling for size in sizes] + list(array.shape[dimensions:])
        axes = list(range(len(split)))
        axes[1 : 2 * dimensions : 2] = [2 * axis + 1 for axis in self.order]
        flipped = tuple(2 * axis + 1 for axis, flip in enumerate(self.flips) if flip)
        result = array.copy()
        tiles = np.flip(array[covered].reshape(split).transpose(axes), flipped)
        _copy_along_long_axes(tiles, result[covered].reshape(split, copy=False))
        return result


@cache
def symmetries(dimensions: int) -> Sequence[Symmetry]:
    """All `2^n n!` of them, with the identity first."""
    flips = list(product((False, True), repeat=dimensions))
    return tuple(Symmetry(order, flip) for order in permutations(range(dimensions)) for flip in flips)


def _copy_along_long_axes(source: Array, target: Array) -> None:
    # NumPy's inner loop runs along the last axis, which is slow where that is only a pair of channels.
    short = 0
    while short < min(2, source.ndim - 1) and source.shape[-1 - short] <= 2:
        short += 1
    for index in np.ndindex(source.shape[source.ndim - short :]):
        target[..., *index] = source[..., *index]
