"""A room around the audio."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from notewright import AudioExample
from notewright.arrays import Array, Rng, decibels_to_gain, namespace
from notewright.options import Fraction, Positive, Range
from notewright_plugins.augmenters.sound_files import read_sounds
from notewright_plugins.lib.rendering.signals import (
    at_same_level,
    log_uniform,
    sometimes,
    spectra_for,
    unit_energy,
    white,
)

_RESPONSE_SECONDS = 2


@dataclass(frozen=True)
class Reverb:
    """Adds a room's reflections, different for each channel, with no delay and at the same level.

    decay_seconds: the range of the time in which a made-up room falls by 60 dB.
    wet_db: the range of the reflections' level against the direct sound.
    files: measured impulse responses: a file or a folder. Their first two seconds are used.
    measured: the share of rooms that are taken from `files`, where there are any.
    """

    decay_seconds: Range[Positive] = (0.2, 2.0)
    wet_db: Range[Annotated[float, Interval(ge=-100, le=40)]] = (-14, 0)
    files: Path | None = None
    measured: Fraction = 0.5

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, audio = namespace(rng), example.audio
        length, channels = _RESPONSE_SECONDS * audio.rate, audio.samples.shape[1]
        delay = xp.arange(length, dtype=np.float32)[:, None] / audio.rate
        envelope = decibels_to_gain(-60 * delay / log_uniform(rng, *self.decay_seconds))
        response: Any = white(rng, length, channels) * envelope * (delay > rng.uniform(0.003, 0.03))
        if self.files:
            rooms = _rooms(self.files, audio.rate)
            response = sometimes(
                rng, self.measured, xp.take(rooms, rng.integers(0, len(rooms), channels), axis=0).T, response
            )
        spectra = spectra_for(audio, length)
        absorption = (1 + (spectra.hz / rng.uniform(1500, 8000)) ** 2) ** -0.5
        wet = spectra.of(unit_energy(response)) * absorption * decibels_to_gain(rng.uniform(*self.wet_db))
        return at_same_level(example, spectra.signal(spectra.of(audio.samples) * (1 + wet)))


@cache
def _rooms(path: Path, rate: int) -> Array:
    """`[rooms, samples]`, each from the arrival of its direct sound."""
    length = _RESPONSE_SECONDS * rate
    arrived = [sound[np.argmax(abs(sound) > 0.3 * abs(sound).max()) :] for sound in read_sounds(path, rate)]
    return np.stack([np.pad(sound, (0, length))[:length] for sound in arrived])
