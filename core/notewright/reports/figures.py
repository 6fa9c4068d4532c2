"""The look that all pictures share, and the drawing of features and note matrices.

Figures are plain objects, styled one by one: no global matplotlib state is read or set.
"""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from PIL import Image

from notewright.arrays import Array
from notewright.data import FeatureExample, Features, Grid, Label

INK, MUTED, FAINT = "#1c2330", "#667085", "#e4e7ec"
BLUE, ORANGE, GREEN = "#1f6fd0", "#e0701a", "#1b8a6b"
BLUES = LinearSegmentedColormap.from_list("blues", ["white", BLUE])
_MOST_COLUMNS = 400


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of that size in inches, at 110 pixels to the inch."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained", facecolor="white")


def plain_text(name: str) -> str:
    """A name as matplotlib must be given it: no mathtext, and no character that the font lacks."""
    font = get_font(findfont(FontProperties()))
    drawable = (one if one == "\n" or font.get_char_index(ord(one)) else "\ufffd" for one in name)
    return "".join(drawable).replace("$", r"\$")


def style(axes: Axes, title: str = "", x: str = "", y: str = "", *, grid: bool = False) -> None:
    """Gives the axes their look, title and axis names."""
    axes.set_title(plain_text(title), loc="left", fontsize=10, color=INK)
    axes.set_xlabel(x, fontsize=9, color=MUTED)
    axes.set_ylabel(y, fontsize=9, color=MUTED)
    axes.tick_params(which="both", labelsize=8, color=FAINT, labelcolor=MUTED)
    axes.spines[:].set_color(FAINT)
    if grid:
        axes.grid(color=FAINT, linewidth=0.6)
        axes.set_axisbelow(True)


def encode_png(figure: Figure, *, compact: bool = False) -> bytes:
    """`compact` keeps 128 colours, which suits line plots and makes the file about a third of the size."""
    file = BytesIO()
    figure.savefig(file, format="png", dpi="figure", metadata={"Software": None})
    if compact:
        image = Image.open(file).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        file = BytesIO()
        image.save(file, "png", optimize=True)
    return file.getvalue()


def note_matrix_names(example: FeatureExample) -> list[str]:
    """The labels whose columns are pitches: those of whole notes first, and then the fullest."""
    types = {name: one for name, one in example.label_types.items() if one.lowest_pitch is not None}
    return sorted(types, key=lambda name: (types[name].instants, -np.count_nonzero(example.labels[name])))


def mark_octaves(axes: Axes, low: float, high: float) -> None:
    """Shows the MIDI pitches from `low` to `high` on the vertical axis, with a tick at each C."""
    octaves = range(0, int(high) + 1, 12)
    axes.set_yticks(octaves, [f"C{pitch // 12 - 1}" for pitch in octaves])
    axes.set_ylim(low - 0.5, high + 0.5)


def extent(matrix: Array, grid: Grid, first_row: int) -> tuple[float, float, float, float]:
    """Left, right, bottom and top of a `[frames, rows]` image whose frames are centred on their times."""
    left, right = grid.seconds(-0.5), grid.seconds(len(matrix) - 0.5)
    return left, right, first_row - 0.5, first_row + matrix.shape[1] - 0.5


def draw_features(
    axes: Axes, features: Features, limits: Array | None = None, colours: str = "magma"
) -> None:
    """The mean of the channels against seconds. `limits` are the values of the first and last colour."""
    values = features.values.mean(axis=2)
    low, high = feature_limits(features) if limits is None else limits
    box = extent(values, features.grid, features.lowest_pitch or 0)
    axes.imshow(values.T, colours, origin="lower", aspect="auto", extent=box, vmin=low, vmax=high)
    if features.lowest_pitch is not None:
        mark_octaves(axes, box[2] + 0.5, box[3] - 0.5)


def feature_limits(features: Features) -> Array:
    """The range of values that is worth a colour: a floor of silence or one peak would flatten the rest."""
    return np.percentile(features.values.mean(axis=2), [20, 99.9])


def draw_note_matrix(axes: Axes, matrix: Array, grid: Grid, label: Label) -> None:
    """A `[frames, pitches]` matrix of that label, against seconds and pitch."""
    box, (low, high) = extent(matrix, grid, label.lowest_pitch or 0), label.range
    # Shrinking by averages would wash out a label that lasts one frame.
    starts = np.linspace(0, len(matrix), min(len(matrix), _MOST_COLUMNS), endpoint=False, dtype=int)
    peaks = np.maximum.reduceat(matrix, starts).T
    axes.imshow(
        peaks, BLUES, origin="lower", aspect="auto", extent=box, vmin=low, vmax=high, interpolation="none"
    )
    mark_octaves(axes, box[2] + 0.5, box[3] - 0.5)
