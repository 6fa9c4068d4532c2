"""Edits of notes, which go by their ids. The other notes keep their estimated hands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from notewright.arrays import Array, nearest
from notewright.edits.checks import check_range, check_times
from notewright.errors import UsageError
from notewright.instruments import PITCHES
from notewright.performance import (
    FLATTEST,
    LEFT_HAND,
    RIGHT_HAND,
    SHARPEST,
    UNKNOWN,
    Notes,
    Performance,
    adjusted,
)

_SHORTEST_SECONDS = 0.02
_SAME_STROKE_SECONDS = 0.08
_MIDDLE_C = 60
_NEIGHBOURS, _SEMITONES_A_SECOND = 12, 6


def add_note(
    performance: Performance,
    onset: float,
    release: float,
    pitch: int,
    velocity: int | None = None,
    id: int | None = None,
) -> Performance:
    """It takes its nearest neighbour's hand and, by default, velocity. An `id` that is in use is replaced."""
    check_times(performance, [onset, release])
    check_range("pitch", pitch, 0, PITCHES - 1)
    check_range("length in seconds", release - onset, _SHORTEST_SECONDS / 2, np.inf)
    notes = performance.notes
    added = Notes.from_arrays([onset], release, pitch, onset_stated=1, release_stated=1)
    if velocity is None:
        velocity = max(notes.velocity[_neighbours(notes, added)[0]], 1) if len(notes) else added.velocity[0]
    check_range("velocity", velocity, 1, 127)
    if id is None or id in np.asarray(notes.id):
        id = _next_id(notes)
    check_range("id", id, 0, 2**52)
    added = replace(added, velocity=np.array([velocity]), id=np.array([id]))
    return _without_spare(_with_notes(performance, added, added.stated("hand")), added)


def delete_notes(performance: Performance, ids: Sequence[int]) -> Performance:
    """They do not come back at any sensitivity."""
    chosen = _chosen(performance, ids)
    return _without_spare(performance.select(~chosen), performance.notes[chosen])


def move_notes(
    performance: Performance, ids: Sequence[int], seconds: float = 0, semitones: int = 0
) -> Performance:
    """Later and higher. A note that was moved in time is written where it lies."""
    notes, chosen = performance.notes, _chosen(performance, ids)
    check_times(performance, notes.onset[chosen] + seconds)
    check_range("pitch", notes.pitch[chosen] + float(semitones), 0, PITCHES - 1)
    moved = _changed(
        performance,
        chosen,
        onset=notes.onset + seconds,
        release=notes.release + seconds,
        pitch=notes.pitch + semitones,
        confidence=1.0,
        **({"onset_stated": 1} if seconds else {}),
        **({"spelling": UNKNOWN} if semitones % 12 else {}),
    )
    for place in (notes[chosen], moved.notes[chosen]):
        moved = _without_spare(moved, place)
    return _in_order(moved)


def lengthen_notes(performance: Performance, ids: Sequence[int], seconds: float) -> Performance:
    """Or shortens them. Their written values then follow their lengths, whatever the pedal does."""
    notes, chosen = performance.notes, _chosen(performance, ids)
    release = np.maximum(notes.release + seconds, notes.onset + _SHORTEST_SECONDS)
    check_times(performance, release[chosen])
    return _changed(performance, chosen, release=release, release_stated=1, confidence=1.0)


def confirm_notes(performance: Performance, ids: Sequence[int]) -> Performance:
    """They are no longer doubtful, and stay at any sensitivity."""
    return _changed(performance, _chosen(performance, ids), confidence=1.0)


def set_hand(performance: Performance, ids: Sequence[int], hand: int) -> Performance:
    """`RIGHT_HAND` or `LEFT_HAND`."""
    check_range("hand", hand, RIGHT_HAND, LEFT_HAND)
    return _changed(performance, _chosen(performance, ids), hand=hand)


