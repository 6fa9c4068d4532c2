"""A `Score` as MusicXML, through music21. Import this module only when it is needed.

Every choice is made already, so music21's own notation pass is off. Its spanners are not used either: it
searches all of them for each note, which takes quadratic time. Pedal and octave signs travel as words
instead, and get their own tags at the end.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from xml.etree.ElementTree import Element

from music21 import (
    articulations,
    bar,
    chord,
    clef,
    duration,
    expressions,
    instrument,
    key,
    layout,
    metadata,
    meter,
    note,
    pitch,
    stream,
    tempo,
    tie,
)
from music21.base import Music21Object
from music21.musicxml.m21ToXml import ScoreExporter

from notewright_plugins.lib.notation.score import Bar, Head, Passage, Score, Staff, Symbol
from notewright_plugins.lib.notation.timeline import QUARTER, is_common

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TIES = {(False, True): "start", (True, True): "continue", (True, False): "stop"}
_ORNAMENTS = {
    "trill": expressions.Trill,
    "mordent": expressions.Mordent,
    "inverted mordent": expressions.InvertedMordent,
    "turn": expressions.Turn,
    "inverted turn": expressions.InvertedTurn,
}

Signs = dict[int, list[tuple[int, Music21Object]]]
"""By the tick of their bar's line: things to insert, each with its own tick."""


def encode_musicxml(score: Score) -> bytes:
    parts = [_part(score, number) for number in range(2)]
    whole = stream.Score()
    whole.metadata = metadata.Metadata(title=_NOT_IN_XML.sub(" ", score.title))
    whole.metadata.composer = _NOT_IN_XML.sub(" ", score.composer) or None
    for part in parts:
        whole.insert(0, part)
    whole.insert(0, layout.StaffGroup(parts, symbol="brace", barTogether=True))
    exporter = ScoreExporter(whole, makeNotation=False)
    _finish(exporter.parse(), bool(score.composer))
    return bytes(exporter.asBytes())


def _finish(root: Element, has_composer: bool) -> None:
    for direction in root.iter("direction"):
        if (words := direction.find("*/words")) is not None and words.text:
            words.tag, *attributes = words.text.split()
            words.attrib, words.text = dict(attribute.split("=") for attribute in attributes), None
            direction[:] = [child for child in direction if child.tag != "offset"]
            if (ticks := words.attrib.pop("offset", "0")) != "0":
                direction.insert(1, offset := Element("offset"))
                offset.text = ticks
    # music21 names itself as the composer, repeats the title, and dates the file.
    unwanted = {".": "movement-title", ".//encoding": "encoding-date"}
    for parent, tag in (unwanted | ({} if has_composer else {"identification": "creator"})).items():
        for element in root.findall(parent):
            element[:] = [child for child in element if child.tag != tag]
    for claim in root.iterfind(".//supports[@element='stem']"):
        claim.set("type", "no")
    for name in root.iter("part-name"):
        name.set("print-object", "no")


def _quarters(ticks: int) -> Fraction:
    return Fraction(ticks, QUARTER)


