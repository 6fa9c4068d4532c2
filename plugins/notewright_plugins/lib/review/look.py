"""What the page and the picture have in common: colours, and the facts in their heading."""

import numpy as np

from notewright.arrays import Array
from notewright.instruments import KEYS, LOWEST_KEY, PITCHES
from notewright.performance import RIGHT_HAND, Performance
from notewright_plugins.lib.notation.tempo import tempo_marks
from notewright_plugins.lib.notation.timeline import Timeline

COLOURS = {
    "page": "#0d1119",
    "panel": "#151b28",
    "roll": "#121826",
    "line": "#2b3549",
    "text": "#e9edf5",
    "muted": "#8f9bb3",
    "accent": "#7fa6ff",
    "right": "#ffbe55",
    "left": "#4fd8c8",
    "doubtful": "#ff5d8f",
    "pedal": "#9a8cf5",
}
THEMES = {
    "light": {
        "page": "#f4f5f8",
        "panel": "#ffffff",
        "roll": "#fafbfd",
        "line": "#d9dde6",
        "text": "#1a2030",
        "muted": "#626c82",
        "accent": "#2f5bd7",
        "right": "#e07b00",
        "left": "#00917f",
        "doubtful": "#e0206a",
        "pedal": "#7563e0",
    },
    "dark": COLOURS,
}
DOUBTFUL_BELOW = 0.85
_SPECTROGRAM_COLOURS = (COLOURS["roll"], "#161e34", "#1f2d57", "#34508f", "#7f9fe0")
_FEWEST_PITCHES = 36


def spectrogram_palette() -> Array:
    """`[256, 3]` bytes: the colour of each level."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in _SPECTROGRAM_COLOURS])
    levels = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(levels, range(len(stops)), part) for part in stops.T], axis=1).astype(np.uint8)


def legend(performance: Performance, doubtful_below: float) -> dict[str, str]:
    """The label of each colour that is in use."""
    labels = {"right": "note"} if performance.hands is None else {"right": "right hand", "left": "left hand"}
    if (performance.notes.confidence < doubtful_below).any():
        labels["doubtful"] = "doubtful"
    if len(performance.pedal):
        labels["pedal"] = "pedal"
    return labels


def title(performance: Performance) -> str:
    return performance.source.title or "Piano roll"


def duration(performance: Performance, recorded_seconds: float) -> float:
    """The seconds to show, which are never none."""
    return max(performance.duration, recorded_seconds, 1.0)


def hands(performance: Performance) -> Array:
    """`[notes]`. Where the hands are unknown, all notes take one colour."""
    return np.full(len(performance.notes), RIGHT_HAND) if performance.hands is None else performance.hands


def pitch_range(performance: Performance) -> tuple[int, int]:
    """The lowest and highest pitch to show: those played and a margin, three octaves at least."""
    pitch = performance.notes.pitch
    if not len(pitch):
        return LOWEST_KEY, LOWEST_KEY + KEYS - 1
    margin = max(2, (_FEWEST_PITCHES - int(np.ptp(pitch))) // 2)
    return max(int(pitch.min()) - margin, 0), min(int(pitch.max()) + margin, PITCHES - 1)


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def describe(performance: Performance, seconds: float) -> str:
    """For example "312 notes · 0:42 · 3/4 · 96 beats a minute"."""
    count, metre = len(performance.notes), performance.metre
    facts = [f"{count:,} note{'' if count == 1 else 's'}", clock(seconds)]
    if metre is not None and len(metre.beats) > 1:
        tempo, *_ = tempo_marks(performance, Timeline.of(performance)).values()
        facts += [str(metre.signature), f"{tempo} beats a minute"]
    if performance.source.start and performance.source.audio:
        facts.append(f"from {clock(performance.source.start)} in the recording")
    return " · ".join(facts)
