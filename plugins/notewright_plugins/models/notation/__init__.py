"""The network that writes scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from notewright.components import KerasModel, Loss
from notewright.data import NoteShapes
from notewright.options import Count, Fraction

# How much each label counts, where that is not 1.
_WEIGHTS = {
    "gap": 1.5,
    "ending": 0.5,
    "phase": 0.6,
    "pace": 0.5,
    "swing": 0.3,
    "hand": 4,
    "key": 0.25,
}


@dataclass(frozen=True)
class NotationNetwork:
    """Recurrent layers over the notes, with comb filters in written time between them.

    The first layers draft each note's written distance from the last. That lays the notes out in written
    time, where a bar's period is exact, and each note gathers from those a likely beat or bar away.

    width: the features of a note between layers.
    layers: how many bidirectional LSTM layers come before the combs, and after them.
    dropout: the share of the features that a clip hides from each LSTM layer.
    """

    width: Count = 192
    layers: tuple[Count, Count] = (3, 2)
    dropout: Fraction = 0.05

    for_task: ClassVar = "notes"

    def check(self, shapes: NoteShapes) -> None:
        if "draft_gap" not in shapes.labels:
            raise ValueError("it needs the labels of the labeler 'notation'")

    def build(self, shapes: NoteShapes) -> KerasModel:
        from notewright_plugins.models.notation.network import build

        return build(shapes, self.width, self.layers, self.dropout)

    def losses(self, shapes: NoteShapes) -> Mapping[str, Loss]:
        from notewright_plugins.models.notation.network import cross_entropy

        return {name: cross_entropy(_WEIGHTS.get(name, 1)) for name in shapes.labels}
