"""Which hand plays each note."""

from dataclasses import dataclass, replace

import numpy as np

from notewright.arrays import Array
from notewright.performance import LEFT_HAND, RIGHT_HAND, Notes, Performance
from notewright_plugins.analysers.hand_features import note_features
from notewright_plugins.analysers.network import Network, shipped_network
from notewright_plugins.lib.chords import Chords


def find_hands(notes: Notes, network: Network) -> Array:
    """`[notes]` of `RIGHT_HAND` or `LEFT_HAND`."""
    hands = np.full(len(notes), RIGHT_HAND)
    if len(notes):
        chords = Chords.of(notes)
        left = network(note_features(chords))["hand"][:, LEFT_HAND] > 0.5
        hands[chords.order[left]] = LEFT_HAND
    return hands


@dataclass(frozen=True)
class HandSplitter:
    """Gives each note without a stated hand to the left or the right, by the notes around it."""

    def __call__(self, performance: Performance) -> Performance:
        if performance.hands is not None:
            return performance
        return replace(performance, hands=find_hands(performance.notes, shipped_network("hands")))
