"""Clefs and octave signs that keep a staff's notes off the far ledger lines."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from notewright.arrays import Array, best_path
from notewright.performance import RIGHT_HAND
from notewright_plugins.lib.notation.spelling import Spelling
from notewright_plugins.lib.notation.timeline import Timeline
from notewright_plugins.lib.notation.voices import Chord


class Register(NamedTuple):
    """A clef, and how many octaves higher than written the notes sound."""

    clef: Literal["G", "F"]
    octaves: int = 0

    @property
    def middle_step(self) -> int:
        return {"G": 34, "F": 22}[self.clef] + 7 * self.octaves


_REGISTERS = (Register("G"), Register("F"), Register("G", 1), Register("F", -1))
_CHANGE_COST, _MID_BAR_COST = 3.0, 2.0
_AWAY_COST, _OCTAVE_SIGN_COST = 0.25, 0.8


def find_registers(
    voices: Sequence[Sequence[Chord]], spellings: Sequence[Spelling], timeline: Timeline, hand: int
) -> list[Register]:
    """One for each beat. Within a bar it stays under a held note, and two voices keep their octave sign."""
    beat, barlines = timeline.beat, np.array(timeline.barlines)
    beats = barlines[-1] // beat
    home = "G" if hand == RIGHT_HAND else "F"
    away = [_AWAY_COST * (r.clef != home) + _OCTAVE_SIGN_COST * abs(r.octaves) for r in _REGISTERS]
    costs = np.tile(away, (beats, 1))
    middles = np.array([register.middle_step for register in _REGISTERS])
    held, sounding = np.zeros(beats + 1, bool), np.zeros((len(voices), beats), bool)
    struck = np.zeros(beats, bool)
    for voice, chords in enumerate(voices):
        for chord in chords:
            first, stop = chord.start // beat, -(-chord.stop // beat)
            reach = np.maximum(
                spellings[chord.notes[-1]].step - middles, middles - spellings[chord.notes[0]].step
            )
            ledger_lines = (reach - 4) / 2
            costs[first] += np.maximum(ledger_lines - 2, 0) ** 2 + 0.15 * np.maximum(ledger_lines, 0)
            held[first + 1 : stop] = sounding[voice, first:stop] = True
            struck[first] |= chord.start % beat == 0

    # An octave sign needs notes at both ends, so it does not run through silent beats.
    costs[np.outer(~sounding.any(axis=0), [register.octaves != 0 for register in _REGISTERS])] = np.inf
    new_clef = np.array([[a.clef != b.clef for b in _REGISTERS] for a in _REGISTERS])
    octave_ends = np.array([[abs(a.octaves - b.octaves) for b in _REGISTERS] for a in _REGISTERS])
    change = _CHANGE_COST * (new_clef + octave_ends / 2)
    bar_starts = barlines[:-1] // beat
    on_line = np.isin(np.arange(beats), bar_starts)
    two_voices = np.logical_or.reduceat(sounding, bar_starts, axis=1).all(axis=0)
    crowded = np.repeat(two_voices, np.diff(barlines) // beat)

    def moves(step: int) -> Array:
        if on_line[step]:
            extra = np.array(4 * _CHANGE_COST * held[step])
        elif held[step] or (crowded[step] and not struck[step]):
            extra = np.array(np.inf)
        else:
            extra = np.where(crowded[step] & (octave_ends > 0), np.inf, _MID_BAR_COST + 0.1 * ~struck[step])
        return np.where(change > 0, change + extra, 0)

    return [_REGISTERS[state] for state in best_path(-costs, lambda step: moves(step).T)]
