"""The command. It imports the server only when it runs, so that `engine --help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer


def app(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Recordings or files of notes, to make projects of.",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, besides printing its address.")] = True,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")] = 0,
) -> None:
    """Transcribe, correct, practise and print, in the browser."""
    from notewright_plugins.app.launch import serve

    serve(files or [], port, browser)
