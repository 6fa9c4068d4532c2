"""Running passages made up over a score's harmony.

Songs and easy pieces have few notes to a beat. Without these passages the network takes the notes of a study
or a toccata for its beats.
"""

from dataclasses import replace

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import Notes
from notewright_plugins.analysers.training.scores import GriddedPiece

_BEATS = 80
_NEAREST_FIRST = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6])
_QUICKEST_S, _SLOWEST_S = 0.07, 0.26


def with_figuration(score: GriddedPiece, rng: Rng) -> GriddedPiece:
    """A stretch of the score in which scales or broken chords mostly take the place of one hand."""
    assert score.pulse is not None
    first = rng.integers(max(len(score.pulse.beats) - _BEATS, 1))
    beats = score.pulse.beats[first : first + _BEATS + 1]
    notes = score.written.notes
    notes = notes[(notes.onset >= beats[0]) & (notes.onset < beats[-1])]
    divisions = np.array([3, 6, 6, 6, 12] if score.pulse.compound[first] else [2, 3, 4, 4, 4, 4, 6, 8, 8])
    lengths = np.median(np.diff(score.seconds(beats))) / divisions
    divisions = divisions[(lengths > _QUICKEST_S) & (lengths < _SLOWEST_S)]
    if not len(divisions) or len(notes) < _BEATS:
        return score
    division, count = int(rng.choice(divisions)), len(beats) - 1
    beat_of = np.searchsorted(beats[1:], notes.onset + 0.02).clip(max=count - 1)
    harmony = np.zeros((count, 12), bool)
    harmony[beat_of, notes.pitch % 12] = True
    harmony = harmony[np.maximum.accumulate(np.where(harmony.any(axis=1), np.arange(count), 0))]

    steps = np.arange(count * division)
    allowed, stepwise = harmony[steps // division], rng.random() < 0.45
    if stepwise:
        scale = np.argsort(np.bincount(notes.pitch % 12, minlength=12))[-7:]
        allowed[steps % division > 0] |= np.isin(np.arange(12), scale)
    high = rng.random() < 0.65
    wanted = np.rint(_contour(count, division, stepwise, rng) + (73 if high else 52)).astype(int)
    tried = wanted[:, None] + _NEAREST_FIRST
    pitch = tried[steps, allowed[steps[:, None], tried % 12].argmax(axis=1)]

    busy = np.repeat(rng.random(count // 6 + 1) < 0.85, 6)[:count]
    edges = np.interp(np.arange(len(steps) + 1) / division, np.arange(len(beats)), beats)
    velocity = np.full(len(steps), notes.velocity.mean())
    runs = Notes(edges[:-1], edges[1:], pitch, velocity, np.ones(len(steps)))[busy[steps // division]]
    kept = notes[~busy[beat_of] | ((notes.pitch > np.median(notes.pitch)) != high)]
    merged = Notes.from_arrays(*map(np.concatenate, zip(kept.columns, runs.columns, strict=True)))
    return replace(score, written=replace(score.written, notes=merged, hands=None))


def _contour(beats: int, division: int, stepwise: bool, rng: Rng) -> Array:
    """`[beats * division]` semitones: a few short figures, repeated on a wandering line."""
    length = int(rng.choice([size for size in (2, 3, 4, 6, 8, 12, 16) if 2 * division % size == 0]))
    moves = np.where(rng.random((4, length)) < 0.35, -1, 1).cumprod(axis=1) * rng.choice([-1, 1], (4, 1))
    figures = (moves * (1.8 if stepwise else rng.uniform(3, 6, moves.shape))).cumsum(axis=1)
    figures -= figures.mean(axis=1, keepdims=True)
    repeats = beats * division // length + 1
    chosen = (rng.random(repeats) < rng.uniform(0.05, 0.7)).cumsum() % len(figures)
    line = 8 * np.sin(rng.normal(0, rng.uniform(0.05, 0.5), repeats).cumsum())
    return np.asarray((figures[chosen] + line[:, None]).ravel()[: beats * division])
