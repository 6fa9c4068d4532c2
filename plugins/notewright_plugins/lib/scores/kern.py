"""Humdrum's `**kern`, as far as piano music needs it."""

import re
from dataclasses import dataclass, replace

from notewright.performance import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN, Key, TimeSignature
from notewright_plugins.lib.musicxml_in.measures import Measure, WrittenNote
from notewright_plugins.lib.musicxml_in.values import DECIMALS, ScoreError
from notewright_plugins.lib.note_names import LETTERS

_VALUE = re.compile(r"(\d+)(?:%(\d+))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_SIGNS = {"'": "staccato", "`": "staccatissimo", ";": "fermata", ":": "arpeggiate"}
_ORNAMENTS = dict(zip(("tT", "mM", "wW", "S", "$"), range(len(ORNAMENTS)), strict=True))


@dataclass
class _Spine:
    """`hand` is `UNKNOWN` where it holds no notes. `end` is that of its last note, within the measure."""

    hand: int
    end: float = 0.0


def read_kern(text: str) -> list[Measure]:
    """The first spine of notes is the left hand, and the others the right. Raises `ScoreError`."""
    spines: list[_Spine] = []
    measures, graces = [Measure()], list[WrittenNote]()
    for line in text.splitlines():
        tokens, measure = line.split("\t"), measures[-1]
        if not line or line.startswith("!"):
            continue
        if line.startswith("**"):
            first = tokens.index("**kern") if "**kern" in tokens else None
            hands = (LEFT_HAND if index == first else RIGHT_HAND for index in range(len(tokens)))
            spines = [
                _Spine(hand if token == "**kern" else UNKNOWN)
                for hand, token in zip(hands, tokens, strict=True)
            ]
        elif len(tokens) != len(spines):
            raise ScoreError(f"a line has {len(tokens)} spines in place of {len(spines)}.")
        elif line.startswith("*"):
            for token in tokens:
                _interpret(token, measure)
            spines = _regrouped(spines, tokens)
        elif line.startswith("="):
            if measure.length:
                measures.append(Measure(measure.signature, measure.key))
            for spine in spines:
                spine.end = 0
        else:
            _read_notes(tokens, spines, measure, graces)
    return [measure for measure in measures if measure.length]


def _interpret(token: str, measure: Measure) -> None:
    if match := re.fullmatch(r"\*M([1-9]\d*)/([1-9]\d*)", token):
        measure.signature = TimeSignature(int(match[1]), int(match[2]))
    elif token.startswith("*k["):
        measure.key = Key(token.count("#") - token.count("-"))
    elif match := re.match(r"\*MM([1-9]\d*)", token):
        measure.tempos.append((measure.length, int(match[1])))
    elif token.startswith(("*ped", "*Xped")):
        measure.pedal.append((measure.length, token.startswith("*ped")))


def _regrouped(spines: list[_Spine], tokens: list[str]) -> list[_Spine]:
    """After those that split, join or end."""
    kept: list[_Spine] = []
    for index, (spine, token) in enumerate(zip(spines, tokens, strict=True)):
        joins = token == "*v" and index and tokens[index - 1] == "*v" and spines[index - 1].hand == spine.hand
        if token != "*-" and not joins:
            kept += [replace(spine) for _ in range(2 if token == "*^" else 1)]
    return kept


def _read_notes(tokens: list[str], spines: list[_Spine], measure: Measure, graces: list[WrittenNote]) -> None:
    """Moves `measure.length` on to the next line. `graces` are those since the last line that took time."""
    now, timed, struck = measure.length, False, []
    for spine, token in zip(spines, tokens, strict=True):
        if spine.hand == UNKNOWN or token == ".":
            continue
        length = 0.0
        for index, text in enumerate(token.split()):
            length = 0.0 if "q" in text.lower() else _length(text) or length
            if length and not index:
                spine.end, timed = round(now + length, DECIMALS), True
            if "r" not in text and "yy" not in text and (pitch := _PITCH.search(text)):
                struck.append(_note(text, pitch[0], now, length, spine.hand))
    measure.notes += struck
    graces += [note for note in struck if not note.length]
    for note in graces:
        note.grace += not timed or not note.grace
    if timed:
        graces.clear()
        measure.length = min((spine.end for spine in spines if spine.end > now + 1e-4), default=now)


def _length(text: str) -> float:
    if not (value := _VALUE.search(text)):
        return 0.0
    plain = 4 * int(value[2] or 1) / int(value[1]) if int(value[1]) else 8.0
    return plain * (2 - 0.5 ** text.count("."))


def _note(text: str, letters: str, start: float, length: float, hand: int) -> WrittenNote:
    natural, alter = LETTERS.index(letters[0].upper()) - 1, text.count("#") - text.count("-")
    octave = 4 + len(letters) if letters.islower() else 5 - len(letters)
    return WrittenNote(
        start=start,
        length=length,
        pitch=12 * octave + 7 * natural % 12 + alter,
        spelling=natural + 7 * alter,
        velocity=0,
        ornament=next((index for signs, index in _ORNAMENTS.items() if set(signs) & set(text)), UNKNOWN),
        staff=hand + 1,
        line=(1, str(hand)),
        tied_from="]" in text or "_" in text,
        tied_to="[" in text or "_" in text,
        hand=hand,
        signs=frozenset(name for sign, name in _SIGNS.items() if sign in text),
    )
