"""Targets for every part of a piano performance."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from notewright import Grid, Performance
from notewright.arrays import Array, add_at, namespace
from notewright.data import Label
from notewright.instruments import KEYS, LOWEST_KEY


@dataclass(frozen=True)
class PianoLabels:
    """Onset, velocity, note-end and pedal targets: `[frames, 88]` each, and `pedal` `[frames, 1]`.

    `onset` and `offset` mark the start and the end of a note's sound: 1 in the nearest frame, and less in
    the next nearest. In those two frames `shift` places the onset, from a frame before (0) to a frame
    after (1), and `velocity` is the MIDI velocity over 127; both are 0 elsewhere. `sounding`, `key_down`
    and `pedal` are the share of each frame for which they hold.
    """

    traceable: ClassVar = True
    label_types: ClassVar = {
        "onset": Label("binary", lowest_pitch=LOWEST_KEY, instants=True),
        "shift": Label("value", lowest_pitch=LOWEST_KEY, instants=True),
        "velocity": Label("value", lowest_pitch=LOWEST_KEY, instants=True),
        "offset": Label("binary", lowest_pitch=LOWEST_KEY, instants=True),
        "sounding": Label("binary", lowest_pitch=LOWEST_KEY),
        "key_down": Label("binary", lowest_pitch=LOWEST_KEY),
        "pedal": Label("binary"),
    }

    def missing(self, performance: Performance) -> set[str]:
        """Without pedal, a file's notes may end with the key or with the sound, and nothing tells which."""
        no_pedal = set() if len(performance.pedal) else {"pedal", "key_down", "sounding", "offset"}
        return no_pedal | ({"velocity"} if len(set(performance.notes.velocity.tolist())) == 1 else set())

    def __call__(self, performance: Performance, grid: Grid, frames: int) -> dict[str, Array]:
        notes = performance.notes
        xp = namespace(notes.onset)
        key = xp.clip(notes.pitch - LOWEST_KEY, 0, KEYS - 1)
        played = (notes.velocity > 0) & (key == notes.pitch - LOWEST_KEY)
        onset, release, end = map(grid.frames, (notes.onset, notes.release, performance.sound_ends()))
        keys = _Canvas(frames, KEYS, key, played)
        pedal = _Canvas(frames, 1, xp.zeros(len(performance.pedal), int), True)
        distance = keys.distances(onset)
        onsets_near = xp.maximum(keys.marks(onset, 1), 1)
        labels = {
            "onset": keys.peaks(onset),
            "shift": keys.marks(onset, (distance + 1) / 2) / onsets_near,
            "velocity": keys.marks(onset, notes.velocity / 127) / onsets_near,
            "offset": keys.peaks(end),
            "sounding": keys.spans(onset, end),
            "key_down": keys.spans(onset, xp.minimum(release, end)),
            "pedal": pedal.spans(*grid.frames(performance.pedal).T),
        }
        return {name: xp.clip(label, 0, 1).astype(np.float32) for name, label in labels.items()}


@dataclass(frozen=True)
class _Canvas:
    """Draws events, at fractional frames, into their columns of a `[frames, columns]` array."""

    frames: int
    columns: int
    column: Array
    shown: Any

    def distances(self, times: Array) -> Any:
        """`[2, events]`: each time, less the frame before it and the frame after it."""
        return times % 1 - np.arange(2)[:, None]

    def marks(self, times: Array, values: Any) -> Array:
        """The sums of `values` in the two frames around each time."""
        xp = namespace(times)
        rows = xp.floor(times).astype(int) + np.arange(2)[:, None]
        values = values * self.shown * ((rows >= 0) & (rows < self.frames))
        return add_at((self.frames, self.columns), (xp.clip(rows, 0, self.frames - 1), self.column), values)

    def peaks(self, times: Array) -> Array:
        return self.marks(times, namespace(times).clip(2 - 2 * abs(self.distances(times)), 0, 1))

    def spans(self, starts: Array, ends: Array) -> Array:
        """How much of each frame, which reaches half a hop to each side, the intervals cover."""
        xp = namespace(starts)
        starts, ends = (xp.clip(times + 0.5, 0, self.frames) for times in (starts, ends))
        rises, falls = (self.marks(times, 1 - abs(self.distances(times))) for times in (starts, ends))
        covered: Array = xp.cumsum(rises - falls, axis=0)
        return covered
