"""A recipe with `variants` or `seeds`, as the list of runs that it stands for."""

import re
from dataclasses import replace
from typing import Any

from notewright.options import Whole
from notewright.recipe.builder import MAX_SEED, RUN_KEYS, Builder, Recipe
from notewright.recipe.document import Node
from notewright.recipe.layers import layered
from notewright.registry.signatures import Option

MAX_RUNS = 1000
_FOLDER_NAME = re.compile(r'(?![. ]|(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))[^<>:"/\\|?*]{1,60}(?<![. ])')
_NAME_RULE = 'a name must suit a folder: up to 60 characters, none of <>:"/\\|?*, no dot at either end.'


def build(builder: Builder, name: str) -> Recipe | None:
    """The recipe, with its runs if it is an experiment. None if the builder has found mistakes."""
    variants = builder.entries(("variants",))
    seeds = builder.values((), [Option("seeds", tuple[Whole, ...] | None, None)]).get("seeds") or ()
    if len(set(seeds)) < len(seeds) or max(seeds, default=0) > MAX_SEED:
        builder.refuse(("seeds",), f"should all differ, and be at most {MAX_SEED}.")
    if seeds and not builder.node(("seeds",))[0].children:  # One number could be a seed or a count.
        builder.refuse(("seeds",), "should list the seeds, such as [0, 1, 2].")
    if max(len(variants), 1) * max(len(seeds), 1) > MAX_RUNS:
        builder.refuse(("variants" if variants else "seeds",), f"over {MAX_RUNS} runs. Split the experiment.")
        return None
    _check_names(builder, "variants")
    _check_names(builder, "evaluate")
    if variants:
        recipes = _build_variants(builder, name, bool(seeds))
    else:
        recipes = {name: recipe} if (recipe := builder.recipe(name)) else {}
    if builder.mistakes:
        return None
    if not variants and not seeds:
        return recipes[name]
    runs = [
        (variant, replace(recipe, seed=seed, resolved=recipe.resolved | {"seed": seed}))
        for variant, recipe in recipes.items()
        for seed in seeds or [recipe.seed]
    ]
    resolved = _factored(recipes) if variants else dict(recipes[name].resolved)
    if seeds:
        resolved = {key: value for key, value in resolved.items() if key != "seed"} | {"seeds": list(seeds)}
    description = builder.values((), [Option("description", str | None, None)]).get("description") or ""
    resolved = ({"description": description} if description else {}) | resolved
    return replace(runs[0][1], resolved=resolved, description=description, runs=runs)


def _check_names(builder: Builder, section: str) -> None:
    seen = set()
    node, found = builder.node((section,))
    for name in node.value if found and isinstance(node.value, dict) else ():
        if not (_FOLDER_NAME.fullmatch(name) and name.isprintable()):
            builder.refuse((section, name), _NAME_RULE)
        elif name.casefold() in seen:
            builder.refuse((section, name), "differs from another name by case alone. Rename it.")
        seen.add(name.casefold())


def _build_variants(builder: Builder, name: str, has_seeds: bool) -> dict[str, Recipe]:
    """A mistake that only some of the variants have is reported with their names."""
    recipes = {}
    variants = builder.entries(("variants",))
    affected: dict[str, list[str]] = {}
    for variant in variants:
        changes: dict[str, Node] = builder.entries(("variants", variant))
        for key in changes:
            if key in ("extends", "variants", "seeds", "task") or (key == "seed" and has_seeds):
                allowed = ", ".join(one for one in RUN_KEYS if one != key)
                builder.refuse(
                    ("variants", variant, key), f"a variant cannot set this. It can set {allowed}."
                )
        inner = Builder(layered(builder.tree, changes), builder.registry)
        if recipe := inner.recipe(name):
            recipes[variant] = recipe
        for mistake in inner.mistakes:
            affected.setdefault(mistake, []).append(variant)
    for mistake, names in affected.items():
        builder.mistakes.append(
            mistake if len(names) == len(variants) else f"{mistake} (in {', '.join(names)})"
        )
    return recipes


def _factored(recipes: dict[str, Recipe]) -> dict[str, Any]:
    """The sections that all the variants share, and under `variants` the rest of each."""
    first, *others = (recipe.resolved for recipe in recipes.values())
    shared = {key: value for key, value in first.items() if all(one.get(key) == value for one in others)}
    own = {
        variant: {key: value for key, value in recipe.resolved.items() if key not in shared}
        for variant, recipe in recipes.items()
    }
    return shared | {"variants": own}
