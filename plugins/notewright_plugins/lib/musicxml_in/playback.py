"""A score as it would be played."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from notewright.arrays import Array
from notewright.io.midi import LONGEST_HOURS
from notewright.performance import Performance, Source
from notewright_plugins.lib.musicxml_in.bars import find_bars, find_keys, find_metre, played_length
from notewright_plugins.lib.musicxml_in.container import measures_by_part, open_score
from notewright_plugins.lib.musicxml_in.measures import Measure
from notewright_plugins.lib.musicxml_in.notes import play_notes
from notewright_plugins.lib.musicxml_in.parts import Part, assign_hands, choose_parts, find_parts
from notewright_plugins.lib.musicxml_in.repeats import MOST_MEASURES, playing_order
from notewright_plugins.lib.musicxml_in.values import DECIMALS, check_limit

MOST_EVENTS = 1_000_000
DEFAULT_TEMPO = 120.0
PEDAL_DELAY_SECONDS = 0.05
"""The pedal goes down just after its mark, or it would catch the keys that are released there."""

_SLOWEST_TEMPO = 0.001  # Keeps the times finite until they meet the limit.
_log = logging.getLogger(__name__)


def read_score(path: Path, numbers: Collection[int], repeats: bool) -> Performance:
    """`numbers` are the parts to take, from 1; by default the pianos. Raises `ScoreError`."""
    root = open_score(path)
    music = measures_by_part(root)
    count = max(map(len, music.values()))
    check_limit(count, MOST_MEASURES, "measures")
    parts = find_parts(root, music)
    chosen = choose_parts(parts, numbers, path)
    assign_hands(chosen)
    written = merge_parts(parts, chosen, count)
    order = playing_order(music.values(), count) if repeats else range(count)
    if unplayed := count - len(set(order)):
        message = "%s: its repeats and jumps never reach %d of its measures. Set repeats=false to read all."
        _log.warning(message, path, unplayed)
    measures = [written[index] for index in order or range(count)]
    events = sum(len(measure.notes) + len(measure.pedal) + len(measure.tempos) for measure in measures)
    check_limit(events, MOST_EVENTS, "notes and marks")
    return replace(_play(measures), source=_source(root, path))


def merge_parts(parts: Sequence[Part], chosen: Sequence[Part], count: int) -> list[Measure]:
    """The chosen parts as one, with the lengths and tempos of all. Each measure opens with its tempo."""
    measures = [Measure() for _ in range(count)]
    for part in sorted(parts, key=lambda part: (part not in chosen, not part.piano)):
        taken = part in chosen
        for merged, own in zip(measures, part.measures, strict=False):
            merged.signature = merged.signature or own.signature
            merged.length = max(merged.length, own.length)
            merged.tempos += own.tempos
            if taken:
                merged.key = merged.key or own.key
                merged.notes += own.notes
                merged.pedal += own.pedal
    tempo = DEFAULT_TEMPO
    for measure in measures:
        measure.length = played_length(measure)
        marks = sorted(measure.tempos, key=lambda mark: mark[0])
        measure.tempos = [(0.0, tempo), *((min(position, measure.length), new) for position, new in marks)]
        tempo = measure.tempos[-1][1]
    return measures


def _play(measures: Sequence[Measure]) -> Performance:
    """`measures` are in playing order. Time zero is the start of the first, or a grace note before it."""
    starts = [round(start, DECIMALS) for start in accumulate((m.length for m in measures), initial=0.0)]
    seconds = clock_of(measures, starts)
    check_limit(float(seconds(np.array(starts[-1]))) / 3600, LONGEST_HOURS, "hours")
    bars = find_bars(measures, starts)
    metre = find_metre(bars).warped(seconds)
    if not any(measure.signature for measure in measures):
        metre = replace(metre, stated_signature=False)
    keys = [(float(seconds(np.array(start))), key) for start, key in find_keys(bars)]
    notes = play_notes(measures, starts, seconds)
    pedal = seconds(presses_of(measures, starts))
    pedal[:, 0] += np.minimum(PEDAL_DELAY_SECONDS, (pedal[:, 1] - pedal[:, 0]) / 2)
    performance = Performance(notes, pedal, metre, keys[0][1] if keys else None, key_changes=tuple(keys[1:]))
    return performance.retimed(shift=-float(notes.onset.min(initial=0)))


def clock_of(measures: Sequence[Measure], starts: Sequence[float]) -> Callable[[Array], Array]:
    """From positions to seconds. The first and last tempos also hold before and after the score."""
    marks = {
        round(start + position, DECIMALS): tempo
        for measure, start in zip(measures, starts, strict=False)
        for position, tempo in measure.tempos
    }
    changes, tempos = np.array(sorted(marks.items())).T
    periods = 60 / np.maximum(tempos, _SLOWEST_TEMPO)
    times = np.append(0, np.cumsum(np.diff(changes) * periods[:-1]))

    def seconds(positions: Array) -> Array:
        span = np.searchsorted(changes[1:], positions, side="right")
        return np.asarray(times[span] + (positions - changes[span]) * periods[span])

    return seconds


def presses_of(measures: Sequence[Measure], starts: Sequence[float]) -> Array:
    """`[presses, 2]` positions. At one position a lift comes first. No press outlasts the score."""
    end = starts[-1]
    moves = sorted(
        (min(max(round(start + position, DECIMALS), 0), end), down)
        for measure, start in zip(measures, starts, strict=False)
        for position, down in measure.pedal
    )
    presses = [(at, up) for (at, down), (up, _) in pairwise([*moves, (end, False)]) if down and up > at]
    return np.array(presses, float).reshape(-1, 2)


def _source(root: Element, path: Path) -> Source:
    """From the score's own fields or, without them, from what is printed on its first page."""

    def first(*queries: str) -> str:
        return next(filter(None, (" ".join(root.findtext(query, "").split()) for query in queries)), "")

    title = first("work/work-title", "movement-title", "credit[credit-type='title']/credit-words")
    composer = first(
        "identification/creator[@type='composer']", "credit[credit-type='composer']/credit-words"
    )
    return Source(title or path.stem, composer=composer)
