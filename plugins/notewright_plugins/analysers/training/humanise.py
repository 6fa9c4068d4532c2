"""Scores played as a person might play them, and heard as a transcriber might hear them."""

from dataclasses import dataclass, replace

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import Notes, Performance
from notewright_plugins.analysers.rhythm.outputs import DOWNBEATS
from notewright_plugins.analysers.training.scores import GriddedPiece
from notewright_plugins.lib.chords import Chords, moving_mean

STRAY = -1


@dataclass(frozen=True, eq=False)
class Take:
    """One playing of part of a score.

    `origins` is `[notes]`: each note's index in the score, or `STRAY`. `clock` is as in `GriddedPiece`.
    """

    performance: Performance
    origins: Array
    clock: Array


def humanise(score: GriddedPiece, part: slice, rng: Rng) -> Take:
    """The notes in `part` with a new tempo, rubato, touch, pedalling, key and mistakes."""
    written = score.written.notes[part]
    clock = _rubato(score, written, rng)
    onset, release = np.interp(written.onset, *clock), np.interp(written.release, *clock)
    pedal = _pedalling(score, written, clock, rng)
    pitch = np.clip(written.pitch + rng.integers(-3, 4), 21, 108)
    velocity = _dynamics(written, rng) + _stress(score, written.onset) * rng.uniform(-0.5, 2.5)
    notes = replace(written, onset=onset, release=release, pitch=pitch, velocity=velocity)
    lengths = _lengths(Performance(notes, pedal), rng)
    onset = onset + _unevenness(notes, rng)
    notes, origins = _with_mistakes(replace(notes, onset=onset, release=onset + lengths), rng)
    origins = np.where(origins == STRAY, STRAY, origins + part.start)
    return Take(Performance(notes, pedal), origins, clock)


def _drift(times: Array, spacing: float, rng: Rng) -> Array:
    """Noise of about unit size that changes over `spacing`."""
    knots = np.arange(times.min() - spacing * rng.random(), times.max() + spacing, spacing)
    return np.asarray(np.interp(times, knots, rng.standard_normal(len(knots))))


def _rubato(score: GriddedPiece, written: Notes, rng: Rng) -> Array:
    places = np.unique(np.concatenate([written.onset, [written.onset[0] - 12, written.release.max() + 12]]))
    times = score.seconds(places.clip(score.clock[0, 0], score.clock[0, -1]))
    pace = np.diff(times[1:-1]).sum() / max(places[-2] - places[1], 1e-3) or 0.5
    steps = np.diff(times)
    steps[[0, -1]] = np.diff(places)[[0, -1]] * pace
    starts, freedom = steps.cumsum() - steps, rng.uniform(0.1, 1.0)
    slowing = sum(size * _drift(starts, spacing, rng) for size, spacing in ((0.16, 9), (0.14, 2), (0.1, 0.5)))
    slowing += rng.standard_normal(len(steps)) * 0.1 * rng.random()
    # Phrase ends: a slowing down, often with a breath after it.
    for end in rng.choice(len(steps), rng.poisson(min(starts[-1], 600) / 25), p=steps / steps.sum()):
        slowing[: end + 1] += rng.uniform(0, 0.7) * np.exp(
            (starts[: end + 1] - starts[end]) / rng.uniform(0.3, 2)
        )
        steps[end] += rng.exponential(0.25) * freedom * (steps[end] > 0.15)
    stress = _stress(score, places)
    slowing += rng.uniform(-0.03, 0.13) * stress[:-1] + rng.uniform(-0.03, 0.13) * stress[1:]
    steps *= np.exp(freedom * slowing + rng.normal(-0.02, 0.18))
    return np.stack([places, np.concatenate([[0], steps.cumsum()])])


def _pedalling(score: GriddedPiece, written: Notes, clock: Array, rng: Rng) -> Array:
    """None, or the score's own, or changes that favour beats and low notes as a pianist's do."""
    style, marked = rng.random(), score.written.pedal
    if style < 0.2:
        return np.zeros((0, 2))
    if style < 0.45:
        presses = np.interp(marked[(marked[:, 1] > clock[0, 0]) & (marked[:, 0] < clock[0, -1])], *clock)
    else:
        places, lowest = np.unique(written.onset, return_index=True)
        times, bass = np.interp(places, *clock), written.pitch[lowest]
        urge = np.exp((moving_mean(bass, 6) - bass) / 8 + _stress(score, places) * rng.uniform(0.3, 1.5))
        chance = urge / moving_mean(urge, 16) * np.gradient(np.append(times, times[-1] + 1))[:-1]
        changes = times[rng.random(len(times)) < chance * rng.uniform(0.5, 1.8)]
        presses = np.column_stack([changes[:-1], changes[1:]])
        dabbed = rng.random(len(presses)) < rng.random() ** 2
        presses[dabbed, 1] = np.minimum(presses[:, 1], presses[:, 0] + rng.uniform(0.25, 0.8))[dabbed]
        presses = presses[
            _drift(times, 8, rng)[np.searchsorted(times, presses[:, 0])] > rng.uniform(-2.5, 0.5)
        ]
    presses += rng.uniform([0.05, -0.05], [0.22, 0.06]) + rng.normal(0, 0.05, presses.shape)
    return np.sort(presses[presses[:, 1] > presses[:, 0]], axis=None).reshape(-1, 2)


