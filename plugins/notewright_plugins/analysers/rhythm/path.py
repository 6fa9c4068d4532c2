"""The likeliest sequence of beats, by dynamic programming over steps from chord to chord.

A step spans one beat or several equal ones, so beats fall exactly on chords wherever there are any, and
tempo is free to change from one step to the next, at a price.
"""

from typing import NamedTuple

import numpy as np

from notewright.arrays import Array
from notewright_plugins.analysers.rhythm.outputs import PERIODS_S, PHASES
from notewright_plugins.lib.chords import running_total

_STATED_BONUS = 1000.0
_LEAST_CHANCE = 0.02
_MOST_SKIPPED = 32
_SPANS = (1, 2, 3, 4)
_LEAST_FIT = -3.0
_LEEWAY, _LINGER = 0.2, 0.5
_BEAT_BONUS = 1.0
_SILENT_BEAT_COST = 4.0
_PERIOD_WEIGHT = 0.2
_PHASE_WEIGHT = 0.5
_CHANGE_COST, _USUAL_CHANGE = 1.5, 0.14


class _Steps(NamedTuple):
    """All `[steps]`: the chords at both ends, the beats from one to the other, and the evidence in favour."""

    start: Array
    end: Array
    beats: Array
    score: Array


def find_beats(
    times: Array, phase: Array, period: Array, base: Array, stated: Array, stray_cost: float = 4.0
) -> Array:
    """Two or more rising beat times, from two or more chords.

    `phase` and `period` are the network's `[chords, classes]` probabilities for the chords at `times`.
    `base`, `[chords]` in seconds, is the length from which a beat strays only at `stray_cost`.
    The chords where `stated` is true are beats.
    """
    log_prior = _PERIOD_WEIGHT * np.log(period / period.max(axis=1, keepdims=True) + 1e-4)
    stray = np.log(PERIODS_S) - np.log(base)[:, None]
    log_prior -= stray_cost * (np.maximum(-stray - _LEEWAY, 0) + _LINGER * np.maximum(stray - _LEEWAY, 0))
    phase = np.where(stated[:, None], np.arange(PHASES) == 0, phase)
    steps = _steps(times, phase, log_prior - log_prior.max(axis=1, keepdims=True))
    log_periods = np.log((times[steps.end] - times[steps.start]) / steps.beats)
    beat = PERIODS_S[log_prior.argmax(axis=1)]
    may_open = times[steps.start] < times[0] + beat[0]
    may_close = times[steps.end] > times[-1] - beat[-1]
    on_beat = np.log((phase[:, 0] + 1e-3) / (1.01 - phase[:, 0])) + _BEAT_BONUS + _STATED_BONUS * stated
    gains = steps.score + on_beat[steps.end]
    totals = np.where(may_open, gains + on_beat[steps.start], -np.inf)
    previous = np.full(len(totals), -1)

    # Steps are sorted by start, so those into a chord are settled before those out of it.
    by_end, chords = np.argsort(steps.end, kind="stable"), np.arange(len(times) + 1)
    outs, ins = (
        np.searchsorted(steps.start, chords).tolist(),
        np.searchsorted(steps.end[by_end], chords).tolist(),
    )
    for chord in np.intersect1d(steps.start, steps.end).tolist():
        into, out = by_end[ins[chord] : ins[chord + 1]], slice(outs[chord], outs[chord + 1])
        change = (log_periods[out, None] - log_periods[into]) / _USUAL_CHANGE
        options = totals[into] - _CHANGE_COST * np.log1p(change * change)
        best = options.max(axis=1) + gains[out]
        previous[out] = np.where(best > totals[out], into[options.argmax(axis=1)], -1)
        totals[out] = np.maximum(best, totals[out])

    path = [int(np.where(may_close, totals, -np.inf).argmax())]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    path.reverse()
    counts = running_total(steps.beats[path])
    anchors = times[np.append(steps.start[path], steps.end[path[-1]])]
    return np.asarray(np.interp(np.arange(counts[-1] + 1), counts, anchors))


def _steps(times: Array, phase: Array, log_prior: Array) -> _Steps:
    """Every plausible step, sorted by start. Those between neighbouring candidates always form a path.

    `log_prior` is `[chords, PERIODS_S]`: the score, at most 0, for each second spent at each length of beat.
    """
    chance = phase[:, 0].copy()
    chance[[0, -1]] = 1
    candidates = np.flatnonzero(chance > _LEAST_CHANCE)
    # Each chord weighs as much as the time until the next, but not the whole of a long pause.
    weight = np.diff(times, append=np.inf).clip(max=1.0)
    total_prior = running_total(log_prior * weight[:, None])
    total_weight = running_total(weight)
    placing = _phase_evidence(phase)

    def fit(start: Array, end: Array, beats: Array) -> Array:
        length = np.log((times[end] - times[start]) / beats / PERIODS_S[0]) / np.log(
            PERIODS_S[1] / PERIODS_S[0]
        )
        index = np.rint(length).astype(int).clip(0, len(PERIODS_S) - 1)
        return np.asarray(
            total_prior[end, index] - total_prior[start, index] - np.abs(length - index).round()
        )

    def scored(start: Array, end: Array, beats: Array) -> _Steps:
        inside = end - start - 1
        step = np.repeat(np.arange(len(start)), inside)
        chord = np.arange(len(step)) + (start + 1 - running_total(inside)[:-1])[step]
        place = (times[chord] - times[start][step]) * (beats * PHASES / (times[end] - times[start]))[step]
        placed = np.bincount(step, placing[chord, np.rint(place).astype(int) % PHASES], len(start))
        silent = np.minimum(beats - 1, max(_SPANS))
        score = fit(start, end, beats) + _PHASE_WEIGHT * placed - _SILENT_BEAT_COST * silent
        return _Steps(start, end, beats, score)

    start, end = candidates[:-1], candidates[1:]
    natural = np.rint((times[end] - times[start]) / PERIODS_S[log_prior.argmax(axis=1)[start]])
    found = [scored(start, end, natural.astype(int).clip(1))]
    for skip in range(1, min(_MOST_SKIPPED + 1, len(candidates))):
        start, end = candidates[:-skip], candidates[skip:]
        for span in _SPANS:
            beats = np.full(len(start), span)
            plausible = fit(start, end, beats) > _LEAST_FIT * (total_weight[end] - total_weight[start])
            found.append(scored(start[plausible], end[plausible], beats[plausible]))
    steps = _Steps(*map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(steps.start, kind="stable")
    return _Steps(*(column[order] for column in steps))


def _phase_evidence(phase: Array) -> Array:
    """`[chords, PHASES]`: log odds for a chord that is not taken as a beat to be heard at each phase."""
    apart = np.abs((np.arange(PHASES)[:, None] - np.arange(PHASES) + PHASES // 2) % PHASES - PHASES // 2)
    blur = np.exp(-apart / 1.2)
    return np.asarray(np.log(0.9 * PHASES * phase @ (blur / blur.sum(axis=0)).astype(np.float32) + 0.1))
