"""Checks option values against their types."""

import os
from collections import abc
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import GenericAlias, UnionType
from typing import Annotated, Any, NamedTuple, TypeAlias, Union, get_args, get_origin

from annotated_types import Predicate
from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from notewright.errors import suggest
from notewright.options import low_then_high
from notewright.registry.signatures import Option, plain

Keys: TypeAlias = tuple[str | int, ...]
Folder: TypeAlias = Callable[[str, str], Path]
"""From an option's name and a path as it was typed, to the folder at which that path starts."""

_CONFIG = ConfigDict(
    allow_inf_nan=False, arbitrary_types_allowed=True, coerce_numbers_to_str=True, extra="forbid"
)
_CONTAINERS = (tuple, list, set, frozenset, dict, abc.Sequence, abc.Mapping)
_LONGEST_QUOTE = 60
_WORDING = {
    "dict_type": "should be a mapping, such as {a: 1}",
    "list_type": "should be a list, such as [1, 2]",
    "tuple_type": "should be a list, such as [1, 2]",
    "missing": "should have more values",
    "too_long": "should have at most {max_length} values",
    "too_short": "should have at least {min_length} values",
    "float_parsing": "should be a number, such as 0.5",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "string_type": "should be text",
    "extra_forbidden": "is unknown",
}


class Mistake(NamedTuple):
    """What is wrong, and the keys that lead to it from the options. `missing` names an absent option."""

    keys: Keys
    message: str
    missing: str = ""


def validate(
    options: Mapping[str, Option], given: Mapping[str, Any], folder: Folder = lambda *_: Path()
) -> tuple[dict[str, Any], list[Mistake]]:
    """Every option's value in its own type, with the defaults filled in, and all the mistakes in `given`."""
    values = {}
    mistakes = [
        Mistake((name,), f"unknown option. {suggest(name, options)}") for name in given if name not in options
    ]
    for name, option in options.items():
        if name not in given and option.required:
            mistakes.append(Mistake((), f"the option '{name}' is missing. Add it.", name))
            continue
        value = given.get(name, option.default)
        # The tuple lets the settings reach an option that is itself a dataclass.
        wrapped: Any = GenericAlias(tuple, _refined(option.annotation))
        try:
            (values[name],) = TypeAdapter(wrapped, config=_CONFIG).validate_python(
                (value,), context=partial(folder, name)
            )
        except ValidationError as error:
            if not option.required and plain(value) == plain(option.default):
                values[name] = option.default
            else:
                mistakes += _explain(name, value, error.errors())
    return values, mistakes


def restore(option: Option, stored: Any) -> Any:
    """The value that `plain` made `stored` from, as far as the option's type tells."""
    if not option.required and stored == plain(option.default):
        return option.default
    wrapped: Any = GenericAlias(tuple, option.annotation)
    return TypeAdapter(wrapped, config=_CONFIG).validate_python((stored,))[0]


def existing_path(text: str | os.PathLike[str], folder: Path) -> Path:
    """The absolute path that `text` names from `folder`. Raises `ValueError` if nothing is there."""
    try:
        path = (folder / Path(text).expanduser()).resolve()
        found = path.exists()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{_quoted(text)} cannot be used as a path. Correct it.") from error
    if not found:
        raise ValueError(f"{path} does not exist. Correct the path.")
    return path


def _refined(annotation: Any) -> Any:
    """The same type, with our rules for paths, ranges and numbers wherever they occur in it."""
    if annotation is Path:
        return Annotated[Path, BeforeValidator(_path)]
    if annotation in (int, float):
        return Annotated[annotation, BeforeValidator(_number)]
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, *marks = arguments
        if inner in (int, float):
            return Annotated[(inner, *marks, BeforeValidator(_number))]
        if Predicate(low_then_high) in marks:
            marks.append(BeforeValidator(_pair))
        return Annotated[(_refined(inner), *marks)]
    if origin in (Union, UnionType):
        return Union[tuple(map(_refined, arguments))]  # noqa: UP007
    if origin in _CONTAINERS and arguments:
        container = origin[tuple(map(_refined, arguments))]
        is_list = origin in (list, abc.Sequence) or arguments[-1] is ...
        return Annotated[container, BeforeValidator(_listed)] if is_list else container
    return annotation


def _path(value: Any, info: ValidationInfo) -> Path:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike) or value == "":
        raise ValueError(f"should be a path, not {_quoted(value)}.")
    folder_of: Any = info.context
    return existing_path(str(value), folder_of(str(value)))


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}.")
    return value


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | os.PathLike) else value


def _explain(name: str, value: Any, errors: list[ErrorDetails]) -> list[Mistake]:
    """One mistake for each wrong value, though pydantic gives one for each member of a union."""
    found: dict[Keys, list[ErrorDetails]] = {}
    for error in errors:
        found.setdefault((name, *_keys_in(value, error["loc"][1:])), []).append(error)
    deepest = [keys for keys in found if not any(other[:-1] == keys for other in found)]
    return [Mistake(keys, _sentence(found[keys])) for keys in deepest]


def _keys_in(value: Any, location: Keys) -> Keys:
    """The parts of an error's location that are keys of `value`; the others name types."""
    keys = []
    for key in location:
        held = range(len(value)) if isinstance(value, list | tuple) else value
        if isinstance(held, range | Mapping) and key in held:
            keys.append(key)
            value = value[key]
    return tuple(keys)


def _sentence(errors: list[ErrorDetails]) -> str:
    requirements, remarks = [], []
    for error in errors:
        context = error.get("ctx", {})
        if error["type"] == "value_error":
            remarks.append(str(context["error"]))
        elif low_then_high.__name__ in error["msg"]:
            requirements.append("should be [low, high]")
        elif error["type"] in _WORDING:
            wording = _WORDING[error["type"]]
            requirements.append(wording.format(**context) if "length}" in wording else wording)
        else:
            requirements.append(error["msg"].removeprefix("Input "))
        if error["type"] == "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            if (hint := suggest(str(error["input"]), choices)).startswith("Did"):
                remarks.append(hint)
    wanted = (
        [f"{' or '.join(dict.fromkeys(requirements))}, not {_quoted(errors[0]['input'])}."]
        if requirements
        else []
    )
    return " ".join([*wanted, *dict.fromkeys(remarks)])


def _quoted(value: Any) -> str:
    text = "empty" if value is None else repr(plain(value))
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
