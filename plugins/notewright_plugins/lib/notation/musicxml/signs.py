"""What stands between the notes of a staff: directions, and changes of clef."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from notewright_plugins.lib.notation.musicxml.elements import leaf, node
from notewright_plugins.lib.notation.musicxml.notes import note_type
from notewright_plugins.lib.notation.score import Score
from notewright_plugins.lib.notation.timeline import QUARTER

_CLEF_LINES = {"G": 2, "F": 4}


class Sign(NamedTuple):
    """One that `ends` something stands before a bar line, and one of `register` right before its note."""

    tick: int
    element: Element
    ends: bool = False
    register: bool = False


def signs_by_bar(score: Score, staff: int) -> dict[int, list[Sign]]:
    """By the index of the bar, in order, with ticks that lie within it. `staff` counts from 1."""
    lines, found = [bar.line for bar in score.bars], defaultdict(list)
    own = [*_tempo_signs(score), *_dynamic_signs(score)] if staff == 1 else _pedal_signs(score)
    for sign in sorted([*_register_signs(score, staff), *own], key=lambda sign: (sign.tick, not sign.ends)):
        bar = score.bars[number := max(bisect_right(lines, sign.tick - sign.ends) - 1, 0)]
        found[number].append(sign._replace(tick=min(max(sign.tick, bar.start), bar.stop)))
    return found


def clef(sign: str, staff: int) -> Element:
    return node("clef", leaf("sign", sign), leaf("line", _CLEF_LINES[sign]), number=str(staff))


def _direction(placement: str, staff: int, *marks: Element, sound: Element | None = None) -> Element:
    kinds = (node("direction-type", mark) for mark in marks)
    return node(
        "direction", *kinds, leaf("staff", staff), *([] if sound is None else [sound]), placement=placement
    )


def _tempo_signs(score: Score) -> Iterator[Sign]:
    lines = [bar.line for bar in score.bars]
    for number, (tick, tempo) in enumerate(score.tempos.items()):
        beat = score.bars[max(bisect_right(lines, tick) - 1, 0)].pulse.beat
        unit, dotted = note_type(beat)
        mark = node(
            "metronome", leaf("beat-unit", unit), *[leaf("beat-unit-dot")] * dotted, leaf("per-minute", tempo)
        )
        words = [leaf("words", "Swing ", font_weight="bold")] * (score.swing and not number)
        yield Sign(
            tick,
            _direction("above", 1, *words, mark, sound=leaf("sound", tempo=f"{tempo * beat / QUARTER:g}")),
        )
    for tick, text in score.words.items():
        yield Sign(tick, _direction("above", 1, leaf("words", text, font_style="italic")))


def _dynamic_signs(score: Score) -> Iterator[Sign]:
    for tick, name in score.dynamics.levels.items():
        yield Sign(tick, _direction("below", 1, node("dynamics", leaf(name))))
    for start, stop, grows in score.dynamics.hairpins:
        yield Sign(start, _direction("below", 1, leaf("wedge", type="crescendo" if grows else "diminuendo")))
        yield Sign(stop, _direction("below", 1, leaf("wedge", type="stop")))


def _pedal_signs(score: Score) -> Iterator[Sign]:
    # A change of pedal is a stop and a start, because Verovio draws no line after a "change".
    for press in score.pedal:
        for tick, kind in zip(press, ("start", "stop"), strict=True):
            yield Sign(
                tick, _direction("below", 2, leaf("pedal", type=kind, line="yes", sign="no")), kind == "stop"
            )


def _register_signs(score: Score, staff: int) -> Iterator[Sign]:
    """Clefs after the first, and the two ends of each octave sign."""
    registers = score.staves[staff - 1].registers
    in_force = next(iter(registers.values())).clef
    for (tick, register), stop in zip(registers.items(), [*registers, score.bars[-1].stop][1:], strict=True):
        if register.clef != in_force:
            yield Sign(tick, node("attributes", clef(in_force := register.clef, staff)), register=True)
        if register.octaves:
            placement, shift = ("above", "down") if register.octaves > 0 else ("below", "up")
            for at, kind in ((tick, shift), (stop, "stop")):
                mark = leaf("octave-shift", type=kind, size="8", number=str(staff))
                yield Sign(at, _direction(placement, staff, mark), kind == "stop", True)
