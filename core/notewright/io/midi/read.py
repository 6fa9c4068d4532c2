"""A standard MIDI file as a performance."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.local import open_input
from notewright.io.midi.tempo import DEFAULT_TEMPO, TempoMap
from notewright.performance import Notes, Performance, Source


@dataclass(frozen=True, eq=False)
class Sequenced:
    """A performance with what its file says of the notation.

    `tracks` is `[notes]`, each note's track, counting only those with notes. `time_signatures` is
    `[changes, 3]`: tick, numerator and denominator.
    """

    performance: Performance
    tracks: Array
    tempo_map: TempoMap
    time_signatures: Array


def read_midi(path: str | PathLike[str], *, merge_unisons: bool = True) -> Performance:
    return read_sequenced(path, merge_unisons=merge_unisons).performance


def read_sequenced(path: str | PathLike[str], *, merge_unisons: bool = True) -> Sequenced:
    import symusic

    path = Path(path)
    with open_input(path) as file:
        try:
            score = symusic.Score.from_midi(file.read())
        except RuntimeError as error:
            raise InputError(f"{path}: is not a valid MIDI file. Export it again.") from error
    tempos = np.array([(0, DEFAULT_TEMPO), *((one.time, one.mspq) for one in score.tempos)])
    clock = TempoMap(score.tpq, *tempos.T)
    parts = [part for part in score.tracks if not part.is_drum]
    rows = [(n.time, n.pitch, n.end, n.velocity, i) for i, part in enumerate(parts) for n in part.notes]
    down, pitch, up, velocity, tracks = np.array(sorted(rows), int).reshape(-1, 5).T
    notes = Notes.from_arrays(clock.seconds(down), clock.seconds(up), pitch, velocity)
    changes = [(c.time, c.value >= 64) for part in parts for c in part.controls if c.number == 64]
    changes.sort(key=lambda change: change[0])
    ticks, pressed = np.array([*changes, (score.end(), 0)], int).T
    pedal = clock.seconds(ticks[np.diff(pressed, prepend=0) != 0]).reshape(-1, 2)
    signatures = np.array([(s.time, s.numerator, s.denominator) for s in score.time_signatures], int)
    performance = Performance(notes, pedal, source=Source(path.stem))
    return Sequenced(performance, tracks, clock, signatures.reshape(-1, 3))
