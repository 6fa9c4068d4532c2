"""Takes out of the velocities what the room and the microphone put in."""

from dataclasses import replace

import numpy as np

from notewright import Notes
from notewright.instruments import PITCHES

_NEAR_SEMITONES = 5
_NEAR_SECONDS = (0.6, 1, 0.6)  # the weights of the second before, the same one and the one after
_DOUBT_STROKES = 4


def evened(notes: Notes, strength: float) -> Notes:
    """Resonances make some keys louder at the microphone. A key that stands out from the notes around it all
    through a recording is moved towards them, the further the more often it was struck.
    """
    second = notes.onset.astype(int) + 1
    distance = np.arange(PITCHES) - np.arange(PITCHES)[:, None]
    nearness = np.exp(-0.5 * (distance / _NEAR_SEMITONES) ** 2) * (distance != 0)
    around = []
    for values in (notes.velocity, 1):
        table = np.zeros((second.max(initial=0) + 2, PITCHES), np.float32)
        np.add.at(table, (second, notes.pitch), values)
        table = table @ nearness.astype(np.float32)
        around.append(
            sum(weight * table[second + step - 1, notes.pitch] for step, weight in enumerate(_NEAR_SECONDS))
        )
    total, weight = around
    shortfall = (total - weight * notes.velocity) / (weight + 0.3)
    strokes = np.bincount(notes.pitch, minlength=PITCHES)
    correction = strength * np.bincount(notes.pitch, shortfall, PITCHES) / (strokes + _DOUBT_STROKES)
    return replace(notes, velocity=np.rint(notes.velocity + correction[notes.pitch]).clip(1, 127).astype(int))
