"""A performance as a standard MIDI file for acoustic grand piano."""

from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.instruments import PEDAL_DOWN, SUSTAIN
from notewright.io.midi.tempo import TempoMap
from notewright.io.midi.track import OWN_TEXT
from notewright.performance import LEFT_HAND, RIGHT_HAND, Performance

_RESOLUTIONS = (960, 480, 240)
_PRETTY_MIDI_MOST_TICKS = 10_000_000
# The order within a tick: the pedal catches the keys released there, and a key is up before it is struck.
_PEDAL, _RELEASE, _STRIKE = range(3)


def encode_midi(
    performance: Performance,
    *,
    tempo_map: TempoMap | None = None,
    marks: Iterable[tuple[float, str, Mapping[str, Any]]] = (),
    hand_tracks: bool = False,
    lengthen: bool = False,
    shortest_lift: float = 0.0,
    restrike_gap: float = 0.0,
) -> bytes:
    """A type 1 file: a track of tempos and marks, then the notes with the pedals as controllers.

    tempo_map: the default is a steady 120 BPM.
    marks: meta events such as signatures, each its seconds with mido's name and attributes for it.
    hand_tracks: a track and a channel for each of `performance.hands`, both with the pedals.
    lengthen: notes last as long as they sound, and no sustain pedal is written.
    shortest_lift: the sustain pedal rises early where it would stay up for fewer seconds.
    restrike_gap: a key rises early where it would stay up for fewer seconds, but by half the note at most.
    """
    import mido

    clock = tempo_map or TempoMap(finest_resolution(TempoMap(1).ticks(performance.duration + 1)))
    hands = performance.hands if hand_tracks else None
    keys = _key_events(performance, clock, lengthen, restrike_gap, hands)
    moves = np.zeros((0, 3)) if performance.controls is None else performance.controls
    ticked = np.column_stack(
        [clock.ticks(moves[:, 0]), np.full(len(moves), _PEDAL), moves[:, 1:].astype(int)]
    )
    pedals = ticked[ticked[:, 2] != SUSTAIN]
    if not lengthen:
        presses = _presses(performance.pedal, clock, shortest_lift)
        pedals = np.concatenate([pedals, _sustain_events(presses, ticked[ticked[:, 2] == SUSTAIN])])
    parts = {"Piano": keys}
    if hands is not None:
        hand = hands[keys[:, -1]]
        parts = {"Right hand": keys[hand == RIGHT_HAND], "Left hand": keys[hand == LEFT_HAND]}
    tracks: list[Iterable[Any]] = [_conductor_track(clock, marks, performance.source.title)]
    for channel, (name, part) in enumerate(parts.items()):
        tracks.append(_piano_track(name, channel, np.concatenate([pedals, part[:, :-1]])))
    file = BytesIO()
    mido.MidiFile(ticks_per_beat=clock.ticks_per_quarter, charset="utf-8", tracks=tracks).save(file=file)
    return file.getvalue()


def finest_resolution(quarters: Any) -> int:
    """Ticks to a quarter note for a file of so many: 960, or fewer where other programs would refuse it."""
    return next((one for one in _RESOLUTIONS if one * quarters < _PRETTY_MIDI_MOST_TICKS), _RESOLUTIONS[-1])


def _key_events(
    performance: Performance, clock: TempoMap, lengthen: bool, gap: float, hands: Array | None
) -> Array:
    """`[events, 5]`: tick, kind, pitch, velocity and the note's index. No key is down twice at once."""
    notes = performance.notes
    release = performance.sound_ends() if lengthen else notes.release
    if gap:
        restrike = notes.next_strike()
        halfway = (notes.onset + np.minimum(release, restrike)) / 2
        release = np.minimum(release, np.maximum(restrike - gap, halfway))
    down: Array = clock.ticks(notes.onset)
    up: Array = np.maximum(clock.ticks(release), down + 1)
    order: Array = np.lexsort((up, down, notes.pitch))
    down, up, pitch = down[order], up[order], notes.pitch[order]
    latest: Array = down[1:]
    if hands is not None:  # An instrument that hears all channels as one takes a tick's tracks in any order.
        latest = latest - ((np.diff(hands[order]) != 0) & (np.diff(down) > 1))
    up[:-1] = np.where(pitch[1:] == pitch[:-1], np.minimum(up[:-1], latest), up[:-1])
    velocity = notes.velocity[order].clip(1, 127)
    strikes = np.stack(np.broadcast_arrays(down, _STRIKE, pitch, velocity, order), axis=1)
    releases = np.stack(np.broadcast_arrays(up, _RELEASE, pitch, 0, order), axis=1)
    playable = (up > down) & (pitch >= 0) & (pitch <= 127)
    return np.concatenate([strikes[playable], releases[playable]]).astype(np.int64)


def _presses(pedal: Array, clock: TempoMap, shortest_lift: float) -> Array:
    """`[presses, 2]` ticks. A press that leaves no room for the lift after it is left out."""
    down, up = pedal.T
    presses = clock.ticks(
        np.stack([down, np.minimum(up, np.append(down[1:], np.inf) - shortest_lift)], axis=1)
    )
    return presses[presses[:, 1] > presses[:, 0]]


def _sustain_events(presses: Array, depths: Array) -> Array:
    """`[events, 4]`: tick, kind, controller and value. `depths` are kept where they agree with `presses`."""
    ticks = presses.ravel()
    edges = np.stack(np.broadcast_arrays(ticks, _PEDAL, SUSTAIN, np.resize([127, 0], len(ticks))), axis=1)
    depths = depths[np.searchsorted(ticks, depths[:, 0], side="right") % 2 == (depths[:, 3] >= PEDAL_DOWN)]
    stated = np.isin(ticks, depths[:, 0]) & (np.diff(ticks, append=-1) != 0)
    return np.concatenate([edges[~stated], depths])


def _conductor_track(
    clock: TempoMap, marks: Iterable[tuple[float, str, Mapping[str, Any]]], title: str
) -> list[Any]:
    from mido import MetaMessage

    tempos = zip(clock.changes.tolist(), clock.tempos.tolist(), strict=True)
    events = [(int(clock.ticks(seconds)), kind, attributes) for seconds, kind, attributes in marks]
    if events:
        events.insert(0, (0, "text", {"text": OWN_TEXT}))
    events += [(tick, "set_tempo", {"tempo": round(tempo)}) for tick, tempo in tempos]
    if title:
        events.insert(0, (0, "track_name", {"name": title.encode(errors="replace").decode()}))
    events.sort(key=lambda event: event[0])
    deltas = np.diff([tick for tick, _, _ in events], prepend=0).tolist()
    timed = zip(deltas, events, strict=True)
    return [MetaMessage(kind, time=delta, **attributes) for delta, (_, kind, attributes) in timed]


def _piano_track(name: str, channel: int, events: Array) -> Iterator[Any]:
    """One message at a time: all of a long piece's at once would take more memory than its transcription."""
    from mido import Message, MetaMessage

    events = events[np.lexsort((events[:, 1], events[:, 0]))]
    events[:, 0] = np.diff(events[:, 0], prepend=0)
    yield from (MetaMessage("track_name", name=name), Message("program_change", channel=channel, program=0))
    for delta, kind, number, value in map(np.ndarray.tolist, events):
        if kind == _PEDAL:
            yield Message(
                "control_change", skip_checks=True, channel=channel, control=number, value=value, time=delta
            )
        else:
            action = "note_on" if kind == _STRIKE else "note_off"
            yield Message(action, skip_checks=True, channel=channel, note=number, velocity=value, time=delta)
