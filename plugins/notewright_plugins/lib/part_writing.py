"""Music in four parts, as hymns are."""

import numpy as np

from notewright_plugins.lib.chords import Chords

_FEWEST_CHORDS = 8
_FULL_SHARE, _FOUR_SHARE, _THICK_SHARE = 0.75, 0.5, 0.1
_QUICKEST_SECONDS = 0.35
_BASS_MOVES_SHARE = 0.4
_HIGHEST_SOPRANO, _LOWEST_BASS = 81, 36


def is_in_four_parts(chords: Chords) -> bool:
    """Whether nearly all are slow chords in singers' ranges, of four notes or, where parts meet, three."""
    if len(chords) < _FEWEST_CHORDS:
        return False
    size, pitch, full = chords.size, chords.notes.pitch, chords.size >= 3
    return bool(
        full.mean() >= _FULL_SHARE
        and (size == 4).mean() >= _FOUR_SHARE
        and (size > 4).mean() <= _THICK_SHARE
        and np.median(np.diff(chords.times)) >= _QUICKEST_SECONDS
        and (np.diff(pitch[chords.first[full]]) != 0).mean() >= _BASS_MOVES_SHARE
        and np.mean((pitch < _LOWEST_BASS) | (pitch > _HIGHEST_SOPRANO)) < _THICK_SHARE
    )
