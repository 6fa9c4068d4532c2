"""Which hand plays each note."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from notewright.arrays import Array
from notewright.performance import LEFT_HAND, RIGHT_HAND, Notes, Performance
from notewright_plugins.analysers.hand_features import note_features
from notewright_plugins.analysers.network import Network, shipped_network
from notewright_plugins.lib.chords import Chords

_REACH_SEMITONES = 16


def find_hands(notes: Notes, network: Network) -> Array:
    """`[notes]` of `RIGHT_HAND` or `LEFT_HAND`."""
    hands = np.full(len(notes), RIGHT_HAND)
    if len(notes):
        chords = Chords.of(notes)
        left = network(note_features(chords))["hand"][:, LEFT_HAND] > 0.5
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
        return replace(performance, hands=find_hands(performance.notes, shipped_network("hands")))
