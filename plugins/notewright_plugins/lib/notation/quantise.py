"""A performance's notes, moved to the rhythm that a score would show."""

from dataclasses import replace

import numpy as np

from notewright import Performance
from notewright.arrays import Array, nearest
from notewright_plugins.lib.notation.placing import Placement, place
from notewright_plugins.lib.notation.timeline import SHORTEST, is_plain


def quantise(performance: Performance) -> Performance:
    """The performance with onsets and releases on the grid of `performance.metre`, in seconds still.

    Grace notes come in 64th notes before their note, ornaments keep their timing, and swing stays. No note
    is lost, and none overlaps the next of its pitch.
    """
    if not len(notes := performance.notes):
        return performance
    placement = place(performance)
    timeline, starts = placement.timeline, placement.ticks - placement.grace * SHORTEST
    stops = np.where(placement.grace, starts + SHORTEST, _releases(performance, placement))
    onset = timeline.to_seconds(starts)
    length = timeline.to_seconds(stops) - onset
    for figure in placement.figures.values():
        played = notes[np.array(figure.notes)]
        onset[figure.notes] = onset[figure.main] + played.onset - played.onset[0]
        length[figure.notes] = played.release - played.onset
    onset = np.maximum(onset, min(0.0, notes.onset.min(initial=0)))
    release = onset + length

    # Two strokes of one key that meet on one tick cannot both sound, so they stay as they were played.
    moved = replace(notes, onset=onset, release=release)
    _, slot, strokes = np.unique(np.c_[onset, notes.pitch], axis=0, return_inverse=True, return_counts=True)
    clash = (strokes[slot.ravel()] > 1) | (release <= onset)
    moved = replace(
        moved, onset=np.where(clash, notes.onset, onset), release=np.where(clash, notes.release, release)
    )
    moved = replace(moved, release=np.minimum(moved.release, moved.next_strike()))
    return replace(performance, notes=moved).select(np.lexsort((moved.pitch, moved.onset)))


def _releases(performance: Performance, placement: Placement) -> Array:
    """The tick nearest to each release, after its onset: an onset, a beat, or a plain part of a beat."""
    timeline, onsets = placement.timeline, placement.ticks
    plain = np.setdiff1d(np.arange(len(timeline.beats)), timeline.beat_at(onsets[~is_plain(onsets)]))
    steps = (timeline.beats // np.where(timeline.compound, 6, 4))[plain, None] * np.arange(6)
    parts = timeline.ticks[plain, None] + np.minimum(steps, timeline.beats[plain, None])
    grid = np.unique(np.concatenate([onsets, timeline.ticks, parts.ravel()]))
    earliest = np.searchsorted(grid, onsets, side="right")
    return np.asarray(
        grid[
            np.maximum(nearest(grid, timeline.to_ticks(performance.notes.release)), earliest).clip(
                max=len(grid) - 1
            )
        ]
    )
