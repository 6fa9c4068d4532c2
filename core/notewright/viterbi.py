"""The Viterbi search."""

import numpy as np

from notewright.arrays import Array


def best_path(evidence: Array, costs: Array) -> Array:
    """`[steps]` of states with the most `evidence` (`[steps, states]`) less `costs` (`[to, from]`)."""
    totals, origins = evidence[0], np.zeros(evidence.shape, np.int16)
    for step in range(1, len(evidence)):
        options = totals - costs
        origins[step] = options.argmax(axis=1)
        totals = options.max(axis=1) + evidence[step]
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])
