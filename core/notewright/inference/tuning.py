"""A recording's tuning over time, which jumps between pieces and may glide within one, and its correction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array, best_path
from notewright.io.audio import conform

_STATE_CENTS = 2
_MOST_EVIDENCE = 0.5  # of one attack: a voice's few partials agree better than a piano's many
_CHANGE_COST, _JUMP_MARGIN = 3.0, 0.8  # in the same unit
_LEAST_JUMP_CENTS, _LEAST_GLIDE_CENTS = 12, 14
_JUMP_ATTACKS = 80  # on each side of a change, by which to judge it
_GLIDE_SLOPES = np.linspace(-12, 12, 193)  # cents a second
_GLIDE_BENDS = np.linspace(-1, 1, 41)  # cents a second squared
_SMOOTHING_ATTACKS = 21
_LEAST_AGREEMENT = 0.2
_IN_TUNE_CENTS = 10  # the shipped models lose nothing this close to A440, so it is not worth resampling
_END_HANDICAP_CENTS = 28
_DOUBT_CENTS = 24  # which a steady tuning reaches from 44 cents on
_OVERSAMPLING = 4  # enough for linear interpolation


class Span(NamedTuple):
    """The attacks of one piece, from `first` on, with the `cents` above A440 of each.

    It is `ambiguous` if a semitone higher or lower is about as likely.
    """

    first: int
    cents: Array
    ambiguous: bool


def track_tuning(attacks: Array, seconds: Array) -> list[Span]:
    """From the phasors of the frames in which notes are struck, at least one, and their times less pauses.

    The Viterbi search finds steps of steady tuning. A glide is a flight of them that a parabola fits better.
    """
    attacks = attacks * np.minimum(_MOST_EVIDENCE / abs(attacks), 1)
    states = np.arange(0, 100, _STATE_CENTS)
    costs = _CHANGE_COST * (states[:, None] != states)
    path = states[best_path((attacks[:, None] * _phasor(-states)).real, costs)]
    edges = [0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), len(path)]
    jumps = []
    for before, change, after in zip(edges, edges[1:], edges[2:], strict=False):
        near = slice(max(before, change - _JUMP_ATTACKS), min(after, change + _JUMP_ATTACKS))
        as_steps = (attacks[near] @ _phasor(-path[near])).real
        apart = seconds[near] - seconds[change]
        bent = _phasor(-np.outer(apart**2, _GLIDE_BENDS)) * attacks[near, None]
        as_curve = abs(_phasor(-np.outer(_GLIDE_SLOPES, apart)) @ bent).max()
        size = abs(_wrapped(path[change] - path[change - 1]))
        if as_steps > as_curve + _JUMP_MARGIN and size >= _LEAST_JUMP_CENTS:
            jumps.append(change)
    pieces = zip([0, *jumps], np.split(path, jumps), np.split(attacks, jumps), strict=True)
    return [Span(first, *_placed(_refined(steps, phasors))) for first, steps, phasors in pieces]


def _refined(path: Array, attacks: Array) -> Array:
    """One piece's cents, up to whole semitones: the same for all its attacks, unless they glide."""
    path = np.unwrap(path, period=100)
    if np.ptp(path) < _LEAST_GLIDE_CENTS:
        total = attacks.sum()
        return np.full(len(path), _cents(total) * (abs(total) > _LEAST_AGREEMENT * abs(attacks).sum()))
    window = np.hanning(_SMOOTHING_ATTACKS + 2)

    def smoothed(values: Array) -> Array:
        return np.convolve(np.pad(values, len(window) // 2, "edge"), window / window.sum(), "valid")

    for _ in range(2):
        path = smoothed(path)
        path = path + _cents(smoothed(attacks * _phasor(-path)))
    return path


def _placed(cents: Array) -> tuple[Array, bool]:
    """Moved by whole semitones to lie near A440, and to begin or end there, as a drifting tape does."""
    shifts = 100 * (np.arange(-2, 3) - np.rint(cents.mean() / 100))
    ends = np.minimum(abs(cents[0] + shifts), abs(cents[-1] + shifts) + _END_HANDICAP_CENTS)
    distances = ends + abs(cents.mean() + shifts)
    best, second = np.argsort(distances)[:2]
    placed = cents + shifts[best]
    in_tune = abs(placed).max() <= _IN_TUNE_CENTS
    ambiguous = bool(distances[second] - distances[best] < _DOUBT_CENTS and abs(placed[0]) > _IN_TUNE_CENTS)
    return np.zeros_like(placed) if in_tune else placed.round(1), ambiguous


def _wrapped(cents: Array) -> Array:
    return np.asarray((cents + 50) % 100 - 50)


def _phasor(cents: Array) -> Array:
    phasors: Array = np.exp(2j * np.pi * cents / 100)
    return phasors


def _cents(phasors: Array) -> Array:
    return np.asarray(np.angle(phasors) * 50 / np.pi)


@dataclass(frozen=True, eq=False)
class Tuning:
    """From `starts[i]` seconds on (rising, the first at 0), the recording is `cents[i]` above A440.

    It is corrected as on a tape machine, which works for any model; times are put back afterwards.
    """

    starts: Array
    cents: Array

    @classmethod
    def steady(cls, cents: float) -> "Tuning":
        return cls(np.zeros(1), np.array([cents], float))

    def median(self, duration: float) -> float:
        """Over the first `duration` seconds."""
        lengths = np.diff(self.starts, append=max(duration, self.starts[-1]) + 1e-9)
        return float(np.quantile(self.cents, 0.5, weights=lengths, method="inverted_cdf"))

    def corrected(self, blocks: Iterable[Array], rate: int) -> Iterable[Array]:
        """The `[samples, channels]` blocks, played at the speed that brings them to A440."""
        if len(self.cents) > 1:
            return self._interpolated(conform(blocks, rate, rate * _OVERSAMPLING), rate)
        return conform(blocks, rate * self._speeds[0], rate) if self.cents[0] else blocks

    def recorded_seconds(self, corrected: Array) -> Array:
        """Times in the corrected sound, on the recording's clock."""
        step = np.searchsorted(self._corrected_starts[1:], corrected, side="right")
        seconds: Array = self.starts[step] + (corrected - self._corrected_starts[step]) * self._speeds[step]
        return seconds

    def _interpolated(self, oversampled: Iterable[Array], rate: int) -> Iterator[Array]:
        held: list[Array] = []
        first = written = 0
        for block in oversampled:
            samples = np.concatenate([*held, block])
            most = int(len(samples) / _OVERSAMPLING / self._speeds.min()) + 2
            places = (
                self.recorded_seconds((written + np.arange(most)) / rate) * (rate * _OVERSAMPLING) - first
            )
            places = places[: np.searchsorted(places, len(samples) - 1)]
            whole = places.astype(int)
            before, after = samples[whole], samples[whole + 1]
            yield before + (after - before) * (places - whole).astype(np.float32)[:, None]
            held, first, written = [samples[-1:]], first + len(samples) - 1, written + len(places)

    @cached_property
    def _speeds(self) -> Array:
        return 2 ** (-self.cents / 1200)

    @cached_property
    def _corrected_starts(self) -> Array:
        return np.append(0, np.cumsum(np.diff(self.starts) / self._speeds[:-1]))
