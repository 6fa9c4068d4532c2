"""What edits ask of their arguments."""

from typing import Any

import numpy as np

from notewright.errors import UsageError
from notewright.performance import Metre, Performance

_BEYOND_SECONDS = 600


def check_range(name: str, values: Any, low: float, high: float) -> None:
    """`values` is a number or an array."""
    values = np.asarray(values, float)
    if len(wrong := values[~((values >= low) & (values <= high))]):
        raise UsageError(f"The {name} would be {wrong[0]:.5g}. It must be from {low:g} to {high:g}.")


def check_times(performance: Performance, times: Any) -> None:
    """A recording may go on after its last note, but a time far beyond that is a slip."""
    earliest = performance.notes.onset.min(initial=0)
    check_range("time in seconds", times, earliest, round(performance.duration) + _BEYOND_SECONDS)


def analysed_metre(performance: Performance) -> Metre:
    metre = performance.metre
    if metre is None or len(metre.beats) < 2 or not len(metre.downbeats):
        raise UsageError("This edit needs beats and bars. Call notewright.analyse on the performance first.")
    return metre
