"""The notes that a higher sensitivity would have given."""

from dataclasses import dataclass, field

from notewright.performance.notes import Notes

USUAL_SENSITIVITY = 0.5


def adjusted(threshold: float, sensitivity: float) -> float:
    """Sensitivity 0 makes the threshold's odds 20 times longer, and 1 makes them 20 times shorter."""
    weight = threshold * 20 ** (1 - 2 * sensitivity)
    return float(weight / (weight + 1 - threshold))


@dataclass(frozen=True, eq=False)
class Spare:
    """`notes` were heard, but too faintly for the `sensitivity` in force. Their ids and hands are not stated.

    threshold: the confidence that a note needs at `USUAL_SENSITIVITY`.
    """

    notes: Notes = field(default_factory=Notes.of)
    threshold: float = 0.5
    sensitivity: float = USUAL_SENSITIVITY
