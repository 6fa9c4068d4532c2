"""The data that passes between components. Arrays are float32 and time comes first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from notewright.arrays import Array
from notewright.performance import Performance

STANDARD_RMS = 0.07
"""The level at which models hear music, in training and after."""


@dataclass(frozen=True, eq=False)
class Audio:
    """`samples` is `[samples, channels]`, with full scale at 1; `rate` is in hertz."""

    samples: Array
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class Grid:
    """Where frames lie in time: frame `i` is centred on sample `i * hop`."""

    rate: int
    hop: int

    def seconds(self, frames: Any) -> Any:
        """The time of a frame, or of an array of frames, whole or fractional."""
        return frames * self.hop / self.rate

    def frames(self, seconds: Any) -> Any:
        """The inverse of `seconds`, not rounded."""
        return seconds * self.rate / self.hop

    def count(self, samples: int) -> int:
        """How many frames are centred within so many samples."""
        return -(-samples // self.hop)


@dataclass(frozen=True, eq=False)
class Features:
    """`values` is `[frames, bins, channels]`.

    Where the bins are a semitone apart, `lowest_pitch` is the MIDI pitch of the first.
    `silence` is the value that stands for no sound, with which to pad.
    """

    values: Array
    grid: Grid
    lowest_pitch: int | None = None
    silence: float = 0.0


@dataclass(frozen=True, eq=False)
class AudioExample:
    """Sound with its true performance."""

    audio: Audio
    performance: Performance


@dataclass(frozen=True, eq=False)
class FeatureExample:
    """Features with their named labels, each `[frames, columns]`. Zero is the label of silence."""

    features: Features
    labels: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's outputs, named and shaped like its labels, from 0 to 1."""

    outputs: Mapping[str, Array]
    grid: Grid


@dataclass(frozen=True)
class Shapes:
    """What a recipe's feature examples look like: known before any audio is read.

    `channels` counts feature channels, which `audio_channels` of sound give. `labels` maps each label's
    name to its number of columns.
    """

    grid: Grid
    bins: int
    channels: int
    lowest_pitch: int | None
    audio_channels: int
    labels: Mapping[str, int]
