"""When each written moment is played. The ranges were chosen to span steady players and free ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from notewright.arrays import Array, Rng
from notewright_plugins.lib.scores.table import Mark, has
from notewright_plugins.lib.tagger.classes import SIGNATURES

_BEAT_QUARTERS = np.array([signature.quarters_per_beat for signature in SIGNATURES])
_LONGEST_GAP_S = 6.0
_PACE_REACH_S = 3.0


@dataclass(frozen=True, eq=False)
class Moments:
    """The distinct starts of a table. `index` is `[notes]`, and the others are `[moments]`.

    first: the row of each. steps: quarter notes to the next. stress: 2 on a downbeat and 1 on another beat.
    """

    index: Array
    first: Array
    quarters: Array
    steps: Array
    stress: Array

    @classmethod
    def of(cls, rows: Array) -> Self:
        quarters, first, index = np.unique(rows["start"], return_index=True, return_inverse=True)
        place, beat = rows["place"][first] + 0.005, _BEAT_QUARTERS[rows["signature"][first].clip(0)]
        stress = (place >= 0) * ((place < 0.01) + 1.0 * (place % beat < 0.01))
        return cls(index, first, quarters, np.diff(quarters, append=quarters[-1] + 1), stress)

    def __len__(self) -> int:
        return len(self.first)

    def count(self, flags: Array) -> Array:
        """`[notes]` to `[moments]`."""
        return np.bincount(self.index, flags)


def drift(times: Array, spacing: float, rng: Rng) -> Array:
    """Noise of about unit size that wanders once in so many seconds."""
    knots = np.arange(times.min() - spacing * rng.random(), times.max() + spacing, spacing)
    return np.asarray(np.interp(times, knots, rng.standard_normal(len(knots))))


def play_moments(rows: Array, moments: Moments, learner: bool, rng: Rng) -> tuple[Array, Array]:
    """`[moments]` twice: seconds, and the logarithm of the seconds to a quarter note, pauses apart."""
    clock, steps = rows["clock"][moments.first], moments.steps
    gaps = np.diff(clock, append=clock[-1] + np.ptp(clock) / steps.sum()).clip(0.05 * steps, None)
    gaps = np.minimum(gaps * np.exp(rng.normal(0.08 * learner, 0.14)), _LONGEST_GAP_S)
    gaps *= np.exp(_unevenness(gaps, rng) if learner else _rubato(rows, moments, gaps, rng))
    times = np.cumsum(gaps) - gaps
    early, late = (np.clip(times + side, 0, times[-1]) for side in (-_PACE_REACH_S, _PACE_REACH_S))
    covered = np.interp(late, times, moments.quarters) - np.interp(early, times, moments.quarters)
    pace = np.log((late - early + 1e-3) / (covered + 2e-3))
    if rng.random() < (0.6 if learner else 0.3):  # a last ritardando
        gaps *= np.exp(rng.uniform(0.1, 0.7) * (1 - (times[-1] - times) / rng.uniform(2, 7)).clip(0))
    pauses = (
        rng.uniform(0.3, 1.9)
        * rng.uniform(0.7, 1.3, len(gaps))
        * (moments.count(has(rows, Mark.FERMATA)) > 0)
    )
    if rng.random() < (0.65 if learner else 0.06):  # hesitations
        rate = (
            gaps.clip(0, 0.8)
            * (0.3 + np.roll(moments.stress, -1) ** rng.uniform(0, 2))
            * rng.uniform(0.02, 0.14)
        )
        pauses += (rng.random(len(gaps)) < rate) * np.exp(rng.normal(-0.6, 0.6, len(gaps)))
    pauses += 0.06 * rng.random() * np.roll(moments.count(rows["grace"] > 0), -1)
    return np.cumsum(gaps + pauses) - gaps - pauses, pace


def _unevenness(gaps: Array, rng: Rng) -> Array:
    """A learner wanders, cuts long notes short and drags quick ones."""
    times, level = np.cumsum(gaps), rng.uniform(0.1, 1.2)
    wander = 0.08 * drift(times, 10, rng) + 0.05 * drift(times, 2.5, rng)
    jitter = np.diff(rng.normal(0, 0.022, len(gaps) + 1)) / (gaps + 0.12)
    return np.asarray(level * (wander + jitter - rng.uniform(-0.02, 0.12) * np.log(gaps / np.median(gaps))))


def _rubato(rows: Array, moments: Moments, gaps: Array, rng: Rng) -> Array:
    """The logarithm of each gap's stretch: drift, lingering around beats, a lilt, and the ends of phrases."""
    times, count, stress = np.cumsum(gaps), len(gaps), moments.stress
    slow = sum(size * drift(times, spacing, rng) for size, spacing in ((0.14, 9), (0.13, 2), (0.1, 0.6)))
    slow += rng.uniform(-0.02, 0.1) * stress + rng.uniform(-0.02, 0.13) * np.roll(stress, -1)
    slow += rng.normal(0, 0.07, 24)[(rows["place"][moments.first] * 4).astype(int) % 24]
    slow -= rng.uniform(-0.05, 0.15) * np.log(gaps / np.median(gaps))
    # A short note after a dotted one is played shorter still, and a leap takes time.
    slow -= rng.uniform(-0.1, 0.4) * (
        (np.roll(moments.steps, 1) > 2.5 * moments.steps) & (np.roll(moments.steps, -1) > moments.steps)
    )
    leaps = abs(np.diff(rows["pitch"][moments.first], append=0)).clip(0, 30) / 30
    slow += rng.uniform(0, 0.04) * leaps / (gaps + 0.05)
    chances = gaps * (0.2 + 2 * (np.roll(stress, -1) == 2) + (stress == 2))
    for end in rng.choice(count, rng.poisson(times[-1] / 12), p=chances / chances.sum()):
        slow[: end + 1] += rng.uniform(0, 0.75) * np.exp(
            (times[: end + 1] - times[end]) / rng.uniform(0.2, 2)
        )
    sequenced = rows["velocity"][0] > 0 and rows["length"][0] < 0  # It has some rubato of its own.
    freedom = rng.uniform(0.1, 1.25) * (0.65 if sequenced else 1)
    return np.asarray(
        freedom * (slow + rng.normal(0, 0.12 * rng.random(), count))
        + rng.normal(0, 0.03, count) * min(1, 3 * freedom)
    )
