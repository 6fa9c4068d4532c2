"""Standard MIDI files, in and out."""

from notewright.io.midi.container import MOST_NOTES
from notewright.io.midi.read import LONGEST_HOURS, Bars, Sequenced, read_midi, read_sequenced
from notewright.io.midi.tempo import TempoMap
from notewright.io.midi.write import encode_midi, finest_resolution

__all__ = [
    "LONGEST_HOURS",
    "MOST_NOTES",
    "Bars",
    "Sequenced",
    "TempoMap",
    "encode_midi",
    "finest_resolution",
    "read_midi",
    "read_sequenced",
]
