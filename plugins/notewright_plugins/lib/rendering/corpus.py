"""Many performances as flat arrays, from which a passage of fixed size can be drawn under tracing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from notewright import Notes, Performance
from notewright.arrays import Rng, namespace
from notewright.instruments import KEYS, LOWEST_KEY
from notewright_plugins.lib.rendering.signals import sometimes

_NOTES_PER_SECOND, _PRESSES_PER_SECOND = 26, 4
_LEAD_SECONDS = (-0.7, 2.5)  # from a passage's first note to the start of its clip
_TRIMMED = 0.12  # the share of clips that begin on their first attack, as edited recordings do
_NEVER = 1e4
_TABLE_SIZE = 1 << 21


class Corpus:
    """`groups` are lists of performances, each list with its share of the draws."""

    def __init__(self, groups: Sequence[tuple[Sequence[Performance], float]]) -> None:
        pieces = [piece for group, _ in groups for piece in group]
        columns = zip(*(piece.notes.columns for piece in pieces), strict=True)
        self._notes = [np.concatenate(column).astype(np.float32) for column in columns][:4]
        self._note_piece = np.repeat(np.arange(len(pieces)), [len(piece.notes) for piece in pieces])
        presses = [np.concatenate([piece.pedal, [[_NEVER, _NEVER]]]) for piece in pieces]
        self._pedal = np.concatenate(presses).astype(np.float32)
        self._press_piece = np.repeat(np.arange(len(pieces)), [len(one) for one in presses])
        firsts = np.cumsum([0, *map(len, presses)])
        self._first_press = np.concatenate(
            [
                first + np.searchsorted(piece.pedal[:, 1], piece.notes.onset)
                for first, piece in zip(firsts, pieces, strict=False)
            ]
        )
        # Between drawing by time and by note, so that dense passages, which are the hard ones, come up often.
        chances = [
            np.concatenate([np.diff(p.notes.onset, prepend=0).clip(0, 1) + 0.3 for p in group])
            for group, _ in groups
        ]
        total = np.cumsum(
            np.concatenate([one / one.sum() * share for one, (_, share) in zip(chances, groups, strict=True)])
        )
        self._inverse_cdf = np.searchsorted(
            total, (np.arange(_TABLE_SIZE) + 0.5) / _TABLE_SIZE * total[-1]
        ).astype(np.int32)

    def draw(self, rng: Rng, seconds: float) -> tuple[Performance, Any, Any]:
        """A passage with room for `seconds` of dense music, its piece's number, and its time in the piece."""
        xp, span = namespace(rng), seconds + _LEAD_SECONDS[1]

        def take(column: Any, index: Any) -> Any:
            return xp.take(column, index, axis=0, mode="clip")

        first = take(self._inverse_cdf, rng.integers(_TABLE_SIZE))
        piece, rows = take(self._note_piece, first), first + np.arange(round(span * _NOTES_PER_SECOND))
        onset, release, pitch, velocity = (take(column, rows) for column in self._notes)
        same = (take(self._note_piece, rows) == piece) & (rows < len(self._note_piece))
        presses = take(self._first_press, first) + np.arange(round(span * _PRESSES_PER_SECOND))
        pedal = xp.where(
            (take(self._press_piece, presses) == piece)[:, None], take(self._pedal, presses), _NEVER
        )
        origin = onset[0] + sometimes(rng, _TRIMMED, rng.uniform(-0.01, 0.012), rng.uniform(*_LEAD_SECONDS))
        notes = Notes(onset, release, pitch.astype(int), velocity * same, xp.ones(len(rows)))
        return Performance(notes, pedal).retimed(shift=-origin), piece, origin


def transposed(performance: Performance, semitones: Any) -> Performance:
    """Notes that leave the keyboard become padding."""
    notes = performance.notes
    moved = notes.pitch + semitones
    pitch = namespace(moved).clip(moved, LOWEST_KEY, LOWEST_KEY + KEYS - 1)
    return replace(performance, notes=replace(notes, pitch=pitch, velocity=notes.velocity * (pitch == moved)))


def reinterpreted(performance: Performance, rng: Rng) -> Performance:
    """The same passage at another pitch, tempo and dynamic, and now and then thinned or without pedal."""
    xp, count = namespace(rng), len(performance.notes)
    semitones = xp.where(rng.random() < 0.2, rng.integers(-12, 16), rng.integers(-5, 7))
    moved = transposed(performance, semitones).retimed(scale=np.e ** rng.uniform(-0.42, 0.16))
    notes = moved.notes
    velocity = 66 + (notes.velocity - 64) * rng.uniform(0.7, 1.3) + rng.normal(0, 7)
    velocity += rng.standard_normal(count) * rng.uniform(1, 7)
    barely_struck = rng.random(count) < 0.02
    velocity = xp.clip(xp.where(barely_struck, velocity * rng.uniform(0.45, 0.8, count), velocity), 14, 125)
    dropped = rng.random(count) < xp.where(rng.random() < 0.15, rng.uniform(0, 0.6), 0.01)
    played = replace(notes, velocity=velocity * ((notes.velocity > 0) & ~dropped))
    return Performance(played, xp.where(rng.random() < 0.06, _NEVER, moved.pedal))
