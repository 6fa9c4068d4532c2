"""Made-up tunes in C major or A minor: what learners play, and concert pieces seldom show."""

from typing import NamedTuple

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import RIGHT_HAND, TimeSignature
from notewright_plugins.lib.scores.lead_sheet import MAJOR, MINOR, LeadSheet, Style
from notewright_plugins.lib.scores.table import Mark, table
from notewright_plugins.lib.tagger.classes import SIGNATURES

# For each style, the weights of `SIGNATURES`, and the seconds to a quarter note.
_METRES = {
    "folk": ((36, 36, 9, 16, 1, 2), (0.3, 0.9)),
    "hymn": ((74, 24, 0, 2, 0, 0), (0.5, 1.05)),
    "ballad": ((80, 8, 0, 7, 0, 5), (0.45, 1.0)),
    "blues": ((1, 0, 0, 0, 0, 0), (0.33, 0.8)),
}
# Rhythms of so many quarter notes, in sixteenths, each with its weight and how busy it is.
_CELLS: dict[float, dict[tuple[float, ...], tuple[float, int]]] = {
    1: {
        (4,): (6, 0), (2, 2): (4, 1), (3, 1): (0.5, 2), (1, 1, 1, 1): (0.4, 3), (2, 1, 1): (0.4, 3),
        (1, 1, 2): (0.2, 3), (4 / 3,) * 3: (0.1, 2),
    },
    2: {(8,): (3, -1), (6, 2): (2, 0), (2, 4, 2): (0.15, 1)},
    3: {(12,): (2, -2), (8, 4): (3, -1), (4, 8): (0.6, -1)},
    4: {(16,): (0.6, -2), (12, 4): (1, -1), (4, 8, 4): (0.3, -1)},
    1.5: {
        (6,): (2, -1), (4, 2): (4, 0), (2, 2, 2): (4, 1), (3, 1, 2): (1.2, 1), (4, 1, 1): (0.4, 2),
        (2, 4): (0.15, 0), (2, 1, 1, 2): (0.2, 3), (1,) * 6: (0.2, 3),
    },
}  # fmt: skip
# Scale degrees from 0, a bar to each, for phrases that stay open and that close. A pair shares a bar.
_OPEN = (
    "0 0 3 4", "0 4 0 4", "0 3 0 4", "0 5 1 4", "0 0 4 4", "0 0 0 4", "3 0 1 4", "0 4 5 3", "5 3 0 4",
    "0 03 0 4", "0 5 3 4", "4 4 0 0", "3 4 2 5", "04 52 30 14", "0 2 3 4", "0 0 3 0",
)  # fmt: skip
_CLOSED = (
    "0 3 4 0", "0 0 4 0", "0 4 04 0", "3 0 4 0", "0 1 4 0", "4 4 4 0", "5 1 4 0", "0 3 14 0", "3 0 34 0",
)  # fmt: skip
_BLUES = (
    "0 0 0 0 3 3 0 0 4 3 0 0", "0 3 0 0 3 3 0 0 4 3 0 4", "0 0 0 0 3 3 0 0 4 4 0 0",
    "0 3 0 0 3 3 0 0 1 4 0 0",
)  # fmt: skip
_FORMS = ("aA", "aAbA", "aAbB", "aaBB", "abaB", "aAaA", "abcC", "aB", "aAaAbBbB", "aAbAaAbA", "abcDabcD")
_SCALES = {False: (0, 2, 4, -1, 1, 3, 5), True: (3, 5, 0, 2, 4, -1, 8)}
_BLUES_SCALE = np.array([0, -3, 4, -1, 1, 3, -2])


def pick[Item](rng: Rng, items: tuple[Item, ...]) -> Item:
    return items[rng.integers(len(items))]


class _Plan(NamedTuple):
    """`form` has a letter for each phrase of so many `bars`: a capital closes, and equal letters are alike.

    `upbeat` is the lengths before each phrase's first downbeat. A `psalm` tune moves in even notes.
    """

    style: Style
    signature: TimeSignature
    form: str
    bars: int
    upbeat: tuple[float, ...]
    psalm: bool


