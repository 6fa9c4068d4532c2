"""Changes to a metre that follow from what a user states."""

from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright.performance import Metre, TimeSignature

SLOWEST_TEMPO, QUICKEST_TEMPO = 15, 360
SAME_TIME_SECONDS = 0.07
"""A note so close to a beat is heard as on it."""
TEMPO_TOLERANCE = 0.15

_PHASE_QUARTERS = 0.5


def beat_quarters(metre: Metre, beats: Array) -> Array:
    """`[beats]`: how many quarter notes each of those beats lasts."""
    return np.array([signature.quarters_per_beat for signature in metre.signatures_at(beats)])


def all_stated(times: Array, stated: Array) -> bool:
    return len(times) > 0 and bool(np.isin(times, stated).all())


def with_tempo(metre: Metre, tempo: float) -> Metre:
    """Stated beats at about that tempo stay. Others go, with the bars that were counted in them."""
    if len(metre.beats) > 1 and all_stated(metre.beats, metre.stated_beats):
        if abs(np.log(np.median(np.diff(metre.beats)) * tempo / 60)) < TEMPO_TOLERANCE:
            return replace(metre, stated_tempo=tempo)
        return Metre(stated_tempo=tempo).with_signatures(metre.signatures[:1])
    return replace(_without_estimates(metre), stated_tempo=tempo)


def with_signature(metre: Metre, signature: TimeSignature, onsets: Array) -> Metre:
    """With one time signature throughout. Stated beats are counted anew, and bars of the same length stay."""
    stated = [(0, replace(signature, stated=True))]
    if not metre.changes and metre.signature == signature and len(metre.downbeats):
        return metre.with_signatures(stated)
    same_bars = all(_bar_quarters(one) == _bar_quarters(signature) for _, one in metre.signatures)
    if not same_bars and all_stated(metre.downbeats, metre.stated_downbeats):
        metre = replace(metre, stated_downbeats=np.zeros(0))
    kept = _without_estimates(metre).with_signatures(stated)
    if len(metre.beats) < 2 or not all_stated(metre.beats, metre.stated_beats):
        return kept
    quarters, unit = (
        np.append(0, beat_quarters(metre, metre.beats[:-1]).cumsum()),
        signature.quarters_per_beat,
    )
    lines = np.interp(kept.stated_downbeats, metre.beats, quarters)
    places, phases = np.interp(onsets, metre.beats, quarters), np.arange(0, unit, _PHASE_QUARTERS)
    struck = [
        (abs((places - phase + unit / 2) % unit - unit / 2) < _PHASE_QUARTERS / 4).sum() for phase in phases
    ]
    unchanged = (np.diff(quarters) == unit).all()
    phase = 0 if unchanged else lines[0] % unit if len(lines) else phases[np.argmax(struck)]
    beats = np.interp(np.arange(phase, quarters[-1] + unit / 100, unit), quarters, metre.beats)
    return replace(kept, beats=beats, stated_beats=beats, downbeats=kept.stated_downbeats)


def _without_estimates(metre: Metre) -> Metre:
    return replace(metre, beats=np.zeros(0), downbeats=np.zeros(0))


def _bar_quarters(signature: TimeSignature) -> float:
    return signature.beats_per_bar * signature.quarters_per_beat
