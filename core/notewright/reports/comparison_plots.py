"""The pictures of an experiment. Each variant has a panel of its own, so that a dozen stay legible."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from notewright.arrays import Array
from notewright.reports import figures
from notewright.reports.scoring import Scoring

Metrics: TypeAlias = Mapping[str, Any]
Results: TypeAlias = Mapping[str, Sequence[Metrics]]
"""By variant, the `metrics.json` of each seed's run."""

_WIDTH, _PANEL_HEIGHT = 10, 1.6
_MOST_PANELS_ACROSS, _MOST_SCORES_ACROSS = 4, 6


def overview(
    results: Results, scores: Mapping[str, Sequence[Any]], target: float | None, scoring: Scoring
) -> Figure:
    """Learning curves above final scores. `scores` holds, by title, an estimate for each variant."""
    score_rows = ceil(len(scores) / _MOST_SCORES_ACROSS)
    heights = _panels_height(results), 0.4 + score_rows * (0.6 + 0.21 * len(results))
    figure = figures.new_figure(_WIDTH, sum(heights))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=heights).flat

    baseline, baseline_runs = next(iter(results.items()))
    legend = {}
    for axes, (name, runs) in zip(_panels(above, results), results.items(), strict=True):
        legend["mean and range of the seeds"] = _draw_band(axes, runs, scoring.curve, figures.BLUE)
        if name != baseline:
            steps, values = _curves(baseline_runs, scoring.curve)
            (legend[baseline],) = axes.plot(steps, values.mean(axis=0), color=figures.MUTED, linewidth=1)
        if target is not None:
            legend["target"] = axes.axhline(target, color=figures.ORANGE, linewidth=0.9, linestyle=":")
    _head(above, f"Validation {scoring.curve_title} against steps", legend)

    _draw_scores(below, list(results), scores, score_rows)
    _head(below, "Final scores in percent, with 95% confidence intervals", {})
    return figure


def losses(results: Results) -> Figure:
    """Each variant's loss on training and validation clips: the gap between them is overfitting."""
    figure = figures.new_figure(_WIDTH, _panels_height(results))
    legend = {}
    for axes, runs in zip(_panels(figure, results), results.values(), strict=True):
        legend["training clips, clean"] = _draw_band(axes, runs, "train_loss", figures.ORANGE)
        legend["validation"] = _draw_band(axes, runs, "validation_loss", figures.BLUE)
    _head(figure, "Loss against steps", legend)
    return figure


def _panel_rows(results: Results) -> int:
    return ceil(len(results) / _MOST_PANELS_ACROSS)


def _panels_height(results: Results) -> float:
    return 1.1 + _PANEL_HEIGHT * _panel_rows(results)


def _grid(figure: FigureBase, count: int, rows: int, *, sharex: bool) -> list[Axes]:
    """`count` axes in even rows that share their vertical axis."""
    across = ceil(count / rows)
    panels = list(figure.subplots(rows, across, sharex=sharex, sharey=True, squeeze=False).flat)
    for index in range(count, len(panels)):
        panels[index].remove()
        panels[index - across].tick_params(labelbottom=True)
    return panels[:count]


def _panels(figure: FigureBase, results: Results) -> list[Axes]:
    panels = _grid(figure, len(results), _panel_rows(results), sharex=True)
    for axes, name in zip(panels, results, strict=True):
        figures.style(axes, fill(name, 28, max_lines=2), grid=True)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return panels


def _head(figure: FigureBase, title: str, legend: Mapping[str, Line2D]) -> None:
    figure.suptitle(title, x=0.005, ha="left", fontsize=11, fontweight="bold", color=figures.INK)
    if legend:
        names = list(map(figures.plain_text, legend))
        place: dict[str, Any] = {"loc": "upper right", "ncols": len(legend), "borderaxespad": 0.1}
        figure.legend(legend.values(), names, frameon=False, fontsize=9, **place)


def _curves(runs: Sequence[Metrics], key: str) -> tuple[Array, Array]:
    """`[points]` steps and `[seeds, points]` values, as far as every seed trained."""
    seeds = [[(e["step"], e[key]) for e in run["history"] if e.get(key) is not None] for run in runs]
    if not all(seeds):
        return np.zeros(0), np.zeros((len(runs), 0))
    steps = np.array([step for step, _ in min(seeds, key=lambda points: points[-1][0])])
    return steps, np.array([np.interp(steps, *np.transpose(points)) for points in seeds])


def _draw_band(axes: Axes, runs: Sequence[Metrics], key: str, colour: str) -> Line2D:
    steps, values = _curves(runs, key)
    axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.25, linewidth=0)
    marker = "o" if len(steps) == 1 else ""
    return axes.plot(steps, values.mean(axis=0), color=colour, linewidth=1.5, marker=marker, zorder=3)[0]


def _draw_scores(
    figure: FigureBase, names: Sequence[str], scores: Mapping[str, Sequence[Any]], rows: int
) -> None:
    panels = _grid(figure, len(scores), rows, sharex=False)
    for axes, (title, estimates) in zip(panels, scores.items(), strict=True):
        figures.style(axes, fill(title, 18, max_lines=2), grid=True)
        if estimates[0]:
            axes.axvline(estimates[0]["mean"], color=figures.MUTED, linewidth=0.8)
        for row, found in enumerate(estimates):
            if found:
                axes.errorbar(found["mean"], row, xerr=found["margin"], fmt="o", color=figures.BLUE, ms=4)
        low, high = axes.get_xlim()
        axes.set_xlim(max(low, -1), min(high, 101))
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.set_yticks(range(len(names)), list(map(figures.plain_text, names)))
        axes.tick_params(axis="y", labelsize=9, labelcolor=figures.INK)
        axes.set_ylim(len(names) - 0.4, -0.6)
