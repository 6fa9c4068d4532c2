"""Standard MIDI files."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from notewright.io.files import MIDI_SUFFIXES
from notewright.io.midi import Bars, read_sequenced
from notewright.options import Count, Flag
from notewright.performance import Performance

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MidiReader:
    """A MIDI file's pianos, with its keys and hand tracks, and its bars where the notes follow them.

    track: the tracks to take in place of the pianos, counting those with notes from 1.
    invert_pedal: for a sustain pedal that is wired the wrong way round.
    bars: `file` takes the file's bars in any case, and `estimate` never does.
    """

    track: Annotated[
        tuple[Count, ...], Flag("--track", "A track to take in place of the pianos. Repeatable.", "N")
    ] = ()
    invert_pedal: Annotated[
        bool, Flag("--invert-pedal", "Turn over a sustain pedal that is down at rest.")
    ] = False
    bars: Annotated[
        Bars, Flag("--bars", "Take the file's bars, or find them, whatever the notes show.", "file|estimate")
    ] = "auto"
    suffixes: ClassVar[tuple[str, ...]] = MIDI_SUFFIXES

    def __call__(self, path: Path) -> Performance:
        file = read_sequenced(path, self.track, self.invert_pedal, self.bars)
        performance = file.performance
        has_bars = len(file.time_signatures) and len(performance.notes)
        if self.bars == "auto" and has_bars and not (performance.metre and len(performance.metre.beats)):
            _log.info("%s: the notes do not follow the file's bars. --bars file takes them anyway.", path)
        return performance
