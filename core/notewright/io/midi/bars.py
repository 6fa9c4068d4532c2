"""The bars of a MIDI file, and whether its notes follow them."""

from math import gcd

import numpy as np

from notewright.arrays import Array
from notewright.io.midi.tempo import DEFAULT_TEMPO, TempoMap
from notewright.performance import DENOMINATORS, Metre, TimeSignature

_MOST_BEATS, _MOST_SIGNATURES = 1_000_000, 10_000
_BEAT_SECONDS = (0.06, 16)  # outside these, the tempo is only a way to count time
_DIVISIONS = np.array([1, 2, 3, 4, 6, 8])  # of a quarter note
_EXACT_SHARE, _BY_CHANCE = 0.9, 0.01
_USUAL_STEPS = (1, 2, 3, 4, 6, 8, 12, 24, 48, 96, 192)  # in 24ths of a quarter note
_CHORD_SECONDS = 0.05
# How closely onsets keep to a division of the beat, from -1 to 1: in all, and in standard errors.
_LEAST_LOCKING, _LEAST_SCORE = 0.25, 4.0
_TAPPED_TEMPOS, _LEAST_TAPPED_LOCKING, _LEAST_TAPPED_SCORE = 8, 0.08, 3.0


def stated_signatures(table: Array, trusted: bool) -> list[tuple[int, TimeSignature]]:
    """From `[n, 3]` of tick, numerator and denominator. Untrusted, one beat to every bar means no bars."""
    usable = table[(table[:, 1] > 0) & (table[:, 2] > 0)].tolist()
    by_tick = {tick: TimeSignature(numerator, denominator, True) for tick, numerator, denominator in usable}
    if len(by_tick) > _MOST_SIGNATURES or all(one.numerator == 1 and not trusted for one in by_tick.values()):
        return []
    return list(({0: TimeSignature(stated=True)} | by_tick).items())


def file_metre(clock: TempoMap, signatures: list[tuple[int, TimeSignature]], end: int) -> Metre | None:
    """Up to the bar line after tick `end`; only the beats, without `signatures`. None if it is absurd."""
    sections = [one for one in signatures if one[0] < end] or signatures[:1] or [(0, TimeSignature())]
    stops: list[float] = [*(tick for tick, _ in sections[1:]), end]
    beats, downbeats, changes, count = [], [], list[tuple[int, TimeSignature]](), 0.0

    for index, ((start, signature), stop) in enumerate(zip(sections, stops, strict=True)):
        last, bar = index == len(sections) - 1, signature.quarters_per_bar * clock.ticks_per_quarter
        lone = not last and stop - start <= bar
        pickup = lone and not index and _is_pickup(signature, [one for _, one in sections[1:]])
        if pickup:
            signature = sections[1][1]
        elif changes and (lone or last) and _is_odd_bar(signature, changes[-1][1], stop - start <= bar):
            signature = changes[-1][1]
        if signature.denominator not in DENOMINATORS:
            signature = changes[-1][1] if changes else TimeSignature()
        beat = signature.quarters_per_beat * clock.ticks_per_quarter
        if last:
            stop = start + max(np.ceil((stop - start) / bar), 1) * bar + beat / 2
        if (count := count + (stop - start) / beat) > _MOST_BEATS:
            return None
        ticks = np.arange(stop - np.ceil(stop / beat) * beat if pickup else start, stop, beat)
        beats.append(ticks)
        downbeats.append(ticks[:0] if pickup else ticks[:: max(round(bar / beat), 1)])
        changes.append((start, signature))
    downbeats[-1] = downbeats[-1][:-1]  # The closing beat begins no bar.
    times, lines = (clock.seconds(np.concatenate(ticks)) for ticks in (beats, downbeats))
    if not _BEAT_SECONDS[0] <= np.median(np.diff(times)) <= _BEAT_SECONDS[1]:
        return None
    if not signatures:
        return Metre(times, stated_beats=times)
    return Metre.stated(times, lines, [(float(clock.seconds(tick)), one) for tick, one in changes])


def follows_grid(onsets: Array, clock: TempoMap, usual_signature: bool) -> bool:
    """Whether notes at the ticks `onsets` were sequenced, played to a click, or given beats afterwards.

    A free performance is stored at 120 in the `usual_signature`, 4/4, so there the evidence must be stronger.
    """
    ticks, quarter = np.unique(onsets), clock.ticks_per_quarter
    default = usual_signature and bool((clock.tempos == DEFAULT_TEMPO).all())
    if len(ticks) < 2:
        return not default or not (ticks % quarter).any()
    chords = ticks[np.diff(clock.seconds(ticks), prepend=-1) > _CHORD_SECONDS]
    for struck in (ticks, chords):  # Of a rolled chord, only the first note is on the grid.
        off_grid = np.minimum(*(abs((struck * parts / quarter + 0.5) % 1 - 0.5) / parts for parts in (12, 8)))
        exact = off_grid * quarter < 1
        if exact.mean() >= _EXACT_SHARE and (
            not default or min(16 / quarter, 1) ** (exact.sum() - 1) < _BY_CHANCE
        ):
            # Times that a program wrote in seconds may lie on the grid, but in steps such as 3 sixteenths.
            step = gcd(*np.rint(np.diff(struck[exact]) * 24 / quarter).astype(int).tolist())
            return not default or step in _USUAL_STEPS
    locking = np.cos(2 * np.pi * np.outer(_DIVISIONS, chords / quarter)).mean(axis=1).max()
    score = locking * np.sqrt(2 * len(chords))
    if len(np.unique(clock.tempos)) >= _TAPPED_TEMPOS:
        return bool(locking > _LEAST_TAPPED_LOCKING and score > _LEAST_TAPPED_SCORE)
    return bool(locking > _LEAST_LOCKING and score > (_LEAST_SCORE if default else _LEAST_TAPPED_SCORE))


def _is_pickup(first: TimeSignature, later: list[TimeSignature]) -> bool:
    """Whether a lone first bar is part of one of the next signature's, and not a whole bar of its own."""
    share = first.quarters_per_bar / later[0].quarters_per_bar
    return share <= 0.5 or (share < 1 and first not in later and first.compound <= later[0].compound)


def _is_odd_bar(signature: TimeSignature, before: TimeSignature, one_bar: bool) -> bool:
    """Whether it only gives one bar more or fewer beats, as 3/8 does amid 6/8, and 6/4 amid 4/4."""
    whole_beats = signature.quarters_per_bar % before.quarters_per_beat == 0
    same_unit = signature.denominator == before.denominator
    return one_bar and whole_beats and same_unit and signature.compound != before.compound
