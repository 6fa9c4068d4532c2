"""The commands. Each imports what it needs when it runs, so that all of them start fast."""

import os
import sys
from typing import Annotated

import typer

from notewright.cli import files, plugins, recipes, scores
from notewright.cli.terminal import messages, show, show_error
from notewright.errors import NotewrightError
from notewright.io.cache import cache_root

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    files.transcribe,
    files.convert,
    scores.evaluate,
    recipes.run,
    recipes.check,
    recipes.preview,
    plugins.plugins,
    plugins.new_plugin,
):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"notewright {version('notewright')}")
        raise typer.Exit


@app.callback()
def _engine(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    debug: Annotated[
        bool, typer.Option("--debug", help="Show tracebacks. Goes anywhere on the line.")
    ] = False,
) -> None:
    """Notewright turns piano recordings into MIDI and sheet music, and trains the models that do so."""


def run(words: list[str]) -> None:
    """Exits with the command's status."""
    # Each would leave a folder of its own in the user's home.
    for variable, library in {"KERAS_HOME": "keras", "MPLCONFIGDIR": "matplotlib"}.items():
        os.environ.setdefault(variable, str(cache_root() / library))
    end = words.index("--") if "--" in words else len(words)
    with messages(debug="--debug" in words[:end]):
        try:
            app([word for word in words[:end] if word != "--debug"] + words[end:], prog_name="engine")
        except Exception as error:
            show_error(error)
            sys.exit(error.exit_status if isinstance(error, NotewrightError) else 1)