def _part(score: Score, number: int) -> stream.PartStaff:
    part = stream.PartStaff()
    piano = instrument.Piano()
    piano.partId, piano.instrumentId, piano.instrumentAbbreviation = f"P{number + 1}", f"I{number + 1}", None
    part.coreInsert(0, piano)
    count, offset = int(not score.passages[0].bars[0].skipped), Fraction(0)
    key_before, time_before, clef_before = None, None, None
    for passage in score.passages:
        staff, beat = passage.staves[number], passage.signature
        pedal = _pedal_signs(passage) if number else {}
        registers = _register_signs(staff, number, passage.bars, clef_before)
        clef_before = staff.registers[(passage.bars[-1].stop - 1) // passage.bars[-1].pulse.beat].clef
        for this_bar, voices in zip(passage.bars, staff.bars, strict=True):
            measure = _empty_measure(this_bar, count, {} if number else passage.tempos)
            if this_bar.key.fifths != key_before:
                signature = key.KeySignature(key_before := this_bar.key.fifths)
                measure.coreInsert(0, signature.asKey("minor" if this_bar.key.minor else "major"))
            time = f"{this_bar.pulse.beats * beat.numerator // beat.beats_per_bar}/{beat.denominator}"
            if time != time_before:
                measure.coreInsert(0, meter.TimeSignature(time_before := time))
            _fill(measure, this_bar, _voices(this_bar, voices, staff, number), pedal, registers)
            part.coreInsert(offset, measure)
            count, offset = count + 1, offset + _quarters(this_bar.stop - this_bar.start)
    measure.rightBarline = bar.Barline("final")
    part.coreElementsChanged()
    return part


def _voices(
    this_bar: Bar, voices: dict[int, list[Symbol]], staff: Staff, number: int
) -> dict[int, list[Symbol]]:
    """By their numbers in the part, in the order in which to write them."""
    ordered = list(voices.items())
    if len(voices) > 1 and staff.registers[this_bar.start // this_bar.pulse.beat].octaves:
        # Verovio ends an octave sign at the last note that it has read.
        ordered.sort(key=lambda item: max(s.value.start for s in item[1] if s.heads))
    return {4 * number + 1 + voice: symbols for voice, symbols in ordered}


def _fill(
    measure: stream.Measure,
    this_bar: Bar,
    voices: dict[int, list[Symbol]],
    pedal: dict[int, list[tuple[int, str]]],
    registers: Signs,
) -> None:
    lines = [_voice(symbols, this_bar, number) for number, symbols in voices.items()]
    edges = [this_bar.line + symbol.value.start for symbol in next(iter(voices.values()))]
    for tick, kind in pedal.get(this_bar.line, ()):
        # Counted from the nearest note, because Verovio reads no offset beyond 32767.
        edge = min(filter(is_common, [*edges, this_bar.stop]), key=lambda edge: abs(edge - tick))
        sign = _sign("pedal", "below", type=kind, line="yes", sign="no", offset=str(tick - edge))
        lines[0].coreInsert(_quarters(edge - this_bar.start), sign)
    for tick, sign in registers.get(this_bar.line, ()):
        striking = (
            line
            for line, symbols in zip(lines, voices.values(), strict=True)
            if any(s.heads and this_bar.line + s.value.start == tick for s in symbols)
        )
        holder = measure if tick == this_bar.start else next(striking, lines[-1])
        holder.coreInsert(_quarters(tick - this_bar.start), sign)
    for line in lines:
        line.coreElementsChanged()
        measure.coreInsert(0, line)
    measure.coreElementsChanged()


def _empty_measure(this_bar: Bar, number: int, tempos: dict[int, int]) -> stream.Measure:
    measure = stream.Measure(number=number)
    if this_bar.skipped:
        measure.paddingLeft = _quarters(this_bar.skipped)
        measure.showNumber = stream.enums.ShowNumber.NEVER
    if this_bar.start in tempos:
        beat = duration.Duration(_quarters(this_bar.pulse.beat))
        mark = tempo.MetronomeMark(number=tempos[this_bar.start], referent=beat)
        mark.placement = "above"
        measure.coreInsert(0, mark)
    return measure


def _sign(tag: str, placement: str, **attributes: str) -> expressions.TextExpression:
    sign = expressions.TextExpression(" ".join([tag, *map("=".join, attributes.items())]))
    sign.placement = placement
    return sign


def _pedal_signs(passage: Passage) -> dict[int, list[tuple[int, str]]]:
    """By the tick of their bar's line: the ticks and types of the marks."""
    lines = [each.line for each in passage.bars]
    signs = defaultdict(list)
    # A change of pedal is a stop and a start, because Verovio draws no line after a "change".
    for down, up in passage.pedal:
        signs[lines[bisect_right(lines, down) - 1]].append((down, "start"))
        signs[lines[bisect_right(lines, up - 1) - 1]].append((up, "stop"))
    return signs


def _register_signs(staff: Staff, number: int, bars: Sequence[Bar], in_force: str | None) -> Signs:
    """Clefs where they change from the one `in_force`, and the two ends of each octave sign."""
    beat = bars[0].pulse.beat
    beats = [
        (staff.registers[tick // beat], each.line, tick)
        for each in bars
        for tick in range(each.line + each.skipped // beat * beat, each.stop, beat)
    ]
    signs: Signs = defaultdict(list)
    for register, group in groupby(beats, lambda item: item[0]):
        run = list(group)
        (_, first_line, first), (_, last_line, last) = run[0], run[-1]
        first = max(first, bars[0].start)
        if register.clef != in_force:
            in_force = register.clef
            signs[first_line].append((first, clef.TrebleClef() if in_force == "G" else clef.BassClef()))
        if register.octaves:
            placement, shift = ("above", "down") if register.octaves > 0 else ("below", "up")
            for line, tick, kind in ((first_line, first, shift), (last_line, last + beat, "stop")):
                sign = _sign("octave-shift", placement, type=kind, size="8", number=str(number + 1))
                signs[line].append((tick, sign))
    return signs


def _voice(symbols: Sequence[Symbol], this_bar: Bar, number: int) -> stream.Voice:
    voice = stream.Voice(id=number)
    for tuplet, group in groupby(symbols, lambda symbol: symbol.value.tuplet):
        members = list(group)
        bracket = not all(symbol.beams for symbol in members)
        for symbol in members:
            offset = _quarters(symbol.value.start - this_bar.skipped)
            for grace in _graces(symbol.graces):
                voice.coreInsert(offset, grace)
            length = duration.Duration(_quarters(symbol.value.written))
            if tuplet:
                unit = duration.durationTupleFromQuarterLength(
                    _quarters(tuplet.stop - tuplet.start) / tuplet.normal
                )
                ratio = duration.Tuplet(
                    tuplet.actual, tuplet.normal, unit, unit, bracket=bracket, placement=None
                )
                ratio.type = "start" if symbol is members[0] else "stop" if symbol is members[-1] else None
                length.appendTuplet(ratio)
            if symbol.heads:
                voice.coreInsert(offset, _marked(_notes(symbol.heads, length), symbol))
            else:
                rest = note.Rest(duration=length)
                rest.fullMeasure = len(symbols) == 1 and not this_bar.skipped
                rest.style.hideObjectOnPrint = symbol.hidden
                voice.coreInsert(offset, rest)
    return voice


def _notes(heads: Sequence[Head], length: duration.Duration) -> note.NotRest:
    notes = []
    for head in heads:
        letter, alter, octave = head.spelling
        accidental = pitch.Accidental(alter)
        accidental.displayStatus = head.accidental
        notes.append(
            note.Note(pitch.Pitch(step=letter, accidental=accidental, octave=octave), duration=length)
        )
        notes[-1].volume.velocity = head.velocity
    return notes[0] if len(notes) == 1 else chord.Chord(notes, duration=length)


def _marked(notes: note.NotRest, symbol: Symbol) -> note.NotRest:
    if symbol.tied_from or symbol.tied_to:
        notes.tie = tie.Tie(_TIES[symbol.tied_from, symbol.tied_to])
    for beam in symbol.beams:
        notes.beams.append(*(("partial", beam) if beam in ("left", "right") else (beam,)))
    if symbol.staccato:
        notes.articulations.append(articulations.Staccato())
    if not symbol.tied_from:
        notes.expressions.extend(
            _ORNAMENTS[name]() for name in sorted({head.ornament for head in symbol.heads}) if name
        )
    if symbol.rolled:
        notes.expressions.append(expressions.ArpeggioMark("up"))
    return notes


def _graces(graces: Sequence[Sequence[Head]]) -> Iterator[note.NotRest]:
    """One is an eighth with a slash, and more are sixteenths under a beam."""
    for index, heads in enumerate(graces):
        length = duration.GraceDuration("eighth" if len(graces) == 1 else "16th")
        length.slash = len(graces) == 1
        grace = _notes(heads, length)
        if len(graces) > 1:
            grace.beams.fill(2, "start" if index == 0 else "stop" if index == len(graces) - 1 else "continue")
        yield grace
