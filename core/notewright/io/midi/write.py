"""A performance as a standard MIDI file for acoustic grand piano, on channel 1."""

from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from typing import Any

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.tempo import TempoMap
from notewright.performance import LEFT_HAND, RIGHT_HAND, Performance

DAMPING_SECONDS = 0.05
"""A shorter lift of the pedal does not damp the strings of some instruments."""

_SUSTAIN = 64
_PRETTY_MIDI_MOST_TICKS = 10_000_000
# The order within a tick: the pedal catches the keys released there, and a key is up before it is struck.
_PEDAL, _RELEASE, _STRIKE = range(3)


def encode_midi(
    performance: Performance,
    *,
    tempo_map: TempoMap | None = None,
    marks: Iterable[tuple[int, str, Mapping[str, Any]]] = (),
    hand_tracks: bool = False,
    lengthen: bool = False,
    shortest_lift: float = 0.0,
) -> bytes:
    """A type 1 file: a track of tempos and marks, then the notes with the pedal as controller 64.

    tempo_map: the default is a steady 120 BPM.
    marks: meta events such as signatures, each a tick with mido's name and attributes for it.
    hand_tracks: a track for each of `performance.hands`, both with the pedal.
    lengthen: notes last as long as they sound, and no pedal is written.
    shortest_lift: the pedal rises early where it would stay up for fewer seconds; see `DAMPING_SECONDS`.
    """
    import mido

    clock = tempo_map or _steady_tempo(performance.duration)
    keys = _key_events(performance, clock, lengthen)
    pedal = _pedal_events(performance.pedal[:0] if lengthen else performance.pedal, clock, shortest_lift)
    parts = {"Piano": keys}
    if hand_tracks and performance.hands is not None:
        hands = performance.hands[keys[:, -1]]
        parts = {"Right hand": keys[hands == RIGHT_HAND], "Left hand": keys[hands == LEFT_HAND]}
    tracks: list[Iterable[Any]] = [_conductor_track(clock, marks, performance.source.title)]
    tracks += [_piano_track(name, np.concatenate([pedal, part[:, :-1]])) for name, part in parts.items()]
    file = BytesIO()
    mido.MidiFile(ticks_per_beat=clock.ticks_per_quarter, charset="utf-8", tracks=tracks).save(file=file)
    return file.getvalue()


def _steady_tempo(duration: float) -> TempoMap:
    """Ticks of half a millisecond, or coarser where other programs would refuse so many."""
    clocks = [TempoMap(resolution) for resolution in (960, 480, 240)]
    return next((one for one in clocks if one.ticks(duration + 1) < _PRETTY_MIDI_MOST_TICKS), clocks[-1])


def _key_events(performance: Performance, clock: TempoMap, lengthen: bool) -> Array:
    """`[events, 5]`: tick, kind, pitch, velocity and the note's index. No key is down twice at once."""
    notes = performance.notes
    down = clock.ticks(notes.onset)
    up = np.maximum(clock.ticks(performance.sound_ends() if lengthen else notes.release), down + 1)
    order = np.lexsort((up, down, notes.pitch))
    down, up, pitch = down[order], up[order], notes.pitch[order]
    up[:-1] = np.where(pitch[1:] == pitch[:-1], np.minimum(up[:-1], down[1:]), up[:-1])
    velocity = notes.velocity[order].clip(1, 127)
    strikes = np.stack(np.broadcast_arrays(down, _STRIKE, pitch, velocity, order), axis=1)
    releases = np.stack(np.broadcast_arrays(up, _RELEASE, pitch, 0, order), axis=1)
    playable = (up > down) & (pitch >= 0) & (pitch <= 127)
    return np.concatenate([strikes[playable], releases[playable]]).astype(np.int64)


def _pedal_events(pedal: Array, clock: TempoMap, shortest_lift: float) -> Array:
    """`[events, 4]`: tick, kind, controller and value."""
    down, up = pedal.T
    early = np.minimum(up, np.append(down[1:], np.inf) - shortest_lift)
    presses = clock.ticks(np.stack([down, np.where(early > down, early, up)], axis=1))
    ticks = presses[presses[:, 1] > presses[:, 0]].ravel()
    return np.stack(np.broadcast_arrays(ticks, _PEDAL, _SUSTAIN, np.resize([127, 0], len(ticks))), axis=1)


def _conductor_track(
    clock: TempoMap, marks: Iterable[tuple[int, str, Mapping[str, Any]]], title: str
) -> list[Any]:
    from mido import MetaMessage

    tempos = zip(clock.changes.tolist(), clock.tempos.tolist(), strict=True)
    events = [*marks, *((tick, "set_tempo", {"tempo": round(tempo)}) for tick, tempo in tempos)]
    if title:
        events.insert(0, (0, "track_name", {"name": title.encode(errors="replace").decode()}))
    events.sort(key=lambda event: event[0])
    deltas = np.diff([tick for tick, _, _ in events], prepend=0).tolist()
    timed = zip(deltas, events, strict=True)
    return [MetaMessage(kind, time=delta, **attributes) for delta, (_, kind, attributes) in timed]


def _piano_track(name: str, events: Array) -> Iterator[Any]:
    """One message at a time: all of a long piece's at once would take more memory than its transcription."""
    from mido import Message, MetaMessage

    events = events[np.lexsort((events[:, 1], events[:, 0]))]
    events[:, 0] = np.diff(events[:, 0], prepend=0)
    yield from (MetaMessage("track_name", name=name), Message("program_change", program=0))
    for delta, kind, number, value in map(np.ndarray.tolist, events):
        if kind == _PEDAL:
            yield Message("control_change", skip_checks=True, control=number, value=value, time=delta)
        else:
            action = "note_on" if kind == _STRIKE else "note_off"
            yield Message(action, skip_checks=True, note=number, velocity=value, time=delta)
