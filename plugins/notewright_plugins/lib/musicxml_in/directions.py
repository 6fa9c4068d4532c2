"""What a `<direction>` or a `<sound>` says of tempo, dynamics and the sustain pedal."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from notewright_plugins.lib.musicxml_in.values import number

FORTE_VELOCITY = 90  # MusicXML gives dynamics in percent of this.
LEVELS = {"p": 49, "pp": 33, "ppp": 16, "mp": 64, "mf": 80, "f": 96, "ff": 112, "fff": 126}
_ACCENTS = {"sf": 112, "sfz": 112, "fz": 112, "rf": 112, "rfz": 112, "sff": 126, "sffz": 126}
_QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}
_MOST_PER_MINUTE = 100_000


class Dynamic(NamedTuple):
    """Velocities for the notes at the mark, and for those after it. An accent has none for those."""

    attack: int
    level: int | None


_MARKS = {
    **{mark: Dynamic(level, level) for mark, level in LEVELS.items()},
    **{mark: Dynamic(attack, None) for mark, attack in _ACCENTS.items()},
    **{"p" * count: Dynamic(10, 10) for count in (4, 5, 6)},
    **{"f" * count: Dynamic(127, 127) for count in (4, 5, 6)},
    "fp": Dynamic(LEVELS["f"], LEVELS["p"]),
    "sfp": Dynamic(_ACCENTS["sf"], LEVELS["p"]),
    "sfzp": Dynamic(_ACCENTS["sf"], LEVELS["p"]),
    "sfpp": Dynamic(_ACCENTS["sf"], LEVELS["pp"]),
}


def stated_velocity(element: Element) -> int | None:
    """From the `dynamics` attribute. Editors mute a note with 0 or less, which says nothing of its force."""
    percent = number(element.get("dynamics", "0"), "dynamics", -10_000, 10_000)
    return min(max(round(percent * FORTE_VELOCITY / 100), 1), 127) if percent > 0 else None


def read_dynamic(element: Element) -> Dynamic | None:
    """A `<sound>` gives the velocity, and the printed mark says whether it lasts."""
    signs = (sign.tag for dynamics in element.iter("dynamics") for sign in dynamics)
    mark = next((_MARKS[sign] for sign in signs if sign in _MARKS), None)
    velocity = next(filter(None, map(stated_velocity, element.iter("sound"))), None)
    if velocity is None:
        return mark
    return Dynamic(velocity, mark.level if mark and mark.level != mark.attack else velocity)


def read_tempo(element: Element) -> float | None:
    """Quarter notes a minute."""
    for sound in element.iter("sound"):
        if tempo := number(sound.get("tempo", "0"), "sound tempo", 0, _MOST_PER_MINUTE):
            return tempo
    for mark in element.iter("metronome"):
        unit = _QUARTERS.get(mark.findtext("beat-unit", "").strip())
        if unit and (rate := re.search(r"\d+(\.\d+)?", mark.findtext("per-minute", ""))):
            dotted = unit * (2 - 0.5 ** len(mark.findall("beat-unit-dot")))
            return dotted * number(rate[0], "per-minute", 0, _MOST_PER_MINUTE) or None
    return None


def read_pedal(element: Element, sostenuto: set[str]) -> list[bool]:
    """True for each press, which lifts a pedal that is down first, and false for each lift.

    `sostenuto` keeps the numbers of the middle pedal's open lines, whose ends look like any other.
    """
    moves = []
    for mark in element.iter("pedal"):
        kind, line = mark.get("type"), mark.get("number", "1")
        if kind == "sostenuto":
            sostenuto.add(line)
        elif kind == "stop" and line in sostenuto:
            sostenuto.remove(line)
        elif kind in ("start", "change", "resume", "stop", "discontinue"):
            moves.append(kind not in ("stop", "discontinue"))
    depths = filter(None, (sound.get("damper-pedal") for sound in element.iter("sound")))
    return moves or [
        depth == "yes" or (depth != "no" and number(depth, "sound damper-pedal", 0, 100) >= 50)
        for depth in depths
    ]
