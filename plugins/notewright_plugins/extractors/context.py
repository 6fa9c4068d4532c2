"""Features for the network that writes scores."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from notewright import Performance
from notewright.arrays import Array
from notewright_plugins.lib.chords import Chords
from notewright_plugins.lib.tagger.features import hint_features, paces_at, played_features, stated_families


@dataclass(frozen=True)
class NoteContext:
    """Each note's timing, touch, voice leading, harmony and pedal, among the notes around it.

    Where the performance has beats they give its rough tempo, and a stated time signature is passed on too.
    """

    for_task: ClassVar = "notes"

    def __call__(self, performance: Performance) -> Array:
        chords, metre = Chords.of(performance.notes), performance.metre
        pace = paces_at(metre, chords.times) if metre and len(metre.beats) > 1 else None
        hints = hint_features(chords, pace, stated_families(metre, chords.times))
        features: Array = np.hstack([played_features(chords, performance.pedal), hints])
        return features[chords.places]
