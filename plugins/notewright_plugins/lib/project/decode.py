"""A project's JSON as a performance."""

import json
import logging
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from notewright.arrays import Array
from notewright.errors import InputError, suggest
from notewright.io.files import read_limited
from notewright.performance import (
    ORNAMENTS,
    UNKNOWN,
    Key,
    Metre,
    Notes,
    Performance,
    Source,
    Spare,
    TimeSignature,
)
from notewright_plugins.lib.project import schema
from notewright_plugins.lib.project.encode import HANDS, SPELLINGS, VERSION

MOST_MEBIBYTES = 256
_MOST_WARNINGS = 5
_FAR_SECONDS = 60
_log = logging.getLogger(__name__)


def read_project(path: Path) -> Performance:
    """Without `stated`, as in files with no version, nothing tells estimates apart, and all is stated."""
    project = _validated(path)
    stated = project.stated or schema.Stated(True, project.metre is not None, True, True)
    notes, spare = (
        _notes(project.notes, f"{path}: notes"),
        _notes(project.spare_notes, f"{path}: spare_notes"),
    )
    hands = notes.hand
    if hands is not None and (hands == UNKNOWN).any():
        hands = None  # Estimates are all or none, so those beside a note without a hand count as stated.
    elif project.stated and hands is not None:
        order = np.lexsort(([note.pitch for note in project.notes], [note.onset for note in project.notes]))
        fixed = np.array([note.hand_stated for note in project.notes], bool)[order]
        notes = replace(notes, hand=np.where(fixed, hands, UNKNOWN) if fixed.any() else None)
    pedal = np.array(sorted((press.down, press.up) for press in project.pedal), float).reshape(-1, 2)
    if (np.diff(pedal.ravel()) < 0).any():
        wrong = pedal[np.argmax(np.diff(pedal.ravel()) < 0) // 2, 0]
        raise InputError(
            f"{path}: pedal: the press at {wrong:g} s must rise after that, and before the next."
        )
    moves = sorted(project.controls or (), key=lambda move: move.time)
    keys = [(one.time, Key(one.fifths, one.minor, one.stated)) for one in project.key_changes]
    if keys and not project.key:
        raise InputError(f"{path}: has key_changes but no key. Add the first key.")
    last = notes.release.max(initial=0) + _FAR_SECONDS
    if isinstance(stated.downbeats, list) and (late := max(stated.downbeats, default=0)) > last:
        _log.warning("%s: the stated downbeat at %g s lies long after the last note.", path, late)
    return Performance(
        notes,
        pedal,
        _metre(project, stated),
        Key(project.key.fifths, project.key.minor, stated.key) if project.key else None,
        hands,
        _source(project, path),
        np.array([(move.time, move.controller, move.depth) for move in moves], float) if moves else None,
        tuple(sorted(keys, key=lambda change: change[0])),
        stated.swing,
        None if project.sensitivity is None else Spare(spare, project.threshold, project.sensitivity),
    )


def _validated(path: Path) -> schema.Project:
    try:
        content = json.loads(read_limited(path, MOST_MEBIBYTES, "JSON files"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}. Correct it.") from error
    if not isinstance(content, dict) or "notes" not in content:
        raise InputError(f"{path}: has no notes, so it is not Notewright's JSON. Give another file.")
    if (version := content.get("version", VERSION)) != VERSION:
        raise InputError(f"{path}: has the version {version!r:.20}, and not {VERSION}. Upgrade Notewright.")
    try:
        project = TypeAdapter(schema.Project).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(key) for key in first["loc"] if "[" not in str(key))
        cause = "there is no such key" if first["type"].startswith("unexpected") else first["msg"].lower()
        if first["type"] == "dataclass_type":
            names = (key.name for key in fields(getattr(schema, first["ctx"]["class_name"])))
            cause = f"should be an object in braces, with the keys {', '.join(names)}"
        raise InputError(f"{path}: {place}: {cause}. Correct it.") from error
    for given, kind, unread in (
        (content, schema.Project, "version"),
        (set().union(*content["notes"]), schema.Note, "sound_end"),
    ):
        known = [key.name for key in fields(kind)]
        for name in sorted(set(given) - {*known, unread})[:_MOST_WARNINGS]:
            _log.warning("%s: the key %.30r is unknown, and is ignored. %s", path, name, suggest(name, known))
    return project


def _notes(rows: list[schema.Note], place: str) -> Notes:
    """`hand` has the estimated hands too. Errors name the `place`."""

    def column(name: str, codes: Mapping[Any, int] | None = None) -> dict[str, Any]:
        values = [getattr(row, name) for row in rows]
        if codes is not None and (wrong := set(values) - {None, *codes}):
            word = min(wrong)
            raise InputError(f"{place}: there is no {name} {word[:20]!r}. {suggest(word, codes)}")
        known = [UNKNOWN if value is None else value if codes is None else codes[value] for value in values]
        return {name: known} if set(values) - {None} else {}

    played = [(row.onset, row.release, row.pitch, row.velocity, row.confidence) for row in rows]
    columns = np.array(played, float).reshape(-1, 5).T
    if (early := columns[1] < columns[0]).any():
        raise InputError(f"{place}.{early.argmax()}: the release is before the onset. Correct it.")
    # A note that was added by hand has no id, or that of the note that it was copied from.
    ids = np.array([-1 if row.id is None else row.id for row in rows], int)
    new = (ids < 0) | ~np.isin(np.arange(len(ids)), np.unique(ids, return_index=True)[1])
    ids[new] = ids.max(initial=-1) + 1 + np.arange(new.sum())
    further = {
        "id": ids,
        **column("hand", {name: hand for hand, name in enumerate(HANDS)}),
        **column("voice"),
        **column("spelling", {name: fifths for fifths, name in SPELLINGS.items()}),
        **column("ornament", {name: index for index, name in enumerate(ORNAMENTS)}),
    }
    for name in ("onset_stated", "release_stated"):
        if any(marked := [getattr(row, name) for row in rows]):
            further[name] = np.where(marked, 1, UNKNOWN)
    return Notes.from_arrays(*columns, **further)


def _metre(project: schema.Project, stated: schema.Stated) -> Metre | None:
    def known(some: list[float] | bool, every: Array) -> Array:
        return every if some is True else np.unique(np.array(some or [], float))

    beats, downbeats = (np.unique(np.array(times, float)) for times in (project.beats, project.downbeats))
    first = project.metre or schema.Signature(numerator=4, denominator=4)
    changes = [
        (one.time, TimeSignature(one.numerator, one.denominator, one.stated)) for one in project.metre_changes
    ]
    metre = Metre(
        beats,
        downbeats,
        stated_beats=known(stated.beats, beats),
        stated_downbeats=known(stated.downbeats, downbeats),
        stated_tempo=stated.tempo,
    ).with_signatures([(-np.inf, TimeSignature(first.numerator, first.denominator, stated.metre)), *changes])
    times = len(beats) + len(downbeats) + len(metre.stated_beats) + len(metre.stated_downbeats)
    return metre if project.metre or changes or times or stated.tempo else None


def _source(project: schema.Project, path: Path) -> Source:
    """The recording is looked for beside the file, and nowhere else."""
    name = PureWindowsPath(project.recording or "").name.replace("\0", "")
    return Source(
        path.stem if project.title is None else project.title,
        path.parent / name if name else None,
        project.start,
        project.end,
        project.tuning_cents,
        project.track,
        tuple(sorted((step.time, step.cents) for step in project.tuning)),
        project.gain_control_undone,
        project.composer,
        project.transposition,
    )
