"""The commands that take a recipe: `run`, `check` and `preview`."""

import logging
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from notewright.cli.arguments import Cluster, parse_path
from notewright.cli.terminal import one_line, show

RecipeName: TypeAlias = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A recipe's file, or the name of a shipped one.")
]
Overrides: TypeAlias = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.epochs=3.")
]
Folder: TypeAlias = Annotated[
    str | None, typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.")
]

_log = logging.getLogger(__name__)


def run(recipe: RecipeName, out: Folder = None, overrides: Overrides = None, cluster: Cluster = None) -> None:
    """Train a recipe's model, score it and write a report. The same command resumes."""
    from notewright.training import experiment

    show(experiment.run(recipe, parse_path(out) if out else None, overrides or (), cluster=cluster).summary())


def check(recipe: RecipeName, overrides: Overrides = None) -> None:
    """Validate a recipe, and show it with every default filled in."""
    from notewright.recipe import load_recipe

    loaded = load_recipe(recipe, overrides or ())
    show(loaded.to_yaml().removesuffix("\n"))
    if loaded.runs:
        _log.info("The experiment has %d runs.", len(loaded.runs))


def preview(recipe: RecipeName, out: Folder = None, overrides: Overrides = None) -> None:
    """Draw a recipe's examples before and after augmentation."""
    from notewright.recipe import load_recipe
    from notewright.training.frames.preview import write_preview

    loaded = load_recipe(recipe, overrides or ())
    for path in write_preview(loaded, parse_path(out) if out else Path("runs", f"{loaded.name}-preview")):
        show(one_line(path))
