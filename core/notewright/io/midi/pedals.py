"""The pedals of a MIDI file's chosen parts, in ticks."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.instruments import PEDAL_DOWN, PEDALS, SUSTAIN
from notewright.io.midi.parts import Part
from notewright.io.midi.track import CHANNELS, DRUM_CHANNEL, RESET_CONTROLLERS, Track, in_order

_FEWEST_MOVES = 5
_MOST_HIDDEN_PRESSES = 3
_log = logging.getLogger(__name__)


def pedal_moves(tracks: Sequence[Track], parts: Sequence[Part], path: Path, invert: bool) -> Array:
    """`[moves, 3]` of tick, controller and depth. `invert` turns the sustain pedal over.

    Each channel has its own pedals, and the piano's are as deep as the deepest. A channel without notes
    counts only for a pedal that those with notes do not move. What is left down rises at the end.
    """
    sounding = {DRUM_CHANNEL, *(channel for track in tracks for channel in track.channels)}
    played = {part.channel for part in parts}
    tables = []
    for index, track in enumerate(tracks):
        others = set(track.channels) - {part.channel for part in parts if part.track == index}
        tables.append(track.controls[~np.isin(track.controls[:, -1], [*others, *sounding - played])])
    controls = in_order(tables)
    notes = np.concatenate([tracks[0].notes[:0], *(part.notes for part in parts)])
    last = max(controls[:, 0].max(initial=0), notes[:, 1].max(initial=0))
    moves = []
    note_counts = np.bincount(notes[:, -1], minlength=CHANNELS)
    for pedal in PEDALS:
        moved, reset = controls[:, 1] == pedal, controls[:, 1] == RESET_CONTROLLERS
        depth = np.where(reset, 0, 127 - controls[:, 2] if invert and pedal == SUSTAIN else controls[:, 2])
        with_notes = np.isin(controls[:, -1], list(played))
        counted = (moved | reset) & (with_notes | ~(moved & with_notes & (depth > 0)).any())
        ticks, channel = controls[counted, 0], controls[counted, -1]
        depth = _deepest(_without_stuck(depth[counted], channel, note_counts), channel)
        if pedal == SUSTAIN and not invert and _looks_inverted(ticks, depth, notes[:, 0]):
            _log.warning(
                "%s: the sustain pedal is down at rest, so it may be wired the wrong way round. "
                "--invert-pedal turns it over.",
                path,
            )
        ticks, depth = np.append(ticks, last), np.append(depth, 0)
        moves.append(
            np.stack(np.broadcast_arrays(ticks, pedal, depth), axis=1)[np.diff(depth, prepend=0) != 0]
        )
    return in_order(moves)


def presses(moves: Array) -> Array:
    """`[presses, 2]` ticks of the sustain pedal."""
    ticks, _, depth = moves[moves[:, 1] == SUSTAIN].T
    spans: Array = ticks[np.diff(depth >= PEDAL_DOWN, prepend=False)].reshape(-1, 2)
    return spans[spans[:, 1] > spans[:, 0]]


def _without_stuck(depth: Array, channel: Array, note_counts: Array) -> Array:
    """With 0 wherever a channel's pedal stays down through several presses of the one with most notes."""
    down = depth >= PEDAL_DOWN
    pedalled = np.flatnonzero(np.bincount(channel[down]))
    if len(pedalled) < 2:
        return depth
    main = pedalled[note_counts[pedalled].argmax()]
    own = np.flatnonzero(channel == main)
    main_presses = own[np.diff(down[own], prepend=False) & down[own]]
    depth = depth.copy()
    for one in pedalled[pedalled != main]:
        own = np.flatnonzero(channel == one)
        changed = np.diff(down[own], prepend=False)
        hidden = np.diff(np.searchsorted(main_presses, [0, *own[changed], len(depth)]))
        depth[own[down[own] & (hidden[changed.cumsum()] > _MOST_HIDDEN_PRESSES)]] = 0
    return depth


def _deepest(depth: Array, channel: Array) -> Array:
    """After each event, the greatest of the channels' latest depths."""
    deepest, numbers = np.zeros_like(depth), np.arange(1, len(depth) + 1)
    for one in np.flatnonzero(np.bincount(channel)):
        latest = np.maximum.accumulate(numbers * (channel == one))
        deepest = np.maximum(deepest, np.append(0, depth)[latest])
    return deepest


def _looks_inverted(ticks: Array, depth: Array, onsets: Array) -> bool:
    """Whether the pedal rests down both before the music and after it, where a foot would leave it up."""
    down = depth >= PEDAL_DOWN
    changes = ticks[np.diff(down, prepend=False)]
    if not len(onsets) or len(changes) < _FEWEST_MOVES or not down[-1] or changes[-1] <= onsets.max():
        return False
    first = np.searchsorted(ticks, onsets.min(), side="right")
    if first and down[first - 1]:  # A foot, too, may go down just before the first note.
        return bool(changes[changes <= onsets.min()][-1] <= onsets.min() / 2)
    return bool(depth[first] == 0)  # A pedal that says nothing until it is touched opens with a lift.
