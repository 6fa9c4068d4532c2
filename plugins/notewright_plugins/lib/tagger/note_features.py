"""What the network sees of each note: its place among those around it, and in the harmony."""

import numpy as np

from notewright.arrays import Array
from notewright_plugins.lib.chords import (
    Chords,
    bands,
    log_seconds,
    moving_mean,
    neighbours,
    running_total,
    touch,
)

_LOOK = np.arange(1, 17)
_INTERVAL_EDGES = np.array([-24.5, -16.5, -12.5, -7.5, -2.5, 2.5, 7.5, 12.5, 16.5, 24.5])
_MEMORY_S = 0.6
_TONAL_SPANS_S = (0.3, 2.5, 12.0)


def note_features(chords: Chords) -> Array:
    """`[notes, features]`, in the order of `chords.notes`."""
    return np.column_stack([column.astype(np.float32) for column in (*_texture(chords), *_tonality(chords))])


def _tonality(chords: Chords) -> list[Array]:
    """The pitch classes around a note, counted up from it; then its own, and those of the passage."""
    notes, times = chords.notes, chords.times
    totals, rows = running_total(chords.chroma), chords.index[:, None]
    shares = []
    for span in _TONAL_SPANS_S:
        around = totals[np.searchsorted(times, times + span)] - totals[np.searchsorted(times, times - span)]
        shares.append(2 * np.sqrt(around.clip(0) / around.sum(axis=1, keepdims=True)))
    above = (notes.pitch[:, None] + np.arange(12)) % 12
    return [*(share[rows, above] for share in shares[:-1]), above == 0, shares[-1][chords.index]]


def _texture(chords: Chords) -> list[Array]:
    notes, index = chords.notes, chords.index
    pitch, time, force = notes.pitch, chords.times[index], touch(notes)
    length = log_seconds(notes.release - notes.onset)
    places = np.arange(len(notes))
    below, above = places - chords.first[index], chords.last[index] - places
    over_bass, under_top = pitch - pitch[chords.first][index], pitch[chords.last][index] - pitch
    step = np.diff(pitch, prepend=pitch[0])
    columns = [
        *((pitch - 60) / 12, np.tanh((pitch - 60) / 5), length, force),
        *((pitch - moving_mean(pitch, reach)) / 8 for reach in (4, 16, 64)),
        *(below == 0, above == 0, below / 2, above / 2),
        *(over_bass / 12, under_top / 12, over_bass > 12, under_top > 12, over_bass == 12, under_top == 12),
        *(step / 12, np.tanh(step / 3), step * (below > 0) / 6),
        log_seconds(np.diff(time, prepend=-np.inf)),
        np.tanh(3 * np.diff(length, prepend=length[0])),
        *((notes.onset - time) * 30, (notes.velocity - 64) / 20, bands(length, -2, 2, 14)),
        log_seconds(notes.next_strike() - notes.onset),
    ]
    for offsets in (_LOOK, -_LOOK):
        interval = neighbours(pitch, offsets) - pitch[:, None]
        delay = np.abs(neighbours(time, offsets) - time[:, None])
        overlap = np.minimum(neighbours(notes.release, offsets), notes.release[:, None]) - np.maximum(
            neighbours(notes.onset, offsets), notes.onset[:, None]
        )
        band = places[:, None] * (len(_INTERVAL_EDGES) + 1) + np.searchsorted(_INTERVAL_EDGES, interval)
        # How much is played, and how much is held at the same time, at each distance in pitch.
        for weight in (np.exp(-delay / _MEMORY_S), np.clip(overlap / 0.1, 0, 1)):
            totals = np.bincount(band.ravel(), weight.ravel(), len(notes) * (len(_INTERVAL_EDGES) + 1))
            columns.append(np.sqrt(totals).reshape(len(notes), -1))
        columns += [interval.max(axis=1) / 16, interval.min(axis=1) / 16]
        # The nearest in pitch and time is probably in the same voice.
        distance = np.abs(interval) + 6 * delay + 99 * (delay == 0)
        voice = places, distance.argmin(axis=1)
        columns += [interval[voice] / 6, log_seconds(delay[voice]), neighbours(force, offsets)[voice]]
    return columns
