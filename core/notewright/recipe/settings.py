"""The parts of a recipe that are the engine's own, not a component's."""

from dataclasses import dataclass
from typing import Literal

from notewright.options import Count, NonNegative, Positive, Whole


@dataclass(frozen=True)
class TrainSettings:
    """The `train` section.

    epochs: how often the model is validated and saved.
    steps_per_epoch: batches in an epoch; by default, enough for one pass over the training split.
    batch_size: clips in a batch.
    clip_frames: the length of a clip, for the task `frames`; `clip_notes` is that for `notes`.
    schedule: how the learning rate falls, from epoch to epoch, after `warmup_epochs`.
    minutes: a time budget; the schedule is shortened to end within it.
    patience: stop after so many epochs without a lower validation loss.
    keep: ship the weights of the lowest validation loss, or the last. With `best`, the model of `start_from`
        is kept where it does better on the validation split.
    start_from: a pretrained model's name or a model folder, whose weights training starts from.
    mixed_precision: compute in bfloat16 where that is faster: on an accelerator, or through PyTorch on a
        processor that has it.
    """

    epochs: Count = 10
    steps_per_epoch: Count | None = None
    batch_size: Count = 16
    clip_frames: Count = 128
    clip_notes: Count = 128
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: Positive = 1e-3
    weight_decay: NonNegative = 0.0
    schedule: Literal["constant", "linear", "cosine"] = "cosine"
    warmup_epochs: Whole = 0
    minutes: Positive | None = None
    patience: Count | None = None
    keep: Literal["best", "last"] = "best"
    start_from: str | None = None
    mixed_precision: bool = False


@dataclass(frozen=True)
class ExportSettings:
    """The `export` section.

    int8: quantise the ONNX graph, calibrated on training clips. With `only`, the folder is small: it has no
        other graph, and its weights take 16 bits.
    """

    int8: bool | Literal["only"] = False
