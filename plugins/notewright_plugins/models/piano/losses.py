"""A loss for each piano label, weighted so that onsets matter most."""

from collections.abc import Callable
from typing import Any

from notewright.networks.backend import keras

ops = keras.ops
Loss = Callable[[Any, Any], Any]


def _cross_entropy(weight: float, positive_bonus: float = 0.0) -> Loss:
    def loss(true: Any, predicted: Any) -> Any:
        return weight * ops.mean(ops.binary_crossentropy(true, predicted) * (1 + positive_bonus * true))

    return loss


def _error_at_onsets(weight: float) -> Loss:
    def loss(true: Any, predicted: Any) -> Any:
        labelled = ops.cast(true > 0, predicted.dtype)
        return weight * ops.sum(ops.abs(predicted - true) * labelled) / (ops.sum(labelled) + 1)

    return loss


LOSSES = {
    "onset": _cross_entropy(60, positive_bonus=1),
    "shift": _error_at_onsets(0.6),
    "velocity": _error_at_onsets(3),
    "offset": _cross_entropy(12),
    "sounding": _cross_entropy(7),
    "key_down": _cross_entropy(2),
    "pedal": _cross_entropy(0.35),
}
