"""The data that passes between components. Arrays are float32 and time comes first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from notewright.arrays import Array
from notewright.errors import PluginError
from notewright.instruments import KEYS, LOWEST_KEY, PITCHES
from notewright.performance import Performance

STANDARD_RMS = 0.07
"""The level at which models hear music, in training and after."""

LabelKind: TypeAlias = Literal["binary", "value", "class"]
_ROUNDING = 1e-5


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


@dataclass(frozen=True)
class Label:
    """What a label holds.

    kind: `binary` is on (1), off (0) or partly on; `value` is a quantity; `class` is an index into `classes`.
    range: the least and the greatest value.
    lowest_pitch: the MIDI pitch of the first column, where the columns are a semitone apart.
    instants: it marks moments of a note, such as its start, and not the time for which the note lasts.
    """

    kind: LabelKind
    range: tuple[float, float] = (0, 1)
    lowest_pitch: int | None = None
    instants: bool = False
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in get_args(LabelKind):
            raise ValueError(f"a label's kind is one of {', '.join(get_args(LabelKind))}, not {self.kind!r}")
        if self.kind == "class" and (len(self.classes) < 2 or self.range != (0, len(self.classes) - 1)):
            raise ValueError("a label of classes needs two or more: make it with Label.categorical")
        if not self.range[0] < self.range[1] or (self.kind == "binary" and self.range != (0, 1)):
            raise ValueError("a label's range is (low, high), and (0, 1) for a binary one")

    @classmethod
    def categorical(cls, classes: int | Sequence[str]) -> Self:
        """From the names of the classes, or their number."""
        names = tuple(map(str, range(classes) if isinstance(classes, int) else classes))
        return cls("class", (0, len(names) - 1), classes=names)

    @classmethod
    def assumed(cls, columns: int) -> Self:
        """For a label of frames whose labeler states nothing."""
        return cls("binary", lowest_pitch={PITCHES: 0, KEYS: LOWEST_KEY}.get(columns))

    def holds(self, values: Array) -> bool:
        """Whether all of them are in the range, and whole if they are classes."""
        inside = (values >= self.range[0] - _ROUNDING) & (values <= self.range[1] + _ROUNDING)
        return bool(inside.all() and not (self.kind == "class" and (values % 1).any()))


@dataclass(frozen=True, eq=False)
class AudioExample:
    """Sound with its true performance."""

    audio: Audio
    performance: Performance


@dataclass(frozen=True, eq=False)
class FeatureExample:
    """Features with their named labels, each `[frames, columns]`. Zero is the label of silence.

    `stated` holds the labeler's `label_types`. The engine puts it back after each augmenter.
    """

    features: Features
    labels: Mapping[str, Array]
    stated: Mapping[str, Label] = field(default_factory=dict)

    @property
    def label_types(self) -> dict[str, Label]:
        return _stated_or_assumed(self.stated, {name: one.shape[1] for name, one in self.labels.items()})


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's outputs, named and shaped like the labels that it predicts, and in their ranges."""

    outputs: Mapping[str, Array]
    grid: Grid


@dataclass(frozen=True)
class Shapes:
    """What a recipe's feature examples look like: known before any audio is read.

    `channels` counts feature channels, which `audio_channels` of sound give. `labels` maps each label's
    name to its number of columns, and `stated` holds the labeler's `label_types`.
    """

    grid: Grid
    bins: int
    channels: int
    lowest_pitch: int | None
    audio_channels: int
    labels: Mapping[str, int]
    stated: Mapping[str, Label] = field(default_factory=dict)

    @property
    def label_types(self) -> dict[str, Label]:
        return _stated_or_assumed(self.stated, self.labels)


@dataclass(frozen=True, eq=False)
class NoteExample:
    """Notes as played, with `annotations`: `[notes, ...]` arrays of what a performance cannot hold."""

    performance: Performance
    annotations: Mapping[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, values in self.annotations.items():
            if np.shape(values)[:1] != (len(self),):
                raise PluginError(
                    f"The annotation '{name}' has the shape {np.shape(values)} for {len(self)} notes. "
                    "Give it a row for each, and drop or reorder notes with NoteExample.select."
                )

    def __len__(self) -> int:
        return len(self.performance.notes)

    def select(self, index: slice | Array) -> "NoteExample":
        """With only those notes, in that order."""
        annotations = {name: np.asarray(values)[index] for name, values in self.annotations.items()}
        return NoteExample(self.performance.select(index), annotations)


@dataclass(frozen=True)
class NoteShapes:
    """What a network on notes takes and gives: so many `features` for each note, and those labels."""

    features: int
    label_types: Mapping[str, Label]

    @property
    def labels(self) -> dict[str, int]:
        """The columns of each label's output: one for each class, or else one."""
        return {name: len(label.classes) or 1 for name, label in self.label_types.items()}


def _stated_or_assumed(stated: Mapping[str, Label], columns: Mapping[str, int]) -> dict[str, Label]:
    return {name: stated.get(name) or Label.assumed(count) for name, count in columns.items()}
