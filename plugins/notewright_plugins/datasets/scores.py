"""Made-up performances of real and made-up scores, for the task `notes`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from notewright.arrays import Array, Rng
from notewright.components import NoteSplits
from notewright.data import NoteExample
from notewright.options import Fraction, Positive
from notewright.performance import LEFT_HAND, UNKNOWN, Metre
from notewright_plugins.lib.playing.performer import perform
from notewright_plugins.lib.playing.timing import drift
from notewright_plugins.lib.scores.arranging import arrange
from notewright_plugins.lib.scores.figuration import with_figuration
from notewright_plugins.lib.scores.lead_sheet import Style, lead_sheet_of
from notewright_plugins.lib.scores.library import is_held_out, read_scores, read_songs
from notewright_plugins.lib.scores.table import Mark, has, transposed
from notewright_plugins.lib.scores.tunes import compose, pick
from notewright_plugins.lib.tagger.classes import SIGNATURES

_STYLES: tuple[Style, ...] = ("folk",) * 6 + ("hymn", "blues") * 3 + ("ballad",) * 2
_HELD_OUT_TUNES, _HELD_OUT_NOTES = 24, 768
_FEWEST_NOTES = 16
_SIZE_POWER, _RARITY_POWER = 0.6, 0.3
_USUAL_PACE_S, _PACE_POWER = 0.39, -0.4  # fitted to the pieces that have a tempo


class _Corpus(NamedTuple):
    train: list[Array]
    chances: Array
    held_out: dict[str, Array]


@dataclass(frozen=True)
class Scores:
    """New playing for ever of scores and of made-up tunes, with how each note is written.

    Each clip has its own key, tempo, rubato or hesitations, touch, pedalling, ornaments and slips. One file
    in 32 is held out, by its name.

    scores: Humdrum, MusicXML or sequenced MIDI files, or folders of them, each with its share of the clips.
    songs: the same for MIDI in 4/4 with a tune on the first track and a piano on the last, as in POP909.
    composed: the share of made-up folk tunes, hymns, ballads and blues, beside those.
    arranged: how many of the clips of a song are its tune alone, or over an easy accompaniment.
    figured: how many of the clips of a score get running passages in one hand.
    transcribed: how many of all the clips get a transcriber's mistakes.
    """

    scores: dict[Path, Positive] = field(default_factory=dict)
    songs: dict[Path, Positive] = field(default_factory=dict)
    composed: Positive = 0.2
    arranged: Fraction = 0.3
    figured: Fraction = 0.1
    transcribed: Fraction = 0.35

    for_task: ClassVar = "notes"

    def splits(self) -> NoteSplits:
        rng = np.random.default_rng(0)
        tunes = {f"tune {number}": _composed(rng) for number in range(_HELD_OUT_TUNES)}
        real = {name: _timed(rows[:_HELD_OUT_NOTES], rng) for name, rows in self._corpus.held_out.items()}
        played = [
            (name, _hinted(perform(rows, rng, learner=name in tunes), rng))
            for name, rows in (tunes | real).items()
        ]
        return NoteSplits({}, dict(played[::2]), dict(played[1::2]))

    def draw(self, rng: Rng, notes: int) -> NoteExample:
        corpus = self._corpus
        choice = rng.choice(len(corpus.chances), p=corpus.chances)
        if choice == len(corpus.train):
            rows, easy = _composed(rng), True
        else:
            rows, easy = self._passage(corpus.train[choice], notes, rng)
        if easy and rng.random() < 0.1:  # A recording may begin anywhere.
            rows = rows[rng.integers(len(rows) // 2) :]
        rows = _in_another_key(rows[: notes + notes // 16], easy, rng)
        learner = rng.random() < (0.7 if easy else 0.1)
        example = perform(rows, rng, learner, transcribed=rng.random() < self.transcribed)
        return _hinted(example.select(slice(notes)), rng)

    def _passage(self, piece: Array, notes: int, rng: Rng) -> tuple[Array, bool]:
        """Some of its rows, and whether they are easy music."""
        sung = has(piece, Mark.SUNG)
        if sung.any() and rng.random() < self.arranged:
            first = int(rng.integers(len(piece) // 2)) * (rng.random() < 0.5)
            if sheet := lead_sheet_of(_timed(piece[first : first + 3 * notes], rng)):
                popular = sheet.fifths == UNKNOWN
                return arrange(sheet, "ballad" if popular else pick(rng, ("folk", "folk", "hymn")), rng), True
        if rng.random() < 0.5 and (~sung).sum() > notes / 2:
            piece = piece[~sung]
        first = int(rng.integers(-notes // 3, max(len(piece) - 2 * notes // 3, 1)))
        first = max(min(first, len(piece) - notes), 0)
        rows = _timed(piece, rng, slice(first, first + 2 * notes))
        if rng.random() < self.figured:
            rows = with_figuration(rows, rng)
        elif rng.random() < 0.25:
            rows = _thinned(rows)
        return rows, False

    @cached_property
    def _corpus(self) -> _Corpus:
        train, chances, held_out = list[Array](), list[float](), dict[str, Array]()
        for shares, read in ((self.scores, read_scores), (self.songs, read_songs)):
            for path, share in shares.items():
                tables = read(path)
                held_out |= {
                    f"{path.name}/{name}": rows for name, rows in tables.items() if is_held_out(name)
                }
                own = [rows for name, rows in tables.items() if not is_held_out(name)]
                # Long pieces, and the source's commonest time signatures, get less than their share.
                signatures = np.array([np.bincount(rows["signature"].clip(0)).argmax() for rows in own], int)
                weights = np.array([len(rows) for rows in own]) ** _SIZE_POWER
                weights /= np.bincount(signatures, weights)[signatures] ** _RARITY_POWER
                train += own
                chances += (share * weights / weights.sum()).tolist()
        chances.append(self.composed)
        return _Corpus(train, np.array(chances) / sum(chances), held_out)


def _composed(rng: Rng) -> Array:
    style = pick(rng, _STYLES)
    return arrange(compose(style, rng), style, rng)


def _timed(piece: Array, rng: Rng, part: slice = slice(None)) -> Array:
    """A copy of that part. A piece with no tempo gets one that suits its note values."""
    rows = piece[part].copy()
    if rows["clock"][0] == UNKNOWN:
        usual = np.diff(np.unique(piece["start"]), append=np.inf).clip(0, 2).mean()
        rows["clock"] = rows["start"] * _USUAL_PACE_S * usual**_PACE_POWER * np.exp(rng.normal(0, 0.25))
    return rows


def _thinned(rows: Array) -> Array:
    """With only the outer notes of each chord, as in older music."""
    order = np.lexsort(
        (np.where(rows["hand"] == LEFT_HAND, 1, -1) * rows["pitch"], rows["hand"], rows["start"])
    )
    inner = np.zeros(len(rows), bool)
    inner[order[1:]] = np.all(
        [np.diff(rows[name][order]) == 0 for name in ("start", "hand", "length", "grace")], axis=0
    )
    return rows[~inner] if (~inner).sum() >= _FEWEST_NOTES else rows


def _in_another_key(rows: Array, easy: bool, rng: Rng) -> Array:
    """Easy music keeps to few sharps and flats."""
    fifths, moves = rows["fifths"][rows["fifths"] != UNKNOWN], np.arange(-6, 7)
    most = np.abs(moves[:, None] + [fifths.min(initial=6), fifths.max(initial=-6)]).max(axis=1) * (
        len(fifths) > 0
    )
    chances = np.exp(-((most / (3 if easy else 6)) ** 2)) * (most <= 6) * (1 + 2 * (moves == 0)) + 1e-3 * (
        moves == 0
    )
    return transposed(rows, int(rng.choice(moves, p=chances / chances.sum())))


def _hinted(example: NoteExample, rng: Rng) -> NoteExample:
    """Some performances get beats at their rough tempo, which say nothing of the phase, or a signature."""
    onset, signatures = example.performance.notes.onset, example.annotations["written"]["signature"]
    metre = Metre()
    if signatures[0] >= 0 and not np.ptp(signatures) and rng.random() < 0.2:
        metre = metre.with_signatures([(0, replace(SIGNATURES[signatures[0]], stated=True))])
    if rng.random() < 0.6:
        order = np.argsort(onset)
        times = np.append(onset[order], onset.max() + 8)
        pace = example.annotations["pace"][order] + 0.06 * drift(times[:-1], 4, rng) + rng.normal(0, 0.03)
        counts = np.append(0, np.cumsum(np.diff(times) / np.exp(pace))) / metre.quarters_per_beat
        metre = replace(metre, beats=np.interp(np.arange(counts[-1]), counts, times))
    return replace(example, performance=replace(example.performance, metre=metre))
