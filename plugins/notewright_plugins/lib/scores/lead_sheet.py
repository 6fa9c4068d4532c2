"""A tune with its chords."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from notewright.arrays import Array, best_path
from notewright.performance import UNKNOWN
from notewright_plugins.lib.scores.table import Mark, has
from notewright_plugins.lib.tagger.classes import SIGNATURES

Style: TypeAlias = Literal["folk", "hymn", "ballad", "blues"]

MAJOR, MINOR = 4, -3
"""A chord's third, in fifths from its root."""

_MOST_BARS = 48
_NEW_CHORD_COST, _OFF_BEAT_CHORD_COST = 0.15, 0.9


@dataclass(frozen=True, eq=False)
class LeadSheet:
    """`tune` is a table whose start 0 is a downbeat. `chords` is `[beats, 2]`: a root's spelling and a third.

    `pace` is the seconds to a quarter note, and `fifths` may be `UNKNOWN`.
    """

    tune: Array
    chords: Array
    signature: int
    fifths: int
    pace: float


def lead_sheet_of(song: Array) -> LeadSheet | None:
    """From the first bars of a song's table, if they are regular and sung, with the triads that fit best."""
    song = song[np.argmax(has(song, Mark.SUNG)) :]
    index = int(song["signature"][0])
    if index < 0 or song["place"][0] < 0:
        return None
    signature, song = SIGNATURES[index], song.copy()
    bar, per_bar = signature.quarters_per_bar, signature.beats_per_bar
    song["start"] += song["place"][0] - song["start"][0]
    regular = (song["signature"] == index) & (abs((song["start"] - song["place"] + 1) % bar - 1) < 0.01)
    song = song[np.logical_and.accumulate(regular) & (song["start"] < _MOST_BARS * bar)]
    tune = song[has(song, Mark.SUNG)]
    if len(tune) < 24:
        return None
    song = song[song["start"] <= tune["start"][-1]]
    beat = (song["start"] / signature.quarters_per_beat + 0.01).astype(int)
    chroma = np.zeros(((beat.max() // per_bar + 1) * per_bar, 12))
    np.add.at(chroma, (beat, song["pitch"] % 12), np.exp((60 - song["pitch"]) / 30))
    fifths = int(song["fifths"][0])
    roots = np.arange(-4, 8) + (0 if fifths == UNKNOWN else fifths)
    triads = np.array([(root, third) for root in roots for third in (MAJOR, MINOR)])
    fit = sum(chroma[:, 7 * tone % 12] for tone in (triads[:, 0], triads.sum(axis=1), triads[:, 0] + 1))
    changes = 1 - np.eye(len(triads))
    costs = [changes * (_OFF_BEAT_CHORD_COST if place else _NEW_CHORD_COST) for place in range(per_bar)]
    path = best_path(fit / (chroma.sum(axis=1, keepdims=True) + 1), lambda step: costs[step % per_bar])
    pace = np.ptp(song["clock"]) / np.ptp(song["start"])
    return LeadSheet(tune, triads[path], index, fifths, float(pace))
