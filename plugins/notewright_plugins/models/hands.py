"""A small network for the hands alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from notewright.components import KerasModel, Loss
from notewright.data import NoteShapes
from notewright.options import Count


@dataclass(frozen=True)
class HandsNetwork:
    """Bidirectional LSTM layers over the notes, which give the logits of the label `hand`.

    width: the features of a note between layers.
    layers: how many there are.
    """

    width: Count = 96
    layers: Count = 2

    for_task: ClassVar = "notes"

    def check(self, shapes: NoteShapes) -> None:
        if "hand" not in shapes.labels:
            raise ValueError("it needs the label 'hand'")

    def build(self, shapes: NoteShapes) -> KerasModel:
        from notewright_plugins.models.notation.network import build_for_hands

        return build_for_hands(shapes, self.width, self.layers)

    def losses(self, shapes: NoteShapes) -> Mapping[str, Loss]:
        from notewright_plugins.models.notation.network import cross_entropy

        return {"hand": cross_entropy(1)}
