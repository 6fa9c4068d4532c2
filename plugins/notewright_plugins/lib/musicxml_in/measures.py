"""What one part has written in each of its measures, at sounding pitch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from notewright.instruments import PITCHES
from notewright.performance import ORNAMENTS, UNKNOWN, Key, TimeSignature
from notewright_plugins.lib.musicxml_in.directions import (
    Dynamic,
    read_dynamic,
    read_pedal,
    read_tempo,
    stated_velocity,
)
from notewright_plugins.lib.musicxml_in.values import DECIMALS, ScoreError, number
from notewright_plugins.lib.note_names import LETTERS

LONGEST_MEASURE_QUARTERS = 1000
SIGNS = frozenset({"staccato", "staccatissimo", "fermata", "arpeggiate"})

_MOST_DIVISIONS = 10**12
_MOST_STAVES = 100
_DEFAULT_VELOCITY = 64
_FIFTHS = {step: place for place, step in enumerate(LETTERS, -1)}
_ORNAMENTS = {name.replace(" ", "-"): index for index, name in enumerate(ORNAMENTS)}
_ORNAMENTS |= {"trill-mark": _ORNAMENTS["trill"]}
_ORNAMENTS |= {f"delayed-{name}": _ORNAMENTS[name] for name in ("turn", "inverted-turn")}


@dataclass(slots=True, eq=False)
class WrittenNote:
    """`start` counts from the measure's start. `spelling` and `ornament` are as in `Notes`.

    grace: 0 for a full note, 1 for the grace note just before `start`, 2 for the one before that, and so on.
    line: the part's number and the voice's name.
    hand, voice: as in `Notes`, once the parts are chosen.
    signs: which of `SIGNS` it has.
    """

    start: float
    length: float
    pitch: int
    spelling: int
    velocity: int
    ornament: int
    staff: int
    line: tuple[int, str]
    tied_from: bool
    tied_to: bool
    grace: int = 0
    hand: int = UNKNOWN
    voice: int = UNKNOWN
    signs: frozenset[str] = frozenset()


@dataclass
class Measure:
    """`signature` and `key` are those in force at its start. Marks come with their positions in it.

    length: as far as its notes and rests reach.
    tempos: quarter notes a minute.
    pedal: true for a press and false for a lift.
    """

    signature: TimeSignature | None = None
    key: Key | None = None
    length: float = 0.0
    notes: list[WrittenNote] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)
    pedal: list[tuple[float, bool]] = field(default_factory=list)


def read_measures(elements: Sequence[Element], part: int) -> list[Measure]:
    """`part` is the part's number, from 1."""
    reader, measures = _PartReader(part), []
    for element in elements:
        try:
            measures.append(reader.read(element))
        except ScoreError as error:
            name = element.get("number", str(len(measures) + 1))[:20]
            raise ScoreError(f"part {part}, measure {name}: {error}") from None
    return measures


