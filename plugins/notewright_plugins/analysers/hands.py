"""Which hand plays each note."""

from dataclasses import dataclass, replace

import numpy as np

from notewright.performance import LEFT_HAND, RIGHT_HAND, Performance


@dataclass(frozen=True)
class HandSplitter:
    """Gives each note to the left or the right hand."""

    def __call__(self, performance: Performance) -> Performance:
        return replace(performance, hands=np.where(performance.notes.pitch < 60, LEFT_HAND, RIGHT_HAND))
