"""Trills, mordents and turns among the played notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from notewright import Notes
from notewright.arrays import Array
from notewright.performance import ORNAMENTS

_STEP_SECONDS, _QUICK_STEP_SECONDS, _QUICK_SHARE = 0.22, 0.1, 0.14
_LOOK = 10  # notes
_LONGEST_TURN = 5
_LAST_NOTE_STEPS, _TURNING_SHARE = 2.5, 0.7


class Figure(NamedTuple):
    """Notes under one sign, an index into `ORNAMENTS`. `main` is written, at the place of `first`.

    `above` is the semitones to the upper neighbour that it plays, or 0.
    """

    sign: int
    main: int
    first: int
    notes: list[int]
    above: int


def find_figures(notes: Notes, ornamental: Array, written: Array, quarters: Array) -> Iterator[Figure]:
    """The network's `ornamental` notes with the `written` ones that they adorn; then others like them.

    Both are masks. The second kind may be played in time, but is too quick to be counted out.
    `quarters` is `[notes]`, the seconds to a quarter note there: in slow music, 32nd notes are quick.
    """
    order = np.argsort(notes.onset, kind="stable")
    onset, pitch, ornamental, written = (
        notes.onset[order],
        notes.pitch[order],
        ornamental[order],
        written[order],
    )
    held, free = (notes.release - notes.onset)[order], np.ones(len(order), bool)
    for first, chain in _adorned(onset, pitch, ornamental, written).items():
        if written[first] and (
            figure := _figure(order[chain].tolist(), int(order[first]), pitch[chain].tolist())
        ):
            free[chain] = False
            yield figure
    before = _steps_away(
        onset, pitch, free, -1, (quarters[order] * _QUICK_SHARE).clip(_QUICK_STEP_SECONDS, _STEP_SECONDS)
    )
    heads: dict[int, int] = {}
    for index in np.flatnonzero(free & (before >= 0)).tolist():
        heads[index] = heads.get(before[index], int(before[index]))
    for chain in _chains(heads).values():
        pitches, step = pitch[chain].tolist(), np.ptp(onset[chain]) / (len(chain) - 1)
        shakes = len(chain) > _LONGEST_TURN and _turns(pitches) >= _TURNING_SHARE
        settles = 3 <= len(chain) <= _LONGEST_TURN and held[chain[-1]] > _LAST_NOTE_STEPS * step
        if (shakes or settles) and (figure := _figure(order[chain].tolist(), int(order[chain[0]]), pitches)):
            yield figure


def _turns(pitches: Sequence[int]) -> float:
    """The share of the notes that repeat the last but one."""
    return float(np.mean(np.equal(pitches[2:], pitches[:-2])))


def _steps_away(onset: Array, pitch: Array, usable: Array, direction: int, seconds: Array | float) -> Array:
    """`[notes]`: the nearest `usable` note before or after each, within a tone and so many seconds, or -1."""
    found, indices = np.full(len(onset), -1), np.arange(len(onset))
    for distance in range(_LOOK, 0, -1):
        other = (indices + direction * distance).clip(0, len(onset) - 1)
        delay, step = abs(onset[other] - onset), abs(pitch[other] - pitch)
        close = usable[other] & (step > 0) & (step <= 2) & (delay > seconds / 5) & (delay <= seconds)
        found[close] = other[close]
    return found


def _adorned(onset: Array, pitch: Array, ornamental: Array, written: Array) -> dict[int, list[int]]:
    """An ornamental note leads back by steps to a written one or, if that is nearer, on to one."""
    before, after = (_steps_away(onset, pitch, ornamental | written, side, _STEP_SECONDS) for side in (-1, 1))
    heads: dict[int, int] = {}
    for index in np.flatnonzero(ornamental).tolist():
        back, on = int(before[index]), int(after[index])
        leads_on = on >= 0 and written[on] and back not in heads
        if leads_on and (back < 0 or onset[on] - onset[index] < onset[index] - onset[back]):
            heads[index] = on
        else:
            heads[index] = index if back < 0 else heads.get(back, back)
    return _chains(heads)


def _chains(heads: dict[int, int]) -> dict[int, list[int]]:
    """By each head, itself and the notes that lead to it, in order."""
    chains: dict[int, set[int]] = defaultdict(set)
    for index, head in heads.items():
        chains[head] |= {head, index}
    return {head: sorted(chain) for head, chain in chains.items()}


def _figure(members: list[int], first: int, pitches: Sequence[int]) -> Figure | None:
    """`members` are in order of time, and have those pitches."""
    if len(members) < 3:
        return None
    if len(members) > _LONGEST_TURN or (len(members) > 3 and len(set(pitches)) == 2):
        # A trill is written on the lower of its two commonest notes. Its ending may go further.
        centre, upper = sorted(sorted(set(pitches), key=pitches.count)[-2:])
        name, above, below = "trill", upper - centre, 0
    else:
        centre = pitches[-1]
        above, below = max(pitches) - centre, centre - min(pitches)
        if above and below:
            name = "turn" if pitches.index(max(pitches)) < pitches.index(min(pitches)) else "inverted turn"
        else:
            name = "inverted mordent" if above else "mordent"
    if max(above, below) > 2 or max(pitches) - min(pitches) > 4 or pitches.count(centre) < 2:
        return None
    return Figure(ORNAMENTS.index(name), members[pitches.index(centre)], first, members, above)
