"""Standard MIDI files."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from notewright.io.midi import encode_midi
from notewright.performance import Performance


@dataclass(frozen=True)
class MidiWriter:
    """A standard MIDI file.

    sustain: lengthen the notes that the pedal holds, in place of pedal events.
    """

    sustain: bool = False
    suffixes: ClassVar[tuple[str, ...]] = (".mid", ".midi")

    @property
    def needs(self) -> tuple[str, ...]:
        return ()

    def __call__(self, performance: Performance) -> bytes:
        if self.sustain:
            notes = replace(performance.notes, release=performance.sound_ends())
            performance = replace(performance, notes=notes, pedal=np.zeros((0, 2)))
        return encode_midi(performance)
