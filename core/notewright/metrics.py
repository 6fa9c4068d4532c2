"""Scores of an estimated performance against the true one, by mir_eval's rules.

On both sides a note sounds until the pedal lifts or its key is struck again. Onsets match within 50 ms, and
ends within 50 ms or a fifth of the true length, whichever is more. Frames are 10 ms apart.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError, UsageError
from notewright.instruments import pitch_to_hz
from notewright.io.files import find_midi_files, match_by_stem, relative_stem
from notewright.io.midi import read_midi
from notewright.performance import Performance

SCORE_NAMES = (
    "onset",
    "with_offset",
    "with_velocity",
    "frame",
    "pedal",
    "onset_precision",
    "onset_recall",
    "velocity_correlation",
)

_FRAME_RATE = 100
_VELOCITY_TOLERANCE = 0.1
_REACH_SECONDS = 0.0501  # mir_eval rounds distances to 0.1 ms before it compares them with 50 ms.
_BATCH_NOTES = 64

_log = logging.getLogger(__name__)


def score(reference: Performance, estimate: Performance) -> dict[str, float]:
    """`SCORE_NAMES`, all in percent but `velocity_correlation`, which is from -1 to 1, and 0 if undefined.

    `with_velocity` asks for onset and velocity, not the end. `pedal` is 100 where neither side uses it.
    """
    true_notes, found_notes = len(reference.notes), len(estimate.notes)
    pairs = match_notes(reference, estimate)
    true, found = reference.notes.velocity[pairs[:, 0]], estimate.notes.velocity[pairs[:, 1]]
    hits = {
        "onset": len(pairs),
        "with_offset": len(match_notes(reference, estimate, offsets=True)),
        "with_velocity": _velocity_hits(true, found, reference.notes.velocity),
    }
    scores = {name: _percent(2 * count, true_notes + found_notes) for name, count in hits.items()}
    stride = np.ceil(max(reference.duration, estimate.duration)) + 1
    rolls = (_sounding(side).clip(0) + stride * side.notes.pitch[:, None] for side in (reference, estimate))
    pedalled = len(reference.pedal) or len(estimate.pedal)
    varied = len(pairs) and np.ptp(true) and np.ptp(found)
    return scores | {
        "frame": _frame_f1(*rolls),
        "pedal": _frame_f1(reference.pedal, estimate.pedal) if pedalled else 100.0,
        "onset_precision": _percent(len(pairs), found_notes),
        "onset_recall": _percent(len(pairs), true_notes),
        "velocity_correlation": float(np.corrcoef(true, found)[0, 1]) if varied else 0.0,
    }


def mean_scores(scores: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The mean over files of each score; zeros if there are no files."""
    rows = list(scores) or [dict.fromkeys(SCORE_NAMES, 0.0)]
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def evaluate(reference: str | PathLike[str], estimate: str | PathLike[str]) -> dict[str, Any]:
    """Scores two MIDI files, or folders of them matched by stem. A missing estimate scores zero.

    The means are at the top level, and `files` has each reference's scores under its stem.
    """
    files = {}
    for name, true, found in _partners(Path(reference), Path(estimate)):
        if found is None:
            _log.warning("%s: has no estimate in %s, and scores zero.", true, estimate)
            files[name] = dict.fromkeys(SCORE_NAMES, 0.0)
        else:
            files[name] = score(read_midi(true, merge_unisons=False), read_midi(found, merge_unisons=False))
    return {**mean_scores(files.values()), "files": files}


