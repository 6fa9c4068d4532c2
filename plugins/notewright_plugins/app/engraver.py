"""The score on the screen, a few lines at a time."""

from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from notewright import Performance, UsageError
from notewright.arrays import Array
from notewright_plugins.lib.notation.counting import counted_bars
from notewright_plugins.lib.notation.musicxml import musicxml_tree
from notewright_plugins.lib.notation.musicxml.elements import leaf
from notewright_plugins.lib.notation.passage import passage
from notewright_plugins.lib.notation.score import Score, build_score
from notewright_plugins.lib.notation.toolkit import load, new_toolkit

_QUICK_NOTES = 1500  # A score of so many is built in about a tenth of a second.
_CONTEXT_NOTES = 100
_ENGRAVING = Lock()


class Engraver:
    """Keeps the last whole score."""

    def __init__(self) -> None:
        self._whole: tuple[Performance, Score] | None = None

    def lines(self, performance: Performance, edges: list[float], width: int, exact: bool) -> dict[str, Any]:
        """A line for the bars between each two `edges`, in seconds. `width` is in Verovio's units.

        A long piece takes too long to follow an edit. Unless its lines must be `exact`, they are a `draft`
        from the notes around them, in which a dynamic or a tempo mark may differ from the printed score's.
        """
        if find_spec("verovio") is None:
            raise UsageError(
                'The score needs Verovio. In your clone of Notewright, run: pip install ".[score]"'
            )
        whole = self._whole if self._whole and self._whole[0] is performance else None
        if not whole and (exact or len(performance.notes) <= _QUICK_NOTES):
            whole = self._whole = performance, build_score(performance)
        score = whole[1] if whole else build_score(_around(performance, edges[0], edges[-1]))
        spans = score.timeline.to_seconds([(bar.start, bar.stop) for bar in score.bars])
        bounds = np.searchsorted(spans.mean(axis=1), edges).tolist()
        counted = counted_bars(performance)
        place = np.searchsorted([bar.start for bar in counted[1:]], spans.mean(axis=1))
        pages = _engrave(score, bounds, np.array([bar.number for bar in counted])[place], width)
        lines = [
            {"svg": pages[first], "bars": spans[first:stop].tolist()} if first < stop else None
            for first, stop in pairwise(bounds)
        ]
        return {"lines": lines, "draft": not whole}


def _around(performance: Performance, start: float, end: float) -> Performance:
    """Those seconds and enough notes on each side, on the same clock."""
    onset = performance.notes.onset
    first, stop = np.searchsorted(onset, [start, end]) + np.array([-_CONTEXT_NOTES, _CONTEXT_NOTES])
    near = performance.select(slice(max(first, 0), stop))
    return near.between(min(start, near.notes.onset[0]), max(end, near.notes.release.max()))


def _engrave(score: Score, bounds: list[int], numbers: Array, width: int) -> dict[int, str]:
    """The SVG of each line, by its first bar. A bar more at each end gives ties and clefs their context."""
    if bounds[0] == bounds[-1]:
        return {}
    first, stop = max(bounds[0] - 1, 0), min(bounds[-1] + 1, len(score.bars))
    root = musicxml_tree(passage(score, first, stop), named=True)
    for index, measure in enumerate(root.iter("measure"), first):
        measure.set("number", str(numbers[index]))
        if index in bounds and index > first:
            measure.insert(0, leaf("print", new_page="yes"))
    with _ENGRAVING:
        toolkit = _toolkit()
        toolkit.setOptions({"pageWidth": width})
        load(toolkit, root)
        pages = enumerate(sorted({first, *bounds[:-1]} - {stop}), 1)
        return {bar: toolkit.renderToSVG(page) for page, bar in pages if bounds[0] <= bar < bounds[-1]}


@cache
def _toolkit() -> Any:
    margins = {"pageMarginTop": 20, "pageMarginBottom": 10, "pageMarginLeft": 50, "pageMarginRight": 30}
    return new_toolkit(
        breaks="encoded",
        header="none",
        adjustPageHeight=True,
        smuflTextFont="none",
        svgAdditionalAttribute=["note@pname"],
        **margins,
    )
