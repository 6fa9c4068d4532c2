"""Losses that pass over padding, and over notes whose label is not known."""

from typing import Any

from notewright.components import Loss
from notewright.data import Label
from notewright.errors import PluginError
from notewright.networks.backend import keras
from notewright.performance import UNKNOWN

ops = keras.ops


def masked(name: str, loss: Loss, label: Label, columns: int) -> Loss:
    """The mean of `loss` over the known notes. It gets `[clips, notes, 1]` and `[clips, notes, columns]`."""
    function = keras.losses.get(loss)
    takes_weights = isinstance(function, keras.losses.Loss)
    if not takes_weights and tuple(function(ops.ones((2, 3, 1)), ops.ones((2, 3, columns))).shape) != (2, 3):
        raise PluginError(f"The model's loss for '{name}' must give one value for each note: [batch, notes].")

    def known_only(true: Any, predicted: Any) -> Any:
        known = ops.not_equal(true, UNKNOWN)
        weights = ops.cast(known[..., 0], "float32")
        weights = weights / ops.maximum(ops.mean(weights), 1e-9)
        true = ops.where(known, true, label.range[1])
        if takes_weights:
            return function(true, predicted, sample_weight=weights)
        return ops.mean(function(true, predicted) * weights)

    return known_only
