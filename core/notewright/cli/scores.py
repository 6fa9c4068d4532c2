"""The `evaluate` command."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

from notewright.cli.arguments import AsJson, parse_path
from notewright.cli.terminal import show, table

_COLUMNS = {
    "onset": ("onset", ".2f"),
    "with_offset": ("with offset", ".2f"),
    "with_velocity": ("with velocity", ".2f"),
    "frame": ("frame", ".2f"),
    "pedal": ("pedal", ".2f"),
    "velocity_correlation": ("velocity r", ".3f"),
}


def evaluate(
    reference: Annotated[str, typer.Argument(metavar="REFERENCE", help="The true MIDI file, or a folder.")],
    estimate: Annotated[str, typer.Argument(metavar="ESTIMATE", help="The transcription, or a folder.")],
    as_json: AsJson = False,
) -> None:
    """Score transcriptions against true MIDI. Folders are matched by stem."""
    from notewright import metrics

    scores = metrics.evaluate(parse_path(reference), parse_path(estimate))
    if as_json:
        show(json.dumps(scores, indent=2))
        return
    header = ["file", *(title for title, _ in _COLUMNS.values())]
    rows = [_row(name, one) for name, one in scores["files"].items()]
    show(table([header, *rows, _row("mean", scores)], numbers=True))
    show("F1 in percent. A note sounds until the pedal lifts or its key is struck again.")


def _row(name: str, scores: Mapping[str, float]) -> list[str]:
    return [name, *(format(scores[key], style) for key, (_, style) in _COLUMNS.items())]
