"""The rough length of a quarter note, section by section.

Which pulse seems to be the quarter note changes with the texture. Settling that first keeps the note values
from doubling and halving within a piece.
"""

import numpy as np

from notewright.arrays import Array, best_path
from notewright_plugins.lib.chords import moving_mean, running_total
from notewright_plugins.lib.tagger.classes import PACES, TICKS, VALUES
from notewright_plugins.lib.tagger.steps import Steps
from notewright_plugins.lib.tagger.tagging import Tags

_BLOCK_S = 2.0
_DRIFT_COST, _JUMP_COST = 3.0, 25.0
_FLOOR = 0.003
_IMPLIED_SHARE, _IMPLIED_SPREAD, _IMPLIED_STEPS = 0.4, 0.08, 6
_STRAY_COST, _LEEWAY = 20.0, 0.12


def find_pace(tags: Tags, near: Array | None = None) -> Array:
    """`[chords]`: the log seconds to a quarter note, close to `near` where that is not NaN."""
    chords, times = tags.chords, tags.chords.times
    heard = chords.total(tags.chances("pace")) / chords.size[:, None]
    implied = np.exp(-(((PACES - _implied(tags)[:, None]) / _IMPLIED_SPREAD) ** 2) / 2)
    implied /= implied.sum(axis=1, keepdims=True) + 1e-6
    votes = np.log((1 - _IMPLIED_SHARE) * heard + _IMPLIED_SHARE * implied + _FLOOR)
    if near is not None:
        votes -= _STRAY_COST * np.nan_to_num(abs(PACES - near[:, None]) - _LEEWAY).clip(0)
    weight = np.diff(times, append=np.inf).clip(max=1.0)
    _, first, block = np.unique(
        running_total(weight)[:-1] // _BLOCK_S, return_index=True, return_inverse=True
    )
    steps = np.arange(len(PACES)) - np.arange(len(PACES))[:, None]
    evidence = np.add.reduceat(votes * weight[:, None], first) / _BLOCK_S
    path = best_path(evidence, np.minimum(_DRIFT_COST * steps**2, _JUMP_COST))
    return moving_mean(PACES[path][block], 4)


def _implied(tags: Tags) -> Array:
    """`[chords]`: the pace at which the likeliest written distances were played."""
    steps = Steps.of(tags)
    seconds, quarters = np.diff(steps.times, prepend=steps.times[0]), VALUES[steps.gap.argmax(axis=1)] / TICKS
    pace = np.log(
        (moving_mean(seconds, _IMPLIED_STEPS) + 1e-3) / (moving_mean(quarters, _IMPLIED_STEPS) + 2e-3)
    )
    return np.asarray(np.interp(tags.chords.times, steps.times, pace))
