"""Random music of the kinds in which most notes are missed: fast repetition, and chords over a deep bass."""

from collections.abc import Iterator

import numpy as np

from notewright import Note, Notes, Performance
from notewright.arrays import Array, Rng
from notewright_plugins.lib.rendering.compose import playable, random_scale

_Strokes = Iterator[tuple[float, Array]]
"""For ever: the seconds to the next stroke, and this one's pitches."""


def passagework(rng: Rng, seconds: float) -> Performance:
    """Phrases of one figure or two at once, most of them under the pedal."""
    notes: list[Note] = []
    pedal: list[tuple[float, float]] = []
    start = 0.0
    while start < seconds:
        end, velocity = start + rng.uniform(1.5, 4), rng.uniform(45, 88)
        scale = random_scale(rng, int(rng.integers(12)))
        figures = (_ostinato, _repeated_chords, _full_chords, _runs)
        for figure in rng.choice(len(figures), rng.integers(1, 3), replace=False):
            notes += _played(rng, figures[figure](rng, scale), start, end, velocity + rng.normal(0, 7))
        if rng.random() < 0.7:
            changes = np.linspace(start, end, int((end - start) / rng.uniform(0.35, 2.5)) + 2)
            pedal += zip(changes[:-1] + rng.uniform(0.08, 0.16), changes[1:] + 0.02, strict=True)
        start = end
    return playable(Performance(Notes.of(notes), np.array(pedal).reshape(-1, 2)))


def _played(rng: Rng, strokes: _Strokes, time: float, end: float, velocity: float) -> Iterator[Note]:
    legato, swell, spread = rng.uniform(0.35, 1.2), rng.normal(0, 4), rng.uniform(0.003, 0.012)
    while time < end:
        gap, pitches = next(strokes)
        accent = rng.normal(0, 5)
        for pitch in pitches:
            onset = time + rng.normal(0, spread)
            touch = velocity + accent + rng.normal(0, 6) + 6 * (pitch == pitches.max())
            yield Note(onset, onset + max(gap * legato * rng.uniform(0.7, 1.2), 0.035), pitch, round(touch))
        time += gap * rng.uniform(0.88, 1.12)
        velocity += swell * gap


def _ostinato(rng: Rng, scale: Array) -> _Strokes:
    """Turns, shakes and broken chords: a few keys, over and over."""
    width = rng.choice([4, 7, 12, 19])
    low = rng.integers(30, 101 - width)
    keys = np.arange(low, low + width + 1) if width < 12 else scale[(scale >= low) & (scale <= low + width)]
    pattern = rng.permutation(keys)[: rng.integers(3, 7)]
    if rng.random() < 0.6:
        pattern = np.sort(pattern)[:: rng.choice([-1, 1])]
    if rng.random() < 0.4:
        pattern = np.concatenate([pattern, pattern[-2:0:-1]])
    gap = rng.uniform(0.06, 0.14)
    while True:
        yield from ((gap, pitch) for pitch in pattern[:, None])


def _repeated_chords(rng: Rng, scale: Array) -> _Strokes:
    """Octaves and chords, each struck several times."""
    gap, root, inner = rng.uniform(0.13, 0.28), rng.uniform(30, 84), rng.integers(3)
    octave, stays = 12 * (rng.random() < 0.65), rng.uniform(0.3, 0.9)
    while True:
        low = scale[abs(scale - root).argmin()]
        chord = np.unique([low, low + octave, *rng.permutation(scale[abs(scale - low - 6) < 5])[:inner]])
        yield from [(gap, chord)] * rng.geometric(1 - stays)
        root = np.clip(root + rng.normal(0, 3), 24, 92)


def _full_chords(rng: Rng, scale: Array) -> _Strokes:
    """A deep bass, with keys that hide among its partials."""
    gap = rng.uniform(0.25, 0.7)
    while True:
        bass = rng.choice(scale[scale < 50])
        above = bass + np.array([7, 12, 16, 19, 24, 28, 31, 36, 40, 43, 48])
        above -= np.isin(above - bass, (16, 28, 40)) * rng.integers(2)  # minor thirds
        chord = np.append(bass, above[rng.random(len(above)) < rng.uniform(0.2, 0.6)])
        for _ in range(rng.integers(1, 5)):
            yield gap, np.union1d(chord[rng.random(len(chord)) < 0.75], rng.choice(chord, 1))


def _runs(rng: Rng, scale: Array) -> _Strokes:
    """Up and down the same keys, which the pedal may still hold."""
    low = rng.integers(24, 78)
    keys = scale[(scale >= low) & (scale <= low + rng.integers(14, 40))]
    doubling = np.unique([0, rng.choice([0, 0, 12])])
    gap = rng.uniform(0.055, 0.13) + 0.03 * (len(doubling) - 1)
    while True:
        yield from ((gap, pitch + doubling) for pitch in np.concatenate([keys, keys[-2:0:-1]]))
