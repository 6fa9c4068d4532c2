"""The report of one training run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from notewright.reports import figures
from notewright.reports.pages import render
from notewright.reports.scoring import Scoring, scoring_of

_LOSSES = {
    "loss": ("training batches, augmented", figures.MUTED),
    "train_loss": ("training clips, clean", figures.ORANGE),
    "validation_loss": ("validation", figures.BLUE),
}


def run_report(title: str, recipe_yaml: str, metrics: Mapping[str, Any], passage: Figure) -> str:
    """One HTML file. `metrics` is the run's `metrics.json`; `passage` shows part of a test piece."""
    history, scoring = metrics.get("history"), scoring_of(metrics)
    curves = _learning_curves(history, metrics["training"].get("kept_epoch"), scoring) if history else None
    return render(
        f"run_{scoring.task}.html",
        scoring=scoring,
        title=title,
        recipe=recipe_yaml,
        metrics=metrics,
        passage=figures.encode_png(passage),
        curves=curves and figures.encode_png(curves, compact=True),
    )


def _learning_curves(
    history: Sequence[Mapping[str, Any]], kept_epoch: int | None, scoring: Scoring
) -> Figure:
    figure = figures.new_figure(13, 3.6)
    losses, scores = figure.subplots(1, 2, sharex=True)
    steps = [epoch["step"] for epoch in history]

    def draw(axes: Axes, key: str, label: str, colour: str) -> None:
        values = np.array([epoch.get(key) for epoch in history], float)
        if np.isfinite(values).any():
            axes.plot(steps, values, marker=".", color=colour, label=label)

    for key, (label, colour) in _LOSSES.items():
        draw(losses, key, label, colour)
    draw(scores, scoring.curve, "validation", figures.BLUE)
    figures.style(losses, "Loss", "steps", grid=True)
    figures.style(
        scores, f"{scoring.curve_title[0].upper()}{scoring.curve_title[1:]}, percent", "steps", grid=True
    )
    kept_steps = [epoch["step"] for epoch in history if epoch["epoch"] == kept_epoch]
    for axes in (losses, scores):
        for step in kept_steps:
            axes.axvline(step, color=figures.GREEN, linestyle=":", label="weights kept")
        axes.legend(frameon=False, fontsize=9)
    return figure
