"""Keeps what a model has learned from out of its tests."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from notewright.arrays import Array
from notewright.components import Pair, Splits
from notewright.instruments import PITCHES
from notewright.io.cache import file_digest
from notewright.io.midi import read_midi

_NGRAM_NOTES = 16
_SHARED_NGRAMS = 0.5
_log = logging.getLogger(__name__)


def without_overlap(tests: Splits, learned: Sequence[Pair]) -> Splits:
    """Leaves out, with a warning, each test pair that repeats one of `learned`.

    Equal audio files show that. So do equal notes, where the sound was encoded again or cut, but rendered
    sets may share their music on purpose.
    """
    recordings = {file_digest(pair.audio): pair for pair in learned}
    duplicates = {pair: recordings.get(file_digest(pair.audio)) for pair in tests.test}
    if not tests.rendered:
        duplicates = {
            pair: duplicates[pair] or duplicate
            for pair, duplicate in _with_same_notes(tests.test, learned).items()
        }
    for pair, duplicate in duplicates.items():
        if duplicate:
            _log.warning(
                "%s: is left out of the test, as training uses it too (%s).", pair.audio, duplicate.audio
            )
    return replace(tests, test=[pair for pair, duplicate in duplicates.items() if duplicate is None])


def _with_same_notes(tests: Sequence[Pair], learned: Sequence[Pair]) -> dict[Pair, Pair | None]:
    """For each test pair, one of `learned` with which it shares most of the shorter one's n-grams."""
    tables = [_ngrams(pair) for pair in tests]
    sizes = np.array([len(table) for table in tables], int)
    ngrams = np.concatenate([np.zeros(0, np.uint64), *tables])
    order = np.argsort(ngrams)
    ngrams, owners = ngrams[order], np.arange(len(tests)).repeat(sizes)[order]
    duplicates: dict[Pair, Pair | None] = dict.fromkeys(tests)
    for pair in learned:
        own = _ngrams(pair)
        first, last = (np.searchsorted(ngrams, own, side) for side in ("left", "right"))
        found = [owners[low:high] for low, high in zip(first[last > first], last[last > first], strict=True)]
        shared = np.bincount(np.concatenate([owners[:0], *found]), minlength=len(tests))
        for index in np.flatnonzero(shared > _SHARED_NGRAMS * np.minimum(sizes, len(own))).tolist():
            duplicates[tests[index]] = pair
    return duplicates


def _ngrams(pair: Pair) -> Array:
    """The distinct hashes of runs of notes, by pitch and velocity: no two takes share those."""
    notes = read_midi(pair.midi).notes
    if len(notes) < _NGRAM_NOTES:
        return np.zeros(0, np.uint64)
    strokes = (notes.pitch + PITCHES * notes.velocity).astype(np.uint64)
    weights = np.random.default_rng(0).integers(2**63, size=_NGRAM_NOTES, dtype=np.uint64)
    return np.unique(np.lib.stride_tricks.sliding_window_view(strokes, _NGRAM_NOTES) @ weights)
