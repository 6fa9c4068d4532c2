"""What a lossy codec does at a low bit rate."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from notewright import AudioExample
from notewright.arrays import Rng, decibels_to_gain, namespace, windows
from notewright.options import Positive, Range
from notewright_plugins.lib.rendering.signals import at_same_level

_HOP, _BAND = 384, 16  # samples, and bins that share a step
_SPREAD = 0.2  # of a band's level, in the next


@dataclass(frozen=True)
class Codec:
    """Rounds each band of the spectrum coarsely, so that weak partials come and go and attacks smear.

    snr_db: the range of a band's level over the step to which it is rounded.
    """

    snr_db: Range[Positive] = (3, 18)

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, samples = namespace(rng), example.audio.samples
        count, window = len(samples) // _HOP + 2, np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP))
        padded = xp.pad(samples.T, ((0, 0), (_HOP, 2 * _HOP)))
        spectrum = xp.fft.rfft(windows(padded, 2 * _HOP, _HOP, count) * window)[..., :_HOP]
        bands = spectrum.reshape(*spectrum.shape[:2], -1, _BAND)
        level = (abs(bands) ** 2).mean(axis=3, keepdims=True) ** 0.5
        beside = xp.pad(level, ((0, 0), (0, 0), (1, 1), (0, 0)))
        level = xp.maximum(level, _SPREAD * xp.maximum(beside[:, :, :-2], beside[:, :, 2:]))
        step = level * decibels_to_gain(-rng.uniform(*self.snr_db)) + 1e-9
        rounded = (xp.round(bands.real / step) + 1j * xp.round(bands.imag / step)) * step
        frames = xp.fft.irfft(rounded.reshape(spectrum.shape), 2 * _HOP) * window
        added = frames[:, 1:, :_HOP] + frames[:, :-1, _HOP:]
        return at_same_level(example, added.reshape(len(added), -1).T[: len(samples)])
