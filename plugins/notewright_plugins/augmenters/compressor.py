"""What automatic level controls and overloaded inputs do to a recording."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from notewright import AudioExample
from notewright.arrays import Rng, namespace, rms
from notewright.options import Positive, Range
from notewright_plugins.lib.rendering.signals import at_same_level, log_uniform, spectra_for

_THRESHOLD = 0.2  # of the clip's RMS


@dataclass(frozen=True)
class Compressor:
    """Evens out the loudness and may round off the peaks, at the same level overall.

    ratio: the range of how many decibels go in for each that comes out.
    seconds: the range of the time over which it follows the loudness.
    ceiling: the range of the level, as a multiple of the RMS, at which peaks saturate.
    """

    ratio: Range[Annotated[float, Ge(1)]] = (1, 3)
    seconds: Range[Positive] = (0.02, 0.3)
    ceiling: Range[Positive] | None = None

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, spectra = namespace(rng), spectra_for(example.audio, example.audio.rate)
        samples = example.audio.samples / rms(example.audio.samples)
        lag = 1 + 2j * np.pi * spectra.hz * log_uniform(rng, *self.seconds)
        power = spectra.signal(spectra.of((samples**2).mean(axis=1, keepdims=True) - 1) / lag) + 1
        samples = samples * (abs(power) + _THRESHOLD**2) ** ((1 / rng.uniform(*self.ratio) - 1) / 2)
        if self.ceiling:
            samples = xp.tanh(samples / (rms(samples) * log_uniform(rng, *self.ceiling)))
        return at_same_level(example, samples)
