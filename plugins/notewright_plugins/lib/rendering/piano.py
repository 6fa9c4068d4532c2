"""A whole piano: the strings, their sympathy under the pedal, the action's noises and the soundboard."""

from typing import Any

import numpy as np

from notewright import Audio, Performance
from notewright.arrays import Array, Rng, add_at, decibels_to_gain, namespace, rms
from notewright_plugins.lib.rendering.bank import Bank
from notewright_plugins.lib.rendering.samples import RATE
from notewright_plugins.lib.rendering.signals import (
    Spectra,
    log_uniform,
    sometimes,
    unit_energy,
    wander,
    white,
)
from notewright_plugins.lib.rendering.strings import loudness, vibrate

_BRIDGES = 3  # each stretch of the keyboard reaches a microphone by a path of its own
_RING_SAMPLES, _KNOCK_SAMPLES = 2 * RATE, RATE // 4


def play(performance: Performance, bank: Bank, rng: Rng, samples: int, channels: int = 1) -> Audio:
    """The close sound of `performance`, at `RATE`. Notes may begin before time zero."""
    xp = namespace(rng)
    spectra = Spectra(xp, RATE, samples, _RING_SAMPLES)
    strings, depth = vibrate(performance, bank, rng, samples, _BRIDGES)
    together = strings.sum(axis=1, keepdims=True)
    pedal_noise = loudness(50) * log_uniform(rng, 0.02, 0.5)
    swish = _impulses(performance.pedal[:, 0], pedal_noise * 8 * rng.random(len(performance.pedal)), samples)
    extras = _sympathy(together * depth[:, None] + swish, rng, spectra) * depth[:, None]
    extras += _action(performance, pedal_noise, rng, spectra, samples)
    at_bridges = spectra.of(strings + extras / _BRIDGES**0.5)
    heard = [(at_bridges * _paths(rng, spectra)).sum(axis=1) for _ in range(channels)]
    sound = spectra.signal(xp.stack(heard, axis=1))
    level = rms(strings + extras / _BRIDGES**0.5) * _BRIDGES**0.5
    return Audio((sound * (level / rms(sound))).astype(np.float32), RATE)


def _sympathy(drive: Array, rng: Rng, spectra: Spectra) -> Array:
    """The undamped strings ring along, at the pitches of the scale."""
    xp = namespace(rng)
    short = Spectra(xp, RATE, _RING_SAMPLES)
    in_tune = xp.cos(np.pi * 12 * xp.log2((short.hz + 1) / 440)) ** 8 / (1 + (short.hz / 2500) ** 2)
    response = short.signal(short.of(white(rng, _RING_SAMPLES, 1)) * in_tune)
    response = unit_energy(response * _decay(_RING_SAMPLES, rng.uniform(0.35, 0.8)))
    return spectra.signal(spectra.of(drive) * spectra.of(response * decibels_to_gain(rng.uniform(-32, -14))))


def _action(performance: Performance, pedal_noise: Any, rng: Rng, spectra: Spectra, samples: int) -> Array:
    """Keys hitting their bed and falling back, and the pedal coming up."""
    notes, lifts = performance.notes, performance.pedal[:, 1]
    force = loudness(notes.velocity) ** 0.7 * loudness(70) ** 0.3 * rng.uniform(0.6, 1.4, len(notes))
    knocks = _impulses(notes.onset + 0.003, force * log_uniform(rng, 0.01, 0.25), samples)
    knocks += _impulses(notes.release + rng.uniform(0, 0.05), force * log_uniform(rng, 0.003, 0.08), samples)
    knocks += _impulses(lifts + 0.03, pedal_noise * rng.random(len(lifts)), samples)
    response = spectra.of(
        unit_energy(white(rng, _KNOCK_SAMPLES, 1) * _decay(_KNOCK_SAMPLES, rng.uniform(0.01, 0.05)))
    )
    colour = decibels_to_gain(wander(rng, 14, spectra.height) * 4) / (
        1 + spectra.hz / log_uniform(rng, 120, 900)
    )
    return spectra.signal(spectra.of(knocks) * response * colour * (25 / rms(colour)))


def _paths(rng: Rng, spectra: Spectra) -> Any:
    """`[frequencies, bridges]`: the soundboard's resonances, and the way from each bridge to a microphone."""
    xp = namespace(rng)
    ringing = unit_energy(
        white(rng, _KNOCK_SAMPLES, _BRIDGES) * _decay(_KNOCK_SAMPLES, rng.uniform(0.004, 0.03))
    )
    colours = [wander(rng, 24, spectra.height) * rng.uniform(0, 3.5) for _ in range(_BRIDGES)]
    wet = decibels_to_gain(sometimes(rng, 0.7, rng.uniform(-16, 0), -30))
    return (1 + spectra.of(ringing * wet)) * decibels_to_gain(
        xp.concatenate(colours, axis=1).astype(np.float32)
    )


def _impulses(times: Array, sizes: Array, samples: int) -> Array:
    xp = namespace(times)
    index = xp.round(times * RATE).astype(int)
    return add_at((samples,), (xp.clip(index, 0, samples - 1),), sizes * ((index >= 0) & (index < samples)))[
        :, None
    ]


def _decay(samples: int, seconds: Any) -> Any:
    return np.e ** (np.arange(samples, dtype=np.float32)[:, None] / (-RATE * seconds))