def respell(performance: Performance, ids: Sequence[int], spelling: int) -> Performance:
    """`spelling` is a place on the line of fifths, where C is 0, F sharp is 6 and G flat is -6."""
    chosen = _chosen(performance, ids)
    check_range("spelling", spelling, FLATTEST, SHARPEST)
    if ((7 * spelling - performance.notes.pitch[chosen]) % 12).any():
        raise UsageError("That spelling names another key. Choose notes of one name, or change their pitch.")
    return _changed(performance, chosen, spelling=spelling)


def set_sensitivity(performance: Performance, sensitivity: float) -> Performance:
    """Takes in the spare notes that reach it, and sets aside those that do not and were never edited."""
    check_range("sensitivity", sensitivity, 0, 1)
    notes, spare = performance.notes, performance.spare
    if spare is None:
        raise UsageError("This has no spare notes. Transcribe its recording with keep_spare=True.")
    threshold = adjusted(spare.threshold, sensitivity)
    going = (notes.confidence <= threshold) & (notes.confidence < 1)
    going &= (notes.stated("hand") == UNKNOWN) & (notes.stated("spelling") == UNKNOWN)
    coming = spare.notes.confidence > threshold
    gone, come = replace(notes, hand=performance.hands)[going], spare.notes[coming]
    numbered = replace(come, id=_next_id(notes) + np.arange(len(come)), hand=None)
    return replace(
        _with_notes(performance.select(~going), numbered, come.stated("hand")),
        spare=replace(spare, notes=Notes.join([spare.notes[~coming], gone]), sensitivity=sensitivity),
    )


def _chosen(performance: Performance, ids: Sequence[int]) -> Array:
    """`[notes]` of booleans."""
    chosen = np.isin(np.asarray(performance.notes.id), ids)
    if chosen.sum() < len(set(ids)):
        raise UsageError("A note that was chosen is no longer there. Choose again.")
    return chosen


def _changed(performance: Performance, chosen: Array, **columns: Any) -> Performance:
    notes = performance.notes
    changed = {name: np.where(chosen, values, notes.stated(name)) for name, values in columns.items()}
    known = {name: None if (column == UNKNOWN).all() else column for name, column in changed.items()}
    return replace(performance, notes=replace(notes, **known) if chosen.any() else notes)  # type: ignore[arg-type]


def _with_notes(performance: Performance, added: Notes, estimates: Array) -> Performance:
    """`estimates` are the hands of `added`. One that is `UNKNOWN` is taken from a neighbour."""
    notes, hands = performance.notes, performance.hands
    joined = Notes.join([notes, added])
    if hands is not None:
        by_pitch = np.where(added.pitch < _MIDDLE_C, LEFT_HAND, RIGHT_HAND)
        guesses = hands[_neighbours(notes, added)] if len(notes) else by_pitch
        own = replace(added, hand=np.where(estimates == UNKNOWN, guesses, estimates))
        hands = Notes.join([replace(notes, hand=hands), own]).hand
    return replace(performance, notes=joined, hands=hands)


def _neighbours(notes: Notes, others: Notes) -> Array:
    """`[others]`: the index of the note that is nearest to each in time and pitch."""
    around = nearest(notes.onset, others.onset)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    around = around.clip(0, len(notes) - 1)
    distance = abs(notes.pitch[around] - others.pitch[:, None])
    distance = distance + _SEMITONES_A_SECOND * abs(notes.onset[around] - others.onset[:, None])
    return np.asarray(around[np.arange(len(others)), distance.argmin(axis=1)])


def _without_spare(performance: Performance, settled: Notes) -> Performance:
    """No spare note may bring back a stroke that the user has ruled on."""
    if (spare := performance.spare) is None:
        return performance
    return replace(
        performance, spare=replace(spare, notes=spare.notes.apart_from(settled, _SAME_STROKE_SECONDS))
    )


def _in_order(performance: Performance) -> Performance:
    return performance.select(np.lexsort((performance.notes.pitch, performance.notes.onset)))


def _next_id(notes: Notes) -> int:
    return int(np.asarray(notes.id).max(initial=-1)) + 1
