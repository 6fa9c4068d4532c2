"""The samples of an SFZ instrument: as much of the format as a piano's note-on regions need."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from notewright import InputError, read_audio
from notewright.arrays import Array
from notewright.io.audio import conform
from notewright.io.files import open_input
from notewright_plugins.lib.rendering.samples import LEAD_SECONDS, RATE, Sample

_SCOPES = ("control", "global", "master", "group", "region")
_OPCODE = re.compile(r"(\w+)=(.*?)(?=\s+\w+=|\s*$)", re.MULTILINE)
_NOTE_NAME = re.compile(r"([a-g])([#b]?)(-?\d)")
_ALIASES = {"key": ["lokey", "hikey", "pitch_keycenter"], "pitch": ["tune"]}
_CONTROLLED = re.compile(r"(on|start)_(lo|hi)cc\d+")
_PEDALS = (64, 66, 67)
_LONGEST_SECONDS = 10


def read_sfz(path: Path) -> list[Sample]:
    load = cache(partial(read_audio, channels=1))
    samples = []
    for region in _note_regions(path):
        audio = load(region.file)
        if (cut := audio.samples[region.span]).any():
            wave = np.concatenate(list(conform([cut[: _LONGEST_SECONDS * audio.rate]], audio.rate, RATE)))
            samples.append(Sample(_from_attack(wave[:, 0]), region.pitch, region.velocities))
    if not samples:
        raise InputError(f"{path}: has no region that plays a note. Give an SFZ instrument.")
    return samples


def sample_files(path: Path) -> list[Path]:
    """The recordings that `read_sfz` reads, as far as they exist."""
    return sorted(filter(Path.is_file, {region.file for region in _note_regions(path)}))


class _Region(NamedTuple):
    """`span` picks the samples of `file`, which sound at `pitch`."""

    file: Path
    span: slice
    pitch: float
    velocities: tuple[int, int]


def _note_regions(path: Path) -> list[_Region]:
    try:
        return [_region(opcodes, path.parent) for opcodes in _regions(path) if _plays_a_note(opcodes)]
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: a region has a missing or unreadable value: {error}. Correct it."
        ) from error


def _plays_a_note(opcodes: Mapping[str, str]) -> bool:
    """Whether a key starts it from a recording, while the pedals are up."""
    by_key = _pitch(opcodes.get("hikey", "127")) >= 0 and not any(map(_CONTROLLED.fullmatch, opcodes))
    pedalled = any(float(opcodes.get(f"locc{pedal}", 0)) > 0 for pedal in _PEDALS)
    generated = opcodes["sample"].startswith("*")  # as are *silence and *noise
    return (
        opcodes.get("trigger", "attack") in ("attack", "first") and by_key and not pedalled and not generated
    )


def _region(opcodes: Mapping[str, str], folder: Path) -> _Region:
    def number(name: str, default: float = 0) -> float:
        return float(opcodes.get(name, default))

    centre = (
        _pitch(opcodes.get("pitch_keycenter", "60")) + 12 * number("octave_offset") + number("note_offset")
    )
    return _Region(
        folder / (opcodes.get("default_path", "") + opcodes["sample"]).replace("\\", "/"),
        slice(int(number("offset")), int(number("end")) + 1 if "end" in opcodes else None),
        centre - number("transpose") - number("tune") / 100,
        (int(number("lovel", 1)), int(number("hivel", 127))),
    )


def _regions(path: Path) -> Iterator[dict[str, str]]:
    """Each region's opcodes, with those that it inherits."""
    with open_input(path) as file:
        text = re.sub(r"//.*|/\*(?s:.*?)\*/", "", file.read().decode("utf-8-sig", "replace"))
    if re.search(r"#(include|define)\b", text):
        raise InputError(
            f"{path}: uses #include or #define, which are not read. Write its regions out in one file."
        )
    inherited: dict[str, dict[str, str]] = {}
    for header, body in re.findall(r"<(\w+)>([^<]*)", text):
        if header in _SCOPES:
            outer = _SCOPES[: _SCOPES.index(header)]
            stated = dict(_OPCODE.findall(body))
            implied = {meant: value for name, value in stated.items() for meant in _ALIASES.get(name, ())}
            inherited = {scope: inherited.get(scope, {}) for scope in outer} | {header: implied | stated}
        if header == "region":
            yield {name: value for scope in inherited.values() for name, value in scope.items()}


def _pitch(text: str) -> int:
    if name := _NOTE_NAME.fullmatch(text.lower()):
        return "c.d.ef.g.a.b".index(name[1]) + {"#": 1, "b": -1, "": 0}[name[2]] + 12 * (int(name[3]) + 1)
    return int(text)


def _from_attack(wave: Array) -> Array:
    attack = int(np.argmax(abs(wave) > 0.05 * abs(wave).max()))
    return wave[max(attack - round(LEAD_SECONDS * RATE), 0) :]
