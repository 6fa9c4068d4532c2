"""A made-up singer, or a bowed or blown instrument, that joins in with some notes."""

from typing import Any, NamedTuple

import numpy as np

from notewright import Notes
from notewright.arrays import Array, Rng, decibels_to_gain, namespace, rms
from notewright.instruments import pitch_to_hz
from notewright_plugins.lib.rendering.signals import log_uniform, sometimes, wander, white

_BLOCK = 32  # samples for which the pitch and the tone hold
_HARMONICS = 40
_MOST_NOTES_A_SECOND = 6
_LOWEST_FORMANTS_HZ, _HIGHEST_FORMANTS_HZ = (280, 850, 2300, 3200), (850, 2300, 3200, 4200)


class _Line(NamedTuple):
    """All are `[blocks]`, and times are in seconds.

    note: which of the line's notes is in force; `pitch` is its own, and `before` that of the last.
    age, left: since it began, and until the next.
    """

    note: Any
    pitch: Any
    before: Any
    age: Any
    left: Any


def solo(notes: Notes, rng: Rng, samples: int, rate: int, sung: Any) -> Array:
    """`[samples]`, at no particular level. `sung` is a boolean, which may be traced."""
    xp, seconds = namespace(rng), samples / rate
    time = xp.arange(-(-samples // _BLOCK)) * (_BLOCK / rate)
    count = int(seconds * _MOST_NOTES_A_SECOND) + 3
    line = _line(notes, rng, time, count)

    def by_note(spread: Any) -> Any:
        return rng.standard_normal(count)[line.note] * spread

    def moving(per_second: float) -> Any:
        return wander(rng, int(per_second * seconds) + 2, time / seconds)

    glide = xp.where(sung, log_uniform(rng, 0.015, 0.09), log_uniform(rng, 0.001, 0.015))
    depth = xp.where(sung, rng.random() ** 1.5, sometimes(rng, 0.5, rng.uniform(0.05, 0.35), 0.01))
    swing = xp.sin(2 * np.pi * (rng.uniform(4.5, 7) * time + 0.3 * moving(2)))
    vibrato = swing * depth * xp.minimum(line.age / rng.uniform(0.03, 0.5), 1) * (1 + by_note(0.3))
    unsteady = xp.where(sung, rng.uniform(0.3, 1.5), rng.uniform(0.03, 0.35))
    wavering = unsteady * (by_note(0.2) + 0.12 * moving(4) + 0.05 * moving(30))
    pitch = (
        line.pitch + xp.clip(line.before - line.pitch, -5, 4) * xp.exp(-line.age / glide) + vibrato + wavering
    )
    hz = pitch_to_hz(pitch + rng.normal(0, 0.08))[:, None]

    detached = (rng.random(count) < rng.random())[line.note]
    dip = xp.where(detached, 1, rng.uniform(0, 0.6))
    rise = 1 - xp.exp(-line.age / (log_uniform(rng, 0.008, 0.08) * xp.exp(by_note(0.4))))
    fall = 1 - xp.exp(-xp.maximum(line.left - detached * abs(by_note(0.06)), 0) / 0.025)
    swell = by_note(3) + 2 * moving(2.5) + 0.4 * moving(25) + rng.uniform(0, 4) * vibrato
    swell += (by_note(3) - rng.uniform(0, 5)) * xp.minimum(line.age, 1.5)
    resting = (rng.random(count) < rng.uniform(0, 0.3))[line.note]
    level = ((1 - dip + dip * rise * fall) * decibels_to_gain(swell) * (1 - resting))[:, None]

    harmonic = np.arange(1, _HARMONICS + 1, dtype=np.float32)
    gains = level * _tone(rng, hz * harmonic, line, count, sung) * (hz * harmonic < 0.48 * rate)
    gains = gains * (0.3 + 0.7 * rise[:, None]) ** (rng.random() * np.log2(harmonic))
    step = hz / rate
    phase = (xp.cumsum(step * _BLOCK % 1, axis=0) % 1 + step * (np.arange(_BLOCK) - _BLOCK)).astype(
        np.float32
    )
    waves = xp.sin(2 * np.pi * (phase[..., None] * harmonic + rng.random(_HARMONICS).astype(np.float32)))
    sound = (waves * gains[:, None].astype(np.float32)).sum(axis=2)

    # Breath or bow all along, and a consonant or a scrape at the start.
    burst = xp.exp(-line.age / 0.04) * xp.maximum(by_note(1), 0) * (1 - resting) * log_uniform(rng, 0.02, 0.4)
    noise = white(rng, sound.size + 1)
    noise = (noise[1:] + rng.uniform(-1, 1) * noise[:-1]).reshape(sound.shape)
    hiss = noise * (level * log_uniform(rng, 0.002, 0.05) + burst[:, None])
    played: Array = (sound * (rms(level) / rms(sound)) + hiss).ravel()[:samples]
    return played


def _line(notes: Notes, rng: Rng, time: Array, count: int) -> _Line:
    """It doubles the top notes or takes others of the harmony, in its own compass and with some steps."""
    xp, centre = namespace(rng), rng.uniform(48, 80)
    lengths = log_uniform(rng, 0.2, 1.1) * 2.0 ** rng.integers(-1, 2, count)
    starts = xp.cumsum(lengths) - lengths[0] - rng.random()
    # A far note stands in where there are none.
    onset = xp.append(xp.where(notes.velocity > 0, notes.onset, 1e4), 1e3)
    pitches = xp.append(notes.pitch, 67)
    apart = abs(onset - starts[:, None])
    chosen = xp.argmax(
        pitches / 8 - apart / 0.08 + rng.standard_normal(apart.shape) * sometimes(rng, 0.5, 0, 3), axis=1
    )
    together = (rng.random() < 0.6) & (abs(onset[chosen] - starts) < lengths / 2)
    starts = xp.sort(xp.where(together, onset[chosen] + rng.normal(0, 0.025, count), starts))
    pitch = pitches[chosen] + (rng.random(count) < rng.uniform(0, 0.5)) * rng.integers(-2, 3, count)
    pitch = xp.where(abs(pitch - centre) < 10, pitch, pitch - 12 * xp.round((pitch - centre) / 12))
    note = xp.clip(xp.searchsorted(starts, time) - 1, 0, count - 2)
    age, left = (xp.maximum(seconds, 0) for seconds in (time - starts[note], starts[note + 1] - time))
    return _Line(note, pitch[note], pitch[xp.maximum(note - 1, 0)], age, left)


def _tone(rng: Rng, hz: Array, line: _Line, count: int, sung: Any) -> Any:
    """`[blocks, harmonics]` gains: a vowel for each note, or a body's resonances and a reed's weak evens."""
    xp, harmonic = namespace(rng), np.arange(1, _HARMONICS + 1)
    vowels = xp.exp(rng.uniform(np.log(_LOWEST_FORMANTS_HZ), np.log(_HIGHEST_FORMANTS_HZ), (count, 4)))
    last, own = vowels[xp.maximum(line.note - 1, 0)], vowels[line.note]
    formants = own + (last - own) * xp.exp(-line.age / 0.05)[:, None]
    peaks = (
        decibels_to_gain(rng.normal(np.array([0, -3, -7, -10]), 4, 4))
        / (1 + ((hz[..., None] - formants[:, None]) / 90) ** 2) ** 0.5
    )
    voice = (peaks.sum(axis=2) + 0.15 * (harmonic == 1)) * harmonic ** -rng.uniform(0.2, 1.3)

    height = xp.log2(hz / 60) / 8
    body = wander(rng, 10, height) * 4 + wander(rng, 160, height) * sometimes(rng, 0.5, 5, 1)
    reed = sometimes(rng, 0.3, -rng.uniform(10, 30), 0) * (harmonic % 2 == 0) / (1 + (hz / 2000) ** 2)
    played = decibels_to_gain(body + reed) * harmonic ** -rng.uniform(0.3, 2)
    gains = xp.where(sung, voice, played / (1 + (hz / log_uniform(rng, 1500, 6000)) ** 3))
    return gains / ((gains**2).sum(axis=1, keepdims=True) ** 0.5 + 1e-9)
