"""Fingerprints of source code, so that a stored result is not taken for that of today's code."""

import ast
import inspect
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from sys import stdlib_module_names

from notewright.io.cache.store import digest

_ENGINE = "notewright"
_INSTALLED = {"site-packages", "dist-packages"}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def code_digest(definition: object) -> str:
    """Of the module that defines a class or a function, and of all that it imports, however indirectly.

    Imports are followed within its own package and into the user's own modules, but not into the engine or
    installed libraries. Comments, docstrings and layout do not count.
    """
    module = inspect.getmodule(getattr(definition, "func", definition))  # A partial has no module of its own.
    if module is None or not (file := getattr(module, "__file__", None)) or not file.endswith(".py"):
        return ""
    own = module.__name__.partition(".")[0]
    digests: dict[Path, str] = {}
    pending = [(Path(file), module.__package__ or "")]
    while pending:
        path, package = pending.pop()
        if path not in digests and path.is_file():
            digests[path], imports = _parse(path.read_bytes(), package)
            pending += [found for name in imports for found in _locate(name, own)]
    return digest(sorted(digests.values()))


@lru_cache(maxsize=512)
def _parse(source: bytes, package: str) -> tuple[str, list[str]]:
    """A module's digest, and the names that it imports, some of which may be modules."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # Importing it will say so, where it is needed.
        return digest(source), []
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return digest(ast.unparse(tree)), names


def _locate(name: str, own: str) -> Iterator[tuple[Path, str]]:
    """The files that a module may be in, each with its package. Nothing is imported."""
    top, *parts = name.split(".")
    passed_over = top in stdlib_module_names or top == "__main__" or top == _ENGINE != own
    if passed_over or not (spec := find_spec(top)):
        return
    places = [Path(folder, *parts) for folder in spec.submodule_search_locations or ()]
    if not places and not parts and spec.origin:
        places = [Path(spec.origin)]
    for place in places:
        if top == own or _INSTALLED.isdisjoint(place.parts):
            yield place / "__init__.py", name
            yield place.with_suffix(".py"), name.rpartition(".")[0]
