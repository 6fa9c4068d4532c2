"""The tempo map and time signatures that put a MIDI file's beats and bar lines where they were played."""

from fractions import Fraction
from math import ceil

import numpy as np

from notewright.arrays import Array
from notewright.io.midi import TempoMap, finest_resolution
from notewright.performance import Metre

_SIXTEENTH = Fraction(1, 4)
# Sequencers take from 20 to 999 BPM.
_LONGEST_QUARTER_S, _SHORTEST_QUARTER_S = 2.99, 0.064
_MOST_STRETCH = 2.0
_LONGEST_BAR = 16


def bar_grid(
    metre: Metre, first_onset: float, end: float
) -> tuple[TempoMap | None, list[tuple[int, int, int]]]:
    """A tempo for each beat, and `(tick, numerator, denominator)` wherever the length of the bar changes.

    The file starts at time zero, so its first bars hold any silence and pickup. With under two beats there
    is no tempo to state. `end` is in seconds.
    """
    beat = Fraction(metre.quarters_per_beat)
    beats = _without_long_gaps(np.unique(metre.beats), _LONGEST_QUARTER_S * float(beat))
    if len(beats) < 2 or beats[-1] <= 0:
        return None, [(0, metre.numerator, metre.denominator)]
    bar = beat * metre.beats_per_bar
    first = int(np.searchsorted(beats, 0))
    downbeats = np.unique(np.rint(np.interp(metre.downbeats, beats, np.arange(len(beats)))).astype(int))
    lines = [beat * (index - first) for index in downbeats[downbeats >= first].tolist()] or [Fraction(0)]

    # Places are in quarter notes from the first beat that the file can hold.
    places, times = (np.arange(len(beats)) - first) * float(beat), beats
    pace = float(np.diff(beats)[max(first - 1, 0)] / beat)
    early = Fraction(round(np.interp(first_onset, times, places) * 24), 24)
    places, times, opening = places[first:], times[first:], Fraction(0)
    if early < 0 and first_onset < times[0]:
        opening = early
        places, times = np.append(float(early), places), np.append(max(first_onset, 0), times)
    start = lines[0] - _lead_in(lines[0] - opening, times[0], pace, beat, bar)
    silent = times[0] >= _SHORTEST_QUARTER_S * _SIXTEENTH
    places = np.append(0, places[1 - silent :] - float(start))
    times = np.append(0, times[1 - silent :])
    tempo_map = _tempo_map(places, times, pace, end)

    signatures: list[tuple[int, int, int]] = []
    for place, length in _bars([start, *lines], bar, beat):
        signature = _signature(length, metre.denominator)
        if not signatures or signatures[-1][1:] != signature:
            signatures.append((round((place - start) * tempo_map.ticks_per_quarter), *signature))
    return tempo_map, signatures


def _without_long_gaps(beats: Array, longest: float) -> Array:
    if len(beats) < 2:
        return beats
    counts = np.append(0, np.ceil(np.diff(beats) / longest).cumsum())
    return np.asarray(np.interp(np.arange(counts[-1] + 1), counts, beats))


def _lead_in(pickup: Fraction, silence: float, pace: float, beat: Fraction, bar: Fraction) -> Fraction:
    """Quarter notes before the first downbeat: whole bars if the silence suits, else smaller units.

    `pickup` is in quarter notes, `silence` in seconds and `pace` in seconds a quarter note.
    """
    if silence < _SHORTEST_QUARTER_S * _SIXTEENTH:
        return ceil(pickup / _SIXTEENTH) * _SIXTEENTH
    rest = silence / pace
    for unit in (bar, beat, _SIXTEENTH):
        length = max(round((pickup + rest) / unit), pickup // unit + 1) * unit
        suits = 1 / _MOST_STRETCH <= rest / (length - pickup) <= _MOST_STRETCH
        if suits and silence / (length - pickup) < _LONGEST_QUARTER_S:
            return Fraction(length)
    return Fraction(max(length, ceil((pickup + silence / _LONGEST_QUARTER_S) / _SIXTEENTH) * _SIXTEENTH))


def _tempo_map(places: Array, times: Array, pace: float, end: float) -> TempoMap:
    """Through the given quarter notes and seconds, which both start at zero."""
    if len(places) < 2:
        places, times = np.array([0, 1]), np.array([0, pace])
    quarters = np.diff(places)
    exact = np.diff(times) / quarters * 1e6
    # Each rounding makes up for the one before, so that bar lines do not drift.
    tempos = np.diff(np.rint(exact.cumsum()), prepend=0).clip(1).astype(int)
    resolution = finest_resolution(places[-1] + max(end - times[-1], 0) / exact[-1] * 1e6 + 1)
    changed = np.diff(tempos, prepend=0) != 0
    return TempoMap(resolution, np.rint(places[:-1] * resolution).astype(int)[changed], tempos[changed])


def _bars(lines: list[Fraction], bar: Fraction, beat: Fraction) -> list[tuple[Fraction, Fraction]]:
    """`(place, length)` of runs of equal bars. The lead-in, and any very long bar, is cut into usual ones."""
    runs = []
    for index, (place, end) in enumerate(zip(lines, [*lines[1:], lines[-1] + bar], strict=True)):
        whole, odd = divmod(end - place, bar)
        if index and end - place <= max(bar, _LONGEST_BAR * beat):
            whole, odd = 0, end - place
        runs += [(place, odd)] * (odd > 0) + [(place + odd, bar)] * (whole > 0)
    return runs


def _signature(quarters: Fraction, denominator: int) -> tuple[int, int]:
    """A bar of that length, in the metre's own note value if it can be."""
    numerator = quarters * denominator / 4
    return numerator.numerator, denominator * numerator.denominator
