"""The Viterbi algorithm."""

from collections.abc import Callable

import numpy as np

from notewright.arrays import Array


def cheapest_path(costs: Array, moves: Callable[[int], Array]) -> list[int]:
    """A state for each row of `[steps, states]` costs. `moves(step)` gives the `[from, to]` costs."""
    totals = costs[0]
    origins = []
    for step in range(1, len(costs)):
        ways = totals[:, None] + moves(step)
        origins.append(ways.argmin(axis=0))
        totals = ways.min(axis=0) + costs[step]
    path = [int(np.argmin(totals))]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]