class _PartReader:
    """Keeps what holds from one measure to the next."""

    def __init__(self, part: int) -> None:
        self.part = part
        self.divisions = 1.0
        self.signature: TimeSignature | None = None
        self.written_key: Key | None = None
        self.semitones = self.fifths = 0  # from written to sounding pitch
        self.velocity = _DEFAULT_VELOCITY
        self.sostenuto: set[str] = set()

    def read(self, element: Element) -> Measure:
        measure = Measure(self.signature, self._key())
        dynamics: list[tuple[float, Dynamic]] = []
        graces: list[list[WrittenNote]] = []
        now = start = 0.0
        for child in element:
            if child.tag == "note":
                in_chord, is_grace = child.find("chord") is not None, child.find("grace") is not None
                length = 0.0 if is_grace else self._quarters(child)
                if not in_chord:
                    start, now = now, now + length
                notes = self._sounding(child, start, length) if length or is_grace else []
                measure.notes += notes
                if not is_grace:
                    _rank(graces)
                elif in_chord and graces:
                    graces[-1] += notes
                else:
                    graces.append(notes)
                if child.find("notations") is not None:
                    dynamics += [(start, mark) for mark in [read_dynamic(child)] if mark]
            elif child.tag in ("forward", "backup"):
                _rank(graces)
                now = max(0.0, now + self._quarters(child) * (1 if child.tag == "forward" else -1))
            elif child.tag == "attributes":
                self._attributes(child)
                if not round(now, DECIMALS):
                    measure.signature, measure.key = self.signature, self._key()
            elif child.tag in ("direction", "sound"):
                self._direction(child, now, measure, dynamics)
            measure.length = max(measure.length, now)
        _rank(graces)
        _check_length(measure.length)
        self._apply(dynamics, measure.notes)
        return measure

    def _quarters(self, element: Element, tag: str = "duration", low: int = 0) -> float:
        quarters = number(element.findtext(tag), tag, low, _MOST_DIVISIONS) / self.divisions
        _check_length(abs(quarters))
        return quarters

    def _sounding(self, element: Element, start: float, length: float) -> list[WrittenNote]:
        """None for a rest, a cue note or an unpitched one. The velocity is 0 unless the note has its own."""
        written = element.find("pitch")
        if written is None or element.find("cue") is not None:
            return []
        step = written.findtext("step", "").strip()
        if step not in _FIFTHS:
            raise ScoreError(f"<step> is {step[:20]!r}, and must be a letter from A to G. Correct it.")
        alter = round(number(written.findtext("alter") or "0", "alter", -3, 3))
        octave = int(number(written.findtext("octave"), "octave", -1, 9))
        pitch = 12 * (octave + 1) + 7 * _FIFTHS[step] % 12 + alter + self.semitones
        if not 0 <= pitch < PITCHES:
            raise ScoreError(f"the note {step}{octave} sounds outside MIDI's range. Correct it.")
        ties = {tie.get("type") for tag in ("tie", "tied") for tie in element.iter(tag)}
        signs = (sign.tag for ornaments in element.iter("ornaments") for sign in ornaments)
        note = WrittenNote(
            start=round(start, DECIMALS),
            length=length,
            pitch=pitch,
            spelling=_FIFTHS[step] + 7 * alter + self.fifths,
            velocity=stated_velocity(element) or 0,
            ornament=next((_ORNAMENTS[sign] for sign in signs if sign in _ORNAMENTS), UNKNOWN),
            staff=int(number(element.findtext("staff") or "1", "staff", 1, _MOST_STAVES)),
            line=(self.part, element.findtext("voice", "1").strip()),
            tied_from="stop" in ties or "continue" in ties,
            tied_to="start" in ties or "continue" in ties,
            signs=SIGNS.intersection(sign.tag for sign in element.iterfind("notations//*")),
        )
        return [note]

    def _attributes(self, element: Element) -> None:
        if (divisions := element.findtext("divisions")) is not None:
            self.divisions = number(divisions, "divisions", 1, _MOST_DIVISIONS)
        if (time := element.find("time[beats]")) is not None:
            self.signature = _time_signature(time)
        if (key := element.find("key[fifths]")) is not None:
            minor = key.findtext("mode", "").strip() in ("minor", "aeolian")
            self.written_key = Key(int(number(key.findtext("fifths"), "fifths", -14, 14)), minor)
        if (interval := element.find("transpose")) is not None:
            chromatic, diatonic, octaves = (
                round(number(interval.findtext(tag, "0"), tag, -PITCHES, PITCHES))
                for tag in ("chromatic", "diatonic", "octave-change")
            )
            self.semitones, self.fifths = chromatic + 12 * octaves, 7 * chromatic - 12 * diatonic
            if abs(self.fifths) > 12 or interval.find("diatonic") is None:
                self.fifths = (self.fifths + 6) % 12 - 6

    def _key(self) -> Key | None:
        """At sounding pitch, with seven accidentals at most."""
        if self.written_key is None:
            return None
        fifths = self.written_key.fifths + self.fifths
        return Key(fifths if abs(fifths) <= 7 else (fifths + 6) % 12 - 6, self.written_key.minor, stated=True)

    def _direction(
        self, element: Element, now: float, measure: Measure, dynamics: list[tuple[float, Dynamic]]
    ) -> None:
        """An offset moves only the print unless it says otherwise, but a pedal moves where it is printed."""
        printed = heard = now
        if (offset := element.find("offset")) is not None:
            printed += self._quarters(element, "offset", -_MOST_DIVISIONS)
            if offset.get("sound") == "yes" or element.tag == "sound":
                heard = max(printed, 0.0)
        measure.pedal += [(printed, down) for down in read_pedal(element, self.sostenuto)]
        if tempo := read_tempo(element):
            measure.tempos.append((heard, tempo))
        if dynamic := read_dynamic(element):
            dynamics.append((heard, dynamic))

    def _apply(self, dynamics: list[tuple[float, Dynamic]], notes: list[WrittenNote]) -> None:
        """Gives a velocity to each note without one. A mark holds for all the staves of its part."""
        marks = [(round(position, DECIMALS), 0, mark) for position, mark in dynamics]
        attacks = {position: mark.attack for position, _, mark in marks}
        events: list[tuple[float, int, Dynamic | WrittenNote]] = [*marks, *((n.start, 1, n) for n in notes)]
        for position, _, event in sorted(events, key=lambda event: event[:2]):
            if isinstance(event, Dynamic):
                self.velocity = event.level or self.velocity
            elif not event.velocity:
                event.velocity = attacks.get(position, self.velocity)


def _rank(graces: list[list[WrittenNote]]) -> None:
    """Numbers a finished run of grace chords from its end, and empties the list."""
    for rank, chord in enumerate(reversed(graces), 1):
        for note in chord:
            note.grace = rank
    graces.clear()


def _check_length(quarters: float) -> None:
    if quarters > LONGEST_MEASURE_QUARTERS:
        raise ScoreError(
            f"is longer than the limit of {LONGEST_MEASURE_QUARTERS:,} quarter notes. Correct its durations."
        )


def _time_signature(time: Element) -> TimeSignature:
    """Sums such as 3+2/8 and 2/4+3/8 become one fraction."""
    terms = [
        (int(number(count, "beats", 1, 1000)), int(number(unit.text, "beat-type", 1, 128)))
        for beats, unit in zip(time.findall("beats"), time.findall("beat-type"), strict=False)
        for count in (beats.text or "").split("+")
    ]
    denominator = math.lcm(*(unit for _, unit in terms))
    if not terms or denominator.bit_count() != 1:
        raise ScoreError("<beat-type> must be a power of two. Correct the time signature.")
    numerator = sum(count * denominator // unit for count, unit in terms)
    _check_length(4 * numerator / denominator)
    return TimeSignature(numerator, denominator)
