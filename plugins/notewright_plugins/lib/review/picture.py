"""The piano roll as a picture. A long piece is broken into lines, as a score is."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MultipleLocator
from PIL import Image

from notewright.arrays import Array
from notewright.performance import LEFT_HAND, Metre, Performance
from notewright.reports import figures
from notewright_plugins.lib.review import look
from notewright_plugins.lib.review.look import COLOURS
from notewright_plugins.lib.review.recording import Recording, read_recording

# In pixels.
_WIDTH, _LEFT, _RIGHT, _HEADING, _RULER, _PEDAL = 1600, 62, 28, 84, 26, 20
_ROLL_WIDTH = _WIDTH - _LEFT - _RIGHT
_BAR_NUMBER_GAP, _BEAT_GAP = 40, 18
_DPI = 100

_LONGEST_SINGLE_LINE_SECONDS = 40
_MOST_LINES = 24
_LONGEST_TITLE = 90


@dataclass(frozen=True)
class _Line:
    """The axes of one line, and the seconds that it shows."""

    axes: Axes
    start: float
    end: float

    @property
    def pixel(self) -> float:
        """The seconds in a pixel."""
        return (self.end - self.start) / _ROLL_WIDTH


def roll_picture(performance: Performance, doubtful_below: float, *, spectrogram: bool) -> bytes:
    low, high = look.pitch_range(performance)
    recording = read_recording(performance.source, (low, high)) if spectrogram else None
    duration = look.duration(performance, recording.duration if recording else 0)
    span = _line_seconds(duration)
    count, rows = ceil(duration / span), high - low + 1
    row_height = min(14, 640 // rows) if count == 1 else 5 if count <= 4 else 4
    line_height = rows * row_height + _PEDAL + 2 * _RULER
    height = _HEADING + count * line_height + 10

    figure = Figure(figsize=(_WIDTH / _DPI, height / _DPI), dpi=_DPI, facecolor=COLOURS["page"])
    _draw_heading(figure, performance, duration, doubtful_below)
    ends = performance.sound_ends()
    for index in range(count):
        bottom = height - _HEADING - (index + 1) * line_height + _RULER + _PEDAL
        box = _LEFT / _WIDTH, bottom / height, _ROLL_WIDTH / _WIDTH, rows * row_height / height
        line = _Line(figure.add_axes(box), index * span, (index + 1) * span)
        if recording:
            # Thin notes need a quieter background.
            _draw_spectrogram(line, recording, low, high, brightness=1 if count == 1 else 0.75)
        if performance.metre:
            _draw_bars(line, performance.metre)
        _draw_notes(line, performance, ends, doubtful_below, row_height)
        _draw_pedal(line, performance.pedal, rows * row_height)
        _draw_scales(line, low, high, duration)
    return figures.encode_png(figure)


def _line_seconds(duration: float) -> float:
    if duration <= _LONGEST_SINGLE_LINE_SECONDS:
        return duration
    return 30 * ceil(duration / (30 * _MOST_LINES))


def _draw_heading(figure: Figure, performance: Performance, duration: float, doubtful_below: float) -> None:
    def place(left: float, top: float) -> tuple[float, float]:
        return left / _WIDTH, 1 - top / figure.bbox.height

    title = " ".join(look.title(performance).split())
    title = figures.plain_text(title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…")
    figure.text(*place(_LEFT, 42), title, color=COLOURS["text"], fontsize=17, fontweight="bold")
    figure.text(*place(_LEFT, 68), look.describe(performance, duration), color=COLOURS["muted"], fontsize=11)
    legend = look.legend(performance, doubtful_below)
    figure.legend(
        handles=[Patch(color=COLOURS[name], label=label) for name, label in legend.items()],
        loc="lower right",
        bbox_to_anchor=place(_WIDTH - _RIGHT, 72),
        ncols=len(legend),
        frameon=False,
        fontsize=11,
        labelcolor=COLOURS["muted"],
        handlelength=1.3,
        handleheight=0.4,
        borderpad=0,
        borderaxespad=0,
    )


def _draw_spectrogram(line: _Line, recording: Recording, low: int, high: int, brightness: float) -> None:
    columns, left, right = recording.tile(line.start, line.end)
    if len(columns):
        # Shrunk first, so that matplotlib never holds more values than there are pixels.
        size = min(len(columns), _ROLL_WIDTH), columns.shape[1]
        levels = np.asarray(Image.fromarray(columns.T).resize(size))
        image = look.spectrogram_palette()[(levels * brightness).astype(np.uint8)]
        box = left, right, low - 0.5, high + 0.5
        line.axes.imshow(image, origin="lower", aspect="auto", extent=box, interpolation="bilinear")


def _draw_bars(line: _Line, metre: Metre) -> None:
    def spacing(times: Array) -> float:
        return float(np.median(np.diff(times))) / line.pixel if len(times) > 1 else _ROLL_WIDTH

    def draw(times: Array, alpha: float) -> None:
        line.axes.vlines(times, 0, 1, COLOURS["text"], transform=place, linewidth=0.7, alpha=alpha, zorder=1)

    place = line.axes.get_xaxis_transform()
    if spacing(metre.beats) > _BEAT_GAP:
        draw(metre.beats[(metre.beats >= line.start) & (metre.beats < line.end)], 0.08)
    step = ceil(_BAR_NUMBER_GAP / spacing(metre.downbeats))
    bars = np.arange(0, len(metre.downbeats), step)
    bars = bars[(metre.downbeats[bars] >= line.start) & (metre.downbeats[bars] < line.end)]
    draw(metre.downbeats[bars], 0.3)
    style: dict[str, Any] = {"color": COLOURS["muted"], "fontsize": 9, "ha": "center", "va": "bottom"}
    line.axes.text(line.start - 24 * line.pixel, 1.005, "bar", transform=place, **style)
    for bar in bars:
        line.axes.text(metre.downbeats[bar], 1.005, str(bar + 1), transform=place, **style)


def _boxes(line: _Line, left: Array, right: Array, middle: Array, height: float, **style: Any) -> None:
    """One rectangle for each entry of `left`, `right` and `middle`, in a single artist."""
    bottom, top = middle - height / 2, middle + height / 2
    corners = np.array([[left, bottom], [left, top], [right, top], [right, bottom]]).transpose(2, 0, 1)
    collection = PolyCollection(corners, **({"linewidth": 0, "zorder": 2} | style))  # type: ignore[arg-type]
    line.axes.add_collection(collection, autolim=False)


def _draw_notes(
    line: _Line, performance: Performance, ends: Array, doubtful_below: float, row_height: int
) -> None:
    """A bar while the key is down, stronger the louder; then a thin tail while the pedal holds the note."""
    shown = (performance.notes.onset < line.end) & (ends >= line.start)
    notes, left_hand = performance.notes[shown], look.hands(performance)[shown] == LEFT_HAND
    doubtful = notes.confidence < doubtful_below
    palette = to_rgba_array([COLOURS["right"], COLOURS["left"], COLOURS["doubtful"]])
    colours = palette[np.where(doubtful, 2, left_hand)]
    line.axes.hlines(notes.pitch, notes.release, ends[shown], colours.tolist(), linewidth=0.7, alpha=0.5)

    colours[~doubtful, 3] = np.minimum(1, 0.55 + notes.velocity[~doubtful] / 180)
    right = np.maximum(notes.release - line.pixel, notes.onset + 3 * line.pixel)
    _boxes(line, notes.onset, right, notes.pitch, 0.78, facecolors=colours)
    margin = 2.5 * line.pixel
    ring = notes.onset[doubtful] - margin, right[doubtful] + margin, notes.pitch[doubtful]
    _boxes(
        line, *ring, 0.78 + 5 / row_height, facecolors="none", edgecolors=COLOURS["doubtful"], linewidth=0.7
    )


def _draw_pedal(line: _Line, pedal: Array, roll_height: int) -> None:
    down, up = pedal[(pedal[:, 0] < line.end) & (pedal[:, 1] > line.start)].clip(line.start, line.end).T
    middle = np.full(len(down), -0.55 * _PEDAL / roll_height)
    place = line.axes.get_xaxis_transform()
    _boxes(line, down, up, middle, 6 / roll_height, color=COLOURS["pedal"], transform=place, clip_on=False)


def _draw_scales(line: _Line, low: int, high: int, duration: float) -> None:
    axes, span = line.axes, line.end - line.start
    figures.mark_octaves(axes, low, high)
    step = next((seconds for seconds in (1, 2, 5, 10, 30) if span / seconds <= 12), 60 * ceil(span / 720))
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(lambda seconds, _: look.clock(seconds) if seconds <= duration else "")
    axes.set_xlim(line.start, line.end)
    axes.set_facecolor(COLOURS["roll"])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9.5, labelcolor=COLOURS["muted"], pad=7)
    axes.tick_params(axis="x", pad=(_PEDAL + 3) * 72 / _DPI)
    axes.grid(axis="y", color=COLOURS["text"], alpha=0.09, linewidth=0.7)
    axes.set_axisbelow(True)
