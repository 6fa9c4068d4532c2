"""Bars and beats, from measures in playing order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from notewright.performance import Key, Metre, TimeSignature
from notewright_plugins.lib.musicxml_in.measures import Measure
from notewright_plugins.lib.musicxml_in.values import DECIMALS, ROUNDING_QUARTERS, check_limit

MOST_BEATS = 1_000_000

_SHORTEST_BEAT = 0.25  # of a whole one; less is added to the beat before


@dataclass(frozen=True)
class Bar:
    start: float
    length: float
    signature: TimeSignature
    key: Key | None

    @property
    def missing(self) -> float:
        """How much shorter it is than its signature says."""
        return round(self.signature.quarters_per_bar - self.length, DECIMALS)


def played_length(measure: Measure) -> float:
    """That of its content, or its signature's if it is empty or differs only by rounding."""
    full = (measure.signature or TimeSignature()).quarters_per_bar
    irregular = measure.length > ROUNDING_QUARTERS and abs(measure.length - full) > ROUNDING_QUARTERS
    return measure.length if irregular else full


def find_bars(measures: Sequence[Measure], starts: Sequence[float]) -> list[Bar]:
    """Two short measures that make up one bar, as they do around a repeat sign, are one."""
    bars: list[Bar] = []
    for measure, start in zip(measures, starts, strict=False):
        bar = Bar(start, measure.length, measure.signature or TimeSignature(), measure.key)
        if len(bars) > 1 and bar.missing > 0 and abs(bars[-1].missing - bar.length) < ROUNDING_QUARTERS:
            bars[-1] = replace(bars[-1], length=bars[-1].length + bar.length)
        else:
            bars.append(bar)
    return bars


def find_metre(bars: Sequence[Bar]) -> Metre:
    """In quarter notes, with a last beat at the end of the last bar.

    A short first bar is a pickup, whose beats count back from its end. In any other bar that does not hold a
    whole number of beats, the last one takes the difference.
    """
    check_limit(sum(bar.length / bar.signature.quarters_per_beat for bar in bars), MOST_BEATS, "beats")
    beats: list[float] = []
    downbeats = []
    for bar in bars:
        beat = bar.signature.quarters_per_beat
        whole_beats = math.ceil(round(bar.length / beat, DECIMALS))
        if bar is bars[0] and bar is not bars[-1] and bar.missing > 0:
            beats += [bar.length - count * beat for count in range(whole_beats, 0, -1)]
            continue
        downbeats.append(bar.start)
        count = whole_beats + 1 if bar is bars[-1] else max(1, math.ceil(bar.length / beat - _SHORTEST_BEAT))
        beats += [bar.start + number * beat for number in range(count)]
    signatures = [(bar.start, bar.signature) for bar in bars]
    return Metre.stated(np.array(beats), np.array(downbeats), signatures)


def find_keys(bars: Sequence[Bar]) -> list[tuple[float, Key]]:
    """Each with the start of the first bar that begins in it. There are none if the score names none."""
    if not any(bar.key for bar in bars):
        return []
    runs = groupby(bars, lambda bar: bar.key or Key(stated=True))
    return [(next(run).start, key) for key, run in runs]
