"""From a file, a shipped name or a mapping to a `Recipe`."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from notewright.errors import RecipeError
from notewright.recipe.builder import Builder, Recipe
from notewright.recipe.document import Node, Place, read_file
from notewright.recipe.experiments import build
from notewright.recipe.layers import Overrides, extended, find_recipe, overridden
from notewright.registry import Registry

_MOST_MISTAKES_SHOWN = 30


def load_recipe(
    source: str | PathLike[str] | Mapping[str, Any],
    overrides: Overrides = (),
    registry: Registry | None = None,
) -> Recipe:
    """Reads and validates a recipe whole. `overrides` are `KEY=VALUE` texts, or values by dotted key.

    Raises one `RecipeError` with a line for each mistake.
    """
    registry = registry or Registry()
    if isinstance(source, Mapping):
        name, tree = "recipe", extended(Node.of(source, Place("recipe", Path())))
    else:
        path = find_recipe(fspath(source), Path())
        name, tree = path.stem, extended(read_file(path), [path.resolve()])
    tree = overridden(tree, overrides, registry)
    builder = Builder(tree, registry)
    if "extends" in tree.value:
        builder.refuse(("extends",), "can be stated in a file only.")
    if recipe := build(builder, name):
        return recipe
    lines = list(dict.fromkeys(builder.mistakes))
    if len(lines) > _MOST_MISTAKES_SHOWN:
        lines[_MOST_MISTAKES_SHOWN:] = [f"... and {len(lines) - _MOST_MISTAKES_SHOWN} more."]
    raise RecipeError("\n".join(lines))
