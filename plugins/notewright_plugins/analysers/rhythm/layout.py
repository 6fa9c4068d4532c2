"""From a path through the bars to the times of its beats."""

from collections.abc import Sequence

import numpy as np

from notewright.arrays import Array
from notewright.performance import Metre, TimeSignature
from notewright_plugins.analysers.rhythm.search import Path
from notewright_plugins.lib.tagger.classes import TICKS, beat_ticks

_SWING_DELAY = 0.15  # of a beat


def lay_out(
    path: Path,
    signatures: Sequence[TimeSignature],
    times: Array,
    pace: Array,
    weight: Array,
    pause: Array,
    swing: Array,
) -> Metre:
    """All are `[steps]`. Of several steps at one place, that of most `weight` gives the time.

    The beats run from the first step or before it to past the last, and go on through each `pause`.
    """
    beat = np.array([beat_ticks(one) for one in signatures])[path.signature]
    bar = beat * np.array([one.beats_per_bar for one in signatures])[path.signature]
    tick_seconds = np.exp(pace) / TICKS
    unfilled = np.diff(times, prepend=times[0]) / np.roll(tick_seconds, 1) - path.advance
    rest = pause * np.rint(unfilled / np.roll(bar, 1)).clip(0).astype(int) * np.roll(bar, 1)
    ticks = np.cumsum(path.advance + rest) + path.place[0]

    starts, first = np.unique(ticks - path.place, return_index=True)
    ends = np.append(starts[1:], ticks[-1] + beat[-1] + 1)
    lines, beats, changes = list[int](), list[int](), list[tuple[int, TimeSignature]]()
    for start, end, step in zip(starts.tolist(), ends.tolist(), first.tolist(), strict=True):
        own = list(range(start, end, bar[step]))
        if end - own[-1] <= beat[step] < bar[step] / 2 and end != ends[-1] and len(lines) + len(own) > 1:
            own.pop()  # A beat too many lengthens its bar.
        lines += own
        beats += range(start, end, beat[step])
        changes += [(line, signatures[path.signature[step]]) for line in own[:1]]

    order = np.lexsort((weight, ticks))
    anchors = order[np.append(np.diff(ticks[order]) > 0, True)]
    swung = (swing > 0.5) & (beat == TICKS) & (path.place % TICKS == TICKS // 2)
    reach = 2 * bar.max()
    places = np.r_[ticks[0] - reach, (ticks + swung * _SWING_DELAY * TICKS)[anchors], ticks[-1] + reach]
    moments = np.r_[times[0] - reach * tick_seconds[0], times[anchors], times[-1] + reach * tick_seconds[-1]]

    def seconds(at: Sequence[int]) -> Array:
        return np.asarray(np.interp(at, np.maximum.accumulate(places), moments))

    opening = ticks[0] - path.place[0] % beat[0]
    played, downbeats = (seconds([tick for tick in some if tick >= opening]) for some in (beats, lines))
    at = seconds([tick for tick, _ in changes]).tolist()
    return Metre(played, downbeats).with_signatures(
        [(time, signature) for time, (_, signature) in zip(at, changes, strict=True)]
    )
