"""A performance as bars of written notes on two staves, with every choice made."""

from dataclasses import dataclass, field

import numpy as np

from notewright import Key, Metre, Performance
from notewright.performance import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN
from notewright.performance.stating import all_stated
from notewright_plugins.lib.notation.bars import Bar, find_bars, keys_by_tick
from notewright_plugins.lib.notation.clefs import Register, find_registers
from notewright_plugins.lib.notation.dynamics import Dynamics, find_dynamics
from notewright_plugins.lib.notation.ornaments import Figure
from notewright_plugins.lib.notation.pedal import pedal_marks
from notewright_plugins.lib.notation.placing import Placement, place
from notewright_plugins.lib.notation.rubato import find_rubato
from notewright_plugins.lib.notation.spelling import spell
from notewright_plugins.lib.notation.symbols import Head, Symbol, write_staff
from notewright_plugins.lib.notation.tempo import tempo_marks
from notewright_plugins.lib.notation.timeline import Timeline
from notewright_plugins.lib.notation.voices import Chord, find_voices
from notewright_plugins.lib.note_names import LETTERS, Spelling, signature_alter
from notewright_plugins.lib.part_writing import is_in_four_parts

_HANDS = RIGHT_HAND, LEFT_HAND


@dataclass(frozen=True)
class Staff:
    """For each bar its voices by number, and the register from each tick at which that changes."""

    bars: list[dict[int, list[Symbol]]]
    registers: dict[int, Register]


@dataclass(frozen=True)
class Score:
    """`heads` has one for each of the performance's notes. Marks go by their ticks."""

    title: str
    composer: str
    timeline: Timeline
    bars: list[Bar]
    staves: list[Staff]
    tempos: dict[int, int]
    heads: list[Head] = field(default_factory=list)
    pedal: list[tuple[int, int]] = field(default_factory=list)
    words: dict[int, str] = field(default_factory=dict)
    dynamics: Dynamics = field(default_factory=lambda: Dynamics({}, []))
    swing: bool = False


def build_score(performance: Performance) -> Score:
    """Without `metre`, `key` or `hands`, it is 4/4 at 120, in C, and split at middle C."""
    notes, source, metre = performance.notes, performance.source, performance.metre or Metre()
    placement = place(performance) if len(notes) else None
    timeline = placement.timeline if placement else Timeline.of(performance)
    keys, tempos = keys_by_tick(performance, timeline), tempo_marks(performance, timeline)
    if not placement:
        bars = find_bars(timeline, np.zeros((0, 2), int), keys, True)
        staves = [_staff(([], []), bars, [], [], timeline, hand) for hand in _HANDS]
        return Score(source.title, source.composer, timeline, bars, staves, tempos)

    heads = _heads(performance, placement, keys)
    in_parts = is_in_four_parts(placement.tags.chords)
    hands = {hand: find_voices(performance, placement, hand, in_parts) for hand in _HANDS}
    spans = np.array(
        [(chord.start, chord.stop) for voices in hands.values() for voice in voices for chord in voice]
    )
    bars = find_bars(timeline, spans, keys, all_stated(metre.downbeats, metre.stated_downbeats))
    rubato, stop = find_rubato(performance, placement, tempos, in_parts), bars[-1].stop
    return Score(
        source.title,
        source.composer,
        timeline,
        bars,
        [_staff(voices, bars, heads, rubato.fermatas, timeline, hand) for hand, voices in hands.items()],
        tempos,
        heads,
        [(down, min(up, stop)) for down, up in pedal_marks(performance, placement) if down < stop],
        rubato.words,
        find_dynamics(performance, placement),
        timeline.swings,
    )


def _staff(
    voices: tuple[list[Chord], list[Chord]],
    bars: list[Bar],
    heads: list[Head],
    fermatas: list[int],
    timeline: Timeline,
    hand: int,
) -> Staff:
    registers = find_registers(voices, [head.spelling for head in heads], timeline, hand)
    first, last = timeline.beat_at([bars[0].start, bars[-1].stop - 1]).tolist()
    changes = {
        int(timeline.ticks[beat]): registers[beat]
        for beat in range(first + 1, last + 1)
        if registers[beat] != registers[beat - 1]
    }
    return Staff(write_staff(voices, bars, heads, fermatas), {bars[0].start: registers[first]} | changes)


def _heads(performance: Performance, placement: Placement, keys: dict[int, Key]) -> list[Head]:
    notes, transposition = performance.notes, performance.source.transposition
    spellings, stated = (
        spell(notes, placement.ticks, keys, placement.tags, transposition),
        notes.stated("ornament"),
    )
    heads = list(map(Head, spellings, notes.velocity.tolist(), np.asarray(notes.id).tolist()))
    for index, figure in placement.figures.items():
        key = keys[max(tick for tick in keys if tick <= placement.ticks[index])]
        heads[index] = heads[index]._replace(
            ornament=ORNAMENTS[figure.sign], neighbour=_neighbour(figure, spellings[index], key)
        )
    for index in np.flatnonzero(stated != UNKNOWN).tolist():
        heads[index] = heads[index]._replace(ornament=ORNAMENTS[stated[index]])
    return heads


def _neighbour(figure: Figure, main: Spelling, key: Key) -> int | None:
    """The accidental that a trill's upper note needs, if any."""
    if ORNAMENTS[figure.sign] != "trill":
        return None
    place = LETTERS.index(main.letter) + 7 * main.alter + (2 if figure.above == 2 else -5)
    alter = place // 7
    return alter if alter != signature_alter(LETTERS[place % 7], key.fifths) and abs(alter) < 2 else None
