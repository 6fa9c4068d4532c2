"""Clefs and octave signs that keep a staff's notes off the far ledger lines."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from notewright.arrays import best_path
from notewright.performance import RIGHT_HAND
from notewright_plugins.lib.notation.timeline import Timeline
from notewright_plugins.lib.notation.voices import Chord
from notewright_plugins.lib.note_names import Spelling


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
    beats, home = len(timeline.beats), "G" if hand == RIGHT_HAND else "F"
    away = [_AWAY_COST * (r.clef != home) + _OCTAVE_SIGN_COST * abs(r.octaves) for r in _REGISTERS]
    costs = np.tile(away, (beats, 1))
    middles = np.array([register.middle_step for register in _REGISTERS])
    held, struck, sounding = (
        np.zeros(beats, bool),
        np.zeros(beats, bool),
        np.zeros((len(voices), beats), bool),
    )
    for voice, chords in enumerate(voices):
        rows = [
            (one.start, one.stop, spellings[one.notes[0]].step, spellings[one.notes[-1]].step)
            for one in chords
        ]
        start, stop, low, high = np.array(rows, int).reshape(-1, 4).T
        first, last = timeline.beat_at(start), timeline.beat_at(stop - 1)
        ledger_lines = (np.maximum(high[:, None] - middles, middles - low[:, None]) - 4) / 2
        np.add.at(costs, first, np.maximum(ledger_lines - 2, 0) ** 2 + 0.15 * np.maximum(ledger_lines, 0))
        tied = (
            np.cumsum(
                np.bincount(first + 1, minlength=beats + 1) - np.bincount(last + 1, minlength=beats + 1)
            )[:-1]
            > 0
        )
        held |= tied
        sounding[voice] = tied | np.isin(np.arange(beats), first)
        struck[first[start == timeline.ticks[first]]] = True

    # An octave sign needs notes at both ends, so it does not run through silent beats.
    costs[np.outer(~sounding.any(axis=0), [register.octaves != 0 for register in _REGISTERS])] = np.inf
    new_clef = np.array([[a.clef != b.clef for b in _REGISTERS] for a in _REGISTERS])
    octave_ends = np.array([[abs(a.octaves - b.octaves) for b in _REGISTERS] for a in _REGISTERS])
    change = _CHANGE_COST * (new_clef + octave_ends / 2)
    on_line = np.isin(np.arange(beats), timeline.lines)
    crowded = timeline.by_beat(np.logical_or.reduceat(sounding, timeline.lines[:-1], axis=1).all(axis=0))
    within_bar = np.where(held | (crowded & ~struck), np.inf, _MID_BAR_COST + 0.1 * ~struck)
    extra = np.where(on_line, 4 * _CHANGE_COST * held, within_bar)[:, None, None]
    extra = np.where((crowded & ~on_line)[:, None, None] & (octave_ends > 0), np.inf, extra)
    moves = np.where(change > 0, change + extra, 0)
    return [_REGISTERS[state] for state in best_path(-costs, moves.__getitem__).tolist()]
