"""One tree from many layers: the recipes that a recipe extends, the recipe, `--set` and a variant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, get_args

from notewright.components import Kind, Stage
from notewright.errors import RecipeError, suggest
from notewright.recipe.document import MAX_DEPTH, Node, Place, read_file, read_value
from notewright.registry import Registry

COMPONENT_SECTIONS: tuple[Kind, ...] = ("dataset", "extractor", "labeler", "model", "decoder")
Overrides: TypeAlias = Iterable[str] | Mapping[str, Any]
_Assignment: TypeAlias = tuple[tuple[str, ...], Node]


def shipped_recipes() -> dict[str, Path]:
    """By name. A wheel holds them in the package; a checkout, beside the source root."""
    package = Path(__file__).parents[1]
    folder = package / "recipes" if (package / "recipes").is_dir() else package.parents[1] / "recipes"
    files = sorted(folder.rglob("*.yaml"))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in files}


def find_recipe(name: str, folder: Path, but: Sequence[Path] = ()) -> Path:
    """The file that `name` means from `folder`, or else a shipped recipe. Those in `but` come last."""
    shipped = shipped_recipes()
    try:
        path = folder / Path(name).expanduser()
        files = [path, Path(f"{path}.yaml"), shipped.get(name.removesuffix(".yaml"))]
        found = [file for file in files if file and file.exists() and not file.is_dir()]
    except (OSError, RuntimeError):
        found = []
    if not found:
        raise RecipeError(f"{name}: no such file or shipped recipe. {suggest(Path(name).stem, shipped)}")
    return min(found, key=lambda file: file.resolve() in but)


def extended(recipe: Node, chain: Sequence[Path] = ()) -> Node:
    """`recipe` on top of the recipe that it extends. `chain` holds the files on the way to it."""
    if not isinstance(recipe.value, dict):
        raise RecipeError(f"{recipe.place}: a recipe is a mapping of sections, such as 'train: ...'.")
    sections = dict(recipe.value)
    parent = sections.pop("extends", Node(None, recipe.place))
    base = Node.of({"augment": {stage: [] for stage in get_args(Stage)}}, recipe.place)
    if parent.value is not None:
        if not isinstance(parent.value, str):
            raise RecipeError(f"{parent.place}: extends: should be one path, or one shipped recipe's name.")
        try:
            path = find_recipe(parent.value, parent.place.folder or Path(), chain)
        except RecipeError as error:
            raise RecipeError(f"{parent.place}: extends: {error}") from None
        if path.resolve() in chain or len(chain) > MAX_DEPTH:
            cause = "leads back to this recipe" if path.resolve() in chain else f"is over {MAX_DEPTH} deep"
            raise RecipeError(f"{parent.place}: extends: '{parent.value}' {cause}. Extend another.")
        base = extended(read_file(path), [*chain, path.resolve()])
    return layered(replace(base, place=recipe.place), sections)


def layered(base: Node, sections: Mapping[str, Node]) -> Node:
    """`base` with `sections`, whose keys may be dotted, on top."""
    stated = [(key, node) for key, node in sections.items() if not (node.blank and key in base.value)]
    return _assigned(base, [(tuple(key.split(".")), node) for key, node in stated])


def overridden(base: Node, overrides: Overrides, registry: Registry) -> Node:
    """`base` with each `KEY=VALUE`, or each entry of a mapping, on top."""
    place = Place("--set")
    if isinstance(overrides, Mapping):
        pairs = [(key, Node.of(value, place)) for key, value in overrides.items()]
    else:
        pairs = [read_assignment(text) for text in ([overrides] if isinstance(overrides, str) else overrides)]
    assignments = [(tuple(key.split(".")), node) for key, node in pairs]
    if "seed" in dict(pairs) and "seeds" not in dict(pairs):
        assignments.append((("seeds",), Node(None, place)))
    tree = _assigned(base, assignments)
    for keys, _ in tuple(assignments):
        if (*keys[:-1], "use") not in dict(assignments) and (owner := _new_owner(tree, keys, registry)):
            assignments.append(((*keys[:-1], "use"), Node(owner, place)))
    return _assigned(base, assignments)


def read_assignment(text: str) -> tuple[str, Node]:
    """The key and the value of `KEY=VALUE`."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise RecipeError(f"--set {text}: should be KEY=VALUE.")
    return key.strip(), read_value(value, Place("--set"))


def as_section(node: Node) -> Node:
    """A component's section in full, where it was given by its name alone."""
    return Node({"use": node}, node.place) if isinstance(node.value, str) else node


def _kind_at(keys: tuple[str, ...]) -> Kind | None:
    match keys:
        case ("augment", _, _):
            return "augmenter"
        case ("evaluate", _):
            return "dataset"
    return next((kind for kind in COMPONENT_SECTIONS if keys == (kind,)), None)


def _new_owner(tree: Node, keys: tuple[str, ...], registry: Registry) -> str | None:
    """The one component that requires the option at `keys`, if the present component has no such option."""
    if (kind := _kind_at(keys[:-1])) is None:
        return None
    for key in keys[:-1]:
        tree = tree.children.get(int(key) if isinstance(tree.value, list) and key.isdecimal() else key, tree)
    options = {name: one.options.get(keys[-1]) for name, one in registry.components(kind).items()}
    owners = [name for name, option in options.items() if option and option.required]
    present = tree.children.get("use")
    return owners[0] if len(owners) == 1 and not (present and options.get(str(present.value))) else None


def _assigned(tree: Node, assignments: Sequence[_Assignment]) -> Node:
    # A new `use` clears its section, so it goes before the options that the same layer gives that section.
    first: dict[tuple[str, ...], int] = {}
    for index, (keys, _) in enumerate(assignments):
        first.setdefault(keys[:-1], index)
    turns = [first[keys[:-1]] - 0.5 if keys[-1] == "use" else at for at, (keys, _) in enumerate(assignments)]
    for _, (keys, node) in sorted(zip(turns, assignments, strict=True), key=lambda pair: pair[0]):
        if len(keys) > MAX_DEPTH:
            raise RecipeError(f"{node.place}: a key is nested more than {MAX_DEPTH} deep. Flatten it.")
        for key in reversed(keys):
            node = Node({key: node}, node.place)
        tree = _merged(tree, node, ())
    return tree


def _merged(base: Node | None, over: Node, keys: tuple[str, ...]) -> Node:
    if base is None:
        return over
    if _kind_at(keys):
        base, over = as_section(base), as_section(over)
    if not isinstance(over.value, dict) or not over.value:
        return over
    if isinstance(base.value, list) and all(key.isdecimal() for key in over.value):
        return _with_items(base, over, keys)
    if not isinstance(base.value, dict):
        return over
    old, new = base.value.get("use"), over.value.get("use")
    if old and new and old.value != new.value:
        return over
    merged = {key: _merged(base.value.get(key), node, (*keys, key)) for key, node in over.value.items()}
    return Node(base.value | merged, over.place if keys and over.place.line else base.place)


def _with_items(base: Node, over: Node, keys: tuple[str, ...]) -> Node:
    """A list with some items changed by index. The index after the last adds one."""
    items = list(base.value)
    for key, node in over.value.items():
        if key not in map(str, range(len(items) + 1)):
            advice = f"Count from 0; {len(items)} adds an entry."
            raise RecipeError(f"{node.place}: {'.'.join((*keys, key))}: the list has no such entry. {advice}")
        index = int(key)
        items[index : index + 1] = [_merged(items[index] if index < len(items) else None, node, (*keys, key))]
    return Node(items, base.place)
