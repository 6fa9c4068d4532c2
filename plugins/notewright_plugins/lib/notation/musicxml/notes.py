"""The `<note>` elements of one symbol."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from xml.etree.ElementTree import Element

from notewright_plugins.lib.musicxml_in.directions import FORTE_VELOCITY
from notewright_plugins.lib.notation.musicxml.elements import leaf, node
from notewright_plugins.lib.notation.symbols import Head, Symbol
from notewright_plugins.lib.notation.timeline import QUARTER
from notewright_plugins.lib.notation.values import Value
from notewright_plugins.lib.note_names import Spelling

_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
_TYPE_TICKS = {16 * QUARTER / 2**power: name for power, name in enumerate(_TYPES)}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_BEAMS = {
    "start": "begin",
    "continue": "continue",
    "stop": "end",
    "left": "backward hook",
    "right": "forward hook",
}
_DYNAMICS = [{"dynamics": f"{100 * velocity / FORTE_VELOCITY:.2f}"} for velocity in range(128)]


def note_type(ticks: int) -> tuple[str, bool]:
    """Its name, and whether it has a dot."""
    return (_TYPE_TICKS[ticks], False) if ticks in _TYPE_TICKS else (_TYPE_TICKS[ticks * 2 / 3], True)


def bar_rest(symbol: Symbol, voice: int, staff: int) -> Element:
    fermata = [node("notations", leaf("fermata", type="upright"))] * symbol.fermata
    return node(
        "note",
        leaf("rest", measure="yes"),
        leaf("duration", symbol.value.stop),
        leaf("voice", voice),
        leaf("staff", staff),
        *fermata,
    )


def notes_of(
    symbol: Symbol, heads: Sequence[Head], voice: int, staff: int, stem: str, bracket: bool, tick: int | None
) -> Iterator[Element]:
    """`stem` is `up`, `down` or empty. `bracket` is for a tuplet that begins here. A `tick` gives ids."""
    value, chord = symbol.value, symbol.chord
    duration, owner, on_staff = (
        leaf("duration", value.stop - value.start),
        leaf("voice", voice),
        leaf("staff", staff),
    )
    shape, ratio = _shape(value, bool(chord and chord.tremolo))
    marks = list(_first_marks(symbol, bracket, stem))
    if not chord:
        rest = node(
            "note",
            leaf("rest"),
            duration,
            owner,
            *shape,
            *ratio,
            on_staff,
            *[node("notations", *marks)] * bool(marks),
        )
        if symbol.hidden:
            rest.set("print-object", "no")
        yield rest
        return
    if chord.graces and not symbol.tied_from:
        yield from _graces(symbol, chord.graces, heads, owner, on_staff, tick)
    ties = ["stop"] * symbol.tied_from + ["start"] * symbol.tied_to
    beams = _beams(symbol.beams)
    for number, index in enumerate(chord.notes):
        head, note = heads[index], Element("note", _attributes(heads[index], tick))
        if number:
            note.append(leaf("chord"))
        note.extend((_pitch(head.spelling), duration))
        for kind in ties:
            note.append(leaf("tie", type=kind))
            marks.append(leaf("tied", type=kind))
        note.extend((owner, *shape))
        if index in symbol.accidentals:
            note.append(leaf("accidental", _ACCIDENTALS[head.spelling.alter]))
        note.extend((*ratio, *[leaf("stem", stem)] * bool(stem), on_staff, *beams))
        if not symbol.tied_from:
            if head.ornament:
                marks.append(_ornament(head))
            if chord.rolled:
                marks.append(leaf("arpeggiate", direction="up"))
        if marks:
            note.append(node("notations", *marks))
        yield note
        marks, beams = [], ()


def _attributes(head: Head, tick: int | None) -> dict[str, str]:
    dynamics = _DYNAMICS[head.velocity]
    return dynamics if tick is None else dynamics | {"id": f"n{head.id}-{tick}"}


def _first_marks(symbol: Symbol, bracket: bool, stem: str) -> Iterator[Element]:
    """The notations that go on a chord's first note alone."""
    value, chord = symbol.value, symbol.chord
    if (tuplet := value.tuplet) and value.start == tuplet.start:
        yield leaf("tuplet", type="start", bracket="yes" if bracket else "no")
    elif tuplet and value.stop == tuplet.stop:
        yield leaf("tuplet", type="stop")
    if symbol.fermata:
        yield leaf("fermata", type="inverted" if stem == "down" else "upright")
    if chord and chord.staccato and not symbol.tied_from and not symbol.tied_to:
        yield node("articulations", leaf("staccato"))
    if chord and chord.tremolo:
        yield node(
            "ornaments", leaf("tremolo", abs(chord.tremolo), type="start" if chord.tremolo > 0 else "stop")
        )


def _ornament(head: Head) -> Element:
    sign = leaf("trill-mark" if head.ornament == "trill" else head.ornament.replace(" ", "-"))
    if head.neighbour is None:
        return node("ornaments", sign)
    return node("ornaments", sign, leaf("accidental-mark", _ACCIDENTALS[head.neighbour], placement="above"))


def _graces(
    symbol: Symbol,
    graces: Sequence[Sequence[int]],
    heads: Sequence[Head],
    owner: Element,
    on_staff: Element,
    tick: int | None,
) -> Iterator[Element]:
    """One is an eighth with a slash, and more are sixteenths under a beam."""
    alone = len(graces) == 1
    for rank, indices in enumerate(graces):
        beams = (
            ()
            if alone
            else _beams(("start" if not rank else "stop" if rank == len(graces) - 1 else "continue",) * 2)
        )
        for number, index in enumerate(indices):
            head = heads[index]
            accidental = [leaf("accidental", _ACCIDENTALS[head.spelling.alter])] * (
                index in symbol.accidentals
            )
            grace, shape = (
                leaf("grace", slash="yes" if alone else "no"),
                leaf("type", "eighth" if alone else "16th"),
            )
            sign = [node("notations", _ornament(head))] if head.ornament else []
            children = (
                grace,
                *[leaf("chord")] * bool(number),
                _pitch(head.spelling),
                owner,
                shape,
                *accidental,
                on_staff,
            )
            yield node("note", *children, *(() if number else beams), *sign, **_attributes(head, tick))


@lru_cache(maxsize=1024)
def _pitch(spelling: Spelling) -> Element:
    alter = [leaf("alter", spelling.alter)] * bool(spelling.alter)
    return node("pitch", leaf("step", spelling.letter), *alter, leaf("octave", spelling.octave))


@lru_cache(maxsize=4096)
def _shape(value: Value, tremolo: bool) -> tuple[list[Element], list[Element]]:
    """The type with its dot, and any time modification. Each half of a tremolo shows the whole length."""
    name, dotted = note_type(value.written * (1 + tremolo))
    shape = [leaf("type", name), *[leaf("dot")] * dotted]
    if not (tuplet := value.tuplet):
        return shape, [node("time-modification", leaf("actual-notes", 2), leaf("normal-notes", 1))] * tremolo
    unit, _ = note_type((tuplet.stop - tuplet.start) // tuplet.normal)
    ratio = (
        leaf("actual-notes", tuplet.actual),
        leaf("normal-notes", tuplet.normal),
        *[leaf("normal-type", unit)] * (unit != name or dotted),
    )
    return shape, [node("time-modification", *ratio)]


@lru_cache(maxsize=256)
def _beams(kinds: tuple[str, ...]) -> tuple[Element, ...]:
    return tuple(leaf("beam", _BEAMS[kind], number=str(level)) for level, kind in enumerate(kinds, 1))