def match_notes(reference: Performance, estimate: Performance, *, offsets: bool = False) -> Array:
    """`[matches, 2]` indices of a reference note and its estimate, in the order of the reference.

    The notes that it leaves out are the missed and the false ones. With `offsets`, ends must match too.
    """
    from mir_eval import transcription

    sides = reference, estimate
    true_spans, found_spans = map(_sounding, sides)
    true_hertz, found_hertz = (pitch_to_hz(side.notes.pitch) for side in sides)
    # mir_eval compares every note with every other, so it gets a few at a time. With the keys laid end to end
    # on one line, the notes that can match are neighbours.
    stride = np.ptp(np.concatenate([[0], reference.notes.onset, estimate.notes.onset])) + 1
    true_places, found_places = (side.notes.pitch * stride + side.notes.onset for side in sides)
    found_order = np.argsort(found_places, kind="stable")
    found_places = found_places[found_order]
    free = np.ones(len(found_order), bool)
    pairs = [np.zeros((0, 2), int)]
    for true in _batches(true_places):
        reach = true_places[true[[0, -1]]] + (-_REACH_SECONDS, _REACH_SECONDS)
        low, high = np.searchsorted(found_places, reach)
        near = low + np.flatnonzero(free[low:high])
        found = found_order[near]
        notes = true_spans[true], true_hertz[true], found_spans[found], found_hertz[found]
        matched = transcription.match_notes(*notes, offset_ratio=0.2 if offsets else None)
        rows, columns = np.array(matched, int).reshape(-1, 2).T
        free[near[columns]] = False
        pairs.append(np.stack([true[rows], found[columns]], axis=1))
    joined: Array = np.concatenate(pairs)
    return joined[np.argsort(joined[:, 0])]


def _batches(places: Array) -> Iterator[Array]:
    """Indices by rising place, cut where no estimate can match on both sides, if there is such a gap near."""
    order = np.argsort(places, kind="stable")
    gaps = np.append(np.flatnonzero(np.diff(places[order]) > 2 * _REACH_SECONDS) + 1, len(order))
    start = 0
    while start < len(order):
        gap = gaps[np.searchsorted(gaps, min(start + _BATCH_NOTES, len(order)))]
        stop = min(gap, start + 4 * _BATCH_NOTES)
        yield order[start:stop]
        start = stop


def _sounding(performance: Performance) -> Array:
    """`[notes, 2]` seconds, never of zero length."""
    onset = performance.notes.onset
    return np.stack([onset, np.maximum(performance.sound_ends(), onset + 1e-3)], axis=1)


def _velocity_hits(true: Array, found: Array, all_true: Array) -> int:
    """mir_eval's rule, over the whole piece: the best linear map comes within a tenth of the true range."""
    if not len(true):
        return 0
    target = (true - all_true.min()) / max(np.ptp(all_true), 1)
    basis = np.stack([found, np.ones(len(found))], axis=1)
    return int((np.abs(basis @ np.linalg.lstsq(basis, target)[0] - target) < _VELOCITY_TOLERANCE).sum())


def _frame_f1(true: Array, found: Array) -> float:
    """From two `[spans, 2]` arrays of seconds, without drawing the frames."""
    both = _frames_covered(true) + _frames_covered(found)
    return _percent(2 * (both - _frames_covered(np.concatenate([true, found]))), both)


def _frames_covered(spans: Array) -> int:
    begin, end = np.ceil(np.round(spans[np.argsort(spans[:, 0])] * _FRAME_RATE, 4)).T
    covered_until = np.concatenate([[-np.inf], np.maximum.accumulate(end)[:-1]])
    return int((end - np.maximum(begin, covered_until)).clip(0).sum())


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def _partners(reference: Path, estimate: Path) -> list[tuple[str, Path, Path | None]]:
    """The name, file and estimate of each reference."""
    for path in (reference, estimate):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder. Check its name.")
    if not estimate.is_dir():
        if reference.is_dir():
            raise UsageError(f"{estimate}: is a file, but {reference} is a folder. Give two of a kind.")
        return [(reference.stem, reference, estimate)]
    root = reference if reference.is_dir() else reference.parent
    files = find_midi_files(reference) if reference.is_dir() else [reference]
    if not files:
        raise InputError(f"{reference}: has no MIDI files. Name the folder with the true ones.")
    partners = match_by_stem(files, root, find_midi_files(estimate), estimate)
    return [(relative_stem(path, root), path, partners.get(path)) for path in files]
