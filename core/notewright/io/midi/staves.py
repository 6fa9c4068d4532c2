"""The keys and hands that a MIDI file states."""

import re
from collections.abc import Sequence

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.parts import Part
from notewright.io.midi.tempo import TempoMap
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN, Key
from notewright.performance.changes import Changes, without_repeats

_WORD = r"(?i)(?:(?<![a-z])|(?<=piano))(?:{})(?:hand)?(?![a-z])"  # and not as in "Bright Piano"
_HAND_NAMES = {
    RIGHT_HAND: re.compile(_WORD.format(r"right|recht[es]|droite|destra|derecha|treble|upper|r\.? ?h|右")),
    LEFT_HAND: re.compile(_WORD.format(r"left|link[es]|gauche|sinistra|izquierda|lower|l\.? ?h|左")),
}
_BASS = re.compile(r"(?i)\bbass\b")
_STAVES_APART_SEMITONES = 5
_BETTER_FIT = 0.04  # of the notes, that another signature's scale must hold beyond C major's


def stated_keys(table: Array, clock: TempoMap, pitches: Array | None) -> Changes[Key]:
    """From `[n, 3]` of tick, fifths and minor. Sequencers write C major unasked, so `pitches` must agree."""
    times = clock.seconds(table[:, 0]).tolist()
    keys = without_repeats(
        (seconds, Key(fifths, bool(minor), stated=True))
        for seconds, (_, fifths, minor) in zip(times, table.tolist(), strict=True)
    )
    if [key for _, key in keys] == [Key()] and pitches is not None and len(pitches):
        by_fifths = np.bincount((7 * pitches + 1) % 12, minlength=12) / len(pitches)  # from F on
        in_scale = np.array([np.roll(by_fifths, -fifths)[:7].sum() for fifths in range(12)])
        if in_scale.max() > in_scale[0] + _BETTER_FIT:
            return ()
    return keys


def stated_hands(parts: Sequence[Part], sequenced: bool) -> Array:
    """`[parts]` of hands, by name. Score editors also give the two staves two tracks of one name."""
    hands = np.array([_named_hand(part.name) for part in parts], int)
    if len(parts) == 2 and (hands == UNKNOWN).sum() == 1:
        return np.where(hands == UNKNOWN, RIGHT_HAND + LEFT_HAND - hands.max(), hands)
    if len(parts) == 2 and sequenced and (hands == UNKNOWN).all():
        first, second = parts
        above = np.median(first.notes[:, 2]) - np.median(second.notes[:, 2])
        alike = second.name in ("", first.name) or _BASS.search(second.name)
        if alike and abs(above) >= _STAVES_APART_SEMITONES:
            return np.array([RIGHT_HAND, LEFT_HAND])[:: int(np.sign(above))]
    return hands


def _named_hand(name: str) -> int:
    found = [hand for hand, pattern in _HAND_NAMES.items() if pattern.search(name)]
    return found[0] if len(found) == 1 else UNKNOWN
