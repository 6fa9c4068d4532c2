"""The picture of a run on frames: a spectrogram beside its true and predicted labels."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from notewright.data import FeatureExample, Predictions
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.reports import figures


def draw_frame_labels(example: FeatureExample, predictions: Predictions) -> Figure:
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
