"""Tables from printed music: piano pieces in Humdrum, and songs or piano pieces in MusicXML."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.performance import RIGHT_HAND, UNKNOWN, TimeSignature
from notewright_plugins.lib.musicxml_in.bars import played_length
from notewright_plugins.lib.musicxml_in.container import measures_by_part, open_score
from notewright_plugins.lib.musicxml_in.measures import Measure, WrittenNote
from notewright_plugins.lib.musicxml_in.notes import join_ties
from notewright_plugins.lib.musicxml_in.parts import assign_hands, find_parts
from notewright_plugins.lib.musicxml_in.playback import clock_of, merge_parts, presses_of
from notewright_plugins.lib.musicxml_in.values import ScoreError
from notewright_plugins.lib.scores.kern import read_kern
from notewright_plugins.lib.scores.table import Mark, presses_at, table, with_bars

_MARKS = {
    "staccato": Mark.STACCATO,
    "staccatissimo": Mark.STACCATO,
    "fermata": Mark.FERMATA,
    "arpeggiate": Mark.ARPEGGIO,
}
_PLAUSIBLE_PACES_S = 0.15, 2.5


def kern_table(path: Path) -> Array:
    """Raises `ScoreError`."""
    measures = read_kern(path.read_text("utf-8-sig", "replace"))
    marked = [tempo for measure in measures for _, tempo in measure.tempos]
    for measure in measures:
        measure.length = played_length(measure)
        measure.tempos = [(0, marked[0])] if marked else []
    return _table(measures)


def musicxml_table(path: Path) -> Array:
    """The last piano, with the first other part as its tune. Raises `ScoreError`."""
    root = open_score(path)
    music = measures_by_part(root)
    parts = find_parts(root, music)
    pianos = [part for part in parts if part.piano and part.staves == 2][-1:]
    singers = [part for part in parts if not part.piano and part.notes][:1]
    if not pianos:
        raise ScoreError("has no piano part on two staves.")
    assign_hands(pianos)
    for note in (note for part in singers for note in part.notes):
        note.hand = RIGHT_HAND
    measures = merge_parts(parts, pianos + singers, max(map(len, music.values())))
    if not any(measure.tempos for part in parts for measure in part.measures):
        for measure in measures:
            measure.tempos = []
    return _table(measures, [part.number for part in singers])


def _table(measures: Sequence[Measure], singers: Collection[int] = ()) -> Array:
    lines = list(accumulate((measure.length for measure in measures), initial=0.0))
    strokes = join_ties(measures, lines)
    if not strokes:
        raise ScoreError("has no notes.")
    notes = [stroke.note for stroke in strokes]
    start, stop = np.array([(stroke.start, stroke.stop) for stroke in strokes]).T
    keys = (measures[stroke.measure].key for stroke in strokes)
    timed = bool(measures[0].tempos)
    rows = table(
        start,
        clock=clock_of(measures, lines)(start) if timed else 0,
        length=stop - start,
        fifths=[key.fifths if key else 0 for key in keys],
        ornament=[stroke.ornament for stroke in strokes],
        press=presses_at(presses_of(measures, lines), start + 1e-3),
        marks=[_marks(note, singers) for note in notes],
        **{name: [getattr(note, name) for note in notes] for name in ("pitch", "spelling", "hand", "grace")},
    )
    rows = with_bars(
        rows, np.array(lines), [measure.signature or TimeSignature(1, 1) for measure in measures]
    )
    pace = np.ptp(rows["clock"]) / (np.ptp(rows["start"]) + 1)
    if not _PLAUSIBLE_PACES_S[0] < pace < _PLAUSIBLE_PACES_S[1]:
        rows["clock"] = UNKNOWN
    return rows


def _marks(note: WrittenNote, singers: Collection[int]) -> int:
    return sum({_MARKS[sign] for sign in note.signs}) + Mark.SUNG * (note.line[0] in singers)
