"""What each kind of component must do.

A plugin provides a factory, usually a frozen dataclass. The factory's typed signature is its recipe schema
and its docstring is its help. Calling it must be quick and read no file; it raises `ValueError` for options
that do not go together. What a component may have besides is declared in `registry.abilities`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from notewright.arrays import Array, Rng
from notewright.data import (
    Audio,
    AudioExample,
    Features,
    Grid,
    Label,
    NoteExample,
    NoteShapes,
    Predictions,
    Shapes,
)
from notewright.performance import Performance

Kind: TypeAlias = Literal[
    "dataset",
    "extractor",
    "labeler",
    "augmenter",
    "model",
    "decoder",
    "reader",
    "analyser",
    "writer",
    "pretrained",
    "command",
]
Stage: TypeAlias = Literal["audio", "features", "notes"]
TaskName: TypeAlias = Literal["frames", "notes"]
KerasModel: TypeAlias = Any
Loss: TypeAlias = str | Callable[[Any, Any], Any]

DEFAULT_TASK: TaskName = "frames"


@dataclass(frozen=True)
class Pair:
    """A recording and the MIDI file of what was played in it."""

    name: str
    audio: Path
    midi: Path


@dataclass(frozen=True)
class Splits:
    """No piece is in two splits. `rendered` is true where the test audio is synthetic.

    `drawn_from` are the pairs that an endless dataset cuts its clips from.
    """

    train: Sequence[Pair]
    validation: Sequence[Pair]
    test: Sequence[Pair]
    rendered: bool = False
    drawn_from: Sequence[Pair] = ()


class Dataset(Protocol):
    """Recordings with their true performances."""

    @property
    def channels(self) -> int:
        """How many channels the recordings are read with."""

    def splits(self) -> Splits: ...


@runtime_checkable
class EndlessDataset(Protocol):
    """A dataset that also makes up its training clips, in place of `splits().train`."""

    def draw(self, rng: Rng, samples: int, rate: int) -> AudioExample:
        """A new clip of exactly that length, at the level `notewright.data.STANDARD_RMS`."""


class Extractor(Protocol):
    """Audio at `grid.rate` to features with `grid.count(samples)` frames."""

    @property
    def grid(self) -> Grid: ...

    @property
    def reach(self) -> int:
        """How many frames' worth of audio, on each side, a frame depends on."""

    def __call__(self, audio: Audio) -> Features: ...


class Labeler(Protocol):
    """A performance to named targets, each `[frames, columns]`.

    Its `label_types` gives a `Label` for each; without it, they run from 0 to 1.
    """

    def __call__(self, performance: Performance, grid: Grid, frames: int) -> Mapping[str, Array]: ...


class Augmenter(Protocol):
    """An example to a new one of its kind, or to a list of them, with the labels in step.

    `stages`, a tuple of `Stage`, says which kinds it takes; without it, audio and features. The engine
    applies the recipe's `probability`.
    """

    def __call__(self, example: Any, rng: Rng) -> Any: ...


class Model(Protocol):
    """A Keras model from `[batch, frames, bins, channels]` to a dict shaped like some or all labels."""

    @property
    def reach(self) -> int:
        """How many frames, on each side, an output row depends on."""

    def build(self, shapes: Shapes) -> KerasModel: ...

    def losses(self, shapes: Shapes) -> Mapping[str, Loss]:
        """A Keras loss for each output."""


class Decoder(Protocol):
    """Predictions to a performance. A long recording is decoded in overlapping stretches.

    `sensitivity` runs from 0 (few false notes) to 1 (few missed notes); at 0.5 the decoder's options hold.
    """

    def __call__(self, predictions: Predictions, sensitivity: float = 0.5) -> Performance: ...


@dataclass(frozen=True)
class NoteSplits:
    """Pieces by name. No piece is in two splits."""

    train: Mapping[str, NoteExample]
    validation: Mapping[str, NoteExample]
    test: Mapping[str, NoteExample]


class NoteDataset(Protocol):
    """Pieces for the task `notes`. It, like the three protocols below, has `for_task = "notes"`.

    With `draw(rng, notes) -> NoteExample` it makes up its training clips, in place of `splits().train`.
    """

    def splits(self) -> NoteSplits: ...


class NoteExtractor(Protocol):
    """A performance of one or more notes to `[notes, features]`, in the order of its notes."""

    def __call__(self, performance: Performance) -> Array: ...


class NoteLabeler(Protocol):
    """An example to `[notes]` for each label. `UNKNOWN` keeps a note out of that label's loss and score."""

    @property
    def label_types(self) -> Mapping[str, Label]: ...

    def __call__(self, example: NoteExample) -> Mapping[str, Array]: ...


class NoteNetwork(Protocol):
    """A Keras model from `[batch, notes, features]` to `[batch, notes, columns]` for some or all labels."""

    def build(self, shapes: NoteShapes) -> KerasModel: ...

    def losses(self, shapes: NoteShapes) -> Mapping[str, Loss]:
        """A Keras loss for each output. Its labels are `[batch, notes, 1]`, and it gives `[batch, notes]`."""


class Reader(Protocol):
    """A file with one of `suffixes` to a performance, in which what the file says is marked as stated.

    It raises `InputError` for a file that it cannot read.
    """

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    def __call__(self, path: Path) -> Performance: ...


class Analyser(Protocol):
    """Adds what it finds, such as beats or hands, to a performance, around what is stated there.

    An optional `needs` names the analysers to run before it.
    """

    def __call__(self, performance: Performance) -> Performance: ...


class Writer(Protocol):
    """A performance to the content of a file. The first of `suffixes` is the one that the engine writes."""

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of the analysers to run first."""

    def __call__(self, performance: Performance) -> bytes: ...
