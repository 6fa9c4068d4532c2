"""The network's input: what was played, and what is known of its tempo and time signature."""

import numpy as np
from numpy.typing import DTypeLike

from notewright.arrays import Array, nearest
from notewright.performance import UNKNOWN, Metre
from notewright_plugins.lib.chords import Chords, bands
from notewright_plugins.lib.tagger.chord_features import accents_of, chord_features
from notewright_plugins.lib.tagger.classes import SIGNATURES, TICKS, beat_ticks, family
from notewright_plugins.lib.tagger.note_features import note_features

_ECHO_QUARTERS = np.array([-6, -4, -3, -2, -1.5, -1, 1, 1.5, 2, 3, 4, 6])
_ECHO_WIDTH_QUARTERS = 0.15


def played_features(chords: Chords, pedal: Array, dtype: DTypeLike = np.float32) -> Array:
    """`[notes, features]`, in the order of `chords.notes`."""
    parts = note_features(chords).astype(dtype), chord_features(chords, pedal).astype(dtype)
    return np.hstack([parts[0], parts[1][chords.index]])


def paces_at(metre: Metre, times: Array) -> Array:
    """`[times]`: the logarithm of the seconds to the network's quarter note, from two or more beats."""
    beats = metre.beats
    quarters = np.array([beat_ticks(signature) for signature in metre.signatures_at(beats[:-1])]) / TICKS
    return np.asarray(
        np.interp(times, (beats[1:] + beats[:-1]) / 2, np.log(np.diff(beats).clip(1e-3) / quarters))
    )


def stated_families(metre: Metre | None, times: Array) -> Array:
    """`[times]`: which of `SIGNATURES` is stated there, in whatever note values, or `UNKNOWN`."""
    starts, signatures = zip(*(metre or Metre()).signatures, strict=True)
    found = [family(signature) if signature.stated else None for signature in signatures]
    indices = np.array([UNKNOWN if one is None else one[0] for one in found])
    return indices[np.searchsorted(starts[1:], times, side="right")]


def hint_features(chords: Chords, pace: Array | None, signature: Array) -> Array:
    """`[notes, features]`, zero where nothing is known. They follow the `played_features`.

    Both hints are `[chords]`: the logarithm of the rough seconds to a quarter note, and an index into
    `SIGNATURES` or `UNKNOWN`.
    """
    times, notes, index = chords.times, chords.notes, chords.index
    known = pace is not None
    pace = np.zeros(len(chords)) if pace is None else pace
    before = np.log(np.diff(times, prepend=-np.inf)) - pace
    after = np.log(np.diff(times, append=np.inf)) - pace
    held = np.log(notes.release - notes.onset + 1e-3) - pace[index]
    # How strong a chord lies each likely length of a beat or a bar away.
    quarter = np.exp(pace)[:, None]
    targets = times[:, None] + quarter * _ECHO_QUARTERS
    other = nearest(times, targets)
    closeness = np.exp(-(((times[other] - targets) / (_ECHO_WIDTH_QUARTERS * quarter)) ** 2))
    echoes = closeness * np.sqrt(accents_of(chords))[other]
    spans = bands(before, -2.9, 1.9, 33), bands(after, -2.8, 1.4, 13), before.clip(-3, 2), after.clip(-3, 2)
    timed = np.column_stack([np.ones(len(chords)), pace + 0.5, *spans, echoes]).astype(np.float32)
    lengths = bands(held, -2.8, 2.1, 22)
    signatures = (signature[:, None] == np.arange(len(SIGNATURES))).astype(np.float32)
    return np.hstack([(known * timed)[index], known * lengths, 2 * signatures[index]])
