"""Which parts of a score to take, and which hand plays each of their staves."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from notewright.io.files import PartSummary, list_parts, warn_of_left_out
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.musicxml_in.measures import Measure, WrittenNote, read_measures
from notewright_plugins.lib.musicxml_in.values import ScoreError, check_limit

MOST_PARTS = 1024

_PIANO_NAME = re.compile(r"piano|[kc]lavier|\bpno\b|\bpf(te)?\b|harpsichord|cembalo", re.IGNORECASE)
_PIANO_PROGRAMS = {str(program) for program in range(1, 9)}


@dataclass(frozen=True, eq=False)
class Part:
    """`number` counts from 1 at the top of the score. `notes` are those of all its `measures`."""

    number: int
    name: str
    piano: bool
    staves: int
    measures: list[Measure]
    notes: list[WrittenNote]


def find_parts(root: Element, music: Mapping[str, Sequence[Element]]) -> list[Part]:
    """`music` has the measures of each part, by its id."""
    check_limit(len(music), MOST_PARTS, "parts")
    entries = {entry.get("id", ""): entry for entry in root.iterfind("part-list/score-part")}
    parts = []
    for number, (identifier, elements) in enumerate(music.items(), 1):
        entry = entries.get(identifier, Element("score-part"))
        measures = read_measures(elements, number)
        notes = [note for measure in measures for note in measure.notes]
        staves = max((note.staff for note in notes), default=1)
        if any(count.text == "2" for element in elements for count in element.iter("staves")):
            staves = max(staves, 2)
        # Singers often play back with a piano's sound.
        sung = staves == 1 and any(element.find("note/lyric") is not None for element in elements)
        name = " ".join(entry.findtext("part-name", "").split())
        parts.append(Part(number, name, not sung and _is_piano(entry, staves), staves, measures, notes))
    return parts


def choose_parts(parts: Sequence[Part], numbers: Collection[int], path: Path) -> list[Part]:
    """Those with these `numbers`, from 1. By default the pianos or, with none, all that have notes."""
    if absent := [number for number in numbers if not 1 <= number <= len(parts)]:
        raise ScoreError(
            f"has no part {absent[0]}. It has {list_parts(parts, _summary)}. Give another --track."
        )
    if numbers:
        return [part for part in parts if part.number in numbers]
    sounding = [part for part in parts if part.notes]
    chosen = [part for part in sounding if part.piano] or sounding or list(parts)
    warn_of_left_out(path, sounding, chosen, _summary)
    return chosen


def assign_hands(parts: Sequence[Part]) -> None:
    """Sets each note's `hand` and `voice`. A lone staff, or one between two others, names no hand.

    Two piano parts of one staff each are the two staves of one piano.
    """
    split = len(parts) == 2 and all(part.piano and part.staves == 1 for part in parts)
    for index, part in enumerate(parts):
        hands = {1: RIGHT_HAND, part.staves: LEFT_HAND} if part.staves > 1 else {}
        if split:
            hands = {1: (RIGHT_HAND, LEFT_HAND)[index]}
        for note in part.notes:
            note.hand = hands.get(note.staff, UNKNOWN)
    _number_voices([note for part in parts for note in part.notes])


def _number_voices(notes: Sequence[WrittenNote]) -> None:
    """From 1 in each hand: its own voices in order, then those that cross over from the other staff."""
    counts = Counter((note.line, note.hand) for note in notes)
    homes = {line: hand for (line, hand), _ in reversed(counts.most_common())}
    voices: dict[int, dict[tuple[int, str], int]] = defaultdict(dict)
    for *_, line, hand in sorted(
        (homes[line] != hand, line[0], len(line[1]), line, hand) for line, hand in counts
    ):
        voices[hand][line] = len(voices[hand]) + 1
    for note in notes:
        note.voice = voices[note.hand][note.line]


def _is_piano(entry: Element, staves: int) -> bool:
    """By its name, else by its General MIDI program, else by having several staves."""
    tags = "part-name", ".//instrument-name", ".//instrument-sound"
    if any(_PIANO_NAME.search(entry.findtext(tag, "")) for tag in tags):
        return True
    program = entry.findtext(".//midi-program")
    return program.strip() in _PIANO_PROGRAMS if program else staves > 1


def _summary(part: Part) -> PartSummary:
    return PartSummary(f"part {part.number}", part.name, len(part.notes))
