"""What the network sees of each chord. Nothing here depends on the key."""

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

_LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16])
_LOOK = np.arange(1, 25)
_HARMONY_SPANS_S = (0.3, 0.7, 1.5, 3.0)
_PULSES_S = np.geomspace(0.2, 4.5, 28)


def chord_features(chords: Chords, pedal: Array) -> Array:
    """`[chords, features]`: timing, weight, voice leading, repetition, harmony, pulse and pedal."""
    times = chords.times
    groups = (
        _timing(times),
        _weight(chords, times),
        _voices(chords, times),
        _repetition(chords),
        _harmony(chords, times),
        _pulses(times, accents_of(chords)),
        _pedalling(times, pedal),
    )
    return np.column_stack([column.astype(np.float32) for group in groups for column in group])


def accents_of(chords: Chords) -> Array:
    """`[chords]`, about 1 on average: long, low, loud and full chords stand out."""
    notes = chords.notes
    lengths = np.sqrt(np.clip(notes.release - notes.onset, 0.05, 1.5))
    accents = chords.total(lengths * np.exp(0.25 * touch(notes) + (60 - notes.pitch) / 40))
    return np.asarray(accents / moving_mean(accents, 16))


def _timing(times: Array) -> list[Array]:
    before, after = np.diff(times, prepend=-np.inf), np.diff(times, append=np.inf)
    gap = log_seconds(after)
    contrast = gap - log_seconds(before)
    near = bands(log_seconds(before), -1.8, 1.8, 20), bands(contrast, -1.1, 1.1, 17)
    pace = moving_mean(gap, 8)
    return [gap, contrast, np.tanh(6 * contrast), *near, pace, 2 * (gap - pace), moving_mean(gap, 64)]


def _weight(chords: Chords, times: Array) -> list[Array]:
    notes, first, last = chords.notes, chords.first, chords.last
    force, length = touch(notes), log_seconds(notes.release - notes.onset)
    gap = log_seconds(np.diff(times, append=np.inf))
    releases = np.sort(notes.release)
    held = (first - np.searchsorted(releases, times + 0.06)).clip(0)
    lifted = np.searchsorted(releases, times + 0.06) - np.searchsorted(releases, times - 0.1)
    lengths = np.column_stack([length[first], length[last], chords.most(length)])
    return [
        np.log(chords.size),
        np.log(chords.size / moving_mean(chords.size, 8)) * 2,
        np.log(accents_of(chords)),
        *(force[first], force[last], chords.most(force)),
        *(lengths, lengths - gap[:, None]),
        *(np.log1p(held), np.log1p(lifted)),
        (chords.most(notes.onset) + chords.most(-notes.onset)) * 20,
    ]


def _voices(chords: Chords, times: Array) -> list[Array]:
    """How the outer notes move, and for how long each stays the last word in its register."""
    columns = []
    for place, outwards in ((chords.first, -1), (chords.last, 1)):
        pitch = chords.notes.pitch[place]
        step = np.diff(pitch, prepend=pitch[0])
        columns += [(pitch - 60) / 16, (pitch - moving_mean(pitch, 8)) / 8, np.tanh(step / 3), step / 16]
        columns += [step == 0, abs(step) == 1, abs(step) == 2, step % 12 == 5, step % 12 == 7]
        for offsets in (_LOOK, -_LOOK):
            beyond = (neighbours(pitch, offsets) - pitch[:, None]) * outwards
            for reached in (beyond >= 0, beyond >= -4):
                reached[:, -1] = True
                other = np.arange(len(times)) + offsets[reached.argmax(axis=1)]
                columns.append(log_seconds(np.abs(times.take(other, mode="clip") - times)))
    return columns


def _repetition(chords: Chords) -> list[Array]:
    """Likeness to earlier chords, which shows how long a figure is."""
    pitch = chords.notes.pitch
    classes = np.bitwise_or.reduceat(1 << (pitch % 12), chords.first)[:, None]
    earlier = neighbours(classes[:, 0], -_LAGS)
    columns = [np.bitwise_count(classes & earlier) / np.bitwise_count(classes | earlier)]
    for outer in (pitch[chords.first], pitch[chords.last]):
        step = np.tanh(np.diff(outer, prepend=outer[0]) / 4)
        columns.append(1 - np.abs(neighbours(step, -_LAGS[1:]) - step[:, None]))
    return columns


def _harmony(chords: Chords, times: Array) -> list[Array]:
    """Whether the harmony changes at a chord, and how well the chord fits what is around it."""
    notes, places = chords.notes, np.arange(len(chords))
    totals = running_total(chords.chroma)

    def direction(vectors: Array) -> Array:
        return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-6)[:, None])

    own, bass, top = direction(chords.chroma), notes.pitch[chords.first] % 12, notes.pitch[chords.last] % 12
    columns = []
    for span in _HARMONY_SPANS_S:
        start = np.minimum(np.searchsorted(times, times - span), places - 1).clip(0)
        before = direction(totals[:-1] - totals[start])
        after = direction(totals[np.searchsorted(times, times + span)] - totals[:-1])
        change = 1 - np.vecdot(before, after)
        columns += [2 * change, 5 * (change - moving_mean(change, 6))]
        columns += [2 * np.vecdot(own, before), 2 * np.vecdot(own, after)]
    around = direction(totals[np.searchsorted(times, times + 8)] - totals[np.searchsorted(times, times - 8)])
    return columns + [3 * around[places, note % 12] for note in (bass, bass + 7, bass + 5, top)]


def _pulses(times: Array, accents: Array) -> list[Array]:
    """For pulses of many lengths: how well the accents nearby agree with one that falls on this chord."""
    angles = (times[:, None] / _PULSES_S % 1 * 2 * np.pi).astype(np.float32)
    turns = np.cos(angles) + 1j * np.sin(angles)
    totals, masses = running_total(turns * accents[:, None]), running_total(accents)
    start, end = (np.searchsorted(times, times + side * _PULSES_S[:, None]).T for side in (-2.5, 2.5))
    pulse = np.arange(len(_PULSES_S))
    agreement = (totals[end, pulse] - totals[start, pulse]) * turns.conj()
    return [3 * (agreement.real - accents[:, None]) / (masses[end] - masses[start])]


def _pedalling(times: Array, pedal: Array) -> list[Array]:
    """A pianist lifts the pedal with a new harmony, and presses it again just after."""
    downs, ups = pedal.T
    borders = np.concatenate([[times[0] - 0.2], (times[1:] + times[:-1]) / 2, [times[-1] + 0.2]])
    lifts, presses = (np.diff(np.searchsorted(edges, borders)) > 0 for edges in (ups, downs - 0.12))
    return [lifts, presses, np.searchsorted(downs, times) > np.searchsorted(ups, times)]
