"""The options that several commands share, and the parsers of their values."""

import glob
import os
import re
import sys
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from notewright import options
from notewright.errors import UsageError

_TUNING = re.compile(
    r"(?i)(?P<a>A(?:4?\s*=)?\s*)?(?P<number>[-+]?\d*[.,]?\d+)\s*(?:(?P<hz>Hz)|(?P<cents>c|cents?))?"
)
_MOST_BARE_CENTS = 300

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
WriterOptions: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Any option that 'engine plugins' shows for the formats."
    ),
]
Cluster: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over a running Ray cluster, or 'local' processes."),
]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def parse_time(option: str, text: str) -> float:
    try:
        return options.parse_time(text)
    except ValueError as error:
        raise UsageError(f"{option} {error}") from error


def parse_tuning(text: str) -> dict[str, float]:
    """`Transcriber`'s option, from `-30`, `-30 cents`, `415Hz`, `A415`, `A=415` or `415`."""
    if not (found := _TUNING.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))):
        raise UsageError(f"--tuning {text}: is not a tuning. Give cents, as in -30, or hertz, as in 415Hz.")
    number = float(found["number"].replace(",", "."))
    in_hertz = found["a"] or found["hz"] or (number > _MOST_BARE_CENTS and not found["cents"])
    return {"tuning_hz" if in_hertz else "tuning_cents": number}


def parse_paths(text: str) -> list[Path]:
    """The files that a pattern matches on Windows, whose shells leave that to the program."""
    path = parse_path(text)
    if sys.platform != "win32" or not {"*", "?"} & set(text):
        return [path]
    # Brackets are ordinary characters in Windows's patterns.
    return sorted(map(Path, glob.glob(str(path).replace("[", "[[]")))) or [path]  # noqa: PTH207


def parse_path(text: str) -> Path:
    """With `~` expanded, as not every shell does. A `~name` that is no user is a file's name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
