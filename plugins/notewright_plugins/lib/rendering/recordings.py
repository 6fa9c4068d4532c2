"""Clips cut from real recordings, and laid over one another into denser music with a real sound."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from notewright import Audio, AudioExample, Notes, Performance, read_audio, read_midi
from notewright.arrays import Array, Rng, decibels_to_gain, namespace
from notewright.components import Pair
from notewright.inference.level import standardised
from notewright_plugins.lib.rendering.bank import OVERSAMPLING, oversampled, read_between
from notewright_plugins.lib.rendering.corpus import Corpus, transposed
from notewright_plugins.lib.rendering.samples import RATE
from notewright_plugins.lib.rendering.strings import VELOCITY_EXPONENT

_GAP_SECONDS = 60  # of silence around each recording, for a clip that runs past its ends
_LAYER_CHANCE = 0.85
_ONE_STROKE_SECONDS = 0.04


class Recordings:
    """The pairs' notes, and their sound end to end."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        gap = _GAP_SECONDS * RATE // 2
        waves = [
            oversampled(np.pad(standardised(read_audio(pair.audio, RATE, 1)).samples[:, 0], gap))
            for pair in pairs
        ]
        self._sound, self._starts = (
            np.concatenate(waves),
            np.cumsum([0, *map(len, waves)]) + gap * OVERSAMPLING,
        )
        self._corpus = Corpus([([read_midi(pair.midi) for pair in pairs], 1.0)])

    def draw(self, rng: Rng, samples: int, layers: int) -> AudioExample:
        """The sum of up to `layers` cuts. A pedalled cut stays alone: its pedal would not hold the others."""
        xp, seconds = namespace(rng), samples / RATE
        wave, first = self._cut(rng, samples)
        parts = [first.notes]
        for _ in range(layers - 1):
            sound, other = self._cut(rng, samples)
            added = (rng.random() < _LAYER_CHANCE) & _unpedalled(first, seconds) & _unpedalled(other, seconds)
            gain = decibels_to_gain(rng.normal(-3, 5)) * added
            wave = wave + sound * gain
            velocity = xp.minimum(other.notes.velocity * gain ** (1 / VELOCITY_EXPONENT), 127)
            parts.append(replace(other.notes, velocity=velocity))
        notes = Notes(*map(xp.concatenate, zip(*(part.columns for part in parts), strict=True)))
        distinct = notes.next_strike() - notes.onset > _ONE_STROKE_SECONDS
        played = Performance(replace(notes, velocity=notes.velocity * distinct), first.pedal)
        return AudioExample(Audio(wave.astype(np.float32)[:, None], RATE), played)

    def _cut(self, rng: Rng, samples: int) -> tuple[Array, Performance]:
        """`[samples]` from a random place, played up to three semitones faster or slower."""
        xp = namespace(rng)
        passage, piece, origin = self._corpus.draw(rng, samples / RATE)
        semitones = rng.integers(-3, 4)
        speed = 2 ** ((semitones + rng.normal(0, 0.05)) / 12)
        start = xp.asarray(self._starts)[piece] + xp.round(origin * RATE * OVERSAMPLING).astype(int)
        wave = read_between(self._sound, start, xp.arange(samples) * (speed * OVERSAMPLING))
        return wave, transposed(passage, semitones).retimed(scale=1 / speed)


def _unpedalled(performance: Performance, seconds: float) -> Any:
    return ~((performance.pedal[:, 0] < seconds) & (performance.pedal[:, 1] > 0)).any()
