"""A network's loss and frame F1 on fixed batches."""

from collections.abc import Sequence

import numpy as np

from notewright.components import KerasModel
from notewright.networks.backend import keras
from notewright.training.batches import Batch


def measure(network: KerasModel, batches: Sequence[Batch]) -> tuple[float, float]:
    """The mean loss, and the F1 in percent of the label that is most often on: the one of sounding notes."""
    predicted = [network.predict_on_batch(features) for features, _ in batches]
    true = {name: np.concatenate([labels[name] for _, labels in batches]) for name in batches[0][1]}
    found = {name: np.concatenate([outputs[name] for outputs in predicted]) for name in true}
    loss = sum(
        float(keras.ops.mean(keras.losses.get(loss)(true[name], found[name])))
        for name, loss in network.loss.items()
    )
    fullest = max(true, key=lambda name: true[name].sum())
    on, said = true[fullest] > 0.5, found[fullest] > 0.5
    return loss, float(200 * (on & said).sum() / max(on.sum() + said.sum(), 1))
