"""The pulse to count, section by section.

Music has pulses at several levels, and which of them seems to be the beat changes with the texture. Fixing
the level first keeps the beats from doubling and halving within a piece.
"""

import numpy as np

from notewright.arrays import Array, best_path
from notewright_plugins.analysers.rhythm.outputs import PERIODS_S
from notewright_plugins.lib.chords import running_total

_BLOCK_S = 4.0
_SPREAD = 0.15
_DRIFT_COST = 1.0
_JUMP_COST = 9.0
_EASY_S = 0.7, 1.0
_QUICK_COST, _SLOW_COST = 2.0, 2.0
_FLOOR = 0.05


def base_periods(times: Array, period: Array) -> Array:
    """`[chords]`: the rough length of a beat in seconds, which jumps only for a long section.

    `period` is the network's `[chords, PERIODS_S]` probabilities.
    """
    log_periods = np.log(PERIODS_S)
    apart = log_periods[:, None] - log_periods
    votes = np.log(period @ np.exp(-0.5 * (apart / _SPREAD) ** 2) + _FLOOR)
    # Of two levels, prefer the one that is easier to count.
    votes -= _QUICK_COST * np.log(_EASY_S[0] / PERIODS_S).clip(0) + _SLOW_COST * np.log(
        PERIODS_S / _EASY_S[1]
    ).clip(0)

    say = np.diff(times, append=np.inf).clip(max=1.0)
    _, first, block = np.unique(running_total(say)[:-1] // _BLOCK_S, return_index=True, return_inverse=True)
    evidence = np.add.reduceat(votes * say[:, None] / _BLOCK_S, first)
    steps = np.abs(apart) / (log_periods[1] - log_periods[0])
    return np.asarray(PERIODS_S[best_path(evidence, np.minimum(_DRIFT_COST * steps**2, _JUMP_COST))][block])
