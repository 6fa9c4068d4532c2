"""One function over many items, in this process or on Ray."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from notewright.errors import NotewrightError, unexpected

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def spread(
    work: Callable[[_Item], _Result], items: Iterable[_Item], cluster: str | None, *, threads: int = 1
) -> Generator[tuple[_Item, _Result | NotewrightError], None, None]:
    """Yields each item with its result or its error, in the order of `items`."""
    items = list(items)
    attempt = partial(_attempt, work)
    if threads == 1 or len(items) < 2:
        yield from zip(items, map(attempt, items), strict=True)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from zip(items, pool.map(attempt, items), strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _attempt(work: Callable[[_Item], _Result], item: _Item) -> _Result | NotewrightError:
    try:
        return work(item)
    except NotewrightError as error:
        return error
    except Exception as error:
        return unexpected(error)
