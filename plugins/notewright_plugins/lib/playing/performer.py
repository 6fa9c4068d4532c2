"""A table of written notes as a performance that knows what each note stands for."""

from dataclasses import replace

import numpy as np

from notewright.arrays import Array, Rng
from notewright.data import NoteExample
from notewright.performance import LEFT_HAND, ORNAMENTS, UNKNOWN, Notes, Performance
from notewright_plugins.lib.chords import Chords
from notewright_plugins.lib.playing import touch
from notewright_plugins.lib.playing.timing import Moments, play_moments
from notewright_plugins.lib.scores.table import Mark, has
from notewright_plugins.lib.tagger.classes import Role

# The steps of the scale that each of `ORNAMENTS` but the trill goes through.
_FIGURES = {1: (0, -1, 0), 2: (0, 1, 0), 3: (1, 0, -1, 0), 4: (-1, 0, 1, 0)}
_ORNAMENT_CHANCES = 0.4, 0.2, 0.25, 0.15, 0
_STROKE = np.dtype(
    [("row", int), ("onset", float), ("held", float), ("pitch", int), ("velocity", float), ("role", int)]
)
_SHORTEST_S = 0.02


def perform(rows: Array, rng: Rng, learner: bool = False, transcribed: bool = False) -> NoteExample:
    """In the order of `Chords`, with the annotations `written` (a row), `role` and `pace`."""
    moments = Moments.of(rows)
    times, pace = play_moments(rows, moments, learner, rng)
    begin, value = times[moments.index], np.where(rows["length"] > 0, rows["length"], rows["held"].clip(0))
    ends = (
        np.append(moments.quarters, moments.quarters[-1] + 16),
        np.append(times, times[-1] + 16 * np.exp(pace[-1])),
    )
    full = np.maximum(np.interp(rows["start"] + value, *ends) - begin, _SHORTEST_S)
    dry = rng.random() < (0.55 if learner else 0.2)
    pedal = np.zeros((0, 2)) if dry else touch.pedalling(rows, moments, times, rng)
    strokes = np.empty(len(rows), _STROKE)
    strokes["row"], strokes["pitch"] = np.arange(len(rows)), rows["pitch"]
    strokes["velocity"] = touch.velocities(rows, moments, begin, full, rng)
    strokes["held"] = touch.holds(rows, begin, full, pedal, learner, rng)
    room = np.minimum(np.diff(times, prepend=-np.inf), np.diff(times, append=np.inf))
    strokes["onset"] = begin + touch.asynchrony(rows, moments, strokes["velocity"], room, rng)
    grace = rows["grace"] > 0
    strokes["role"] = np.select([grace, has(rows, Mark.TRILLED)], [Role.GRACE, Role.ORNAMENT], Role.WRITTEN)
    step = np.minimum(
        rng.uniform(0.05, 0.12), 0.8 * np.diff(times, prepend=-np.inf) / (moments.count(grace) + 0.1)
    )
    strokes["onset"] -= rows["grace"] * step[moments.index]
    strokes["held"][grace] = rng.uniform(0.04, 0.13, grace.sum())
    strokes = _with_slips(_ornamented(strokes, rows, full, rng), rng)
    if transcribed:
        strokes = _misheard(strokes, rng)
    elif rng.random() < 0.03:  # a keyboard that does not feel the touch
        strokes["velocity"] = rng.integers(60, 110)
    onset, pitch = strokes["onset"], strokes["pitch"].clip(0, 127)
    notes = Notes(
        onset,
        onset + strokes["held"],
        pitch,
        strokes["velocity"].clip(1, 127).astype(int),
        np.ones(len(onset)),
    )
    notes = replace(
        notes,
        release=np.minimum(notes.release, notes.next_strike() - rng.uniform(0, 0.05)).clip(
            onset + _SHORTEST_S
        ),
    )
    row = strokes["row"]
    annotations = {"written": rows[row], "role": strokes["role"], "pace": pace[moments.index[row]]}
    return NoteExample(Performance(notes, pedal), annotations).select(Chords.of(notes).order)