def _stress(score: GriddedPiece, places: Array) -> Array:
    """`[places]`: 2 on a downbeat, 1 on another beat and 0 elsewhere."""
    if score.pulse is None:
        return np.zeros(len(places))
    beats, counts = score.pulse.beats, score.pulse.counts
    beat = np.searchsorted(beats, places - 0.02).clip(max=len(beats) - 1)
    return np.asarray((np.abs(beats[beat] - places) < 0.02) * (1 + np.isin(counts[beat], DOWNBEATS)))


def _dynamics(written: Notes, rng: Rng) -> Array:
    level = moving_mean(written.velocity, 12)
    melody = (written.pitch - moving_mean(written.pitch, 12)) * rng.uniform(-0.1, 0.5)
    held = np.log(np.clip(written.release - written.onset, 0.1, 2)) * rng.uniform(0, 4)
    shape = (written.velocity - level) * rng.uniform(0, 1.1) + melody + held
    noise = _drift(written.onset, 2, rng) * rng.uniform(0, 7) + rng.normal(0, rng.uniform(2, 8), len(written))
    return np.asarray(np.clip(level + shape + noise, 1, 127))


def _lengths(performance: Performance, rng: Rng) -> Array:
    """`[notes]`: seconds for which each key stays down, or seems to."""
    notes, style = performance.notes, rng.random()
    lengths = notes.release - notes.onset
    if style < 0.12:
        lengths = performance.sound_ends() - notes.onset
    elif style < 0.65:
        # Fingers leave long notes to the pedal, and play some passages short.
        early = _drift(notes.onset, 4, rng) + rng.normal(0, 0.6, len(notes)) > rng.uniform(-1, 1.5)
        lengths = np.where(early, np.minimum(lengths, rng.uniform(0.06, 0.3) + 0.15 * lengths), lengths)
    manner = _drift(notes.onset, 3, rng) * rng.uniform(0, 0.3) + rng.uniform(-0.5, 0.15)
    manner += rng.normal(0, rng.uniform(0.05, 0.5), len(notes))
    return np.asarray(np.maximum(lengths * np.exp(manner), 0.02))


def _unevenness(notes: Notes, rng: Rng) -> Array:
    """`[notes]`: seconds by which each note is late."""
    chords, looseness = Chords.of(notes), rng.random()
    spread = rng.normal(0, 0.008 * looseness, len(chords))
    rolled = rng.random(len(chords)) < 0.1 * looseness**2
    spread[rolled] = rng.uniform(0.01, 0.06, rolled.sum())
    height = np.arange(len(notes)) - (chords.first + (chords.size - 1) / 2)[chords.index]
    late = np.empty(len(notes))
    late[chords.order] = (
        rng.normal(0, 0.014 * looseness, len(chords))[chords.index] + spread[chords.index] * height
    )
    return late + rng.normal(0, 0.002 + 0.01 * looseness, len(notes))


def _with_mistakes(notes: Notes, rng: Rng) -> tuple[Notes, Array]:
    """Some notes lost and some added, and each one's index in `notes` or `STRAY`."""
    rate = 0.15 * rng.random() ** 2
    kept = np.flatnonzero((rng.random(len(notes)) > rate) | (np.arange(len(notes)) == 0))
    strays = notes[rng.random(len(notes)) < rate / 2]
    onset = strays.onset + rng.uniform(0, 0.4, len(strays)) * (rng.random(len(strays)) < 0.4)
    pitch = np.clip(strays.pitch + rng.choice([-12, -2, -1, 0, 1, 2, 12, 12, 19], len(strays)), 21, 108)
    strays = Notes(
        onset, onset + rng.uniform(0.03, 0.3, len(strays)), pitch, strays.velocity * 0.7, strays.confidence
    )
    heard = Notes(*map(np.concatenate, zip(notes[kept].columns, strays.columns, strict=True)))
    return heard, np.concatenate([kept, np.full(len(strays), STRAY)])
