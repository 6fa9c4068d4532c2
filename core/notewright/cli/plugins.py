"""The commands about plugins: `plugins` and `new-plugin`."""

import json
import logging
from collections import abc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from notewright.cli.arguments import AsJson, parse_path
from notewright.cli.terminal import one_line, show, show_error, table
from notewright.errors import PluginError, UsageError, suggest
from notewright.io.files import write_atomically
from notewright.io.shell import shell_word
from notewright.registry import KINDS, Component, Registry
from notewright.registry.signatures import Option, plain

_TYPE_NAMES = {bool: "true or false", int: "integer", float: "number", str: "text", NoneType: "null"}
_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_log = logging.getLogger(__name__)


def plugins(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A component, for its options; or a kind.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the installed components, or show the options of one."""
    registry = Registry()
    components: list[Component] = []
    conflicts = []
    for kind in KINDS:
        try:
            components += registry.components(kind).values()
        except PluginError as error:
            conflicts.append(error)
    named = [one for one in components if one.name == name]
    chosen = named or [one for one in components if name in (None, one.kind, f"{one.kind}s")]
    if name and not chosen and not conflicts:
        names = {one.name for one in components}
        raise UsageError(f"There is no component '{name}'. {suggest(name, names)}")
    if as_json:
        show(json.dumps([_described(one) for one in chosen], indent=2))
    elif chosen:
        show("\n\n".join(map(_details, named)) if named else _listing(chosen))
    for conflict in conflicts:
        show_error(conflict)
    if conflicts:
        raise typer.Exit(1)


def new_plugin(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new folder, which names the plugin.")],
) -> None:
    """Write an installable package with one augmenter and its test."""
    from notewright.registry import scaffold

    path = parse_path(folder)
    name, files = scaffold.new_plugin(path)
    for file, text in files.items():
        write_atomically(file, text)
    show(one_line(path))
    _log.info(
        "It holds the augmenter '%s'. Install it with: pip install -e %s",
        name,
        shell_word(path.absolute()),
    )


def _listing(components: list[Component]) -> str:
    rows = [[f"  {one.name}", f"{one.package} {one.version}", one.summary] for one in components]
    kinds: dict[str, list[str]] = {}
    for component, line in zip(components, table(rows).split("\n"), strict=True):
        kinds.setdefault(component.kind, []).append(line)
    return "\n\n".join("\n".join([kind, *lines]) for kind, lines in kinds.items())


def _details(component: Component) -> str:
    heading = f"{component.name}: {component.kind} from {component.package} {component.version}"
    rows = [
        [
            one.name,
            "(required)" if one.required else json.dumps(plain(one.default)),
            _type_name(one.annotation),
        ]
        for one in component.options.values()
    ]
    options = table([["option", "default", "takes"], *rows]) if rows else "It has no options."
    return "\n\n".join(part for part in (heading, component.help, options) if part)


def _described(component: Component) -> dict[str, Any]:
    facts = ("kind", "name", "package", "version", "summary", "help")
    options = {name: _described_option(option) for name, option in component.options.items()}
    return {fact: getattr(component, fact) for fact in facts} | {"options": options}


def _described_option(option: Option) -> dict[str, Any]:
    default = {} if option.required else {"default": plain(option.default)}
    return {"type": _type_name(option.annotation), "required": option.required, **default}


def _type_name(annotation: Any) -> str:
    """A type as a recipe's author sees it, such as `[number > 0, number > 0]`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        limits = (
            (sign, getattr(mark, name, None)) for mark in arguments[1:] for name, sign in _BOUNDS.items()
        )
        bounds = " and ".join(f"{sign} {limit}" for sign, limit in limits if limit is not None)
        return f"{_type_name(arguments[0])} {bounds}".rstrip()
    if origin is Literal:
        return " | ".join(map(str, arguments))
    names = ["..." if one is ... else _type_name(one) for one in arguments]
    if origin in (Union, UnionType):
        return " | ".join(names)
    if origin in (dict, abc.Mapping):
        return f"{{{': '.join(names)}}}"
    if origin is not None:
        return f"[{', '.join(names if origin is tuple else [*names, '...'])}]"
    return _TYPE_NAMES.get(annotation) or getattr(annotation, "__name__", "any").lower()
