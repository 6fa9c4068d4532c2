"""The embedded piano: stiff strings, struck by a felt hammer."""

import numpy as np

from notewright.arrays import Array, Rng
from notewright.instruments import KEYS, LOWEST_KEY, pitch_to_hz
from notewright_plugins.lib.rendering.samples import LEAD_SECONDS, RATE, Sample

_LAYERS = ((1, 60), (61, 127))
_SEMITONES_APART = 3
_MOST_PARTIALS = 36


def embedded_piano() -> list[Sample]:
    rng = np.random.default_rng(0)
    return [
        Sample(_strike(rng, pitch, sum(layer) / 254), pitch, layer)
        for pitch in range(LOWEST_KEY, LOWEST_KEY + KEYS, _SEMITONES_APART)
        for layer in _LAYERS
    ]


def _strike(rng: Rng, pitch: int, force: float) -> Array:
    """One undamped note. `force` runs from 0 to 1."""
    ring_seconds = 3.2 * 2 ** ((48 - pitch) / 30)
    time = np.arange(int(RATE * np.clip(3 * ring_seconds, 2, 6)), dtype=np.float32) / RATE
    fundamental = pitch_to_hz(pitch)
    stiffness = 2.5e-4 * 2 ** (max(pitch - 55, -12) / 9)
    wave = np.zeros_like(time)
    for number in range(1, _MOST_PARTIALS + 1):
        hz = fundamental * number * np.sqrt((1 + stiffness * number**2) / (1 + stiffness))
        if hz > 0.47 * RATE:
            break
        hammer = (
            abs(np.sin(np.pi * number / 8.3)) / number / (1 + (hz / (fundamental + 2600 * force**1.5)) ** 2)
        )
        soundboard = hz**2 / (hz**2 + 90**2) * 10 ** rng.normal(0, 0.1)
        rate = 1 / ring_seconds + (hz / 2200) ** 2
        # A unison's strings share a quick first decay, and then beat as they fade.
        for share, speed, detuning in ((0.7, 3, 0), (0.3, 0.7, rng.normal(0, 6e-4))):
            phase = np.float32(2 * np.pi * hz * (1 + detuning)) * time
            wave += (
                np.float32(hammer * soundboard * share)
                * np.exp(np.float32(-rate * speed) * time)
                * np.sin(phase)
            )
    knock = np.convolve(rng.standard_normal(len(time)), np.hanning(24) / 12, "same") * np.exp(-time / 0.02)
    wave += knock * wave[: RATE // 10].std() * 0.5 * 2 ** ((pitch - 60) / 36)
    envelope = np.minimum(time / 0.002, 1) * np.minimum((time[-1] - time) / 0.3, 1)
    return np.pad(wave * envelope, (round(LEAD_SECONDS * RATE), 0))
