"""Files as such: finding them, opening them and writing them whole."""

from notewright.io.files.atomic import staged, write_atomically
from notewright.io.files.folders import (
    AUDIO_SUFFIXES,
    MIDI_SUFFIXES,
    find_files,
    find_midi_files,
    find_pairs,
    find_recordings,
    match_by_stem,
    relative_stem,
)
from notewright.io.files.local import check_track, open_input, read_limited
from notewright.io.files.parts import PartSummary, list_parts, warn_of_left_out

__all__ = [
    "AUDIO_SUFFIXES",
    "MIDI_SUFFIXES",
    "PartSummary",
    "check_track",
    "find_files",
    "find_midi_files",
    "find_pairs",
    "find_recordings",
    "list_parts",
    "match_by_stem",
    "open_input",
    "read_limited",
    "relative_stem",
    "staged",
    "warn_of_left_out",
    "write_atomically",
]
