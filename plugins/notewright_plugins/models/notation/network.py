"""The layers of `NotationNetwork` and `HandsNetwork`, put together. Their outputs are logits."""

from typing import Any

from notewright.components import KerasModel, Loss
from notewright.data import NoteShapes
from notewright.networks.backend import keras
from notewright_plugins.models.notation.layers import POOLED_CHANNELS, Combs, TwoWayLstm

layers, ops = keras.layers, keras.ops


def build(shapes: NoteShapes, width: int, depths: tuple[int, int], dropout: float) -> KerasModel:
    def head(name: str, x: Any) -> Any:
        return layers.Dense(shapes.labels[name], name=f"head_{name}")(x)

    features = keras.Input((None, shapes.features), name="notes")
    x = layers.Dense(width)(layers.Dense(5 * width // 3, "relu")(features))
    for _ in range(depths[0]):
        x = _recurrent(x, dropout)
    drafted = layers.LayerNormalization()(x)
    draft = head("draft_gap", drafted)
    pooled = Combs()(layers.Dense(POOLED_CHANNELS)(drafted), draft)
    x = layers.Add()(
        [x, layers.Dense(width)(layers.Dense(width, "relu")(layers.Concatenate()([drafted, pooled])))]
    )
    for _ in range(depths[1]):
        x = _recurrent(x, dropout)
    x = layers.LayerNormalization()(x)
    x = layers.Concatenate()([x, layers.Dense(width, "relu")(x)])
    return keras.Model(
        features, {name: draft if name == "draft_gap" else head(name, x) for name in shapes.labels}
    )


def build_for_hands(shapes: NoteShapes, width: int, depth: int) -> KerasModel:
    features = keras.Input((None, shapes.features), name="notes")
    x = layers.Dense(width)(layers.Dense(2 * width, "relu")(features))
    for _ in range(depth):
        x = _recurrent(x, 0.1)
    head = layers.Dense(shapes.labels["hand"], name="head_hand")
    return keras.Model(features, {"hand": head(layers.LayerNormalization()(x))})


def _recurrent(x: Any, dropout: float) -> Any:
    seen = layers.SpatialDropout1D(dropout)(layers.LayerNormalization()(x))
    return layers.Add()([x, layers.Dense(x.shape[-1])(TwoWayLstm(x.shape[-1] // 2)(seen))])


def cross_entropy(weight: float) -> Loss:
    def loss(true: Any, logits: Any) -> Any:
        # With the classes last in two dimensions, PyTorch takes a quicker path.
        flat = ops.reshape(ops.cast(logits, "float32"), (-1, logits.shape[-1]))
        losses = ops.sparse_categorical_crossentropy(ops.reshape(true, (-1,)), flat, from_logits=True)
        return weight * ops.reshape(losses, ops.shape(true)[:2])

    return loss
