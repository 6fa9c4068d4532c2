"""The likeliest bars: a Viterbi search over the time signature and the place in the bar, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array
from notewright.performance import TimeSignature
from notewright_plugins.lib.tagger.classes import (
    COUNTS,
    PHASES,
    SIGNATURES,
    TICKS,
    VALUES,
    beat_ticks,
    family,
)
from notewright_plugins.lib.tagger.steps import Steps

_GAPS_TRIED = 6
_PHASE_WEIGHT, _COUNT_WEIGHT, _SIGNATURE_WEIGHT = 0.4, 1.0, 0.1
_ODD_BAR_COST, _ODD_GIVEN_BAR_COST = 20.0, 30.0
# The longer a piece is, the more of its passages seem by chance to be in another time.
_CHANGE_COST, _CHANGE_COST_PER_STEP, _MOST_CHANGE_COST = 60.0, 0.3, 450.0
_BROKEN_BEAT_COST, _PAUSE_COST = 10.0, 3.0
_COUNT_FLOOR = 0.04
_FORBIDDEN = 1000.0
_BLOCK = 256
_COUNT_SIGNATURE = np.array([SIGNATURES.index(signature) for signature, _ in COUNTS])
_DOWNBEATS = np.array([beat == 0 for _, beat in COUNTS])


class Constraints(NamedTuple):
    """All are `[steps]`.

    pause: a silence comes before it, after which the music may begin anywhere in a bar.
    trust: how far the network's place in the bar counts, from 0 to 1.
    compound: 1 where the time is known to be compound, 0 where it is simple, and else -1.
    odd_cost: what an odd bar that ends there costs, beyond the usual.
    """

    beat: Array
    downbeat: Array
    pause: Array
    trust: Array
    compound: Array
    odd_cost: Array


class Path(NamedTuple):
    """All are `[steps]`: an index into the signatures, ticks into the bar, and ticks from the step before."""

    signature: Array
    place: Array
    advance: Array


@dataclass(frozen=True, eq=False)
class _States:
    """The `[states]` of `signature`, `place`, the `beat` that it is in, and the `length` of its bar."""

    signature: Array
    place: Array
    beat: Array
    length: Array
    origins: Array  # `[VALUES, states]`: where each gap comes from


@lru_cache(maxsize=8)
def _states(signatures: tuple[TimeSignature, ...]) -> _States:
    beats = np.array([beat_ticks(one) for one in signatures])
    lengths = beats * [one.beats_per_bar for one in signatures]
    signature = np.arange(len(signatures)).repeat(lengths)
    first = (lengths.cumsum() - lengths)[signature]
    place, length = np.arange(len(signature)) - first, lengths[signature]
    return _States(signature, place, beats[signature], length, first + (place - VALUES[:, None]) % length)


def search(steps: Steps, signatures: Sequence[TimeSignature], known: Constraints) -> Path:
    """At a price, any beat may turn out to begin a bar, in the same time signature or in another."""
    states, count = _states(tuple(signatures)), len(steps.times)
    likely = np.argsort(-steps.gap, axis=1)[:, :_GAPS_TRIED]
    gains = np.take_along_axis(steps.gap, likely, axis=1).astype(np.float32)
    on_beat, lines = np.flatnonzero(states.place % states.beat == 0), np.flatnonzero(states.place == 0)
    odd_bar = _ODD_BAR_COST if len(signatures) > 1 else _ODD_GIVEN_BAR_COST
    change = min(_CHANGE_COST + _CHANGE_COST_PER_STEP * count, _MOST_CHANGE_COST)
    changes = change * (states.signature[lines, None] != states.signature).astype(np.float32)
    jumps = changes[:, on_beat] + odd_bar * (states.place[on_beat] > 0)
    breaks = changes + odd_bar + _BROKEN_BEAT_COST
    odd, extra = (states.place[on_beat] > 0).astype(np.float32), known.odd_cost.tolist()

    # Only the totals are kept, and the way back is worked out along the one best path.
    history, totals = (
        np.empty((count, len(states.place)), np.float16),
        np.zeros(len(states.place), np.float32),
    )
    best = 0
    for step, pause in enumerate(known.pause.tolist()):
        if not step % _BLOCK:
            evidence = _evidence(steps, known, slice(step, step + _BLOCK), signatures, states)
        if step:
            totals = (totals.take(states.origins[likely[step]]) + gains[step, :, None]).max(axis=0)
            totals[lines] = np.maximum(
                (totals[on_beat] - jumps - extra[step] * odd).max(axis=1), -breaks[:, best] - extra[step]
            )
            if pause:
                totals = np.maximum(totals, -_PAUSE_COST - changes[states.signature, best] / 4)
        totals += evidence[step % _BLOCK]
        best = int(totals.argmax())
        totals -= totals[best]
        history[step] = totals.clip(-_FORBIDDEN)

    path, state = np.zeros((count, 2), int), best
    for step in range(count - 1, 0, -1):
        before, signature = history[step - 1].astype(np.float32), states.signature[state]
        targets, costs = np.array([state]), 0
        if not states.place[state]:
            targets, costs = on_beat, jumps[signature] + extra[step] * odd
        origins = states.origins[likely[step, :, None], targets]
        options = before[origins] + gains[step, :, None] - costs
        way, best = int(options.argmax()), int(before.argmax())
        origin, advance = origins.flat[way], VALUES[likely[step, way // len(targets)]]
        if known.pause[step] and options.flat[way] < -_PAUSE_COST - changes[signature, best] / 4:
            origin, advance = best, states.length[best] - states.place[best] + states.place[state]
        elif not states.place[state] and options.flat[way] < -breaks[signature, best] - extra[step]:
            origin, advance = best, states.beat[best] - states.place[best] % states.beat[best]
        path[step], state = (state, advance), origin
    path[0, 0] = state
    return Path(states.signature[path[:, 0]], states.place[path[:, 0]], path[:, 1])


def _evidence(
    steps: Steps, known: Constraints, block: slice, signatures: Sequence[TimeSignature], states: _States
) -> Array:
    """`[steps, states]` for a block of steps."""
    chances, phase, trust = np.exp(steps.count[block]), steps.phase[block], known.trust[block, None]
    parts = []
    for signature in signatures:
        beat = beat_ticks(signature)
        ticks = np.arange(beat * signature.beats_per_bar)
        if found := family(signature):
            own, unit = chances[:, found[0] == _COUNT_SIGNATURE], beat_ticks(SIGNATURES[found[0]])
            share, phases = own.sum(axis=1, keepdims=True), phase[:, :unit]
            # Where the network doubts the signature, its downbeats in the others count too.
            counts = own + (1 - share).clip(0) * _by_downbeat(chances, own.shape[1])
            prior = _SIGNATURE_WEIGHT * np.log(share + _COUNT_FLOOR)
        else:  # Of a time signature that the network lacks, only its downbeats and phases tell.
            unit = beat
            counts, prior = _by_downbeat(chances, signature.beats_per_bar), 0
            phases = np.maximum(
                *(
                    phase[:, (ticks[:unit] + shift) % (PHASES if signature.compound else TICKS)]
                    for shift in (0, unit)
                )
            )
        placed = (_COUNT_WEIGHT * np.log(counts + _COUNT_FLOOR))[:, :, None] + _PHASE_WEIGHT * phases[:, None]
        wrong_kind = known.compound[block, None] == (not signature.compound)
        parts.append(trust * placed.reshape(len(phase), -1) + (prior - _FORBIDDEN * wrong_kind))
    evidence = np.hstack(parts, dtype=np.float32)
    evidence[known.beat[block]] -= _FORBIDDEN * (states.place % states.beat > 0)
    evidence[known.downbeat[block]] -= _FORBIDDEN * (states.place > 0)
    return np.asarray(evidence)


def downbeat_chances(steps: Steps) -> Array:
    """`[steps]`: that each lies in a bar's first beat, in any time signature."""
    return np.asarray(np.exp(steps.count[:, _DOWNBEATS]).sum(axis=1))


def _by_downbeat(chances: Array, beats: int) -> Array:
    """`[steps, beats]`: the chance of a bar's first beat, with the rest shared among the others."""
    first = chances[:, _DOWNBEATS].sum(axis=1, keepdims=True)
    return np.asarray(np.where(np.arange(beats) == 0, first, (1 - first).clip(0) / max(beats - 1, 1)))
