"""Which letter and accidental each note gets."""

from collections.abc import Mapping

import numpy as np

from notewright import Key, Notes
from notewright.arrays import Array, best_path
from notewright.performance import FLATTEST, MOST_FIFTHS, SHARPEST
from notewright_plugins.lib.note_names import LETTERS, Spelling, spelling_of
from notewright_plugins.lib.tagger.tagging import Tags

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
_NETWORK_WEIGHT, _NETWORK_FLOOR, _NEAR_KEY_FIFTHS = 1.5, -7.0, 4
# Chords in thirds, in fifths from the root, each with how much it gains by being spelt so. A dominant
# seventh gains less, since an augmented sixth sounds the same.
_CHORDS = {
    (0, 4, 1): 12,
    (0, -3, 1): 12,
    (0, 4, 1, 5): 30,
    (0, -3, 1, -2): 20,
    (0, 4, 1, -2): 5,
    (0, -3, -6, -2): 5,
    (0, -3, -6): 2,
}


def spell(
    notes: Notes, ticks: Array, keys: Mapping[int, Key], tags: Tags, transposition: int
) -> list[Spelling]:
    """Spells each note as stated, or else as the network, the local key, its chord and its line suggest.

    `keys` are the signatures, by the tick from which each holds. The network has heard the notes as they
    were before their `transposition`, so they are spelt in that key and then moved.
    """
    pitches, stated = notes.pitch, notes.stated("spelling")
    order, alters, heard_keys = np.lexsort((pitches, ticks)), tags.log("alter"), tags.log("key")
    places = np.empty(len(order), int)
    for part, key in zip(
        np.split(order, np.searchsorted(ticks[order], [*keys][1:])), keys.values(), strict=True
    ):
        if len(part):
            played = key.transposed(-transposition)
            heard = _heard_costs(alters[part], heard_keys[part], played)
            places[part] = (
                _places(pitches[part] - transposition, ticks[part], played, heard)
                + key.fifths
                - played.fifths
            )
    places += 12 * (places < FLATTEST) - 12 * (places > SHARPEST)
    fits = (stated >= FLATTEST) & (stated <= SHARPEST) & ((7 * stated - pitches) % 12 == 0)
    places[fits] = stated[fits]
    return list(map(spelling_of, pitches.tolist(), places.tolist()))


def _heard_costs(alters: Array, keys: Array, key: Key) -> Array:
    """`[notes, places]`. The network counts as far as it takes the key to be this one, or one near it."""
    near = abs(np.arange(-MOST_FIFTHS, MOST_FIFTHS + 1) - key.fifths) <= _NEAR_KEY_FIFTHS
    trust = _NETWORK_WEIGHT * np.exp(keys[:, near]).sum(axis=1, keepdims=True) ** 2
    return np.asarray(-trust * alters.clip(_NETWORK_FLOOR).repeat(len(LETTERS), axis=1))


def _places(pitches: Array, ticks: Array, key: Key, heard: Array) -> Array:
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

    costs = place_costs.astype(np.float32)[local] + other_class.astype(np.float32)[pitches % 12] + heard
    places: Array = line[costs.argmin(axis=1)]
    # A semitone step is written on two letters, so a chromatic note is sharp going up and flat going down.
    leads_to = _resolutions(pitches, ticks)
    leading = np.flatnonzero(leads_to >= 0)
    wanted = places[leads_to[leading]] + 5 * (pitches[leads_to[leading]] - pitches[leading])
    costs[leading] -= _RESOLUTION_GAIN * (line == wanted[:, None])

    # Octaves in one chord agree.
    slots, slot = np.unique(ticks * 12 + pitches % 12, return_inverse=True)
    order = np.argsort(slot, kind="stable")
    shared = np.add.reduceat(costs[order], np.searchsorted(slot[order], np.arange(len(slots))))
    return np.asarray(_in_thirds(slots // 12, slots % 12, shared)[slot] + FLATTEST)


def _in_thirds(ticks: Array, classes: Array, costs: Array) -> Array:
    """For each tick's pitch classes, in order: the cheapest of `[classes, places]`, or a chord's places."""
    best, first = costs.argmin(axis=1), np.flatnonzero(np.diff(ticks, prepend=-1))
    masks, lowest = np.add.reduceat(1 << classes, first), np.add.reduceat(costs.min(axis=1), first)
    for tones, gain in _CHORDS.items():
        for root in range(-min(tones), costs.shape[1] - max(tones)):
            places = np.array(
                sorted((root + tone for tone in tones), key=lambda place: 7 * (place + FLATTEST) % 12)
            )
            chords = np.flatnonzero(
                masks == sum(1 << 7 * (place + FLATTEST) % 12 for place in places.tolist())
            )
            rows = first[chords, None] + np.arange(len(tones))
            totals = costs[rows, places].sum(axis=1) - gain
            better = totals < lowest[chords]
            best[rows[better]], lowest[chords[better]] = places, totals[better]
    return np.asarray(best)


def _resolutions(pitches: Array, ticks: Array) -> Array:
    """`[notes]`: the next note within a whole tone, if it comes soon and is a semitone away; else -1."""
    nearby = np.full(len(pitches), -1)
    for distance in range(_RESOLUTION_NOTES, 0, -1):
        step = abs(pitches[distance:] - pitches[:-distance])
        follows = np.flatnonzero((step > 0) & (step <= 2) & (ticks[distance:] > ticks[:-distance]))
        nearby[follows] = np.where(step[follows] == 1, follows + distance, -1)
    return nearby
