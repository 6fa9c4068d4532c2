"""One staff's chords as the notes and rests of each bar, with their ties, beams and accidentals."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from notewright import Key
from notewright_plugins.lib.notation.bars import Bar
from notewright_plugins.lib.notation.values import Pulse, Value, beam_types
from notewright_plugins.lib.notation.voices import LOWER, UPPER, Chord
from notewright_plugins.lib.note_names import Spelling, signature_alter


class Head(NamedTuple):
    """A note head. `neighbour` is the accidental of its ornament's other note, where the key lacks it."""

    spelling: Spelling
    velocity: int
    id: int
    ornament: str = ""
    neighbour: int | None = None


@dataclass(slots=True)
class Symbol:
    """A note, a chord or, without `chord`, a rest. `value` counts from the bar line.

    `accidentals` are the indices of the notes, grace notes too, before which one is printed.
    """

    value: Value
    beams: tuple[str, ...] = ()
    chord: Chord | None = None
    tied_from: bool = False
    tied_to: bool = False
    hidden: bool = False
    fermata: bool = False
    accidentals: tuple[int, ...] = ()


def write_staff(
    voices: Sequence[Sequence[Chord]], bars: Sequence[Bar], heads: Sequence[Head], fermatas: Sequence[int]
) -> list[dict[int, list[Symbol]]]:
    """For each bar its voices by number, each of which fills the bar. `fermatas` are ticks."""
    by_bar = [_by_bar(voice, bars) for voice in voices]
    written = [_staff_bar(bar, in_bar) for bar, *in_bar in zip(bars, *by_bar, strict=True)]
    _show_accidentals(written, [bar.key for bar in bars], heads)
    lines = [bar.line for bar in bars]
    for tick in [*fermatas, *(bar.line for bar in bars if bar.pause)]:
        number = bisect_right(lines, tick) - 1
        held = [
            s
            for voice in written[number].values()
            for s in voice
            if s.value.start <= tick - lines[number] < s.value.stop
        ]
        for symbol in [symbol for symbol in held if not symbol.hidden][:1]:
            symbol.fermata = True
    return written


def _by_bar(chords: Sequence[Chord], bars: Sequence[Bar]) -> list[list[Chord]]:
    """The chords that sound in each bar."""
    lines = [bar.line for bar in bars]
    found: list[list[Chord]] = [[] for _ in bars]
    for chord in chords:
        for number in range(bisect_right(lines, chord.start) - 1, bisect_right(lines, chord.stop - 1)):
            found[number].append(chord)
    return found


def _staff_bar(bar: Bar, voices: Sequence[Sequence[Chord]]) -> dict[int, list[Symbol]]:
    written, line, length = {}, bar.line, bar.pulse.length
    for number, chords in enumerate(voices):
        if not chords:
            continue
        spans = tuple(
            (max(one.start - line, 0), min(one.stop - line, length), bool(one.tremolo)) for one in chords
        )
        symbols = []
        for value, beams, index in _rhythm(bar.pulse, bar.skipped, spans):
            if index is None:
                symbols.append(Symbol(value))
            else:
                chord = chords[index]
                symbols.append(
                    Symbol(
                        value, beams, chord, line + value.start > chord.start, line + value.stop < chord.stop
                    )
                )
        written[number] = symbols
    if len(written) == 2:
        _hide_rests(written[UPPER], written[LOWER], bar.pulse.beat)
    if not written and bar.skipped:
        return {UPPER: [Symbol(value) for value, _, _ in _rhythm(bar.pulse, bar.skipped, ())]}
    return written or {UPPER: [Symbol(Value(0, length))]}


@lru_cache(maxsize=4096)  # Most bars repeat the rhythm of another.
def _rhythm(
    pulse: Pulse, skipped: int, spans: tuple[tuple[int, int, bool], ...]
) -> list[tuple[Value, tuple[str, ...], int | None]]:
    """Each value with its beams, and the index of its span if it is no rest.

    A span is a start, a stop, and whether it is half of a tremolo.
    """
    starting = {start: index for index, (start, _, _) in enumerate(spans)}
    edges = sorted({skipped, *starting, *(stop for _, stop, _ in spans), pulse.length})
    tuplets, values, owners, unbeamed = pulse.tuplets(edges), list[Value](), list[int | None](), list[bool]()
    for start, stop in pairwise(edges):
        index = starting.get(start)
        tremolo = index is not None and spans[index][2]
        own = [Value(start, stop)] if tremolo else pulse.values(start, stop, tuplets, rest=index is None)
        values += own
        owners += [index] * len(own)
        unbeamed += [index is None or tremolo] * len(own)
    beams: list[tuple[str, ...]] = [()] * len(values)
    for group in pulse.beam_groups(values, unbeamed):
        for member, types in zip(group, beam_types([values[i] for i in group]), strict=True):
            beams[member] = types
    return list(zip(values, beams, owners, strict=True))


def _hide_rests(upper: Sequence[Symbol], lower: Sequence[Symbol], beat: int) -> None:
    """Two voices show the rests that lead to an entry within a beat, and the fuller one a shared silence."""
    sparser = min(lower, upper, key=lambda voice: sum(s.value.stop - s.value.start for s in voice if s.chord))
    for voice, other in ((upper, lower), (lower, upper)):
        struck = {symbol.value.start for symbol in other if symbol.chord}
        last_entries = {symbol.value.start // beat: symbol.value.start for symbol in voice if symbol.chord}
        for symbol in voice:
            start = symbol.value.start
            if not symbol.chord and not symbol.value.tuplet and last_entries.get(start // beat, 0) <= start:
                symbol.hidden = voice is sparser or start in struck


def _show_accidentals(
    bars: Sequence[dict[int, list[Symbol]]], keys: Sequence[Key], heads: Sequence[Head]
) -> None:
    """An accidental holds for its line or space until the bar line, and the next bar has a reminder."""
    previous: dict[int, int] = {}
    for voices, key, key_before in zip(bars, keys, [keys[0], *keys], strict=False):
        if key.fifths != key_before.fifths:  # The new signature is reminder enough.
            previous = {}
        current: dict[int, int | None] = {}
        latest: dict[int, int] = {}
        symbols = sorted(
            (s for voice in voices.values() for s in voice if s.chord), key=lambda s: s.value.start
        )
        for symbol in symbols:
            assert symbol.chord
            for notes in (*(() if symbol.tied_from else symbol.chord.graces), symbol.chord.notes):
                steps = [heads[index].spelling.step for index in notes]
                for index, step in zip(notes, steps, strict=True):
                    letter, alter = heads[index].spelling[:2]
                    in_force = current[step] if step in current else signature_alter(letter, key.fifths)
                    latest[step] = alter
                    if symbol.tied_from:
                        # The next note on this line says what it is, unless that is beyond doubt.
                        if alter != in_force:
                            current[step] = None
                        continue
                    reminder, clash = (
                        step not in current and previous.get(step, alter) != alter,
                        steps.count(step) > 1,
                    )
                    if alter != in_force or reminder or clash:
                        symbol.accidentals += (index,)
                    current[step] = None if clash else alter
        previous = latest
