"""The command-line flags that readers, analysers and writers declare for their options."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

import typer

from notewright.components import Kind
from notewright.io.formats import declared_flags
from notewright.options import Flag
from notewright.registry import Registry


def with_flags(command: Callable[..., None], kinds: Sequence[Kind]) -> Callable[..., None]:
    """`command(registry, flagged, ...)` as one that takes the flags too, and passes on those given."""
    registry = cache(Registry)
    flags = declared_flags(registry(), kinds) if kinds else {}

    def run(**values: Any) -> None:
        given = {name: values.pop(f"flag_{name}") for name in flags}
        command(
            registry(), {name: value for name, value in given.items() if value not in (None, [])}, **values
        )

    own = list(inspect.signature(command).parameters.values())[2:]
    parameters = [*own, *(_parameter(name, *declared) for name, declared in flags.items())]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _parameter(name: str, flag: Flag, kind: Any) -> inspect.Parameter:
    """Values stay text, for the component's own checks."""
    taken: Any = list[str] if get_origin(kind) is tuple else str
    if kind is bool or set(get_args(kind)) == {bool, NoneType}:
        taken = bool
    metavar = flag.metavar or (None if taken is bool else "VALUE")
    option = typer.Option(*flag.names.split(), help=flag.help, metavar=metavar, show_default=False)
    annotation: Any = Annotated[taken | None, option]
    return inspect.Parameter(
        f"flag_{name}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
