"""The commands. Each imports what it needs when it runs, so that all of them start fast."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from notewright.cli import files, plugins, recipes, scores
from notewright.cli.flags import with_flags
from notewright.cli.terminal import messages, show, show_error
from notewright.errors import NotewrightError
from notewright.io.cache import cache_root
from notewright.registry import Registry

_COMMANDS: tuple[Callable[..., None], ...] = (
    files.transcribe,
    files.convert,
    scores.evaluate,
    recipes.run,
    recipes.check,
    recipes.preview,
    plugins.plugins,
    plugins.new_plugin,
)


def _application(words: list[str]) -> typer.Typer:
    """Only the command that is asked for looks up its components' flags, or the plugins' commands."""
    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_engine)
    asked = next((word for word in words if not word.startswith("-")), None)
    for command in _COMMANDS:
        if command in files.FLAG_KINDS:
            command = with_flags(command, files.FLAG_KINDS[command] if command.__name__ == asked else ())
        app.command()(command)
    own = {command.__name__.replace("_", "-") for command in _COMMANDS}
    if asked not in own and "--version" not in words:
        for name, component in Registry().components("command").items():
            if name not in own:
                app.command(name)(component.factory)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"notewright {version('notewright')}")
        raise typer.Exit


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
            words = [word for word in words[:end] if word != "--debug"] + words[end:]
            _application(words)(words, prog_name="engine")
        except Exception as error:
            show_error(error)
            sys.exit(error.exit_status if isinstance(error, NotewrightError) else 1)
