"""Tables from MIDI files, which hold tempo and touch but no note values or spelling."""

from pathlib import Path

import numpy as np

from notewright.arrays import Array, best_path
from notewright.io.midi import Sequenced, read_sequenced
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN, TimeSignature
from notewright_plugins.lib.chords import moving_mean, running_total
from notewright_plugins.lib.musicxml_in.values import ScoreError
from notewright_plugins.lib.scores.table import Mark, in_order, presses_at, table, with_bars

_PEDAL_LAG_S = 0.15
_OFF_GRID_QUARTERS = 0.012
_QUICKEST_S, _SLOWEST_TRILL_S, _FEWEST_TRILL_NOTES = 0.05, 0.11, 5
_SIXTEENTHS = 16
_LEAST_STEADINESS = 0.6
_SHIFT_COST, _LEAST_LEAD, _FEWEST_BARS = 8.0, 0.35, 8
_HIGHEST_BASS = 54


def sequence_table(path: Path) -> Array:
    """From a file whose ticks and time signatures follow the score, with a track for each hand or not."""
    file = read_sequenced(path, bars="estimate")
    if not len(file.time_signatures):
        raise ScoreError("has no time signature.")
    rows, performance = _rows(file), file.performance
    if len(np.unique(file.tracks)) == 2:
        first = file.tracks == file.tracks.min()
        first_is_higher = rows["pitch"][first].mean() > rows["pitch"][~first].mean()
        rows["hand"] = np.where(first == first_is_higher, RIGHT_HAND, LEFT_HAND)
    for seconds, key in performance.keys:
        rows["fifths"][rows["clock"] >= seconds - 1e-3] = key.fifths
    for track in np.unique(file.tracks):
        own = np.flatnonzero(file.tracks == track)
        rows["marks"][own] = _written_out(rows[own])
    lines, signatures = list[float](), list[TimeSignature]()
    starts = file.time_signatures[:, 0] / file.tempo_map.ticks_per_quarter
    ends = np.append(starts[1:], rows["start"].max() + 16)
    for start, end, (_, *fraction) in zip(starts, ends, file.time_signatures.tolist(), strict=True):
        signature = TimeSignature(*fraction)
        bars = np.arange(start, end - 1e-3, signature.quarters_per_bar).tolist()
        lines += bars
        signatures += [signature] * len(bars)
    return with_bars(rows, np.array([*lines, ends[-1]]), signatures)


def song_table(path: Path) -> Array:
    """From a song in 4/4 that was played to a click, with its tune on the first track, as in POP909.

    Such a file does not say where its bars begin, so they are labelled by rule, and left unknown in doubt.
    """
    file = read_sequenced(path, bars="estimate")
    sung = file.tracks == file.tracks.min()
    taken = sung | (file.tracks == file.tracks.max())
    rows, sung = _rows(file)[taken], sung[taken]
    turn = np.exp(8j * np.pi * rows["start"]).mean()
    if abs(turn) < _LEAST_STEADINESS:
        raise ScoreError("does not keep to sixteenth notes.")
    exact = 4 * rows["start"] - np.angle(turn) / (2 * np.pi)
    slots = np.rint(exact).astype(int) - int(np.rint(exact.min()))
    off_grid = abs(exact - np.rint(exact)) > 0.3
    rows["clock"] = np.interp(np.rint(exact), exact, rows["clock"])
    rows["start"], rows["marks"] = slots / 4, Mark.SUNG * sung + Mark.OFF_GRID * off_grid
    rows["hand"] = np.select([sung, rows["pitch"] <= _HIGHEST_BASS], [RIGHT_HAND, LEFT_HAND], UNKNOWN)
    rows["velocity"][sung] = np.percentile(rows["velocity"][~sung], 80)
    first = _bar_phases(rows[~sung], slots.max() // _SIXTEENTHS + 1)[slots // _SIXTEENTHS]
    if (first >= 0).mean() < 0.5:
        raise ScoreError("has no clear bars of 4/4.")
    rows["signature"] = np.where(first >= 0, 0, UNKNOWN)
    rows["place"] = (slots - first) % _SIXTEENTHS / 4
    return in_order(rows)


def _rows(file: Sequenced) -> Array:
    notes, clock = file.performance.notes, file.tempo_map
    start, stop = (clock.ticks(times) / clock.ticks_per_quarter for times in (notes.onset, notes.release))
    press = presses_at(file.performance.pedal, notes.onset + _PEDAL_LAG_S)
    return table(
        start, clock=notes.onset, held=stop - start, pitch=notes.pitch, velocity=notes.velocity, press=press
    )


def _written_out(rows: Array) -> Array:
    """The marks of one hand's trills, and of its spread chords and grace notes, which lie off the grid."""
    gaps, steps = np.diff(rows["clock"], prepend=-np.inf), np.diff(rows["pitch"], prepend=0)
    off = np.minimum(*(abs(rows["start"] - np.rint(rows["start"] * parts) / parts) for parts in (8, 12)))
    crushed = (gaps > 0) & (gaps < _QUICKEST_S)
    turning = (gaps > 0) & (gaps < _SLOWEST_TRILL_S) & np.isin(abs(steps), (1, 2))
    run = np.cumsum(~(turning & np.roll(turning, 1) & (steps == -np.roll(steps, 1))))
    trilled = turning & (np.bincount(run)[run] >= _FEWEST_TRILL_NOTES)
    return np.asarray(np.where(trilled, Mark.TRILLED, Mark.OFF_GRID * ((off > _OFF_GRID_QUARTERS) | crushed)))


def _bar_phases(rows: Array, bars: int) -> Array:
    """`[bars]`: on which of each sixteen sixteenths a bar begins, by new harmony, bass and pedal."""
    count, slots = bars * _SIXTEENTHS, np.rint(4 * rows["start"]).astype(int)
    chroma, bass, pedal = np.zeros((count, 12)), np.zeros(count), np.zeros(count)
    np.add.at(chroma, (slots, rows["pitch"] % 12), np.exp((60 - rows["pitch"]) / 20))
    np.maximum.at(bass, slots, (moving_mean(rows["pitch"].astype(float), 12) - rows["pitch"]).clip(0) / 12)
    pedal[slots[np.diff(np.maximum.accumulate(rows["press"]), prepend=0) > 0]] = 1
    totals, places = running_total(chroma), np.arange(count)
    before, after = (
        totals[places] - totals[(places - 8).clip(0)],
        totals[(places + 8).clip(0, count)] - totals[places],
    )
    change = 1 - np.vecdot(before, after) / np.sqrt(
        np.vecdot(before, before) * np.vecdot(after, after) + 1e-6
    )
    evidence = (bass + 0.7 * pedal + 2 * change * (bass > 0)).reshape(bars, _SIXTEENTHS)
    path = best_path(evidence, _SHIFT_COST * (1 - np.eye(_SIXTEENTHS)))
    for run in np.split(np.arange(bars), np.flatnonzero(np.diff(path)) + 1):
        second, best = np.sort(evidence[run].mean(axis=0))[-2:]
        if len(run) < _FEWEST_BARS or best - second < _LEAST_LEAD:
            path[run] = UNKNOWN
    return path
