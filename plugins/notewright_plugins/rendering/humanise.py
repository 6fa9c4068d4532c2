"""Gives sequenced music what it lacks of a pianist's timing, touch and pedalling."""

import numpy as np

from notewright import Notes, Performance
from notewright.arrays import Array, Rng
from notewright_plugins.rendering.compose import playable

_CHORD_SECONDS = 0.03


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
        if not len(pedal) and rng.random() < 0.8:
            pedal = _pedalling(notes, rng)
        elif len(pedal):
            pedal = np.maximum.accumulate(pedal.ravel() + rng.normal(0.02, 0.02, pedal.size)).reshape(-1, 2)
    velocity = np.clip(64 + shade - shade.mean(), 5, 127)
    return playable(Performance(Notes.from_arrays(onset, onset + length, notes.pitch, velocity), pedal))


def _voicing(notes: Notes) -> Array:
    """`[notes]`: 1 for the top of a chord, -1 for an inner note, and 0 for its bass or a lone note."""
    firsts = np.flatnonzero(np.diff(notes.onset, prepend=-1) > _CHORD_SECONDS)
    sizes = np.diff(firsts, append=len(notes))
    top, bass = (
        np.repeat(extreme.reduceat(notes.pitch, firsts), sizes) for extreme in (np.maximum, np.minimum)
    )
    return np.where(notes.pitch == bass, 0, np.where(notes.pitch == top, 1, -1))


def _pedalling(notes: Notes, rng: Rng) -> Array:
    """Changes just after bass notes, as in legato pedalling."""
    bass = np.unique(notes.onset[notes.pitch <= np.percentile(notes.pitch, 35)])
    time, usual, used = bass[0], rng.uniform(0.3, 1.6), rng.uniform(0.6, 1)
    presses = []
    while (following := np.searchsorted(bass, time + usual * rng.uniform(0.5, 1.5))) < len(bass):
        down, up = time + rng.uniform(0.11, 0.25), bass[following] + rng.uniform(-0.04, 0.08)
        if rng.random() < used and up - down > 0.1:
            presses.append((down, up))
        time = bass[following]
    return np.array(presses).reshape(-1, 2)
