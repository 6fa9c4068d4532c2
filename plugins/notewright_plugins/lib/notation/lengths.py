"""Where each note of one hand ends as written: at a later onset, or before a rest."""

from typing import NamedTuple

import numpy as np

from notewright import Notes, Performance
from notewright.arrays import Array, nearest
from notewright.performance import UNKNOWN
from notewright_plugins.lib.notation.placing import Placement, exact_ticks
from notewright_plugins.lib.notation.timeline import QUARTER, is_plain
from notewright_plugins.lib.notation.tuplets import cells
from notewright_plugins.lib.tagger.classes import VALUES, Ending, beat_ticks

_LATER_ONSETS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16])
_VALUES = (QUARTER * np.array([1 / 8, 1 / 4, 1 / 3, 1 / 2, 3 / 4, 1, 1.5, 2, 3, 4, 6, 8])).round().astype(int)
_ENDING_WEIGHT = 0.5
_FLOOR, _LEGATO_FLOOR, _ENDING_FLOOR = -7.0, -4.0, -4.0
_HELD_WEIGHT, _OVERLAP_SECONDS = 3.0, 0.08
_REST_COST, _HOLD_COST, _SPLIT_COST, _TIE_COST = 0.2, 1.5, 1.2, 0.3
_ODD_VALUE_COST, _SHORT_REST_COST, _BLUR_COST = 1.5, 1.5, 10.0
_EXACT_GAIN, _FORBIDDEN = 30.0, -1e4


class Ends(NamedTuple):
    """`[notes]` of ticks. A chord's `stops` have at most two values, and its `shared` is the best for all."""

    stops: Array
    shared: Array


def find_ends(performance: Performance, placement: Placement, own: Array) -> Ends:
    """For the full notes `own` of one hand, sorted by tick."""
    timeline, ticks = placement.timeline, placement.ticks[own]
    starts, first, chord = np.unique(ticks, return_index=True, return_inverse=True)
    meant = _meant(performance, placement, own)
    longest = np.maximum.reduceat(meant, first)
    shortest = np.minimum.reduceat(np.where(meant == UNKNOWN, longest[chord], meant), first)
    later = np.append(starts, timeline.ticks[-1]).take(
        np.arange(len(starts))[:, None] + _LATER_ONSETS, mode="clip"
    )
    beats = timeline.ticks.take(timeline.beat_at(starts)[:, None] + [1, 2], mode="clip")
    lines = timeline.barlines.take(timeline.bar_at(starts)[:, None] + [1, 2], mode="clip")
    stops = np.column_stack([later, beats, lines, starts[:, None] + _VALUES, longest, shortest])
    stops = np.where(stops > starts[:, None], stops, beats[:, :1]).clip(max=timeline.ticks[-1])

    scores = _heard(placement, own, chord, starts, stops) + _held(performance, placement, own, stops[chord])
    scores -= _BLUR_COST * (_blurred(performance, own, first)[:, None] & (stops > stops[:, :1]))[chord]
    scores += _EXACT_GAIN * (stops[chord] == meant[:, None])
    if (by_hand := performance.notes.stated("release_stated")[own] != UNKNOWN).any():
        scores[by_hand] = _as_stated(performance.notes[own[by_hand]], placement, stops[chord[by_hand]])
    # The last notes fill their bar if they sound through half of what is left, and add no other.
    closing = timeline.barlines[timeline.bar_at(placement.ticks.max()) + 1]
    rings = performance.sound_ends()[own] > timeline.to_seconds((placement.ticks.max() + closing) / 2)
    scores += (
        _EXACT_GAIN / 2 * (rings & ~by_hand & (ticks == starts[-1]))[:, None] * (stops[chord] == closing)
    )
    last = np.where(np.logical_or.reduceat(by_hand, first), timeline.ticks[-1], np.maximum(longest, closing))
    allowed = _writable(placement, starts, stops) & (stops <= last[:, None])
    ones = np.ones(len(own))
    written = Notes(ticks, ticks, performance.notes.pitch[own], ones, ones)
    restruck = stops[chord] > written.next_strike()[:, None]
    scores[~allowed[chord] | restruck] = _FORBIDDEN

    rows, best = np.arange(len(own)), np.add.reduceat(scores, first).argmax(axis=1)[chord]
    gains = (scores - scores[rows, best][:, None]).clip(0)
    totals = np.add.reduceat(gains, first)
    other = totals.argmax(axis=1)[chord]
    parted = (totals.max(axis=1) > _SPLIT_COST)[chord] & (gains[rows, other] > 0)
    return Ends(stops[chord, np.where(parted, other, best)], stops[chord, best])


