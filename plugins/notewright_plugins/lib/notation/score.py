"""A performance as bars of written notes on two staves, with every choice made and no library's types."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import pairwise

from notewright import Key, Performance, TimeSignature
from notewright.performance import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.notation.clefs import Register, find_registers
from notewright_plugins.lib.notation.marks import pedal_marks, tempo_marks
from notewright_plugins.lib.notation.quantise import Section, sections
from notewright_plugins.lib.notation.spelling import Spelling, signature_alter, spell
from notewright_plugins.lib.notation.timeline import Timeline, is_plain
from notewright_plugins.lib.notation.values import Pulse, Value, beam_types
from notewright_plugins.lib.notation.voices import LOWER, UPPER, Chord, find_voices


@dataclass
class Head:
    """A note head, and whether its accidental is printed."""

    spelling: Spelling
    velocity: int
    ornament: str = ""
    accidental: bool = False


@dataclass
class Symbol:
    """A chord, a note or, without heads, a rest. `value` counts from the bar line."""

    value: Value
    heads: list[Head] = field(default_factory=list)
    graces: list[list[Head]] = field(default_factory=list)
    beams: tuple[str, ...] = ()
    tied_from: bool = False
    tied_to: bool = False
    staccato: bool = False
    rolled: bool = False
    hidden: bool = False


@dataclass(frozen=True)
class Bar:
    """A bar from tick `line`. A pickup leaves out its first `skipped` ticks."""

    line: int
    pulse: Pulse
    skipped: int = 0
    key: Key = field(default_factory=Key)

    @property
    def start(self) -> int:
        return self.line + self.skipped

    @property
    def stop(self) -> int:
        return self.line + self.pulse.length


@dataclass(frozen=True)
class Staff:
    """For each bar its voices by number, each of which fills the bar; and for each beat its register."""

    bars: list[dict[int, list[Symbol]]]
    registers: list[Register]


@dataclass(frozen=True)
class Passage:
    """Bars with one kind of beat, on a count of ticks of their own. `signature` shows that beat."""

    signature: TimeSignature
    bars: list[Bar]
    staves: list[Staff]
    pedal: list[tuple[int, int]]
    tempos: dict[int, int]


@dataclass(frozen=True)
class Score:
    title: str
    composer: str
    passages: list[Passage]


def build_score(performance: Performance) -> Score:
    """Without `metre`, `key` or `hands`, it is 4/4 at 120, in C, and split at middle C."""
    source = performance.source
    passages = [_passage(section) for section in sections(performance)]
    return Score(source.title, source.composer, list(_without_repeated_tempos(passages)))


def _without_repeated_tempos(passages: Sequence[Passage]) -> Iterator[Passage]:
    """A kind of beat that comes back at an unchanged speed needs no new mark."""
    seen: set[float] = set()
    quarters_a_minute = 0.0
    for passage in passages:
        beat, (first, *later) = passage.signature.quarters_per_beat, passage.tempos.items()
        repeated = beat in seen and abs(first[1] * beat - quarters_a_minute) <= beat
        yield replace(passage, tempos=dict(later)) if repeated else passage
        seen.add(beat)
        quarters_a_minute = beat * [first, *later][-1][1]


def _passage(section: Section) -> Passage:
    performance = section.performance
    placement, notes = section.placement, performance.notes
    timeline = placement.timeline
    changes = {timeline.nearest_barline(seconds): key for seconds, key in performance.key_changes}
    keys = {0: performance.key or Key()} | changes
    spellings = spell(notes, placement.ticks, keys)
    ornaments = [ORNAMENTS[index] if index != UNKNOWN else "" for index in notes.stated("ornament").tolist()]
    heads = list(map(Head, spellings, notes.velocity.tolist(), ornaments))
    hands = {hand: find_voices(performance, placement, hand) for hand in (RIGHT_HAND, LEFT_HAND)}
    chords = [chord for voices in hands.values() for voice in voices for chord in voice]
    lines, signatures = list(keys), list(keys.values())
    bars = [
        replace(bar, key=signatures[bisect_right(lines, bar.start) - 1])
        for bar in _bars(timeline, chords, section)
    ]
    start, stop = bars[0].start, bars[-1].stop

    staves = []
    for hand, uncut in hands.items():
        voices = [
            [replace(chord, stop=stop) if chord.stop > stop else chord for chord in one] for one in uncut
        ]
        by_bar = [_by_bar(voice, bars) for voice in voices]
        written = [_staff_bar(bar, in_bar, heads) for bar, *in_bar in zip(bars, *by_bar, strict=True)]
        _show_accidentals(written, [bar.key for bar in bars])
        staves.append(Staff(written, find_registers(voices, spellings, timeline, hand)))
    pedal = [(down, min(up, stop)) for down, up in pedal_marks(performance, placement) if down < stop]
    return Passage(timeline.metre.signature, bars, staves, pedal, tempo_marks(timeline, start, stop))


def _bars(timeline: Timeline, chords: Sequence[Chord], section: Section) -> list[Bar]:
    """From the first note to the last, or to the ends that the section shares with others."""
    beat = timeline.beat
    starts, stops = [chord.start for chord in chords], [chord.stop for chord in chords]
    if section.stop is not None:
        stops = [section.stop, *(start + 1 for start in starts)]
    if section.start is not None:
        starts = [section.start, *starts]
    first = min(starts, default=0)
    last = max([*stops, first + 1])
    bars = [
        Bar(line, Pulse(beat, (stop - line) // beat))
        for line, stop in pairwise(timeline.barlines)
        if stop > first and line < last
    ]
    alone = len(bars) == 1 and section.stop is None
    if alone or section.start is not None:
        return bars
    line, pulse = bars[0].line, bars[0].pulse
    edges = [edge for chord in chords for edge in (chord.start, chord.stop) if edge // beat == first // beat]
    begin = (first if all(map(is_plain, edges)) else first // beat * beat) - line
    # A short first bar is a pickup too. One that lacks less than a beat begins with a rest.
    [signature] = timeline.metre.signatures_at(timeline.to_seconds([line]))
    missing = max(0, signature.beats_per_bar - pulse.beats)
    if (skipped := begin + missing * beat) >= beat:
        bars[0] = Bar(line - missing * beat, Pulse(beat, pulse.beats + missing), skipped)
    return bars


def _by_bar(chords: Sequence[Chord], bars: Sequence[Bar]) -> list[list[Chord]]:
    """The chords that sound in each bar."""
    lines = [bar.line for bar in bars]
    found: list[list[Chord]] = [[] for _ in bars]
    for chord in chords:
        for number in range(bisect_right(lines, chord.start) - 1, bisect_right(lines, chord.stop - 1)):
            found[number].append(chord)
    return found


def _staff_bar(
    bar: Bar, voices: Sequence[Sequence[Chord]], all_heads: Sequence[Head]
) -> dict[int, list[Symbol]]:
    def heads(notes: Sequence[int]) -> list[Head]:
        return [copy(all_heads[index]) for index in notes]

    written = {}
    for number, chords in enumerate(voices):
        if not chords:
            continue
        starting = {max(chord.start - bar.line, 0): chord for chord in chords}
        stops = {min(chord.stop - bar.line, bar.pulse.length) for chord in chords}
        edges = sorted({bar.skipped, *starting, *stops, bar.pulse.length})
        tuplets = bar.pulse.tuplets(edges)
        symbols = []
        for start, stop in pairwise(edges):
            chord = starting.get(start)
            for value in bar.pulse.values(start, stop, tuplets, rest=chord is None):
                symbols.append(symbol := Symbol(value))
                if chord:
                    symbol.heads = heads(chord.notes)
                    symbol.tied_from = bar.line + value.start > chord.start
                    symbol.tied_to = bar.line + value.stop < chord.stop
                    if not symbol.tied_from:
                        symbol.graces = [heads(grace) for grace in chord.graces]
                        symbol.rolled, symbol.staccato = chord.rolled, chord.staccato and not symbol.tied_to
        for group in bar.pulse.beam_groups([s.value for s in symbols], [not s.heads for s in symbols]):
            for index, beams in zip(group, beam_types([symbols[i].value for i in group]), strict=True):
                symbols[index].beams = beams
        written[number] = symbols
    if len(written) == 2:
        _hide_rests(written[UPPER], written[LOWER], bar.pulse.beat)
    if not written and bar.skipped:
        return {
            0: [Symbol(value) for value in bar.pulse.values(bar.skipped, bar.pulse.length, (), rest=True)]
        }
    return written or {UPPER: [Symbol(Value(0, bar.pulse.length))]}


def _hide_rests(upper: Sequence[Symbol], lower: Sequence[Symbol], beat: int) -> None:
    """Two voices show the rests that lead to an entry within a beat, and the fuller one a shared silence."""
    sparser = min(lower, upper, key=lambda voice: sum(s.value.stop - s.value.start for s in voice if s.heads))
    for voice, other in ((upper, lower), (lower, upper)):
        struck = {symbol.value.start for symbol in other if symbol.heads}
        last_entries = {symbol.value.start // beat: symbol.value.start for symbol in voice if symbol.heads}
        for symbol in voice:
            start = symbol.value.start
            if not symbol.heads and not symbol.value.tuplet and last_entries.get(start // beat, 0) <= start:
                symbol.hidden = voice is sparser or start in struck


def _show_accidentals(bars: Sequence[dict[int, list[Symbol]]], keys: Sequence[Key]) -> None:
    """An accidental holds for its line or space until the bar line, and the next bar has a reminder."""
    previous: dict[int, int] = {}
    for voices, key, key_before in zip(bars, keys, [keys[0], *keys], strict=False):
        if key.fifths != key_before.fifths:  # The new signature is reminder enough.
            previous = {}
        current: dict[int, int | None] = {}
        latest: dict[int, int] = {}
        symbols = sorted(
            (symbol for voice in voices.values() for symbol in voice), key=lambda s: s.value.start
        )
        for symbol in symbols:
            for heads in (*symbol.graces, symbol.heads):
                steps = [head.spelling.step for head in heads]
                for head in heads:
                    step, alter = head.spelling.step, head.spelling.alter
                    in_key = signature_alter(head.spelling.letter, key.fifths)
                    latest[step] = alter
                    if symbol.tied_from:
                        # The next note on this line says what it is, unless that is beyond doubt.
                        if alter != current.get(step, in_key):
                            current[step] = None
                        continue
                    reminder = step not in current and previous.get(step, alter) != alter
                    head.accidental = alter != current.get(step, in_key) or reminder or steps.count(step) > 1
                    current[step] = alter if steps.count(step) == 1 else None
        previous = latest
