"""How hard and how long the keys are pressed, how far apart a chord's notes fall, and the pedal."""

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import LEFT_HAND, UNKNOWN
from notewright_plugins.lib.playing.timing import Moments, drift
from notewright_plugins.lib.scores.table import Mark, has

_WIDEST_REACH = 14


def velocities(rows: Array, moments: Moments, begin: Array, full: Array, rng: Rng) -> Array:
    """`full` is the seconds that each note's value lasts."""
    left = rows["hand"] == LEFT_HAND
    top = np.append(np.diff(moments.index) > 0, True) & ~left
    made_up = rng.uniform(50, 75) + top * rng.uniform(0, 16) - left * rng.uniform(0, 12)
    made_up += np.log(full.clip(0.1, 2)) * rng.uniform(-1, 6) + (rows["pitch"] - 64) * rng.uniform(0, 0.35)
    made_up += drift(begin, 7, rng) * rng.uniform(0, 10)
    velocity = np.where(rows["velocity"] > 0, rows["velocity"] + rng.uniform(0, 12), made_up)
    velocity += moments.stress[moments.index] * (rng.exponential(1.5) - 0.4)
    velocity += drift(begin, 2, rng) * rng.uniform(1, 8) + rng.normal(0, rng.uniform(2.5, 8), len(rows))
    return np.asarray(velocity.clip(5, 125))


def pedalling(rows: Array, moments: Moments, times: Array, rng: Rng) -> Array:
    """`[presses, 2]` seconds: as the piece marks it, or changed on some beats and new basses."""
    press = rows["press"][moments.first]
    if (press == UNKNOWN).mean() > 0.8 or rng.random() < 0.3:
        bass = rows["pitch"][moments.first]
        lower = (bass < np.roll(bass, 1) - 2) * 0.6 + (bass < np.roll(bass, -1) - 2) * 0.6
        gaps = np.diff(times, append=times[-1] + 1)
        urge = lower + rng.uniform(0.1, 0.7) * moments.stress + 0.6 * (moments.stress > 0) + gaps.clip(0, 1)
        urge += rng.normal(0, rng.uniform(0.15, 0.5), len(times))
        change = urge >= np.quantile(urge, 1 - min(0.9, np.median(gaps) / rng.uniform(0.5, 2.2)))
        press = np.cumsum(change)
        since = times - np.maximum.accumulate(np.where(change, times, 0))
        dry = (drift(times, 5, rng) > rng.uniform(-1, 2.5)) | (since > np.exp(rng.normal(0.5, 1)))
        press[dry] = UNKNOWN
    edges = np.flatnonzero(np.diff(press, prepend=-1))
    moves = np.append(times[edges], times[-1] + 1.5)
    up = moves[1:] + rng.normal(rng.uniform(-0.08, 0.04), 0.04, len(edges))
    down = moves[:-1] + rng.uniform(0.08, 0.2) * np.exp(rng.normal(0, 0.3, len(edges)))
    down[1:] = np.maximum(down[1:], np.maximum.accumulate(up)[:-1] + 0.03)
    return np.asarray(np.column_stack([down, up])[(press[edges] >= 0) & (up > down + 0.05)])


def holds(rows: Array, begin: Array, full: Array, pedal: Array, learner: bool, rng: Rng) -> Array:
    """Seconds. Keys come up early where the pedal holds their notes, or the touch is detached."""
    count = len(rows)
    if learner and rng.random() < 0.7:
        held = full * rng.uniform(0.75, 1.02) * np.exp(rng.normal(0, rng.uniform(0.02, 0.15), count))
        return np.asarray(np.where(has(rows, Mark.STACCATO), held.clip(0, 0.2), held))
    pedalled = np.searchsorted(pedal[:, 0], begin + 0.25) > np.searchsorted(pedal[:, 1], begin + 0.25)
    chord = np.unique(rows["start"] + rows["hand"] / 977, return_inverse=True)[1]
    urge = 0.8 * drift(begin, 4, rng) + rng.normal(0, 0.55, count)[chord] + rng.normal(0, 0.25, count)
    urge += 0.4 * (rows["hand"] == LEFT_HAND) + 0.9 * pedalled - 0.5 * (full > 0.7) * ~pedalled
    early = (urge > rng.uniform(-0.3, 2.4)) | has(rows, Mark.STACCATO)
    short = rng.uniform(0.035, 0.13) + np.where(pedalled, rng.uniform(0.1, 0.45), 0.12) * full
    held = np.where(early, np.minimum(full, short), full)
    spread = rng.uniform(0.08, 0.42) * (0.45 / (full + 0.2)).clip(0.35, 1.1) ** 0.7
    wobble = spread * (0.7 * rng.standard_normal(count) + 0.7 * rng.standard_normal(count)[chord])
    held *= np.exp(drift(begin, 3, rng) * rng.uniform(0, 0.25) + rng.uniform(-0.35, 0.1) + wobble)
    lingering = rng.random(count) < 0.3 * rng.random() ** 2
    return np.asarray(held + lingering * np.median(full) * rng.exponential(1.0, count))


def asynchrony(rows: Array, moments: Moments, velocity: Array, room: Array, rng: Rng) -> Array:
    """Seconds from each note's moment: loud notes lead, the hands part, and wide chords are rolled."""
    loose, index, count = rng.uniform(0.15, 1), moments.index, len(moments)
    left = rows["hand"] == LEFT_HAND
    shift = (
        rng.normal(0, 0.002 + 0.009 * loose, len(rows)) - (velocity - velocity.mean()) * 0.0007 * rng.random()
    )
    apart = rng.standard_t(4, (count, 2)) * loose * (0.008 + 0.025 * room.clip(0, 0.6))[:, None]
    shift += apart[index, left.astype(int)].clip(-0.15, 0.15)
    height, size = np.arange(len(rows)) - moments.first[index], np.bincount(index)
    wide = moments.count(left & (rows["pitch"] - rows["pitch"][moments.first][index] > _WIDEST_REACH)) > 0
    rolled = (moments.count(has(rows, Mark.ARPEGGIO)) > 0) | (rng.random(count) < 0.025 * loose + 0.7 * wide)
    step = rolled * np.minimum(rng.uniform(0.02, 0.1, count), 0.8 * room / size)
    return np.asarray(shift + step[index] * (height - rng.uniform(0.2, 0.9) * size[index]))