def compose(style: Style, rng: Rng) -> LeadSheet:
    """Phrases of two or four bars, which share their rhythms and end on long notes."""
    plan, chords = _plan(style, rng)
    signature, minor = plan.signature, style != "blues" and rng.random() < 0.22
    bar, per_bar = signature.quarters_per_bar, signature.beats_per_bar
    roots = np.array(
        [int(one[-1 if beat >= per_bar / 2 else 0]) for one in chords for beat in range(per_bar)]
    )
    length, moves, closes = _phrases(plan, rng)
    start = (np.cumsum(length) - length - sum(plan.upbeat)).round(6) + 0.0
    chord = roots[(start / signature.quarters_per_beat + 1e-3).astype(int).clip(0)]
    strong = (abs(start % (1.5 if signature.compound else 2 if bar == 4 else bar)) < 1e-3) | (length >= 1.5)
    degree = _contour(moves, chord, strong | (rng.random(len(start)) < rng.uniform(0, 0.6)))
    degree[-1] = 7 * round(degree[-1] / 7)
    scale = np.array(_SCALES[minor])
    spelling = (_BLUES_SCALE if style == "blues" and rng.random() < 0.7 else scale)[degree % 7]
    pitch = 60 - 3 * minor + 12 * (degree // 7) + 7 * (spelling - scale[0]) % 12
    tune = table(start, length=length, pitch=pitch, spelling=spelling, hand=RIGHT_HAND)
    if rng.random() < (0.8 if plan.psalm else 0.35 if style == "hymn" else 0.08):
        tune["marks"][closes] = Mark.FERMATA
    elif rng.random() < 0.35:
        tune["length"][closes] -= (length[closes] >= 2) * (1.5 if signature.compound else 1)
    if style in ("ballad", "blues") and not signature.compound:
        tune = _syncopated(tune, bar, rng)
    if style == "blues" and rng.random() < 0.5:  # Each call leaves room for an answer.
        period = bar * pick(rng, (2, 4, 4))
        calls = tune["start"] % period < period * rng.uniform(0.4, 0.75)
        tune = tune[calls | (tune["start"] == tune["start"][-1])]
    thirds = np.where(scale[(roots + 2) % 7] > scale[roots], MAJOR, MINOR)
    pace = np.exp(rng.uniform(*np.log(_METRES[style][1]))) * (1.15 if bar == 2 else 1)
    return LeadSheet(
        tune, np.column_stack([scale[roots], thirds]), SIGNATURES.index(signature), 0, float(pace)
    )


def _plan(style: Style, rng: Rng) -> tuple[_Plan, list[str]]:
    """With the chords of each bar."""
    weights = np.array(_METRES[style][0])
    signature = SIGNATURES[rng.choice(len(SIGNATURES), p=weights / weights.sum())]
    bar = signature.quarters_per_bar
    beat = (0.5,) if signature.compound else (1,)
    upbeat: tuple[float, ...] = pick(rng, ((), (), (), (0.5,), beat, (1,) if bar > 2 else (), (0.5, 0.5)))
    if style == "blues" and rng.random() < 0.7:
        choruses = int(rng.integers(1, 4))
        return _Plan(style, signature, "aab" * choruses, 4, upbeat, False), pick(
            rng, _BLUES
        ).split() * choruses
    if psalm := style == "hymn" and bar == 4 and rng.random() < 0.55:
        upbeat = pick(rng, ((1,), (1,), ()))
    bars = 2 if psalm or (bar > 2 and rng.random() < 0.15) else 4
    form = pick(rng, _FORMS) * int(rng.integers(1, 3))
    form *= 1 + (bars * len(form) < 8)
    phrases = {name: pick(rng, _OPEN if name.islower() else _CLOSED).split() for name in sorted(set(form))}
    halves = (
        (phrases.get(name.lower(), phrases[name])[: bars // 2], phrases[name][-bars // 2 :]) for name in form
    )
    return _Plan(style, signature, form, bars, upbeat, psalm), [one for a, b in halves for one in a + b]


def _phrases(plan: _Plan, rng: Rng) -> tuple[Array, Array, list[int]]:
    """Each note's length and its move in scale degrees, and the notes that close phrases."""
    signature, upbeat, bar = plan.signature, plan.upbeat, plan.signature.quarters_per_bar
    busy = rng.normal({"folk": -0.2, "hymn": -1.0, "ballad": 0.4, "blues": 0.8}[plan.style], 0.55)
    rhythms = tuple(_rhythm(plan, busy, rng) for _ in range(rng.integers(1, 5)))
    seeds = {name: int(rng.integers(1 << 30)) for name in sorted(set(plan.form.lower()))}
    lengths, moves = list(upbeat), list(rng.normal(0, 2, len(upbeat)))
    leap, closes = rng.uniform(1, 2.6), []
    for name in plan.form:
        own = np.random.default_rng(seeds[name.lower()])
        phrase = [length for _ in range(plan.bars - 1) for length in pick(own, rhythms)]
        if own.random() < 0.25 and name.islower() and not upbeat:
            phrase += pick(own, rhythms)
        else:
            lead: tuple[float, ...] = (0.5,) * 3 if signature.compound else (1, 1) if bar == 4 else (1,)
            if own.random() > (0.8 if plan.bars == 2 else 0.25) or bar - sum(lead) - sum(upbeat) < 1:
                lead = ()
            phrase += [*lead, bar - sum(lead) - sum(upbeat)]
        closes.append(len(lengths) + len(phrase) - 1)
        lengths += [*phrase, *upbeat]
        moves += np.append(np.nan, own.normal(0, leap, len(phrase) + len(upbeat) - 1)).tolist()
    return np.array(lengths[: closes[-1] + 1], float), np.array(moves[: closes[-1] + 1]), closes


def _rhythm(plan: _Plan, busy: float, rng: Rng) -> list[float]:
    """The lengths of one bar's notes, in quarter notes."""
    signature, lengths = plan.signature, list[float]()
    if plan.psalm and rng.random() < 0.85:
        return [1] * signature.numerator
    while (left := round(signature.quarters_per_bar - sum(lengths), 3)) > 0:
        spans = [1.5] if signature.compound else [span for span in (1, 2, 3, 4) if span <= left]
        if left == 3 and signature.numerator == 4:  # Long notes keep to the halves of the bar.
            spans = [1]
        cells = [(cell, *rest) for span in spans for cell, rest in _CELLS[span].items()]
        if plan.style == "blues":
            cells = [one for one in cells if 1 not in one[0]]
        weights = np.array([weight * np.exp(busy * level) for _, weight, level in cells])
        lengths += [length / 4 for length in cells[rng.choice(len(cells), p=weights / weights.sum())][0]]
    return lengths


def _contour(moves: Array, roots: Array, consonant: Array) -> Array:
    """`[notes]` of scale degrees. A move of NaN begins a phrase."""
    degrees, degree = [], 4
    for move, root, fits in zip(moves.tolist(), roots.tolist(), consonant.tolist(), strict=True):
        degree = 4 if move != move else degree + round(move + 0.12 * (5 - degree))
        if fits:
            degree += (0, 1 if move > 0 else -1, 0, 1 if move > 0 else -1, 0, -1, 1)[(degree - root) % 7]
        degrees.append(degree)
    return np.array(degrees)


def _syncopated(tune: Array, bar: float, rng: Rng) -> Array:
    """Some notes come an eighth before their beat, and some bars open with a rest."""
    slot = (2 * tune["start"] % (4 * bar)).astype(int)
    on_beat = tune["start"] % 1 == 0
    early = on_beat & (rng.random(int(4 * bar)) < rng.uniform(0, 0.55))[slot]
    early &= np.diff(tune["start"], prepend=tune["start"][0]) >= 1
    tune["start"] -= 0.5 * early
    tune["length"] += 0.5 * early
    tune["length"][:-1] = np.minimum(tune["length"][:-1], np.diff(tune["start"]))
    silent = (
        (tune["start"] % (pick(rng, (1, 2, 4)) * bar) == 0) & (tune["length"] <= 1) & (rng.random() < 0.45)
    )
    return np.asarray(tune[~silent])
