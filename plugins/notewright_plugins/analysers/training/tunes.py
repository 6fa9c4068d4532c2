"""Made-up tunes over stock accompaniments: what learners play, and concert pieces seldom show."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import Metre, Notes, Performance
from notewright_plugins.analysers.training.scores import GriddedPiece, WrittenBeats

_BARS = 48
_SIGNATURES = [(4, 4)] * 9 + [(3, 4)] * 7 + [(6, 8)] * 3 + [(2, 4)]
_SCALES = np.array([[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 11]])
_ROOTS = [0, 0, 0, 1, 2, 3, 3, 4, 4, 4, 5, 5]
# Where notes begin within a beat, in twelfths of it. An empty cell holds the note before.
_SIMPLE_CELLS = [(), (0,), (0, 6), (0, 3, 6, 9), (0, 9), (6,), (0, 6, 9), (0, 4, 8)]
_COMPOUND_CELLS = [(), (0,), (0, 4, 8), (0, 8), (0, 6, 8), (8,), (0, 2, 4, 6, 8, 10), (0, 4, 6, 8)]
_CELL_WEIGHTS = [0.4, 1.0, 1.0, 0.4, 0.15, 0.1, 0.1, 0.05]


def simple_tune(rng: Rng) -> GriddedPiece:
    """A melody over one pattern of accompaniment, at a moderate tempo."""
    numerator, denominator = _SIGNATURES[rng.integers(len(_SIGNATURES))]
    metre = Metre(np.zeros(0), np.zeros(0), numerator, denominator)
    per_bar, beats = metre.beats_per_bar, _BARS * metre.beats_per_bar
    lasting = 2 if per_bar == 4 and rng.random() < 0.15 else per_bar
    roots = rng.choice(_ROOTS, beats // lasting + 1).repeat(lasting)
    rows = [*_melody(metre, roots, rng), *_accompaniment(metre, roots, rng)]
    start, end, degree, velocity = np.array(rows).T
    velocity += rng.uniform(0, 4) ** 2 * ((start % per_bar == 0) + 0.4 * (start % 1 == 0))
    octave, step = np.divmod(degree.astype(int), 7)
    pitch = rng.integers(43, 53) + 12 * octave + _SCALES[rng.integers(2), step]
    quarters = metre.quarters_per_beat
    notes = Notes.from_arrays(start * quarters, end * quarters, pitch, velocity)
    period = np.exp(rng.uniform(*np.log((0.6, 1.1) if metre.compound else (0.4, 0.85))))
    span = beats + 12
    clock = np.array([[0, span * quarters], [0, span * period]])
    return GriddedPiece(
        Performance(notes), clock, WrittenBeats.regular(0, span * quarters, numerator, denominator)
    )


def _melody(metre: Metre, roots: Array, rng: Rng) -> Iterator[tuple[float, float, int, int]]:
    """Start and end in beats, scale degree and velocity. A rhythm of two bars recurs, with changes."""
    cells, per_bar = _COMPOUND_CELLS if metre.compound else _SIMPLE_CELLS, metre.beats_per_bar
    weights, beats = rng.dirichlet(_CELL_WEIGHTS), _BARS * per_bar
    fresh, motif = rng.choice(len(cells), (2, beats), p=weights)
    chosen = np.where(rng.random(beats) < rng.random(), fresh, np.resize(motif[: 2 * per_bar], beats))
    chosen[::per_bar] = np.where(rng.random(_BARS) < rng.uniform(0, 0.6), 1, chosen[::per_bar].clip(1))
    starts = [beat + place / 12 for beat, cell in enumerate(chosen.tolist()) for place in cells[cell]]
    degree, leap, broken = 16, rng.uniform(1, 3), rng.random() < 0.3
    for start, end in pairwise([*starts, beats]):
        degree += round(rng.normal(0.2 * (16 - degree), leap))
        if broken or start % 1 == 0:
            degree += (0, 1, 0, -1, 0, -1, 1)[(degree - roots[int(start)]) % 7]
        yield start, end, degree, 76


def _accompaniment(metre: Metre, roots: Array, rng: Rng) -> Iterator[tuple[float, float, int, int]]:
    """Held or repeated chords, a bass with chords after it, a plain bass, or broken chords."""
    bass, triad, per_bar = [(-7,), (-7, 0), (0,)][rng.integers(3)], (0, 2, 4), metre.beats_per_bar
    parts = per_bar * (3 if metre.compound else 1)
    broken = [(0,), (4,), (2,), (4,)] if rng.random() < 0.5 else [(0,), (2,), (4,), (7,), (4,), (2,)]
    after_bass = [bass, *[triad] * (parts - 1)]
    patterns: list[Sequence[tuple[int, ...]]] = [
        [bass + triad],
        [triad] * per_bar,
        [bass + triad, *[triad] * (per_bar - 1)],
        after_bass,
        after_bass,
        [bass, *[triad] * (2 if parts % 3 == 0 else 1)] * (2 if parts > 3 else 1),
        [bass] * int(rng.choice([1, per_bar])),
        (broken * 2)[: per_bar * (3 if metre.compound else 2)],
    ]
    pattern = patterns[rng.integers(len(patterns))]
    length = per_bar / len(pattern)
    for index in range(_BARS * len(pattern)):
        start = index * per_bar / len(pattern)
        for degree in set(pattern[index % len(pattern)]):
            yield start, start + length, roots[int(start)] + degree, 62
