"""Edits of the sustain pedal."""

from dataclasses import replace

import numpy as np

from notewright.edits.checks import check_times
from notewright.errors import UsageError
from notewright.performance import Performance

_LIFT_SECONDS = 0.06  # some instruments do not damp in less than 50 ms
_SHORTEST_PRESS_SECONDS = 0.02


def change_pedal(
    performance: Performance,
    lift: tuple[float, float] | None = None,
    press: tuple[float, float] | None = None,
) -> Performance:
    """The pedal is up throughout `lift`, and then goes down afresh for `press`. Other presses give way."""
    pedal = performance.pedal
    for span, margin in ((lift, 0), (press, _LIFT_SECONDS)):
        if span is None:
            continue
        check_times(performance, np.clip(span, 0, None))
        if span[1] <= span[0]:
            raise UsageError("A span of the pedal must end after it begins.")
        start, end = span[0] - margin, span[1] + margin
        hit = (pedal[:, 0] < end) & (pedal[:, 1] > start)
        ends = np.concatenate([pedal[hit].clip(max=start), pedal[hit].clip(min=end)])
        pedal = np.concatenate([pedal[~hit], ends[ends[:, 1] - ends[:, 0] >= _SHORTEST_PRESS_SECONDS]])
    if press:
        pedal = np.concatenate([pedal, [press]])
    return replace(performance, pedal=pedal[np.argsort(pedal[:, 0])])
