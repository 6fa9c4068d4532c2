"""Random draws and filters that work on NumPy and under tracing. Signals are `[samples, channels]`."""

from dataclasses import replace
from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Interval

from notewright import Audio, AudioExample
from notewright.arrays import Array, Rng, decibels_to_gain, namespace, rms
from notewright.data import STANDARD_RMS

Ratio: TypeAlias = Annotated[float, Interval(ge=-60, le=200)]
"""Of signal to noise, in decibels."""

_LOWEST_HZ, _OCTAVES = 27.5, 8.2
_SILENT_RMS = 1e-6


def sometimes(rng: Rng, probability: float, value: Any, otherwise: Any) -> Any:
    return namespace(rng).where(rng.random() < probability, value, otherwise)


def log_uniform(rng: Rng, low: float, high: float) -> Any:
    return low * (high / low) ** rng.random()


def wander(rng: Rng, knots: int, at: Any) -> Any:
    """A random line through evenly spaced standard normal knots, read at places from 0 to 1."""
    return namespace(rng).interp(at, np.linspace(0, 1, knots), rng.standard_normal(knots))


def white(rng: Rng, *shape: int) -> Array:
    return rng.standard_normal(shape).astype(np.float32)


def unit_energy(response: Array) -> Any:
    return response / ((response * response).sum(axis=0) ** 0.5 + 1e-9)


class Spectra:
    """Transforms long enough to convolve `samples` with a response of `tail` samples, with no wrap-around."""

    def __init__(self, xp: Any, rate: int, samples: int, tail: int = 4096) -> None:
        self._xp, self._samples = xp, samples
        self._size = min(factor << ((samples + tail - 1) // factor).bit_length() for factor in (1, 3, 5))
        self.hz = xp.arange(self._size // 2 + 1, dtype=np.float32)[:, None] * (rate / self._size)

    @property
    def height(self) -> Any:
        """Each frequency's place on a logarithmic scale, from 0 at the lowest key to 1 at 8 kHz."""
        return self._xp.log2(self._xp.maximum(self.hz, _LOWEST_HZ) / _LOWEST_HZ) / _OCTAVES

    def of(self, signal: Array) -> Any:
        return self._xp.fft.rfft(signal.astype(np.float32), self._size, axis=0)

    def signal(self, spectrum: Array) -> Array:
        samples: Array = self._xp.fft.irfft(spectrum.astype(np.complex64), self._size, axis=0)
        return samples[: self._samples]


def spectra_for(audio: Audio, tail: int = 4096) -> Spectra:
    return Spectra(namespace(audio.samples), audio.rate, len(audio.samples), tail)


def at_ratio(noise: Array, samples: Array, snr_db: Any) -> Any:
    """`noise`, so many decibels below `samples`. Silence counts as the standard level."""
    level = rms(samples)
    level = namespace(samples).where(level > _SILENT_RMS, level, STANDARD_RMS)
    return noise * (level / rms(noise) * decibels_to_gain(-snr_db))


def with_samples(example: AudioExample, samples: Array) -> AudioExample:
    return replace(example, audio=Audio(samples.astype(np.float32), example.audio.rate))


def at_same_level(example: AudioExample, samples: Array) -> AudioExample:
    """With new samples, as loud as the old, so that the velocities still hold."""
    return with_samples(example, samples * (rms(example.audio.samples) / rms(samples)))
