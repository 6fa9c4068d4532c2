"""Which letter and accidental each note gets.

A spelling is a place on the line of fifths: F is -1, C is 0, G is 1, F sharp is 6 and B flat is -2.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from notewright import Key, Notes
from notewright.arrays import Array, best_path

LETTERS = "FCGDAEB"
FLATTEST, SHARPEST = -15, 19

# What each place costs in a key, by its distance from the signature's major tonic. Others cost _FOREIGN.
_MAJOR = {
    0: 0,
    1: 0,
    4: 0.2,
    2: 0.3,
    -1: 0.4,
    3: 0.5,
    5: 0.5,
    6: 2.5,
    -2: 3,
    7: 3.2,
    8: 3.3,
    -3: 3.3,
    9: 3.6,
    -4: 3.6,
}
_MINOR = {
    3: 0,
    4: 0,
    0: 0.2,
    5: 0.4,
    2: 0.4,
    -1: 0.6,
    8: 0.8,
    1: 1.4,
    6: 1.9,
    7: 2.8,
    9: 2.6,
    -2: 2.9,
    10: 4.2,
    -3: 4.2,
}
_FOREIGN = 5.0
_RESOLUTION_GAIN = 3.2
_MODULATION_COST = 4.0
_STRETCH_NOTES = 6
_RESOLUTION_NOTES = 8


class Spelling(NamedTuple):
    letter: str
    alter: int
    octave: int

    @property
    def step(self) -> int:
        """Staff positions above C0."""
        return 7 * self.octave + "CDEFGAB".index(self.letter)


def signature_alter(letter: str, fifths: int) -> int:
    """What the key signature does to a letter."""
    return (fifths - LETTERS.index(letter) + 6) // 7


def spell(notes: Notes, ticks: Array, keys: Mapping[int, Key]) -> list[Spelling]:
    """Spells each note as stated, or else as the local key and the note that it leads to suggest.

    `keys` are the signatures, by the tick from which each holds.
    """
    pitches, stated = notes.pitch, notes.stated("spelling")
    order = np.lexsort((pitches, ticks))
    places = np.empty(len(order), int)
    for part, key in zip(
        np.split(order, np.searchsorted(ticks[order], [*keys][1:])), keys.values(), strict=True
    ):
        if len(part):
            places[part] = _places(pitches[part], ticks[part], key)
    fits = (stated >= FLATTEST) & (stated <= SHARPEST) & ((7 * stated - pitches) % 12 == 0)
    places[fits] = stated[fits]
    alters = (places + 1) // 7
    # MusicXML has nothing below C0, which is already far below the piano.
    octaves = np.maximum((pitches - alters) // 12 - 1, 0)
    letters = (LETTERS[(place + 1) % 7] for place in places.tolist())
    return list(map(Spelling, letters, alters.tolist(), octaves.tolist()))


def _places(pitches: Array, ticks: Array, key: Key) -> Array:
    line = np.arange(FLATTEST, SHARPEST + 1)
    keys = [(fifths, scale) for fifths in range(-8, 9) for scale in (_MAJOR, _MINOR)]
    fifths = np.array([signature for signature, _ in keys])
    place_costs = np.array(
        [
            [
                scale.get(place - signature, _FOREIGN + abs(place - signature - 3) / 4)
                for place in line.tolist()
            ]
            for signature, scale in keys
        ]
    ) + 0.5 * (abs((line + 1) // 7) == 2)
    other_class = np.where(line * 7 % 12 == np.arange(12)[:, None], 0, np.inf)
    class_costs = (other_class[:, None] + place_costs).min(axis=2)

    stretches = np.add.reduceat(class_costs[pitches % 12], np.arange(0, len(pitches), _STRETCH_NOTES))
    other_mode = np.array([(scale is _MINOR) != key.minor for _, scale in keys])
    stretches += 0.12 * (abs(fifths - key.fifths) + other_mode)
    moves = _MODULATION_COST * (1 - np.eye(len(keys))) + 0.6 * np.minimum(abs(fifths - fifths[:, None]), 6)
    local = np.repeat(best_path(-stretches, moves), _STRETCH_NOTES)[: len(pitches)]

    costs = place_costs[local] + other_class[pitches % 12]
    places: Array = line[costs.argmin(axis=1)]
    # A semitone step is written on two letters, so a chromatic note is sharp going up and flat going down.
    leads_to = _resolutions(pitches, ticks)
    leading = np.flatnonzero(leads_to >= 0)
    wanted = places[leads_to[leading]] + 5 * (pitches[leads_to[leading]] - pitches[leading])
    costs[leading] -= _RESOLUTION_GAIN * (line == wanted[:, None])
    places = line[costs.argmin(axis=1)]

    # Octaves in one chord agree.
    _, chord_class = np.unique(ticks * 12 + pitches % 12, return_inverse=True)
    shared = np.zeros((chord_class.max() + 1, len(line)))
    np.add.at(shared, chord_class, costs)
    return np.asarray(line[shared.argmin(axis=1)][chord_class])


def _resolutions(pitches: Array, ticks: Array) -> Array:
    """`[notes]`: the next note within a whole tone, if it comes soon and is a semitone away; else -1."""
    nearby = np.full(len(pitches), -1)
    for distance in range(_RESOLUTION_NOTES, 0, -1):
        step = abs(pitches[distance:] - pitches[:-distance])
        follows = np.flatnonzero((step > 0) & (step <= 2) & (ticks[distance:] > ticks[:-distance]))
        nearby[follows] = np.where(step[follows] == 1, follows + distance, -1)
    return nearby
