"""The network that both analysers use, and its training."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from notewright.arrays import Array, Rng
from notewright.components import KerasModel
from notewright.networks.backend import keras
from notewright.networks.export import to_onnx
from notewright_plugins.analysers.training.examples import Example
from notewright_plugins.analysers.training.scores import UNKNOWN

_BATCH, _ROWS = 12, 320
_POOL = 4000
_NEW_PER_BATCH = 3


def build(
    features: int, classes: Mapping[str, int], width: int, dilations: Sequence[int], memory: int = 0
) -> KerasModel:
    """From `[batch, rows, features]` to logits `[batch, rows, classes]`.

    Residual convolutions with those dilations come first, then a GRU of `memory` units, if any.
    """
    layers = keras.layers
    rows = keras.Input((None, features), name="features")
    stream = layers.Dense(width)(layers.Dense(width * 3 // 2, activation="relu")(rows))
    for dilation in dilations:
        # A small start keeps the deep stack stable without normalisation, which would double the cost.
        start = keras.initializers.VarianceScaling(1 / len(dilations))
        convolution = layers.Conv1D(
            width, 3, dilation_rate=dilation, padding="same", kernel_initializer=start
        )
        stream = layers.Add()([stream, convolution(layers.ReLU()(stream))])
    if memory:
        stream = layers.Concatenate()(
            [stream, layers.Bidirectional(layers.GRU(memory, return_sequences=True))(stream)]
        )
    stream = layers.Dense(width * 3 // 2, activation="relu")(stream)
    return keras.Model(rows, {name: layers.Dense(size, name=name)(stream) for name, size in classes.items()})


def _batches(draw: Callable[[], Example], rng: Rng) -> Iterator[tuple[Array, dict[str, Array]]]:
    """Examples cost more to make than to learn from, so each serves a few times, from a pool."""
    pool = [draw() for _ in range(_BATCH)]
    while True:
        pool = pool[-_POOL:] + [draw() for _ in range(_NEW_PER_BATCH)]
        features = np.zeros((_BATCH, _ROWS, pool[0].features.shape[1]), np.float32)
        labels = {name: np.full((_BATCH, _ROWS), UNKNOWN, np.int32) for name in pool[0].labels}
        for slot, choice in enumerate(rng.integers(len(pool), size=_BATCH)):
            example = pool[choice]
            rows = min(len(example.features), _ROWS)
            start = rng.integers(len(example.features) - rows + 1)
            features[slot, :rows] = example.features[start : start + rows]
            for name, label in example.labels.items():
                labels[name][slot, :rows] = label[start : start + rows]
        yield features, labels


def fit(
    model: KerasModel, draw: Callable[[], Example], steps: int, rng: Rng, peak_rate: float = 3e-3
) -> None:
    """Trains in place on examples from `draw`, and reports the losses as it goes."""
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=peak_rate, warmup_steps=steps // 30 + 1
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=UNKNOWN)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05, global_clipnorm=1.0)
    model.compile(optimizer, dict.fromkeys(model.output, loss))
    epochs = min(10, steps)
    model.fit(_batches(draw, rng), steps_per_epoch=steps // epochs, epochs=epochs, shuffle=False, verbose=2)


def export(model: KerasModel) -> bytes:
    """The serialised ONNX model, with the larger weights stored in half precision."""
    exported = to_onnx(model)
    graph, casts = exported.graph, []
    for constant in graph.initializer:
        if constant.data_type == TensorProto.FLOAT and len(constant.dims) > 1:
            name, halved = constant.name, numpy_helper.to_array(constant).astype(np.float16)
            constant.CopyFrom(numpy_helper.from_array(halved, f"{name}_half"))
            casts.append(helper.make_node("Cast", [constant.name], [name], to=TensorProto.FLOAT))
    for cast in casts:
        graph.node.insert(0, cast)
    return bytes(exported.SerializeToString())
