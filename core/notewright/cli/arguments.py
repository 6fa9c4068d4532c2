"""The options that several commands share, and the parsers of their values."""

import math
import os
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from notewright.errors import UsageError

Output: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE_OR_DIR",
        help="A file if it has a format's suffix, else a folder. By default, beside each input.",
    ),
]
Format: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--format", "-f", metavar="NAMES", help="Such as mid,musicxml,pdf. See 'engine plugins writer'."
    ),
]
Force: TypeAlias = Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")]
Tempo: TypeAlias = Annotated[
    float | None, typer.Option(metavar="BPM", help="The tempo, in place of the estimate.")
]
Meter: TypeAlias = Annotated[str | None, typer.Option(metavar="N/D", help="The time signature, such as 6/8.")]
KeyName: TypeAlias = Annotated[
    str | None, typer.Option("--key", metavar="KEY", help="The key, such as Eb or 'F# minor'.")
]
BarGrid: TypeAlias = Annotated[
    bool | None,
    typer.Option("--grid/--no-grid", help="Give the MIDI a tempo map that puts bar lines on the downbeats."),
]
Quantise: TypeAlias = Annotated[
    bool, typer.Option("--quantise", "--quantize", help="Move the notes to the grid.")
]
Hands: TypeAlias = Annotated[bool, typer.Option("--hands", help="Write a track for each hand.")]
Sustain: TypeAlias = Annotated[
    bool, typer.Option("--sustain", help="Lengthen the notes that the pedal holds.")
]
WriterOptions: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any option of a writer or an analyser."),
]
Cluster: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over a Ray cluster; 'local' starts one here."),
]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def parse_time(option: str, text: str) -> float:
    """Seconds, from `90.5`, `1:30.5` or `0:01:30.5`."""
    try:
        parts = [float(part) for part in text.removesuffix("s").split(":")]
    except ValueError:
        parts = []
    if not 0 < len(parts) <= 3 or "-" in text or not all(map(math.isfinite, parts)):
        raise UsageError(f"{option} {text}: is not a time. Give seconds or minutes:seconds, such as 1:30.")
    return sum(part * 60.0**place for place, part in enumerate(reversed(parts)))


def parse_path(text: str) -> Path:
    """With `~` expanded, as not every shell does. A `~name` that is no user is a file's name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
