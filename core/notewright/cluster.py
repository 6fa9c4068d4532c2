"""One function over many items, in this process or on Ray."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from notewright.errors import NotewrightError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def spread(
    work: Callable[[_Item], _Result], items: Iterable[_Item], cluster: str | None, *, threads: int = 1
) -> Iterator[tuple[_Item, _Result | NotewrightError]]:
    """Yields each item with its result or its error, in the order of `items`."""
    for item in items:
        try:
            yield item, work(item)
        except NotewrightError as error:
            yield item, error