def _ornamented(strokes: Array, rows: Array, full: Array, rng: Rng) -> Array:
    """With the notes of the signs, and of some more: old music has many, and our scores few."""
    signs = rows["ornament"].copy()
    top = np.append(np.diff(rows["start"]) > 0, True) & (rows["hand"] != LEFT_HAND) & (full > 0.25)
    added = top & (rng.random(len(rows)) < (rng.uniform(0.02, 0.25) if rng.random() < 0.15 else 0.002))
    signs[added] = rng.choice(len(ORNAMENTS), added.sum(), p=_ORNAMENT_CHANCES)
    used, extras = np.bincount(rows["pitch"] % 12, minlength=12), []
    for index in np.flatnonzero((signs != UNKNOWN) & (strokes["role"] == Role.WRITTEN)).tolist():
        step, pitch = rng.uniform(0.055, 0.11), int(rows["pitch"][index])
        most = int(min(full[index] * rng.uniform(0.5, 1), 4) / step)
        trill = (np.arange(max(most, 3)) + (rng.random() < 0.45)) % 2
        figure = np.array(_FIGURES.get(int(signs[index]), trill[: len(trill) - trill[-1]]))
        step = min(step, full[index] / (len(figure) + 0.5))
        below, above = (
            side * (1 + (used[(pitch + 2 * side) % 12] > used[(pitch + side) % 12])) for side in (-1, 1)
        )
        played = np.repeat(strokes[index : index + 1], len(figure))
        played["onset"] += step * (
            np.arange(len(figure)) - rng.choice([0, 0, 0.5]) + rng.normal(0, 0.12, len(figure))
        )
        played["pitch"] += np.array([0, above, below])[figure]
        played["velocity"] += rng.normal(-4, 6, len(figure))
        played["held"][:-1] = step * rng.uniform(0.5, 1.3, len(figure) - 1)
        played["held"][-1] = max(played["held"][-1] - step * len(figure), step)
        played["role"] = Role.ORNAMENT
        main = int(np.argmax(figure == 0))
        played["role"][main], strokes[index] = Role.WRITTEN, played[main]
        strokes["role"][index] = Role.WRITTEN
        extras.append(np.delete(played, main))
    return np.concatenate([strokes, *extras])


def _strays(strokes: Array, share: float, intervals: tuple[int, ...], rng: Rng) -> Array:
    strays = strokes[rng.random(len(strokes)) < share]
    strays["pitch"] += rng.choice(intervals, len(strays))
    strays["velocity"] *= rng.uniform(0.35, 0.95, len(strays))
    strays["onset"] += rng.normal(0, 0.015, len(strays))
    strays["role"] = Role.STRAY
    return np.asarray(strays)


def _with_slips(strokes: Array, rng: Rng) -> Array:
    """Some keys are missed, and some neighbours brushed."""
    share = 0.05 * rng.random() ** 2
    brushed = _strays(strokes, share, (-2, -1, 1, 2), rng)
    brushed["held"] = rng.uniform(0.02, 0.09, len(brushed))
    kept = rng.random(len(strokes)) > share
    kept[0] = True
    return np.concatenate([strokes[kept], brushed])


def _misheard(strokes: Array, rng: Rng) -> Array:
    """A transcriber misses soft notes, hears partials and repeats, and is unsure of ends and loudness."""
    badness, count = rng.uniform(0.1, 1), len(strokes)
    softness = np.exp((np.median(strokes["velocity"]) - strokes["velocity"]) / 12).clip(0, 5)
    kept = rng.random(count) > 0.04 * badness * softness
    kept[0] = True
    repeats = _strays(strokes[strokes["held"] > 0.3], 0.015 * badness, (0,), rng)
    repeats["onset"] += repeats["held"] * rng.uniform(0.2, 0.9, len(repeats))
    strokes = np.concatenate(
        [strokes[kept], _strays(strokes, 0.025 * badness, (-12, 12, 12, 19, 24), rng), repeats]
    )
    count = len(strokes)
    strokes["onset"] += rng.normal(0, 0.002 + 0.006 * badness, count)
    strokes["held"] *= np.exp(
        rng.normal(0, 0.1, count) + (rng.random(count) < 0.25 * badness) * rng.normal(0, 0.7, count)
    )
    strokes["velocity"] += rng.normal(0, 2 + 5 * badness, count)
    return strokes
