"""The report of one training run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from notewright.data import FeatureExample, Predictions
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.reports import figures
from notewright.reports.pages import render

_LOSSES = {
    "loss": ("training batches, augmented", figures.MUTED),
    "train_loss": ("training clips, clean", figures.ORANGE),
    "validation_loss": ("validation", figures.BLUE),
}


def run_report(
    title: str,
    recipe_yaml: str,
    metrics: Mapping[str, Any],
    example: FeatureExample,
    predictions: Predictions,
) -> str:
    """One HTML file. `metrics` is the run's `metrics.json`; `example` is a passage of a test piece."""
    history = metrics.get("history")
    curves = _learning_curves(history, metrics["training"].get("kept_epoch")) if history else None
    return render(
        "run.html",
        title=title,
        recipe=recipe_yaml,
        metrics=metrics,
        matrices=figures.encode_png(_matrices(example, predictions)),
        curves=curves and figures.encode_png(curves, compact=True),
    )


def _matrices(example: FeatureExample, predictions: Predictions) -> Figure:
    """A row for each note matrix: the spectrogram, the truth and the prediction."""
    features = example.features
    names = [name for name in figures.note_matrix_names(example) if name in predictions.outputs]
    figure = figures.new_figure(13, 1 + 3 * max(len(names), 1))
    rows = figure.subplots(max(len(names), 1), 3 if names else 1, squeeze=False)
    for axes in rows[:, 0]:
        figures.draw_features(axes, features)
        figures.style(axes, "Spectrogram", "seconds", "bin" if features.lowest_pitch is None else "")
        if features.lowest_pitch is None:
            _stretch_low_bins(axes)
        else:
            figures.mark_octaves(axes, LOWEST_KEY, LOWEST_KEY + KEYS - 1)
    for name, row in zip(names, rows, strict=False):
        shown = {"True": example.labels[name], "Predicted": predictions.outputs[name]}
        for axes, (kind, matrix) in zip(row[1:], shown.items(), strict=True):
            figures.draw_note_matrix(axes, matrix, features.grid, example.label_types[name])
            figures.mark_octaves(axes, LOWEST_KEY, LOWEST_KEY + KEYS - 1)
            figures.style(axes, f"{kind} {name}", "seconds")
    return figure


def _stretch_low_bins(axes: Axes) -> None:
    """On a logarithmic axis, linear bins lie as the pitches beside them do."""
    axes.set_ylim(bottom=2)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def _learning_curves(history: Sequence[Mapping[str, Any]], kept_epoch: int | None) -> Figure:
    figure = figures.new_figure(13, 3.6)
    losses, scores = figure.subplots(1, 2, sharex=True)
    steps = [epoch["step"] for epoch in history]

    def draw(axes: Axes, key: str, label: str, colour: str) -> None:
        values = np.array([epoch.get(key) for epoch in history], float)
        if np.isfinite(values).any():
            axes.plot(steps, values, marker=".", color=colour, label=label)

    for key, (label, colour) in _LOSSES.items():
        draw(losses, key, label, colour)
    draw(scores, "validation_f1", "validation", figures.BLUE)
    figures.style(losses, "Loss", "steps", grid=True)
    figures.style(scores, "Frame F1, percent", "steps", grid=True)
    kept_steps = [epoch["step"] for epoch in history if epoch["epoch"] == kept_epoch]
    for axes in (losses, scores):
        for step in kept_steps:
            axes.axvline(step, color=figures.GREEN, linestyle=":", label="weights kept")
        axes.legend(frameon=False, fontsize=9)
    return figure
