"""Types for components' options. A recipe's values are checked against them before any work."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias, TypeVar

from annotated_types import Ge, Gt, Interval, Predicate


def low_then_high(pair: tuple[float, float]) -> bool:
    return pair[0] <= pair[1]


def parse_time(time: str | float) -> float:
    """Seconds, from `90.5`, `1:30.5` or `0:01:30.5`. Raises `ValueError`."""
    try:
        parts = [float(part) for part in str(time).removesuffix("s").split(":")]
    except ValueError:
        parts = []
    if not 0 < len(parts) <= 3 or "-" in str(time) or not all(map(math.isfinite, parts)):
        raise ValueError(f"{time}: is not a time. Give seconds or minutes:seconds, such as 1:30.")
    return sum(part * 60.0**place for place, part in enumerate(reversed(parts)))


_Number = TypeVar("_Number", bound=float)

Fraction: TypeAlias = Annotated[float, Interval(ge=0, le=1)]
Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Count: TypeAlias = Annotated[int, Ge(1)]
Whole: TypeAlias = Annotated[int, Ge(0)]
Pitch: TypeAlias = Annotated[int, Interval(ge=0, le=127)]
Range: TypeAlias = Annotated[tuple[_Number, _Number], Predicate(low_then_high)]
"""`Range[Positive]` is `[low, high]`; a recipe may give one number for both."""


@dataclass(frozen=True)
class Flag:
    """In `Annotated[T, Flag(...)]`, gives an option of a reader, analyser or writer a command-line flag.

    names: such as `--name`, `--name --alias` or `--name/--no-name`.
    convert_default: the option's value in `engine convert` where the flag is not given.
    """

    names: str
    help: str = ""
    metavar: str | None = None
    convert_default: object = None
