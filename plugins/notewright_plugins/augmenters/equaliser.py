"""A random frequency response."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from notewright import AudioExample
from notewright.arrays import Rng, decibels_to_gain
from notewright.options import Positive, Range
from notewright_plugins.lib.rendering.signals import at_same_level, log_uniform, spectra_for, wander

Decibels = Annotated[float, Interval(ge=0, le=40)]


@dataclass(frozen=True)
class Equaliser:
    """Colours the audio as a microphone or a telephone would, with no delay and at the same level.

    bands: how many gains are drawn, evenly spaced in pitch up to 8 kHz.
    spread_db: the most that their standard deviation can be.
    tilt_db: the standard deviation of a slope from the lowest band to the highest.
    low_cut_hz: the range of the frequency below which the sound falls by 12 dB an octave.
    high_cut_hz: the range of the frequency above which it is cut off steeply.
    """

    bands: Annotated[int, Interval(ge=2, le=100)] = 9
    spread_db: Decibels = 5
    tilt_db: Decibels = 6
    low_cut_hz: Range[Positive] | None = None
    high_cut_hz: Range[Positive] | None = None

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        spectra = spectra_for(example.audio)
        bumps = wander(rng, self.bands, spectra.height) * rng.uniform(0, self.spread_db)
        response = decibels_to_gain(bumps + rng.normal(0, self.tilt_db) * spectra.height)
        if self.low_cut_hz:
            response /= (1 + (log_uniform(rng, *self.low_cut_hz) / (spectra.hz + 1)) ** 4) ** 0.5
        if self.high_cut_hz:
            response /= (1 + (spectra.hz / log_uniform(rng, *self.high_cut_hz)).clip(0, 10) ** 24) ** 0.5
        return at_same_level(example, spectra.signal(spectra.of(example.audio.samples) * response))
