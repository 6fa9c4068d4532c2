"""The key signatures, bar by bar, by the network and by how much each pitch class is used."""

import numpy as np

from notewright.arrays import Array, best_path
from notewright.performance import MOST_FIFTHS, Key, Metre, Notes, Performance
from notewright.performance.stating import SAME_TIME_SECONDS
from notewright_plugins.lib.tagger.tagging import Tagger, tags_of

# Roughly how much of a piece each semitone above the tonic takes up, in major and in minor.
_PROFILES = np.array(
    [
        [0.21, 0.01, 0.11, 0.012, 0.14, 0.10, 0.022, 0.20, 0.016, 0.09, 0.014, 0.075],
        [0.21, 0.014, 0.10, 0.13, 0.018, 0.10, 0.024, 0.20, 0.085, 0.022, 0.042, 0.055],
    ]
)
_FIFTHS = np.arange(-6, 6)
_TONICS = 7 * (_FIFTHS + 3 * np.arange(2)[:, None]) % 12
_LIKELIHOODS = np.log(_PROFILES)[np.arange(2)[:, None, None], (np.arange(12) - _TONICS[..., None]) % 12]
"""`[modes, signatures, pitch classes]`."""

_NETWORK_WEIGHT, _NETWORK_FLOOR = 0.1, 0.03
_OPENING_S, _OPENING_WEIGHT = 15.0, 0.3
_CLOSE_S, _CLOSE_WEIGHT = 5.0, 0.1
_NEAR_COST, _FAR_COST, _NEAR_FIFTHS = 14.0, 7.0, 2
_COST_BARS = 100
_LAST_CHORD_S, _BLUES_GAIN = 1.0, 0.5
_HOME_GAIN = 0.2  # for each bar in the key that fits the whole piece best


def find_keys(performance: Performance) -> list[tuple[float, Key]]:
    """At least one, each with its first downbeat. Without bars there is one only.

    A piece keeps its signature through the nearby keys, so a change to one of those costs most.
    """
    notes, metre = performance.notes, performance.metre or Metre()
    lines = metre.downbeats[1:]
    if not len(notes):
        return [(-np.inf, Key())]
    bars, bar = np.unique(np.searchsorted(lines, notes.onset + SAME_TIME_SECONDS), return_inverse=True)
    weights = np.sqrt(np.clip(notes.release - notes.onset, 0.05, 2.0))
    shares = np.bincount(
        bar * 12 + notes.pitch % 12, _with_ends(notes, weights, bar), 12 * len(bars)
    ).reshape(-1, 12)
    fits = np.einsum("bc,msc->bms", shares, _LIKELIHOODS)
    tags = tags_of(performance)
    spelt = np.zeros((len(bars), 2 * MOST_FIFTHS + 1))
    np.add.at(spelt, bar, np.exp(tags.log("key")) / np.bincount(bar)[bar, None])
    alike = (np.arange(-MOST_FIFTHS, MOST_FIFTHS + 1)[:, None] - _FIFTHS) % 12 == 0
    evidence = fits.max(axis=1) + _NETWORK_WEIGHT * np.log(spelt @ alike + _NETWORK_FLOOR)
    shuffles = metre.compound and metre.stated_signature and Tagger.of(performance).first_tags(None).swings
    if tags.swings or shuffles:  # Blue notes mislead the profiles, but not the last bass.
        last_bass = notes.pitch[notes.onset > notes.onset.max() - _LAST_CHORD_S].min()
        evidence[:, _TONICS[0] == last_bass % 12] += _BLUES_GAIN
    home = (fits.sum(axis=0).max(axis=0) + evidence.sum(axis=0)).argmax()
    evidence[:, home] += _HOME_GAIN
    apart = abs((_FIFTHS - _FIFTHS[:, None] + 6) % 12 - 6)
    costs = np.where(apart > _NEAR_FIFTHS, _FAR_COST, _NEAR_COST) * (apart > 0)
    path = best_path(evidence, costs * min(1, 0.4 + len(bars) / _COST_BARS))

    keys: list[tuple[float, Key]] = []
    for run in np.split(np.arange(len(bars)), np.flatnonzero(np.diff(path)) + 1):
        index = path[run[0]]
        fifths, minor = int(_FIFTHS[index]), bool(fits[run, :, index].sum(axis=0).argmax())
        # Of two spellings, the one with fewer accidentals; at six, flats unless sharps came before.
        if fifths == -6 and keys and keys[-1][1].fifths > 0:
            fifths = 6
        keys.append((float(lines[bars[run[0]] - 1]) if run[0] else -np.inf, Key(fifths, minor)))
    return keys


def _with_ends(notes: Notes, weights: Array, bar: Array) -> Array:
    """Each bar weighs 1. The opening and the close count extra, since a piece leaves its key between them."""
    opening = weights * np.exp((notes.onset.min() - notes.onset) / _OPENING_S)
    close = weights * np.exp((notes.onset - notes.onset.max()) / _CLOSE_S)
    ends = _OPENING_WEIGHT * opening / opening.sum() + _CLOSE_WEIGHT * close / close.sum()
    return np.asarray(weights / np.bincount(bar, weights)[bar] + min(bar.max() + 1, _COST_BARS) * ends)
