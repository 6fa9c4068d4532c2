"""Noise at a stated signal-to-noise ratio."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from notewright import AudioExample, Performance
from notewright.arrays import Array, Rng, namespace
from notewright.options import Range
from notewright_plugins.augmenters.sound_files import read_sounds
from notewright_plugins.lib.rendering.noises import Colour, make_noise
from notewright_plugins.lib.rendering.signals import Ratio, at_ratio, with_samples


@dataclass(frozen=True)
class Noise:
    """Adds noise, different for each channel.

    colour: `white`, `pink` or `brown`; `random`, a spectrum drawn anew each time; mains `hum`; a made-up
        speaking `voice`; `applause`; a disc's `crackle`; or a `metronome`.
    snr_db: the range of the example's power over the noise's. Silence counts as the standard level.
    files: take the noise from this file or folder instead.
    alone: take the music away and leave the noise, which teaches a model that it holds no notes.
    """

    colour: Colour = "pink"
    snr_db: Range[Ratio] = (20, 50)
    files: Path | None = None
    alone: bool = False

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, samples = namespace(rng), example.audio.samples
        channels = [self._noise(rng, len(samples), example.audio.rate) for _ in range(samples.shape[1])]
        noise = at_ratio(xp.stack(channels, axis=1), samples, rng.uniform(*self.snr_db))
        if not self.alone:
            return with_samples(example, samples + noise)
        notes, pedal = example.performance.notes, example.performance.pedal
        # Tracing needs the same shapes, so there the notes become padding and the presses empty.
        unplayed = (
            Performance() if xp is np else Performance(replace(notes, velocity=notes.velocity * 0), pedal * 0)
        )
        return with_samples(replace(example, performance=unplayed), noise)

    def _noise(self, rng: Rng, samples: int, rate: int) -> Array:
        if self.files is None:
            return make_noise(self.colour, rng, samples, rate)
        xp, recorded = namespace(rng), _recorded(self.files, rate)
        cut: Array = xp.take(recorded, (rng.integers(len(recorded)) + xp.arange(samples)) % len(recorded))
        return cut


@cache
def _recorded(path: Path, rate: int) -> Array:
    return np.concatenate(read_sounds(path, rate))
