"""A factory's signature read as a list of options, and option values as JSON and YAML hold them."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

REQUIRED: Any = inspect.Parameter.empty


class Option(NamedTuple):
    """One parameter of a factory. `default` is `REQUIRED` where it has none."""

    name: str
    annotation: Any
    default: Any

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


def options_of(factory: Callable[..., object]) -> dict[str, Option]:
    """The named parameters of a class or a function, in order."""
    fields = dataclasses.fields(factory) if dataclasses.is_dataclass(factory) else ()
    makers = {one.name: one.default_factory for one in fields if callable(one.default_factory)}
    return {
        name: Option(
            name,
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            makers[name]() if name in makers else parameter.default,
        )
        for name, parameter in inspect.signature(factory, eval_str=True).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def plain(value: Any) -> Any:
    """`value` as dicts, lists, text and numbers."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(plain(item) for item in value)
    if dataclasses.is_dataclass(value):
        return {one.name: plain(getattr(value, one.name)) for one in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def is_plain(annotation: Any) -> bool:
    """Whether `tupled(plain(value))` gives every value of this type back."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return not any(isinstance(choice, Enum) for choice in arguments)
    if origin is Annotated:
        return is_plain(arguments[0])
    if origin in (Union, UnionType, tuple):
        return all(map(is_plain, arguments))
    return annotation in (bool, int, float, str, NoneType, ...)


def tupled(value: Any) -> Any:
    """A plain value with tuples for its lists, as frozen components hold them."""
    if isinstance(value, Mapping):
        return {key: tupled(item) for key, item in value.items()}
    return tuple(map(tupled, value)) if isinstance(value, list) else value
