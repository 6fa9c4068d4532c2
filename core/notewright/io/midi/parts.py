"""Which instrument plays each note of a MIDI file, and which of them to take."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.files import PartSummary, list_parts, warn_of_left_out
from notewright.io.midi.track import DRUM_CHANNEL, Track, in_order

_BANK_SELECT = 0
_GM2_DRUMS, _GM2_MELODIC, _XG_DRUMS = 120, 121, (126, 127)
_GS_RESET, _XG_ON = re.compile(rb"(?s)\x41.\x42\x12\x40\0\x7f"), re.compile(rb"(?s)\x43.\x4c\0\0\x7e")
_GS_RHYTHM_PART = re.compile(rb"(?s)\x41.\x42\x12\x40([\x10-\x1f])\x15(.)")
_XG_PART_MODE = re.compile(rb"(?s)\x43.\x4c\x08([\0-\x0f])\x07(.)")
_GS_CHANNELS = (9, *range(9), *range(10, 16))  # by the number of the part
# General MIDI's families of eight programs each.
_FAMILIES = (
    *("piano", "tuned percussion", "organ", "guitar", "bass", "strings", "ensemble", "brass", "reed", "pipe"),
    *("synth lead", "synth pad", "synth effects", "folk instrument", "percussion", "sound effects", "drums"),
)
_PIANO, _DRUMS = 0, len(_FAMILIES) - 1
_PIANO_NAME = re.compile(r"(?i)piano|klavier")
_FAMILY_NAMES = {
    "drums": "drum|percussion",
    "strings": "violin|viola|cello|strings",
    "ensemble": "voice|vocal|choir",
    "guitar": "guitar",
    "brass": "trumpet|trombone|horn",
    "reed": "sax|oboe|clarinet|bassoon",
    "pipe": "flute|recorder",
}


@dataclass(frozen=True, eq=False)
class Part:
    """One family of instruments on one channel of one track. `notes` are rows of `Track.notes`."""

    track: int
    channel: int
    family: int
    name: str
    notes: Array


def find_parts(tracks: Sequence[Track]) -> list[Part]:
    """In the order of the file. A track without notes on a channel may set that channel up for the others."""
    messages = [message for track in tracks for message in track.system_exclusive]
    # Roland's GS has ordinary instruments in the banks of Yamaha's kits.
    is_xg = any(map(_XG_ON.match, messages))
    is_gs = any(map(_GS_RESET.match, messages)) and not is_xg
    melodic = (_GM2_MELODIC, 0) if is_xg else (_GM2_MELODIC,)
    kits = (_GM2_DRUMS,) if is_gs else (_GM2_DRUMS, *_XG_DRUMS)
    rhythm = {DRUM_CHANNEL: True} | {
        _GS_CHANNELS[found[1][0] & 15]: found[2] != b"\0"
        for found in map(_GS_RHYTHM_PART.match, messages)
        if found
    }
    rhythm |= {found[1][0]: found[2] != b"\0" for found in map(_XG_PART_MODE.match, messages) if found}
    piano_is_named = any(_PIANO_NAME.search(track.name) for track in tracks if track.channels)
    programs = [track.programs for track in tracks]
    banks = [track.controls[track.controls[:, 1] == _BANK_SELECT][:, [0, 2, 3]] for track in tracks]
    shared = [_set_up_for_others(tables, tracks) for tables in (programs, banks)]
    parts = []
    for index, track in enumerate(tracks):
        for channel in track.channels:
            notes = track.notes[track.notes[:, -1] == channel]
            program, bank = (
                _in_force(own[index], others, channel, notes[:, 0])
                for own, others in zip((programs, banks), shared, strict=True)
            )
            drums = np.isin(bank, kits) | (rhythm.get(channel, False) & ~np.isin(bank, melodic))
            unset = _named_family(track.name) if piano_is_named else _PIANO
            family = np.where(drums, _DRUMS, np.where(program > 0, program // 8, unset))
            for one in np.flatnonzero(np.bincount(family)).tolist():
                parts.append(Part(index, channel, one, track.name, notes[family == one]))
    return parts


def choose_parts(parts: Sequence[Part], numbers: Collection[int], path: Path) -> list[Part]:
    """Those with these `numbers`, from 1. By default the pianos or, with none, all but the drums."""
    summarise = partial(_summary, parts)
    if absent := [number for number in numbers if number > len(parts)]:
        present = list_parts(parts, summarise) or "no notes"
        raise InputError(f"{path}: has no track {absent[0]}. It has {present}. Give another --track.")
    if numbers:
        return [part for number, part in enumerate(parts, 1) if number in numbers]
    pianos = [part for part in parts if part.family == _PIANO]
    chosen = pianos or [part for part in parts if part.family != _DRUMS]
    warn_of_left_out(path, parts, chosen, summarise)
    return chosen


def _named_family(name: str) -> int:
    """For a track that is left at the first program, as most sequencers export them all."""
    named = (family for family, words in _FAMILY_NAMES.items() if re.search(rf"(?i)\b({words})", name))
    return _PIANO if _PIANO_NAME.search(name) else _FAMILIES.index(next(named, "piano"))


def _set_up_for_others(tables: Sequence[Array], tracks: Sequence[Track]) -> Array:
    return in_order(
        [table[~np.isin(table[:, -1], track.channels)] for table, track in zip(tables, tracks, strict=True)]
    )


def _in_force(own: Array, shared: Array, channel: int, ticks: Array) -> Array:
    """The values at `ticks`, from `[n, 3]` tables of tick, value and channel; -1 before the first."""
    table = in_order([one[one[:, -1] == channel] for one in (shared, own)])
    values: Array = np.append(-1, table[:, 1])[np.searchsorted(table[:, 0], ticks, side="right")]
    return values


def _summary(parts: Sequence[Part], part: Part) -> PartSummary:
    name = "".join(filter(str.isprintable, part.name)).strip()
    return PartSummary(f"track {parts.index(part) + 1}", name, len(part.notes), _FAMILIES[part.family])
