"""What the loop asks of a training task. A row is a frame or a note."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from notewright.arrays import Array
from notewright.components import Loss
from notewright.networks.folder import ModelFolder
from notewright.reports.scoring import Scoring

Batch: TypeAlias = tuple[Array, dict[str, Array]]
"""Features `[clips, rows, ...]`, and labels `[clips, rows, columns]` by name."""

Batches: TypeAlias = Callable[[int, int], Iterator[Batch]]
"""Takes an epoch and a number of steps. The same epoch gives the same batches."""

TRAIN_PROBE_CLIPS, VALIDATION_CLIPS = 64, 256


class TrainingData(NamedTuple):
    """`clips` make one pass over the training split; an endless dataset has none.

    `train_probe`, which may be empty, and `validation` are fixed batches with no augmenter.
    `score` takes their labels and a network's outputs for them, and gives a percentage.
    """

    batches: Batches
    clips: int
    train_probe: Sequence[Batch]
    validation: Sequence[Batch]
    score: Callable[[Mapping[str, Array], Mapping[str, Array]], float]

    def only(self, names: Collection[str]) -> "TrainingData":
        """With those labels alone."""

        def narrowed(batch: Batch) -> Batch:
            return batch[0], {name: label for name, label in batch[1].items() if name in names}

        return self._replace(
            batches=lambda epoch, steps: map(narrowed, self.batches(epoch, steps)),
            train_probe=list(map(narrowed, self.train_probe)),
            validation=list(map(narrowed, self.validation)),
        )


class Task(Protocol):
    """One recipe's data and scores. Making it checks the splits, so that a bad one shows before training."""

    @property
    def scoring(self) -> Scoring: ...

    @property
    def clip_shape(self) -> tuple[int, ...]:
        """Of the features of one clip."""

    def losses(self) -> Mapping[str, Loss]: ...

    def check_outputs(self, names: Collection[str]) -> None:
        """Raises `RecipeError` if it cannot do with a network that predicts only these labels."""

    def data(self, start: ModelFolder | None) -> TrainingData: ...

    def test_scores(self, model: Path) -> dict[str, Any]:
        """A model folder's scores on the test split, with those on further sets under `evaluate`."""

    def validation_score(self, model: Path) -> float:
        """The percentage by which a trained model is compared with its start."""

    def illustrate(self, run: Path) -> Figure:
        """What the run's model makes of a test piece. It may leave a file of that in the folder."""


def joined(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Each name's arrays end to end."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
