"""The pulse to count, section by section.

Music has pulses at several levels, and which of them seems to be the beat changes with the texture. Fixing
the level first keeps the beats from doubling and halving within a piece.
"""

import numpy as np

from notewright.arrays import Array
from notewright_plugins.analysers.chords import running_total
from notewright_plugins.analysers.rhythm.outputs import PERIODS_S
from notewright_plugins.analysers.rhythm.viterbi import best_path

_BLOCK_S = 4.0
_SPREAD = 0.15
_DRIFT_COST = 1.0
_JUMP_COST = 12.0
_SLOW_BIAS = 0.3
_NETWORK_WEIGHT = 0.5
_FLOOR = 0.05


def base_periods(times: Array, period: Array, beats: Array) -> Array:
    """`[chords]`: the rough length of a beat in seconds, which jumps only for a long section.

    The evidence is the network's `period`, `[chords, PERIODS_S]`, and the `beats` of a free first search.
    """
    log_periods = np.log(PERIODS_S)
    apart = log_periods[:, None] - log_periods
    found = np.log(np.diff(beats))[np.searchsorted(beats[1:-1], times, side="right")]
    near_found = np.exp(-0.5 * ((found[:, None] - log_periods) / _SPREAD) ** 2)
    near_network = period @ np.exp(-0.5 * (apart / _SPREAD) ** 2)
    votes = np.log(_NETWORK_WEIGHT * near_network + (1 - _NETWORK_WEIGHT) * near_found + _FLOOR)
    votes += _SLOW_BIAS * np.minimum(log_periods, 0)

    say = np.diff(times, append=np.inf).clip(max=1.0)
    _, first, block = np.unique(running_total(say)[:-1] // _BLOCK_S, return_index=True, return_inverse=True)
    evidence = np.add.reduceat(votes * say[:, None] / _BLOCK_S, first)
    steps = np.abs(apart) / (log_periods[1] - log_periods[0])
    return np.asarray(PERIODS_S[best_path(evidence, np.minimum(_DRIFT_COST * steps**2, _JUMP_COST))][block])
