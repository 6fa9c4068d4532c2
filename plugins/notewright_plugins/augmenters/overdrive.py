"""An overloaded microphone or converter."""

from dataclasses import dataclass
from typing import ClassVar

from notewright import AudioExample
from notewright.arrays import Rng, namespace, rms
from notewright.options import Positive, Range
from notewright_plugins.lib.rendering.signals import at_same_level, log_uniform

_OVERSAMPLING = 3  # Recorders clip at a higher rate, where the harmonics do not fold back.


@dataclass(frozen=True)
class Overdrive:
    """Clips the peaks, from softly to quite flat and a little unevenly, at the same level overall.

    ceiling: the range of the level at which it clips, as a multiple of the RMS.
    """

    ceiling: Range[Positive] = (1.5, 3)

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, samples = namespace(rng), example.audio.samples
        count = len(samples)
        fine = xp.fft.irfft(xp.fft.rfft(samples, axis=0), count * _OVERSAMPLING, axis=0)
        driven = fine / (rms(fine) * log_uniform(rng, *self.ceiling)) + rng.normal(0, 0.05)
        hard = xp.clip(driven, -1, 1)
        clipped = hard + (xp.tanh(driven) - hard) * rng.random() ** 3
        spectrum = xp.fft.rfft(clipped - clipped.mean(axis=0), axis=0)[: count // 2 + 1]
        return at_same_level(example, xp.fft.irfft(spectrum, count, axis=0))
