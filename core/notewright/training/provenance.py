"""Which code made a run, so that its results are never shown as those of other code."""

import json
from pathlib import Path

from notewright.components import Kind
from notewright.errors import InputError, UsageError
from notewright.io.cache import code_digest
from notewright.io.files import write_atomically
from notewright.recipe import Recipe
from notewright.recipe.tasks import TASK_SECTIONS
from notewright.registry import Registry
from notewright.training.results import CHECKPOINT, CODE, METRICS


def component_code(recipe: Recipe, registry: Registry) -> dict[str, str]:
    """A digest for each component of a plain recipe, under a name like `augmenter 'noise'`."""
    resolved, kinds = recipe.resolved, TASK_SECTIONS[recipe.task].components
    used: list[tuple[Kind, str]] = [(kind, resolved[kind]["use"]) for kind in kinds]
    used += [("augmenter", step["use"]) for steps in resolved["augment"].values() for step in steps]
    used += [("dataset", tests["use"]) for tests in resolved.get("evaluate", {}).values()]
    return {f"{kind} '{name}'": code_digest(registry.get(kind, name).factory) for kind, name in set(used)}


def changed_components(folder: Path, code: dict[str, str]) -> list[str]:
    """Those whose `code` differs from what made the run's results, or its checkpoint."""
    finished = (folder / METRICS).exists()
    if not (folder / CODE).exists() or not (finished or (folder / CHECKPOINT).exists()):
        return []
    try:
        stored = dict(json.loads((folder / CODE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / CODE}: is damaged. Delete it.") from error
    # The decoder plays no part in a checkpoint.
    used = [name for name in code if finished or not name.startswith("decoder")]
    return sorted(name for name in used if stored.get(name) != code[name])


def refuse_if_changed(folder: Path, code: dict[str, str]) -> None:
    if changed := changed_components(folder, code):
        raise UsageError(
            f"{folder}: the code of the {' and the '.join(changed)} has changed since this run. To train "
            f"again, give another --out or delete the folder. To use it as it is, delete its {CODE}."
        )


def record(folder: Path, code: dict[str, str]) -> None:
    write_atomically(folder / CODE, json.dumps(code, indent=2, sort_keys=True))
