"""A change of level."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from notewright import AudioExample
from notewright.arrays import Rng, decibels_to_gain
from notewright.options import Range
from notewright_plugins.lib.rendering.signals import with_samples


@dataclass(frozen=True)
class Gain:
    """Makes the audio louder or softer. Velocities stay, as when a recording's level is changed.

    db: the range of the change.
    """

    db: Range[Annotated[float, Interval(ge=-100, le=100)]] = (-6, 6)

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        return with_samples(example, example.audio.samples * decibels_to_gain(rng.uniform(*self.db)))
