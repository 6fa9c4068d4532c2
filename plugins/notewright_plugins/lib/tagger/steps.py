"""The network's evidence for each chord that takes a place in written time."""

from typing import NamedTuple, Self

import numpy as np

from notewright.arrays import Array
from notewright_plugins.lib.tagger.classes import Role
from notewright_plugins.lib.tagger.tagging import Tags

_LEAST_WRITTEN = 0.4
_FLOOR = 1e-5


class Steps(NamedTuple):
    """All are `[steps, ...]`, and `gap`, `phase` and `count` are log probabilities.

    chord: an index into the tags' chords, or -1 for a moment at which nothing is struck.
    """

    chord: Array
    times: Array
    gap: Array
    phase: Array
    count: Array  # type: ignore[assignment]
    swing: Array

    @classmethod
    def of(cls, tags: Tags) -> Self:
        """At least one. Chords of grace notes, ornaments and slips alone are left out."""
        chords, written = tags.chords, tags.chances("role")[:, Role.WRITTEN]
        best = chords.most(written)
        kept = np.flatnonzero(best >= min(_LEAST_WRITTEN, best.max()))
        share = ((written + 1e-3) / chords.total(written + 1e-3)[chords.index])[:, None]
        phase, count, swing = (
            chords.total(share * tags.chances(name))[kept] for name in ("phase", "count", "swing")
        )
        # The distance belongs to the chord's first written note, whichever that is.
        gap = chords.total(tags.chances("gap"))[kept]
        still = np.exp(chords.total(tags.outputs["gap"][:, 0].astype(np.float32)))[kept]
        gap *= ((1 - still).clip(0) / (gap[:, 1:].sum(axis=1) + 1e-9))[:, None]
        gap[:, 0] = still
        gap, phase, count = (np.log(chances + _FLOOR) for chances in (gap, phase, count))
        return cls(kept, chords.times[kept], gap, phase, count, swing[:, 1])

    def select(self, index: Array) -> Self:
        return type(self)(*(column[index] for column in self))
