"""The bars that are printed: from the pickup to the last note, with long silences cut short."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from notewright import Key, Performance, TimeSignature
from notewright.arrays import Array
from notewright_plugins.lib.notation.timeline import Timeline, is_plain
from notewright_plugins.lib.notation.values import Pulse

_FEWEST_RESTING_BARS = 3
_LONGEST_PAUSE_BARS, _LONGEST_COUNTED_BARS = 4, 200


@dataclass(frozen=True)
class Bar:
    """A bar from tick `line`. A pickup leaves out its first `skipped` ticks.

    rests: how many empty bars, from this one on, are printed as one.
    pause: it is empty, and stands for a silence of any length.
    """

    line: int
    pulse: Pulse
    signature: TimeSignature
    key: Key
    skipped: int = 0
    rests: int = 0
    pause: bool = False

    @property
    def start(self) -> int:
        return self.line + self.skipped

    @property
    def stop(self) -> int:
        return self.line + self.pulse.length


def keys_by_tick(performance: Performance, timeline: Timeline) -> dict[int, Key]:
    """Each key from the bar line nearest to its time."""
    lines = timeline.nearest_barlines([seconds for seconds, _ in performance.key_changes]).tolist()
    later = zip(lines, (key for _, key in performance.key_changes), strict=True)
    return {0: performance.key or Key()} | dict(later)


def bar_number(bars: Sequence[Bar], index: int) -> int:
    """A pickup is bar 0."""
    return index + (not bars[0].skipped)


def find_bars(timeline: Timeline, spans: Array, keys: Mapping[int, Key], counted: bool) -> list[Bar]:
    """`spans` is `[chords, 2]` ticks, and `keys` go by their first ticks. Stated bars are all `counted`."""
    first = int(spans[:, 0].min()) if len(spans) else 0
    opening, closing = timeline.bar_at([first, max(spans[:, 1].max(initial=0) - 1, first)]).tolist()
    lines, counts, signatures = (
        timeline.barlines.tolist(),
        np.diff(timeline.lines).tolist(),
        list(keys.values()),
    )
    in_force = (np.searchsorted(list(keys), timeline.barlines, side="right") - 1).tolist()
    bars = []
    for number in range(opening, closing + 1):
        usual, beats = timeline.signatures[number], counts[number]
        pulse = Pulse((lines[number + 1] - lines[number]) // beats, beats)
        signature = TimeSignature(beats * usual.numerator // usual.beats_per_bar, usual.denominator)
        bars.append(Bar(lines[number], pulse, signature, signatures[in_force[number]]))
    if len(bars) > 1:
        bars[0] = _as_pickup(bars[0], timeline.signatures[opening], first, spans)
    sounding = np.zeros(len(lines), int)
    np.add.at(sounding, timeline.bar_at(spans[:, 0]), 1)
    np.add.at(sounding, timeline.bar_at(spans[:, 1] - 1) + 1, -1)
    return _with_rests(bars, (sounding.cumsum()[opening : closing + 1] == 0).tolist(), counted)


def _as_pickup(bar: Bar, usual: TimeSignature, first: int, spans: Array) -> Bar:
    """A short first bar is a pickup too. One that lacks less than a beat begins with a rest."""
    beat = bar.pulse.beat
    opening = first - (first - bar.line) % beat
    begin = first if is_plain(spans[spans < opening + beat]).all() else opening
    missing = max(0, usual.beats_per_bar - bar.pulse.beats)
    if (skipped := begin - bar.line + missing * beat) < beat:
        return bar
    return Bar(
        bar.line - missing * beat,
        Pulse(beat, bar.pulse.beats + missing),
        usual if missing else bar.signature,
        bar.key,
        skipped,
    )


def _with_rests(bars: Sequence[Bar], empty: Sequence[bool], counted: bool) -> list[Bar]:
    printed = []
    for silent, group in groupby(zip(empty, bars, strict=True), lambda pair: pair[0]):
        run = [bar for _, bar in group]
        if silent and len(run) > (_LONGEST_COUNTED_BARS if counted else _LONGEST_PAUSE_BARS):
            printed.append(replace(run[0], pause=True))
            continue
        for _, alike in groupby(run, lambda bar: (bar.signature, bar.key)):
            first, *others = alike
            joined = silent and len(others) + 1 >= _FEWEST_RESTING_BARS
            printed += [replace(first, rests=len(others) + 1) if joined else first, *others]
    return printed
