"""Fills in a metre around what is stated, and keeps the estimates that agree with that."""

import logging
from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright.performance import Metre, Performance
from notewright_plugins.analysers.network import shipped_network
from notewright_plugins.analysers.rhythm.features import Hints
from notewright_plugins.analysers.rhythm.tracker import covers, track
from notewright_plugins.lib.metres import SAME_TIME_SECONDS, all_stated

_log = logging.getLogger(__name__)


def completed(performance: Performance, metre: Metre) -> Metre:
    """With beats and bars for all the notes. Each time signature's stretch is searched alone."""
    onsets, miscounted = performance.notes.onset, _miscounted(metre)
    has_stated = (
        np.isin(metre.stated_beats, metre.beats).all()
        and np.isin(metre.stated_downbeats, metre.downbeats).all()
    )
    if covers(metre.beats, onsets) and len(metre.downbeats) and has_stated and not miscounted:
        return metre
    if miscounted:
        _log.warning("The downbeats do not fit the time signature, and are found again to suit it.")
    starts = [seconds for seconds, _ in metre.signatures]
    beats, downbeats, signatures = [], [], []
    for (start, signature), stop in zip(metre.signatures, [*starts[1:], np.inf], strict=True):
        edges = np.array([start, stop])
        first, last = edges - SAME_TIME_SECONDS
        part = performance.select((onsets >= first) & (onsets < last))
        inner_lines = _between(metre.stated_downbeats, start + SAME_TIME_SECONDS, last)
        known = Metre(
            _between(metre.beats, first, stop + SAME_TIME_SECONDS),
            stated_beats=_between(metre.stated_beats, first, last),
            stated_downbeats=np.union1d(inner_lines, edges[np.isfinite(edges)]),
        )
        hints = Hints(metre.stated_tempo and 60 / metre.stated_tempo)
        if given := signature.stated or bool(metre.changes) or miscounted:
            hints = replace(hints, beats_per_bar=signature.beats_per_bar, compound=signature.compound)
        elif all_stated(metre.beats, metre.stated_beats):
            hints = replace(hints, compound=signature.compound)
        found = track(part, shipped_network("beats"), hints, known)
        beats.append(_between(found.beats, start, stop))
        downbeats.append(_between(found.downbeats, start, stop))
        signatures.append((start, signature if given else found.signature))
    whole = replace(metre, beats=np.concatenate(beats), downbeats=np.concatenate(downbeats))
    return whole.with_signatures(signatures)


def _between(times: Array, start: float, stop: float) -> Array:
    return times[(times >= start) & (times < stop)]


def _miscounted(metre: Metre) -> bool:
    """Whether most estimated bars have another length than their time signature, as after an edit of that."""
    if (
        len(metre.beats) < 2
        or len(metre.downbeats) < 2
        or all_stated(metre.downbeats, metre.stated_downbeats)
    ):
        return False
    lengths = np.diff(np.rint(np.interp(metre.downbeats, metre.beats, np.arange(len(metre.beats)))))
    expected = [signature.beats_per_bar for signature in metre.signatures_at(metre.downbeats[:-1])]
    return bool(np.mean(lengths == expected) < 0.25)
