"""Reversal of time: the symmetry in one dimension."""

from dataclasses import dataclass, replace
from typing import Literal

from notewright import Audio, AudioExample, FeatureExample, Notes, Performance, Shapes
from notewright.arrays import Rng
from notewright_plugins.augmenters.label_layout import require_no_events
from notewright_plugins.augmenters.symmetry import Symmetry

REVERSAL = Symmetry(order=(0,), flips=(True,))


@dataclass(frozen=True)
class Reverse:
    """Plays audio or features backwards.

    labels: `follow` mirrors the time for which each note sounds; `keep` leaves the labels as they were.
    """

    labels: Literal["follow", "keep"] = "follow"

    stages = ("audio", "features")

    @property
    def keeps_labels(self) -> bool:
        return self.labels == "keep"

    def check_features(self, shapes: Shapes) -> None:
        if not self.keeps_labels:
            require_no_events(shapes, "Reversing features", "Reverse the audio instead.")

    def __call__(self, example: AudioExample | FeatureExample, rng: Rng) -> AudioExample | FeatureExample:
        if isinstance(example, AudioExample):
            audio, played = example.audio, example.performance
            backwards = Audio(REVERSAL.apply(audio.samples), audio.rate)
            return AudioExample(backwards, played if self.keeps_labels else _mirror(played, audio.duration))
        labels = example.labels
        if not self.keeps_labels:
            labels = {name: REVERSAL.apply(label) for name, label in labels.items()}
        return FeatureExample(
            replace(example.features, values=REVERSAL.apply(example.features.values)), labels
        )


def _mirror(performance: Performance, duration: float) -> Performance:
    # The pedal goes into the notes' lengths: mirrored, it would hold notes on past their attacks.
    notes = performance.notes
    onset, release = duration - performance.sound_ends(), duration - notes.onset
    return Performance(Notes.from_arrays(onset, release, notes.pitch, notes.velocity, notes.confidence))
