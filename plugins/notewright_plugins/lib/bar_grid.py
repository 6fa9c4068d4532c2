"""The tempo map and time signatures that put a MIDI file's beats and bar lines where they were played."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil

import numpy as np

from notewright.arrays import Array
from notewright.io.midi import TempoMap, finest_resolution
from notewright.performance import Metre, TimeSignature
from notewright.performance.stating import all_stated, beat_quarters

_SIXTEENTH = Fraction(1, 4)
# Sequencers take from 20 to 999 BPM.
_LONGEST_QUARTER_S, _SHORTEST_QUARTER_S = 2.99, 0.064
_LONGEST_MIDI_QUARTER_S = 16.0
_MOST_MIDI_NUMERATOR = 255
_MOST_STRETCH = 2.0
_LONGEST_BAR = 16


def bar_grid(
    metre: Metre, first_onset: float, end: float
) -> tuple[TempoMap | None, list[tuple[int, TimeSignature, float]]]:
    """A tempo for each beat, and `(tick, signature, quarter notes in a beat)` wherever the bar changes.

    The file starts at time zero, so its first bars hold any silence and pickup. With under two beats there
    is no tempo to state. `end` is in seconds.
    """
    beats = np.unique(metre.beats)
    # Stated bars keep their lengths at any tempo that MIDI can hold.
    longest = _LONGEST_MIDI_QUARTER_S if all_stated(beats, metre.stated_beats) else _LONGEST_QUARTER_S
    beats = _without_long_gaps(beats, longest * beat_quarters(metre, beats[:-1]))
    if len(beats) < 2 or beats[-1] <= 0:
        return None, [(0, metre.signature, metre.quarters_per_beat)]
    first, quarters = int(np.searchsorted(beats, 0)), beat_quarters(metre, beats[:-1])
    # Places are in quarter notes from the first beat that the file can hold.
    places, times = np.append(0, quarters.cumsum()) - quarters[:first].sum(), beats
    downbeats = np.unique(np.rint(np.interp(metre.downbeats, beats, np.arange(len(beats)))).astype(int))
    downbeats = downbeats[downbeats >= first] if (downbeats >= first).any() else np.array([first])
    lines, in_force = list(map(Fraction, places[downbeats].tolist())), metre.signatures_at(beats[downbeats])
    beat = Fraction(in_force[0].quarters_per_beat)
    pace = float((np.diff(beats) / quarters)[max(first - 1, 0)])
    early = Fraction(round(np.interp(first_onset, times, places) * 24), 24)
    places, times, opening = places[first:], times[first:], Fraction(0)
    if early < 0 and first_onset < times[0]:
        # Rounding must not make the pickup slower than a beat may be.
        opening = early = min(early, -Fraction(ceil(24 * (times[0] - first_onset) / longest), 24))
        places, times = np.append(float(early), places), np.append(max(first_onset, 0), times)
    start = lines[0] - _lead_in(lines[0] - opening, times[0], pace, beat, beat * in_force[0].beats_per_bar)
    silent = times[0] >= _SHORTEST_QUARTER_S * _SIXTEENTH
    places = np.append(0, places[1 - silent :] - float(start))
    times = np.append(0, times[1 - silent :])
    tempo_map = _tempo_map(places, times, pace, end)

    signatures: list[tuple[int, TimeSignature, float]] = []
    for place, length, usual in _bars([start, *lines], [in_force[0], *in_force]):
        signature = _signature(length, usual.denominator)
        if not signatures or signatures[-1][1] != signature:
            tick = round((place - start) * tempo_map.ticks_per_quarter)
            signatures.append((tick, signature, usual.quarters_per_beat))
    return tempo_map, signatures


def _without_long_gaps(beats: Array, longest: Array) -> Array:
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
        if suits and _SHORTEST_QUARTER_S < silence / (length - pickup) < _LONGEST_QUARTER_S:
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


def _bars(
    lines: list[Fraction], in_force: list[TimeSignature]
) -> Iterator[tuple[Fraction, Fraction, TimeSignature]]:
    """`(place, length, signature)` of runs of equal bars. The lead-in, and any very long bar, is cut up."""
    for index, (place, signature) in enumerate(zip(lines, in_force, strict=True)):
        beat = Fraction(signature.quarters_per_beat)
        bar = beat * signature.beats_per_bar
        length = lines[index + 1] - place if index + 1 < len(lines) else bar
        whole, odd = (0, length) if index and length <= max(bar, _LONGEST_BAR * beat) else divmod(length, bar)
        if odd:
            yield place, odd, signature
        if whole:
            yield place + odd, bar, signature


def _signature(quarters: Fraction, denominator: int) -> TimeSignature:
    """A bar of that length, in the metre's own note value if it can be."""
    numerator = quarters * denominator / 4
    return TimeSignature(min(numerator.numerator, _MOST_MIDI_NUMERATOR), denominator * numerator.denominator)
