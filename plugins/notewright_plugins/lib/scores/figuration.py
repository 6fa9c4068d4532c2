"""Running passages made up over a score's harmony.

Songs and easy pieces have few notes to a beat. Without these passages the network takes the notes of a study
or a toccata for its beats.
"""

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.scores.table import in_order, table
from notewright_plugins.lib.tagger.classes import SIGNATURES

_NEAREST_FIRST = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6])
_QUICKEST_S, _SLOWEST_S = 0.07, 0.33
_FEWEST_BEATS = 16


def with_figuration(rows: Array, rng: Rng) -> Array:
    """Where its bars are regular, scales or broken chords mostly take the place of one hand."""
    if rows["signature"][0] < 0 or np.ptp(rows["signature"]) or (rows["hand"] < 0).any():
        return rows
    signature, first = SIGNATURES[rows["signature"][0]], rows["start"][0] - rows["place"][0]
    bar, beat = signature.quarters_per_bar, signature.quarters_per_beat
    beat_of = ((rows["start"] - first) / beat + 0.01).astype(int)
    count = int(beat_of.max())
    if count < _FEWEST_BEATS or (abs((rows["start"] - first - rows["place"] + 1) % bar - 1) > 0.01).any():
        return rows
    divisions = np.array([3, 6, 6, 6, 12] if signature.compound else [2, 3, 4, 4, 4, 4, 4, 6, 8])
    lengths = np.ptp(rows["clock"]) / count / divisions
    divisions = divisions[(lengths > _QUICKEST_S) & (lengths < _SLOWEST_S)]
    if not len(divisions):
        return rows
    division, harmony = int(rng.choice(divisions)), np.zeros((count + 1, 12), bool)
    harmony[beat_of, rows["pitch"] % 12] = True
    harmony = harmony[np.maximum.accumulate(np.where(harmony.any(axis=1), np.arange(count + 1), beat_of[0]))]

    steps = np.arange(count * division)
    allowed, stepwise = harmony[steps // division], rng.random() < 0.55
    if stepwise:
        scale = np.argsort(np.bincount(rows["pitch"] % 12, minlength=12))[-7:]
        allowed[steps % division > 0] |= np.isin(np.arange(12), scale)
    hand = np.full(count + 1, RIGHT_HAND if rng.random() < 0.65 else LEFT_HAND)
    if rng.random() < 0.4:  # The hands take turns, as in an invention.
        hand = (rng.random(count + 1) < 0.5)[np.arange(count + 1) // signature.beats_per_bar]
    centre = np.where(hand == RIGHT_HAND, 73, 52)[steps // division]
    wanted = np.rint(_contour(count, division, stepwise, rng) + centre).astype(int)
    tried = wanted[:, None] + _NEAREST_FIRST
    pitch = tried[steps, allowed[steps[:, None], tried % 12].argmax(axis=1)]

    busy = (rng.random(count + 1) < 0.88)[np.arange(count + 1) // signature.beats_per_bar]
    start, spellings = first + steps * beat / division, np.full(12, UNKNOWN)
    spellings[rows["pitch"] % 12] = rows["spelling"]
    runs = table(
        start,
        clock=np.interp(start, rows["start"], rows["clock"]),
        length=beat / division,
        place=(start - first + 1e-6) % bar,
        pitch=pitch,
        spelling=spellings[pitch % 12],
        hand=hand[steps // division],
        **{name: rows[name][0] for name in ("signature", "fifths")},
    )
    kept = rows[~busy[beat_of] | (rows["hand"] != hand[beat_of])]
    kept["velocity"] = kept["press"] = UNKNOWN
    if rng.random() < 0.5:  # The other hand is thinned to one line.
        kept = kept[np.diff(kept["start"] + kept["hand"] / 7, prepend=-np.inf) != 0]
    return in_order(kept, runs[busy[steps // division] & (start >= rows["start"][0])])


def _contour(beats: int, division: int, stepwise: bool, rng: Rng) -> Array:
    """`[beats * division]` semitones: a few short figures, repeated on a wandering line."""
    length = int(rng.choice([size for size in (2, 3, 4, 6, 8, 12, 16) if 2 * division % size == 0]))
    moves = np.where(rng.random((4, length)) < 0.35, -1, 1).cumprod(axis=1) * rng.choice([-1, 1], (4, 1))
    figures = (moves * (1.8 if stepwise else rng.uniform(3, 6, moves.shape))).cumsum(axis=1)
    figures -= figures.mean(axis=1, keepdims=True)
    repeats = beats * division // length + 1
    chosen = (rng.random(repeats) < rng.uniform(0.05, 0.7)).cumsum() % len(figures)
    line = 8 * np.sin(rng.normal(0, rng.uniform(0.05, 0.5), repeats).cumsum())
    return np.asarray((figures[chosen] + line[:, None]).ravel()[: beats * division])
