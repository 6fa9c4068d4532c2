"""The samples of an SFZ instrument: as much of the format as a piano's note-on regions need."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from notewright import InputError, read_audio
from notewright.arrays import Array
from notewright.io.audio import conform
from notewright.io.local import open_input
from notewright_plugins.rendering.samples import LEAD_SECONDS, RATE, Sample

_SCOPES = ("control", "global", "master", "group", "region")
_OPCODE = re.compile(r"(\w+)=(.*?)(?=\s+\w+=|\s*$)", re.MULTILINE)
_NOTE_NAME = re.compile(r"([a-g])([#b]?)(-?\d)")
_LONGEST_SECONDS = 10


def read_sfz(path: Path) -> list[Sample]:
    load = cache(lambda name: read_audio(path.parent / name.replace("\\", "/"), channels=1))
    samples = []
    for region in _regions(path):
        if region.get("trigger", "attack") != "attack" or "on_locc64" in region:
            continue
        try:
            audio = load(region.get("default_path", "") + region["sample"])
            cut = audio.samples[int(region.get("offset", 0)) : int(region.get("end", len(audio.samples))) + 1]
            centre = _pitch(region.get("pitch_keycenter", region.get("key", "60")))
            pitch = centre - float(region.get("transpose", 0)) - float(region.get("tune", 0)) / 100
            velocities = int(region.get("lovel", 1)), int(region.get("hivel", 127))
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{path}: a region has a missing or unreadable value: {error}. Correct it."
            ) from error
        if cut.any():
            wave = np.concatenate(list(conform([cut[: _LONGEST_SECONDS * audio.rate]], audio.rate, RATE)))
            samples.append(Sample(_from_attack(wave[:, 0]), pitch, velocities))
    if not samples:
        raise InputError(f"{path}: has no region that plays a note. Give an SFZ instrument.")
    return samples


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
            inherited = {scope: inherited.get(scope, {}) for scope in outer} | {
                header: dict(_OPCODE.findall(body))
            }
        if header == "region":
            yield {name: value for scope in inherited.values() for name, value in scope.items()}


def _pitch(text: str) -> int:
    if name := _NOTE_NAME.fullmatch(text.lower()):
        return "c.d.ef.g.a.b".index(name[1]) + {"#": 1, "b": -1, "": 0}[name[2]] + 12 * (int(name[3]) + 1)
    return int(text)


def _from_attack(wave: Array) -> Array:
    attack = int(np.argmax(abs(wave) > 0.05 * abs(wave).max()))
    return wave[max(attack - round(LEAD_SECONDS * RATE), 0) :]
