"""Random piano music, which holds combinations of notes that no repertoire does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from notewright import Note, Notes, Performance
from notewright.arrays import Array, Rng
from notewright.instruments import KEYS, LOWEST_KEY

_SCALES = (
    (0, 2, 4, 5, 7, 9, 11),
    (0, 2, 3, 5, 7, 8, 11),
    (0, 2, 4, 7, 9),
    (0, 4, 7),
    (0, 3, 7),
    (0, 4, 7, 10),
    (0, 3, 6, 9),
    tuple(range(12)),
)
_CHORD_PITCHES = np.arange(40, 88)
_OPENING_SECONDS = 0.3


class _Texture(NamedTuple):
    """`gaps` are the possible beats between strokes, and `steps` the possible moves along the scale."""

    share: float
    gaps: tuple[float, ...]
    steps: tuple[int, ...]
    thickest: int = 1
    turn: float = 0.0  # the chance that the direction flips after a stroke


_TEXTURES = (
    _Texture(0.27, (0.5, 1, 1, 2), (-2, -1, 0, 1, 2), thickest=4),  # chords
    _Texture(0.23, (0.25, 0.5, 0.5, 1), (-2, -1, -1, 0, 1, 1, 2)),  # melody
    _Texture(0.20, (1 / 6, 0.25, 1 / 3), (1,), turn=0.15),  # scales and arpeggios
    _Texture(0.07, (1 / 6, 0.25), (1,), turn=1),  # trills
    _Texture(0.04, (1 / 6, 0.25), (3,), turn=1),  # tremolos
    _Texture(0.09, (0.25, 1 / 3, 0.5), (0,), thickest=3),  # repeated notes
    _Texture(0.10, (0.25, 0.5, 1), tuple(range(-8, 9)), thickest=2),  # leaps
)


def polyphony(rng: Rng, seconds: float, pedalled: float = 0.5, pace: float = 1.0) -> Performance:
    """Phrases for two hands, each in its own key, tempo and textures. A share of them is `pedalled`."""
    notes: list[Note] = []
    pedal: list[tuple[float, float]] = []
    start = _OPENING_SECONDS
    while start < seconds - 0.5:
        beat, velocity, root = rng.uniform(0.35, 0.9) / pace, rng.uniform(40, 95), rng.integers(12)
        end = min(start + beat * rng.integers(2, 8), seconds)
        scale = random_scale(rng, int(root))
        for low, high, accent in ((24, 62, -6), (55, 102, 6)):
            if rng.random() < 0.93:
                notes += _hand(rng, (start, end), scale, rng.uniform(low, high), beat, velocity + accent)
        if rng.random() < pedalled:
            changes = np.linspace(start, end, max(round((end - start) / rng.uniform(0.6, 2.5)), 1) + 1)
            pedal += zip(
                changes[:-1] + rng.uniform(0.12, 0.22), changes[1:] + rng.uniform(0, 0.06), strict=True
            )
        start = end + (rng.uniform(0.4, 2) if rng.random() < 0.08 else 0)
    return playable(Performance(Notes.of(notes), np.array(pedal).reshape(-1, 2)))


def random_scale(rng: Rng, root: int) -> Array:
    """The keyboard's pitches in a scale or a chord on the pitch class `root`."""
    keyboard = LOWEST_KEY + np.arange(KEYS)
    return keyboard[np.isin((keyboard - root) % 12, _SCALES[rng.integers(len(_SCALES))])]


def one_at_a_time(rng: Rng, seconds: float, chords: Sequence[Sequence[int]]) -> Performance:
    """Chords, or single notes, from a vocabulary. None overlaps the next, so no other combination sounds."""
    notes, start = [], _OPENING_SECONDS
    while (end := start + rng.uniform(0.2, 0.8)) < seconds:
        velocity = rng.uniform(45, 100)
        notes += [
            Note(start, end, pitch, round(velocity + rng.normal(0, 4)))
            for pitch in chords[int(rng.integers(len(chords)))]
        ]
        start = end + rng.uniform(0.1, 0.3)
    return Performance(Notes.of(notes))


def chord_vocabularies(rng: Rng, size: int) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """Two disjoint lists of `size` four-note chords. Every 12 chords in a row use each of 48 keys once."""
    chords: dict[tuple[int, ...], None] = {}
    while len(chords) < 2 * size:
        dealt = dict.fromkeys(
            tuple(sorted(row)) for row in rng.permutation(_CHORD_PITCHES).reshape(-1, 4).tolist()
        )
        if not dealt.keys() & chords.keys():
            chords |= dealt
    return list(chords)[:size], list(chords)[size : 2 * size]


def playable(performance: Performance) -> Performance:
    """Without what no piano can do: a key struck twice within 45 ms, or struck while it is down."""
    notes = performance.notes
    notes = notes[
        (notes.next_strike() - notes.onset > 0.045) & (abs(notes.pitch - LOWEST_KEY - 43.5) < KEYS / 2)
    ]
    release = np.clip(notes.release, notes.onset + 0.02, notes.next_strike() - 0.01)
    return Performance(
        Notes.from_arrays(notes.onset, release, notes.pitch, notes.velocity.clip(1, 127)), performance.pedal
    )


def _hand(
    rng: Rng, span: tuple[float, float], scale: Array, centre: float, beat: float, velocity: float
) -> Iterator[Note]:
    texture = _TEXTURES[rng.choice(len(_TEXTURES), p=[one.share for one in _TEXTURES])]
    gap = max(beat * rng.choice(texture.gaps), 0.06 if texture.turn else 0.11)
    legato, thickness = rng.choice([0.3, 0.6, 0.95, 1.15, 1.8]), rng.integers(texture.thickest) + 1
    doubled, roll = rng.random() < 0.25 and texture.turn < 1, rng.choice([0, 0, 0, 0, 0.03])
    time, place, direction = span[0], int(abs(scale - centre).argmin()), rng.choice([-1, 1])
    above: Array = np.zeros(0, int)
    while time < span[1] - 0.05:
        step = direction * rng.choice(texture.steps)
        if not 0 <= place + step < len(scale):
            step, direction = -step, -direction
        place = int(np.clip(place + step, 0, len(scale) - 1))
        direction *= -1 if rng.random() < texture.turn else 1
        if step or not len(above):
            above = rng.permutation(scale[(scale > scale[place]) & (scale <= scale[place] + 12)])[
                : thickness - 1
            ]
        for order, pitch in enumerate(sorted({scale[place], *above, scale[place] + 12 * doubled})):
            onset = time + order * roll + rng.normal(0, 0.008)
            yield Note(
                onset,
                onset + max(gap * legato * rng.uniform(0.75, 1.15), 0.04),
                pitch,
                round(velocity + rng.normal(0, 7)),
            )
        time += gap * (1 if texture.turn else rng.choice([1, 1, 1, 2]))
