"""The picture of a run on notes: a piano roll coloured by each label, true and predicted."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from notewright.arrays import Array
from notewright.data import Label
from notewright.performance import UNKNOWN, Notes
from notewright.reports import figures

_MOST_NOTES, _MOST_NAMED_CLASSES = 120, 10


def draw_note_labels(
    notes: Notes, true: Mapping[str, Array], found: Mapping[str, Array], types: Mapping[str, Label]
) -> Figure:
    """A row for each of the `[notes, 1]` labels and its `[notes, columns]` output, over the first notes."""
    figure = figures.new_figure(13, 0.4 + 2.8 * len(true))
    rows = figure.subplots(len(true), 2, squeeze=False, sharex=True, sharey=True)
    shown = notes[:_MOST_NOTES]
    for (name, column), (left, right) in zip(true.items(), rows, strict=True):
        label, truth, output = types[name], column[:_MOST_NOTES, 0], found[name][:_MOST_NOTES]
        predicted = output.argmax(axis=1) if label.kind == "class" else output[:, 0]
        known, scale = truth != UNKNOWN, _scale(figure, [left, right], label)
        _draw_roll(left, shown, np.where(known[:, None], scale.to_rgba(truth), (0, 0, 0, 0.15)))
        _draw_roll(right, shown, scale.to_rgba(predicted))
        wrong = known & (abs(predicted - truth) > 0.5) & (label.kind != "value")
        right.scatter(shown.onset[wrong], shown.pitch[wrong], 30, figures.INK, marker="x", linewidths=1)
        figures.style(left, f"True {name}" + ("" if known.all() else " (grey: not known)"))
        figures.style(right, f"Predicted {name}" + (" (cross: wrong)" if wrong.any() else ""))
    for axes in rows[-1]:
        axes.set_xlabel("seconds")
    return figure


def _scale(figure: Figure, row: list[Axes], label: Label) -> ScalarMappable:
    """The colours of a label's values, with their key beside the row."""
    count = len(label.classes)
    named = 0 < count <= _MOST_NAMED_CLASSES
    if named:
        scale = ScalarMappable(Normalize(-0.5, count - 0.5), ListedColormap(colormaps["tab10"](range(count))))
    else:
        scale = ScalarMappable(Normalize(*label.range), "viridis")
    key = figure.colorbar(scale, ax=row, pad=0.01, aspect=15)
    if named:
        key.set_ticks(range(count), labels=list(map(figures.plain_text, label.classes)))
    figures.style(key.ax)
    return scale


def _draw_roll(axes: Axes, notes: Notes, colours: Array) -> None:
    axes.barh(notes.pitch, notes.release - notes.onset, 1, notes.onset, color=colours, linewidth=0)
    figures.mark_octaves(axes, notes.pitch.min() - 2, notes.pitch.max() + 2)
