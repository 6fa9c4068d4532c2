"""What the augmenters that move features need to know about the labels that move with them."""

from notewright import Shapes

_EVENT_WORDS = ("onset", "offset", "velocity")
"""Where a labeler states nothing, a label with one of these in its name is taken to mark instants."""


def require_no_events(shapes: Shapes, action: str, remedy: str) -> None:
    for name in shapes.labels:
        stated = shapes.stated.get(name)
        if stated.instants if stated else any(word in name for word in _EVENT_WORDS):
            raise ValueError(
                f"{action} has no meaning for the label '{name}', which marks instants. {remedy}"
            )


def require_semitone_bins(shapes: Shapes, action: str, remedy: str = "") -> int:
    """The pitch of the first bin."""
    if shapes.lowest_pitch is None:
        raise ValueError(
            f"{action} needs bins a semitone apart, and these are not. Pool the extractor's bins by pitch."
            f" {remedy}".rstrip()
        )
    return shapes.lowest_pitch


def require_column_for_each_bin(shapes: Shapes, action: str) -> None:
    lowest = require_semitone_bins(shapes, action)
    for name, columns in shapes.labels.items():
        if (columns, shapes.label_types[name].lowest_pitch) != (shapes.bins, lowest):
            raise ValueError(
                f"{action} needs a label column for each bin, but '{name}' has {columns} columns for"
                f" {shapes.bins} bins from pitch {lowest}. Use the labeler mnpm with 128 bins from pitch 0."
            )
