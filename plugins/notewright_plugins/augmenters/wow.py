"""The uneven speed of a disc or a tape."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from notewright import AudioExample
from notewright.arrays import Rng, namespace
from notewright.options import Range
from notewright_plugins.lib.rendering.bank import read_between
from notewright_plugins.lib.rendering.signals import at_same_level, log_uniform


@dataclass(frozen=True)
class Wow:
    """Makes the pitch waver, slowly and with some flutter. No sound moves by more than 10 ms.

    cents: the range of how far the pitch goes either way.
    """

    cents: Range[Annotated[float, Interval(ge=0, le=50)]] = (3, 25)

    stages: ClassVar = ("audio",)
    traceable: ClassVar = True

    def __call__(self, example: AudioExample, rng: Rng) -> AudioExample:
        xp, samples, rate = namespace(rng), example.audio.samples, example.audio.rate
        index, depth = xp.arange(len(samples)), 2 ** (rng.uniform(*self.cents) / 1200) - 1
        lead = xp.zeros(len(samples))
        for hz, share in ((log_uniform(rng, 0.5, 4), 1), (log_uniform(rng, 5, 14), 0.3 * rng.random())):
            turn = 2 * np.pi * hz / rate
            lead = lead + share * depth / turn * xp.sin(turn * index + 2 * np.pi * rng.random())
        channels = [read_between(channel, index, lead) for channel in samples.T]
        return at_same_level(example, xp.stack(channels, axis=1))