def _as_stated(notes: Notes, placement: Placement, stops: Array) -> Array:
    """`[notes, candidates]`: the nearer to the release that the user set, the better."""
    miss = abs(placement.timeline.to_seconds(stops) - notes.release[:, None])
    return np.asarray(-_EXACT_GAIN * miss.argsort(axis=1).argsort(axis=1))


def _meant(performance: Performance, placement: Placement, own: Array) -> Array:
    """`[notes]`: the tick on which a sequencer ends each, or `UNKNOWN`."""
    if not placement.sequenced:
        return np.full(len(own), UNKNOWN)
    release, ticks = performance.notes.release[own], placement.ticks[own]
    meant = exact_ticks(placement.timeline, release)
    meant[(meant <= ticks) | np.isin(own, list(placement.figures))] = UNKNOWN
    if performance.notes.voice is None:  # A gate time may end a note on some fine division by chance.
        meant[(exact_ticks(placement.timeline, release, (2, 3)) == UNKNOWN) & ~np.isin(meant, ticks)] = (
            UNKNOWN
        )
    return meant


def _heard(placement: Placement, own: Array, chord: Array, starts: Array, stops: Array) -> Array:
    """`[notes, candidates]`: the network's log odds, less a price for what is harder to read.

    Its values go with its own reading of the rhythm. Its endings hold where the notes were placed otherwise.
    """
    timeline, tags = placement.timeline, placement.tags
    bar, beat = timeline.bar_at(starts), timeline.beat_at(starts)
    scale = np.array([beat_ticks(signature) for signature in timeline.signatures])[bar] / timeline.beats[beat]
    length = (stops - starts[:, None]) * scale[:, None]
    value, ending = nearest(VALUES[1:], length) + 1, np.sign(stops - stops[:, :1]) + Ending.AT
    costs = _REST_COST * (ending == Ending.BEFORE) + _HOLD_COST * (ending == Ending.AFTER)
    costs += _SHORT_REST_COST * (
        (ending == Ending.BEFORE)
        & ((stops[:, :1] - stops < QUARTER / 2) | (stops - starts[:, None] < QUARTER / 2))
    )
    costs += _ODD_VALUE_COST * (abs(VALUES[value] / length - 1) > 0.07)
    costs += _TIE_COST * (stops > timeline.barlines[bar + 1, None])
    floor = np.where(ending == Ending.AT, _LEGATO_FLOOR, _FLOOR)[chord]
    values = np.maximum(np.take_along_axis(tags.log("length")[own], value[chord], axis=1), floor)
    endings = np.take_along_axis(tags.log("ending")[own], ending[chord], axis=1).clip(_ENDING_FLOOR)
    return np.asarray(values + _ENDING_WEIGHT * endings - costs[chord])


def _held(performance: Performance, placement: Placement, own: Array, stops: Array) -> Array:
    """`[notes, candidates]`: a price for each value that the key outlasts, unless the pedal is down."""
    notes, start = performance.notes[own], placement.timeline.to_seconds(placement.ticks[own])
    written = placement.timeline.to_seconds(stops) - start[:, None]
    excess = np.log(
        (notes.release - notes.onset + _OVERLAP_SECONDS)[:, None] / (written + 2 * _OVERLAP_SECONDS)
    )
    downs, ups = performance.pedal.T
    pedalled = np.searchsorted(downs, notes.release) > np.searchsorted(ups, notes.release - _OVERLAP_SECONDS)
    return np.asarray(-_HELD_WEIGHT * excess.clip(0, 1) * ~pedalled[:, None])


def _blurred(performance: Performance, own: Array, first: Array) -> Array:
    """`[chords]`: whether the next two run into those after them as well, as ringing notes seem to."""
    onset, release = (
        performance.notes.onset[own[first]],
        np.minimum.reduceat(performance.notes.release[own], first),
    )
    rings = np.append(release[:-1] > onset[1:] + 2 * _OVERLAP_SECONDS, [False] * 3)
    return np.asarray(rings[:-2] & rings[1:-1] & rings[2:])


def _writable(placement: Placement, starts: Array, stops: Array) -> Array:
    """`[chords, candidates]`: whether each lies on the division that the hand's onsets give its cell."""
    cell, length = cells(placement.timeline, starts)
    known, first = np.unique(cell, return_index=True)
    units = np.gcd(np.gcd.reduceat(starts - cell, first), length[first])
    cell, length = cells(placement.timeline, stops)
    index = np.searchsorted(known, cell).clip(max=len(known) - 1)
    unit = np.where(known[index] == cell, units[index], length)
    finer = np.gcd(unit, length // np.where(stops - starts[:, None] <= length, 4, 2))
    fine = (stops - cell) % np.where(is_plain(unit) & is_plain(finer), finer, unit) == 0
    # Between halves in twos and in threes, only the onsets are safe.
    return np.asarray((fine & (unit * 16 >= length)) | (stops == cell) | np.isin(stops, starts))
