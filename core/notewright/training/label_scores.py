"""How near a network's outputs are to their labels, in percent."""

from notewright.arrays import Array
from notewright.data import LabelKind

MEASURES: dict[LabelKind, tuple[str, str]] = {
    "class": ("accuracy", "accuracy"),
    "binary": ("f1", "F1"),
    "value": ("r2", "R²"),
}
"""For each kind of label, its measure's key and title."""


def label_score(kind: LabelKind, true: Array, found: Array) -> float:
    """Both are `[..., columns]`. For classes, `true` has one column and `found` has one for each."""
    if kind == "class":
        return float(100 * (found.argmax(axis=-1) == true[..., 0]).mean())
    if kind == "binary":
        on, predicted = true > 0.5, found > 0.5
        return float(200 * (on & predicted).sum() / max(int(on.sum() + predicted.sum()), 1))
    # No better than the mean counts as 0, so that one bad label cannot outweigh all the others.
    return float(100 * max(1 - ((true - found) ** 2).mean() / (true.var() + 1e-12), 0))
