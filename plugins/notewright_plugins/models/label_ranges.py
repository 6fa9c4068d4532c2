"""What the models with sigmoid outputs ask of their labels."""

from notewright import Shapes


def require_unit_ranges(shapes: Shapes) -> None:
    for name, label in shapes.label_types.items():
        low, high = label.range
        if low < 0 or high > 1:
            raise ValueError(f"its outputs run from 0 to 1, and the label '{name}' from {low:g} to {high:g}")
