"""Which hand plays each note."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array
from notewright.performance import LEFT_HAND, RIGHT_HAND, Performance
from notewright_plugins.lib.chords import Chords
from notewright_plugins.lib.part_writing import is_in_four_parts

_REACH_SEMITONES = 16
_MIDDLE_C, _REGISTER_WEIGHT, _REGISTER_REACH = 60, 0.09, 12


def find_hands(performance: Performance) -> Array:
    """`[notes]` of `RIGHT_HAND` or `LEFT_HAND`."""
    from notewright_plugins.lib.tagger.tagging import Tagger

    hands = np.full(len(performance.notes), RIGHT_HAND)
    if len(hands):
        tagger, metre = Tagger.of(performance), performance.metre
        passes = tagger.hand_tags(), tagger.tags(metre)
        chords, chances = (
            tagger.chords,
            np.mean([tags.outputs["hand"] for tags in passes], axis=0, dtype=float),
        )
        # In doubt, a note goes on the staff where it needs fewer ledger lines.
        low = _REGISTER_WEIGHT * (_MIDDLE_C - chords.notes.pitch).clip(-_REGISTER_REACH, _REGISTER_REACH)
        left = chances[:, LEFT_HAND] - chances[:, RIGHT_HAND] + low > 0
        if is_in_four_parts(chords):  # The tenor and the bass share the lower staff.
            left = np.where(
                chords.size[chords.index] == 4, np.arange(len(left)) < chords.first[chords.index] + 2, left
            )
        hands[chords.order[_within_reach(chords, left)]] = LEFT_HAND
    return hands


def _within_reach(chords: Chords, left: Array) -> Array:
    """`[notes]`: `left`, less the notes of a right-hand chord that lie too far above a bass that is held."""
    notes, lone = chords.notes, (chords.total(left.astype(int)) == 1)[chords.index] & left
    close_chord = (notes.pitch[chords.last] - notes.pitch[chords.first] <= 12) & ~left[chords.last]
    left = left.copy()
    played = np.flatnonzero(left)
    for before, note in pairwise(played.tolist()):
        held = notes.release[before] >= notes.release[note] and left[before]
        if lone[note] and close_chord[chords.index[note]] and held:
            left[note] = notes.pitch[note] - notes.pitch[before] <= _REACH_SEMITONES
    return left


@dataclass(frozen=True)
class HandSplitter:
    """Gives each note without a stated hand to the left or the right, by the notes around it."""

    def __call__(self, performance: Performance) -> Performance:
        if performance.hands is not None:
            return performance
        return replace(performance, hands=find_hands(performance))
