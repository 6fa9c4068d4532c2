"""A singer or a player beside the piano."""

from dataclasses import dataclass
from typing import ClassVar

from notewright import AudioExample
from notewright.arrays import Rng
from notewright.options import Fraction, Range
from notewright_plugins.lib.rendering.signals import Ratio, at_ratio, with_samples
from notewright_plugins.lib.rendering.solo import solo


@dataclass(frozen=True)
class Soloist:
    """Adds an unlabelled sung or played line, which follows the music and often doubles its tune.

    snr_db: the range of the example's power over the line's.
    sung: the share of the lines that have a voice's vowels, glides and vibrato. The rest are bowed or blown.
    """

    snr_db: Range[Ratio] = (-4, 12)
    sung: Fraction = 0.5

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True
    keeps_labels: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        audio = example.audio
        line = solo(example.performance.notes, rng, len(audio.samples), audio.rate, rng.random() < self.sung)
        return with_samples(
            example, audio.samples + at_ratio(line[:, None], audio.samples, rng.uniform(*self.snr_db))
        )
