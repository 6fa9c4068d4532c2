"""Transposition by whole semitones."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Interval

from notewright import Audio, AudioExample, FeatureExample, Shapes
from notewright.arrays import Array, Rng
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.options import Range
from notewright_plugins.augmenters.label_layout import require_semitone_bins


@dataclass(frozen=True)
class PitchShift:
    """Transposes: features move by whole bins, and audio plays faster or slower, as a tape would.

    semitones: the range of the shift, from -24 to 24. It narrows where a note would leave the keyboard.
    """

    semitones: Range[Annotated[int, Interval(ge=-24, le=24)]] = (-3, 3)

    stages = ("audio", "features")

    def check_features(self, shapes: Shapes) -> None:
        require_semitone_bins(shapes, "Shifting features", "Or shift the audio instead.")
        for name, columns in shapes.labels.items():
            if columns > 1 and shapes.label_types[name].lowest_pitch is None:
                raise ValueError(
                    f"The {columns} columns of '{name}' are not pitches. Shift the audio instead."
                )

    def __call__(self, example: AudioExample | FeatureExample, rng: Rng) -> AudioExample | FeatureExample:
        if isinstance(example, AudioExample):
            return self._shift_audio(example, rng)
        return self._shift_features(example, rng)

    def _draw_shift(self, pitches: Array, rng: Rng) -> int:
        low, high = self.semitones
        if len(pitches):
            room = min(0, LOWEST_KEY - pitches.min()), max(0, LOWEST_KEY + KEYS - 1 - pitches.max())
            low, high = np.clip(self.semitones, *room)
        return int(rng.integers(low, high + 1))

    def _shift_audio(self, example: AudioExample, rng: Rng) -> AudioExample:
        import soxr

        audio, notes = example.audio, example.performance.notes
        shift = self._draw_shift(notes.pitch[notes.velocity > 0], rng)
        if not shift:
            return example
        speed = 2 ** (shift / 12)
        samples = soxr.resample(audio.samples, audio.rate * speed, audio.rate)
        transposed = replace(example.performance, notes=replace(notes, pitch=notes.pitch + shift))
        return AudioExample(Audio(samples, audio.rate), transposed.retimed(1 / speed))

    def _shift_features(self, example: FeatureExample, rng: Rng) -> FeatureExample:
        features = example.features
        types = example.label_types
        lowest = {name: one.lowest_pitch for name, one in types.items() if one.lowest_pitch is not None}
        pitches = [np.flatnonzero(example.labels[name].any(axis=0)) + first for name, first in lowest.items()]
        shift = self._draw_shift(np.concatenate([[], *pitches]), rng)
        moved = {name: _move_columns(example.labels[name], shift, 0) for name in lowest}
        values = _move_columns(features.values, shift, features.silence)
        return FeatureExample(replace(features, values=values), {**example.labels, **moved})


def _move_columns(array: Array, shift: int, fill: float) -> Array:
    moved = np.roll(array, shift, axis=1)
    moved[:, slice(shift, None) if shift < 0 else slice(shift)] = fill
    return moved
