"""Gives sequenced music what it lacks of a pianist's timing, touch and pedalling."""

import numpy as np

from notewright import Notes, Performance
from notewright.arrays import Array, Rng
from notewright.performance.chords import chord_begins
from notewright_plugins.lib.rendering.compose import playable


def humanise(performance: Performance, rng: Rng) -> Performance:
    """The mean velocity becomes 64. Music that a person played keeps its timing, dynamics and pedal."""
    notes, pedal = performance.notes, performance.pedal
    onset, length = notes.onset, notes.release - notes.onset
    shade = notes.velocity - notes.velocity.mean()
    if len(np.unique(notes.velocity)) < 24:
        swell = np.sin(onset / rng.uniform(1, 4)) * 10 + np.sin(onset / rng.uniform(0.3, 0.8)) * 4
        shade = 0.6 * shade + 0.25 * (notes.pitch - notes.pitch.mean()) + swell + rng.normal(0, 4, len(notes))
    if np.mean(np.diff(onset) < 1e-4) > 0.25:
        voicing = _voicing(notes) * rng.uniform(2, 9)
        shade = shade + voicing
        # A faster hammer arrives sooner.
        onset = onset + rng.normal(0, rng.uniform(0.004, 0.013), len(notes)) - voicing * 0.001
        length = length * rng.uniform(0.6, 1.15) * rng.uniform(0.75, 1.2, len(notes)) + rng.normal(
            0, 0.012, len(notes)
        )
        if len(pedal):
            moved = pedal + rng.normal((-0.02, 0.02), 0.025, pedal.shape)
            pedal = np.maximum.accumulate(moved.ravel()).reshape(-1, 2)
        elif rng.random() < 0.7:
            pedal = _pedalling(notes, rng)
        if rng.random() < 0.6:
            pedal = _with_touches(pedal, notes, rng)
    velocity = np.clip(64 + shade - shade.mean(), 5, 127)
    return playable(Performance(Notes.from_arrays(onset, onset + length, notes.pitch, velocity), pedal))


def _voicing(notes: Notes) -> Array:
    """`[notes]`: 1 for the top of a chord, -1 for an inner note, and 0 for its bass or a lone note."""
    firsts = np.flatnonzero(chord_begins(notes.onset))
    sizes = np.diff(firsts, append=len(notes))
    top, bass = (
        np.repeat(extreme.reduceat(notes.pitch, firsts), sizes) for extreme in (np.maximum, np.minimum)
    )
    return np.asarray(np.where(notes.pitch == bass, 0, np.where(notes.pitch == top, 1, -1)))


def _pedalling(notes: Notes, rng: Rng) -> Array:
    """Changes just after bass notes, as in legato pedalling."""
    bass = np.unique(notes.onset[notes.pitch <= np.percentile(notes.pitch, 35)])
    time, usual, used = bass[0], rng.uniform(0.3, 1.6), rng.uniform(0.6, 1)
    presses = []
    while (following := np.searchsorted(bass, time + usual * rng.uniform(0.5, 1.5))) < len(bass):
        down, up = time + rng.uniform(0.08, 0.22), bass[following] + rng.uniform(-0.04, 0.08)
        if rng.random() < used and up - down > 0.1:
            presses.append((down, up))
        time = bass[following]
    return np.array(presses).reshape(-1, 2)


def _with_touches(pedal: Array, notes: Notes, rng: Rng) -> Array:
    """Adds short presses, with or just after a stroke, which pianists use for colour where none is marked."""
    strokes, eagerness = np.unique(notes.onset), rng.uniform(0.05, 0.6)
    down = strokes[rng.random(len(strokes)) < eagerness]
    down = np.sort(down + rng.uniform(-0.06, 0.14, len(down)))
    up = down + np.exp(rng.uniform(np.log(0.1), np.log(0.6), len(down)))
    marked = np.append(pedal[:, 0], np.inf)[np.searchsorted(pedal[:, 1], down - 0.1)]
    free = up + 0.08 < np.minimum(marked, np.append(down[1:], np.inf))
    presses = np.concatenate([pedal, np.stack([down, up], axis=1)[free]])
    return presses[np.argsort(presses[:, 0], kind="stable")]
