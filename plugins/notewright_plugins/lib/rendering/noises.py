"""Sounds that are not a piano."""

from typing import Any, Literal, TypeAlias

import numpy as np

from notewright.arrays import Array, Rng, decibels_to_gain, namespace, rms
from notewright_plugins.lib.rendering.signals import Spectra, log_uniform, wander, white

Colour: TypeAlias = Literal[
    "white", "pink", "brown", "random", "hum", "voice", "applause", "crackle", "metronome"
]

_LOWEST_HZ = 20  # below it, pink and brown noise would spend their power on what cannot be heard
_VOWELS = 4
_FORMANTS_HZ = ((280, 850), (850, 2300), (2300, 3200))


def make_noise(colour: Colour, rng: Rng, samples: int, rate: int) -> Array:
    """`[samples]`, at no particular level."""
    xp = namespace(rng)
    spectra, time = Spectra(xp, rate, samples), xp.arange(samples)[:, None] / rate
    match colour:
        case "white":
            noise = white(rng, samples, 1)
        case "pink" | "brown":
            response = (spectra.hz >= _LOWEST_HZ) * (spectra.hz + 1e-3) ** (-0.5 if colour == "pink" else -1)
            noise = spectra.signal(spectra.of(white(rng, samples, 1)) * response)
        case "random":
            response = decibels_to_gain(
                wander(rng, 12, spectra.height) * 5 - rng.uniform(0, 55) * spectra.height
            )
            noise = spectra.signal(spectra.of(white(rng, samples, 1)) * response)
        case "hum":
            harmonics = xp.sin(2 * np.pi * rng.uniform(49, 61) * time * np.arange(1, 8))
            noise = harmonics @ decibels_to_gain(rng.uniform(-30, 0, (7, 1)))
        case "voice":
            noise = _voice(rng, spectra, samples, rate)
        case "applause":
            claps = (rng.random((samples, 1)) < log_uniform(rng, 4, 600) / rate) * xp.exp(
                white(rng, samples, 1) * 0.7
            )
            burst = white(rng, 1024, 1) * xp.exp(
                -np.arange(1024)[:, None] / (rate * rng.uniform(0.002, 0.012))
            )
            body = _resonance(spectra.hz, log_uniform(rng, 600, 2500), 1.0)
            noise = spectra.signal(spectra.of(claps) * spectra.of(burst) * body)
        case "crackle":
            pops = (rng.random((samples, 1)) < log_uniform(rng, 2, 200) / rate) * white(rng, samples, 1) ** 3
            noise = spectra.signal(
                spectra.of(pops) * _resonance(spectra.hz, log_uniform(rng, 1000, 7000), 1.0)
            )
        case "metronome":
            age = (time + rng.random()) % log_uniform(rng, 0.3, 1.2)
            tone = xp.sin(2 * np.pi * log_uniform(rng, 600, 3000) * age) + rng.random() ** 2 * white(
                rng, samples, 1
            )
            noise = tone * xp.exp(-age / log_uniform(rng, 0.002, 0.02))
    return noise[:, 0]


def _voice(rng: Rng, spectra: Spectra, samples: int, rate: int) -> Any:
    """Syllables on a gliding pitch, through the resonances of a few vowels, with a hiss between them."""
    xp = namespace(rng)

    def moving(per_second: float) -> Any:
        return wander(rng, int(per_second * samples / rate) + 2, xp.arange(samples)[:, None] / samples)

    semitones = moving(1.5) * rng.uniform(0.5, 3) + moving(7) * rng.uniform(0.2, 1.2) + moving(60) * 0.1
    pitch_hz = log_uniform(rng, 80, 270) * 2 ** (semitones / 12)
    half_phase = np.pi * (xp.cumsum(pitch_hz / rate, axis=0) % 1) + 1e-4
    pulses = spectra.of(xp.sin(41 * half_phase) / xp.sin(half_phase) - 1 + white(rng, samples, 1) * 0.3)
    speech = 0
    for _ in range(_VOWELS):
        tract = 1 / (1 + spectra.hz / rng.uniform(100, 400))
        for low, high in _FORMANTS_HZ:
            tract = tract * _resonance(spectra.hz, rng.uniform(low, high), 7.0)
        vowel = spectra.signal(pulses * tract)
        speech += vowel / rms(vowel) * xp.maximum(moving(8) - 0.3, 0)
    hiss = xp.diff(white(rng, samples + 1, 1), axis=0) * xp.maximum(moving(10) - 1, 0) * 0.1
    return (speech + hiss) * xp.clip(3 * moving(2.5) + rng.uniform(-1, 3), 0, 1)


def _resonance(hz: Array, centre_hz: Any, quality: float) -> Any:
    return 1 / (1 - (hz / centre_hz) ** 2 + 1j * hz / (centre_hz * quality))
