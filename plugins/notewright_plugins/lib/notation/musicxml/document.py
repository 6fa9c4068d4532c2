"""The file: its heading, and a `<measure>` for each bar."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, tostring

from notewright_plugins.lib.notation.bars import Bar, bar_number
from notewright_plugins.lib.notation.musicxml.elements import leaf, node
from notewright_plugins.lib.notation.musicxml.notes import bar_rest, notes_of
from notewright_plugins.lib.notation.musicxml.signs import Sign, clef, signs_by_bar
from notewright_plugins.lib.notation.score import Score
from notewright_plugins.lib.notation.symbols import Head, Symbol
from notewright_plugins.lib.notation.timeline import QUARTER, is_common
from notewright_plugins.lib.notation.voices import UPPER

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_PROLOGUE = (
    '<?xml version="1.0" encoding="utf-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_STAVES = 1, 2
_VOICES_PER_STAFF = 4


def encode_musicxml(score: Score) -> bytes:
    return _PROLOGUE.encode() + bytes(tostring(musicxml_tree(score), encoding="utf-8"))


def musicxml_tree(score: Score, named: bool = False) -> Element:
    """With `named`, each head's id is `n`, its note's id, a hyphen and its tick."""
    part, signs = node("part", id="P1"), [signs_by_bar(score, staff) for staff in _STAVES]
    for index, bar in enumerate(score.bars):
        measure = node("measure", number=str(bar_number(score.bars, index)))
        if bar.skipped:
            measure.set("implicit", "yes")
        if len(attributes := node("attributes", *_attributes(score, index))):
            measure.append(attributes)
        for staff, own in zip(_STAVES, signs, strict=True):
            measure.extend(
                _staff(
                    bar, score.staves[staff - 1].bars[index], staff, own.get(index, ()), score.heads, named
                )
            )
        if style := _barline(score.bars, index):
            measure.append(node("barline", leaf("bar-style", style), location="right"))
        for element in (measure, *measure):
            element.tail = "\n"
        part.append(measure)
    return node("score-partwise", *_heading(score), part, version="4.0")


def _heading(score: Score) -> Iterator[Element]:
    yield node("work", leaf("work-title", _NOT_IN_XML.sub(" ", score.title)))
    composer = [leaf("creator", _NOT_IN_XML.sub(" ", score.composer), type="composer")] * bool(score.composer)
    supports = (leaf("supports", element=name, type="yes") for name in ("accidental", "beam"))
    yield node("identification", *composer, node("encoding", leaf("software", "Notewright"), *supports))
    instrument = node("score-instrument", leaf("instrument-name", "Piano"), id="I1")
    sound = node("midi-instrument", leaf("midi-channel", 1), leaf("midi-program", 1), id="I1")
    yield node(
        "part-list",
        node("score-part", leaf("part-name", "Piano", print_object="no"), instrument, sound, id="P1"),
    )


def _attributes(score: Score, index: int) -> Iterator[Element]:
    """Those that differ from the bar before."""
    bar, before = score.bars[index], score.bars[index - 1] if index else None
    if not before:
        yield leaf("divisions", QUARTER)
    if not before or bar.key.fifths != before.key.fifths:
        yield node("key", leaf("fifths", bar.key.fifths), leaf("mode", "minor" if bar.key.minor else "major"))
    if not before or bar.signature != before.signature:
        yield node(
            "time", leaf("beats", bar.signature.numerator), leaf("beat-type", bar.signature.denominator)
        )
    if not before:
        yield leaf("staves", len(_STAVES))
        yield from (clef(score.staves[staff - 1].registers[bar.start].clef, staff) for staff in _STAVES)
    if bar.rests:
        yield node("measure-style", leaf("multiple-rest", bar.rests))


def _barline(bars: Sequence[Bar], index: int) -> str:
    if index == len(bars) - 1:
        return "light-heavy"
    return "light-light" if bars[index].pause or bars[index].key.fifths != bars[index + 1].key.fifths else ""


def _staff(
    bar: Bar,
    voices: dict[int, list[Symbol]],
    staff: int,
    signs: Sequence[Sign],
    heads: Sequence[Head],
    named: bool,
) -> Iterator[Element]:
    order = list(voices)
    if len(order) > 1 and any(sign.register and sign.ends for sign in signs):
        # Verovio ends an octave sign at the last note that it has read.
        order.sort(key=lambda voice: max(symbol.value.start for symbol in voices[voice] if symbol.chord))
    placed = _placed(bar, [voices[voice] for voice in order], signs)
    for turn, voice in enumerate(order):
        symbols, number = voices[voice], _VOICES_PER_STAFF * (staff - 1) + 1 + voice
        stem = "" if len(order) == 1 else "up" if voice == UPPER else "down"
        bracketed = {symbol.value.tuplet for symbol in symbols if symbol.value.tuplet and not symbol.beams}
        if turn or staff > 1:
            yield node("backup", leaf("duration", bar.stop - bar.start))
        for symbol in symbols:
            yield from placed.get((turn, symbol.value.start), ())
            if len(symbols) == 1 and not symbol.chord and not bar.skipped:
                yield bar_rest(symbol, number, staff)
            else:
                tick = bar.line + symbol.value.start if named else None
                yield from notes_of(
                    symbol, heads, number, staff, stem, symbol.value.tuplet in bracketed, tick
                )
        yield from placed.get((turn, bar.pulse.length), ())


def _placed(
    bar: Bar, voices: Sequence[Sequence[Symbol]], signs: Sequence[Sign]
) -> dict[tuple[int, int], list[Element]]:
    """By the index of a voice and the tick in the bar before which each goes."""
    placed = defaultdict(list)
    for tick, element, _, register in signs:
        tick -= bar.line
        if register:
            striking = (
                turn
                for turn, voice in enumerate(voices)
                if any(s.chord and s.value.start == tick for s in voice)
            )
            turn = 0 if tick == bar.skipped else next(striking, len(voices) - 1)
            edge = next((s.value.start for s in voices[turn] if s.value.start >= tick), bar.pulse.length)
        else:
            # Counted from the nearest note, because Verovio reads no offset beyond 32767.
            edges = [*(symbol.value.start for symbol in voices[0]), bar.pulse.length]
            turn, edge = 0, min(filter(is_common, edges), key=lambda edge: abs(edge - tick))
            if edge != tick:
                element.insert(len(element.findall("direction-type")), leaf("offset", tick - edge))
        placed[turn, edge].append(element)
    return placed
