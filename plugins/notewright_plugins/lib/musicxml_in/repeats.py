"""The order in which measures are played: repeats, endings, da capo and dal segno."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from notewright_plugins.lib.musicxml_in.values import check_limit, number

MOST_PASSES = 100
MOST_MEASURES = 100_000

_JUMPS = ("segno", "coda", "dacapo", "dalsegno", "tocoda", "fine")
# For programs that print a jump and write no <sound> for it.
_WORDS = {
    "dacapo": re.compile(r"\bd\. ?c\b|\bda capo\b"),
    "dalsegno": re.compile(r"\bd\. ?s\b|\bdal segno\b"),
    "tocoda": re.compile(r"^(to|al|alla) coda\b"),
    "coda": re.compile(r"^coda\W*$"),
    "fine": re.compile(r"^fine\W*$"),
}


@dataclass
class _Signs:
    """Those of one measure.

    times: how often the passage that ends here is played, or 0 without a repeat sign.
    after_jump: whether it is also repeated after a da capo or a dal segno.
    ending: the passes on which the ending that begins here is played.
    jumps: by each of `_JUMPS`, the name that pairs a jump with its target.
    """

    forward: bool = False
    times: int = 0
    after_jump: bool = False
    ending: frozenset[int] = frozenset()
    ending_stops: bool = False
    jumps: dict[str, str] = field(default_factory=dict)

    @property
    def leads_back(self) -> bool:
        return bool(self.times) or "dacapo" in self.jumps or "dalsegno" in self.jumps


@dataclass
class _Endings:
    """The alternative endings of one passage, in measures `[first, stop)`.

    `starts` has the first measure of each pass's ending, and a pass without one goes on from `otherwise`.
    The rest is as in `_Signs`.
    """

    first: int
    stop: int
    starts: dict[int, int] = field(default_factory=dict)
    otherwise: int = 0
    times: int = 0
    after_jump: bool = False


def playing_order(parts: Iterable[Sequence[Element]], count: int) -> list[int]:
    """Indices into the `count` measures that the parts share. A sign in any part holds for all.

    After a jump back, repeats are left out and the last ending is taken, as far as the jump.
    """
    signs = _read_signs(parts, count)
    endings, jumps_back = _group_endings(signs), _jumps_back(signs)
    order: list[int] = []
    index = start = steps = 0  # `start` is where a repeat sign leads.
    turn, jumped_from = 1, -1
    while index < count:
        check_limit(steps := steps + 1, MOST_MEASURES, "measures with its repeats")
        here, group = signs[index], endings.get(index)
        after_jump = (group.first if group else index) <= jumped_from
        once = after_jump and not (group or here).after_jump
        if group and here.ending:
            wanted = group.starts.get(group.times if once else turn, group.otherwise)
            if wanted != index:
                index = wanted if wanted > index else group.stop
                if index == group.stop:
                    start, turn = index, 1
                continue
        if here.forward and index != start:
            start, turn = index, 1
        order.append(index)
        if group and start > group.first:  # The next passage has begun within this ending.
            group = None
        if here.times and not once and turn < (group or here).times:
            index, turn = start, turn + 1
            continue
        if after_jump and "fine" in here.jumps:
            break
        following = index + 1
        if after_jump and "tocoda" in here.jumps:
            following, jumped_from = _coda(signs, here, jumped_from), -1
        elif index in jumps_back:
            following, jumped_from = jumps_back.pop(index), index
        if following != index + 1 or here.times or (group and following == group.stop):
            start, turn = following, 1
        index = following
    return order


def _jumps_back(signs: Sequence[_Signs]) -> dict[int, int]:
    """Where each da capo or dal segno leads. The segno is the latest of its name, or else the latest."""
    jumps: dict[int, int] = {}
    segnos: dict[str | None, int] = {}
    for index, here in enumerate(signs):
        if "segno" in here.jumps:
            segnos[here.jumps["segno"]] = segnos[None] = index
        if "dacapo" in here.jumps:
            jumps[index] = 0
        elif "dalsegno" in here.jumps and segnos:
            jumps[index] = segnos.get(here.jumps["dalsegno"], segnos[None])
    check_limit(len(jumps), MOST_PASSES, "jumps")
    return jumps


def _coda(signs: Sequence[_Signs], source: _Signs, after: int) -> int:
    """The first one of the right name after that measure, or else the first; with none, the next measure."""
    codas = [index for index in range(after + 1, len(signs)) if "coda" in signs[index].jumps]
    named = [index for index in codas if signs[index].jumps["coda"] == source.jumps["tocoda"]]
    return [*named, *codas, after + 1][0]


def _group_endings(signs: Sequence[_Signs]) -> dict[int, _Endings]:
    """By each measure that lies in them. An ending lasts until the next, however short its bracket is."""
    groups: list[_Endings] = []
    is_open = False
    for index, here in enumerate(signs):
        if here.ending:
            if not groups or 1 in here.ending:
                groups.append(_Endings(index, index))
            group, is_open = groups[-1], True
            group.starts = dict.fromkeys(here.ending, index) | group.starts
            group.otherwise, group.stop = index, index + 1
        if is_open and (here.ending_stops or here.times):
            group.stop, is_open = index + 1, False
    found: dict[int, _Endings] = {}
    for group in groups:
        inside = signs[group.first : group.stop]
        group.times = max(*group.starts, *(here.times for here in inside))
        group.after_jump = any(here.after_jump for here in inside)
        if inside[-1].leads_back:
            group.otherwise = group.stop
        if any(here.leads_back for here in inside):  # Other brackets are no alternatives.
            found |= dict.fromkeys(range(group.first, group.stop), group)
    return found


def _read_signs(parts: Iterable[Sequence[Element]], count: int) -> list[_Signs]:
    signs = [_Signs() for _ in range(count + 1)]
    for measures in parts:
        for index, measure in enumerate(measures):
            for barline in measure.findall("barline"):
                _read_barline(barline, signs, index)
            for element in measure:
                if element.tag in ("direction", "sound", "barline"):
                    signs[index].jumps |= _read_jumps(element)
    return signs[:count]


def _read_barline(barline: Element, signs: Sequence[_Signs], index: int) -> None:
    """A sign on the far side of a bar line belongs to the measure next door."""
    location = barline.get("location")
    for repeat in barline.findall("repeat"):
        if repeat.get("direction") == "forward":
            signs[index + (location == "right")].forward = True
        else:
            here = signs[index - (location == "left")]
            here.times = max(1, int(number(repeat.get("times", "2"), "repeat times", 0, MOST_PASSES)))
            here.after_jump = repeat.get("after-jump") == "yes"
    for ending in barline.findall("ending"):
        if ending.get("type") == "start":
            passes = re.findall(r"\d+", ending.get("number", "")) or re.findall(r"\d+", ending.text or "")
            signs[index].ending = frozenset(int(number(n, "ending number", 0, MOST_PASSES)) for n in passes)
            signs[index].ending -= {0}
        else:
            signs[index].ending_stops = True


def _read_jumps(element: Element) -> dict[str, str]:
    sounds = element.iter("sound")
    stated = {kind: sound.attrib[kind] for sound in sounds for kind in _JUMPS if kind in sound.attrib}
    if stated:
        return {kind: name for kind, name in stated.items() if name != "no"}
    text = " ".join(words.text or "" for words in element.iter("words")).strip().lower()
    printed = [kind for kind, pattern in _WORDS.items() if pattern.search(text)]
    drawn = [sign.tag for kind in ("segno", "coda") for sign in element.iter(kind)]
    return dict.fromkeys(printed or drawn, "")
