"""One function over many items: in this process, in a pool of processes or on Ray."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from notewright.batch.attempts import attempt
from notewright.errors import NotewrightError


def spread[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], cluster: str | None, *, threads: int = 1
) -> Generator[tuple[Item, Result | NotewrightError], None, None]:
    """Yields each item with its result or its error, in the order of `items`.

    `cluster` is `local`, for a process on each core, or the address of a running Ray, whose workers need the
    same packages and paths. With either, `work`, items and results must pickle. Without one, `threads` items
    are worked on at a time.
    """
    items = list(items)
    if cluster and items:
        from notewright.batch.processes import in_processes
        from notewright.batch.ray_cluster import on_ray

        replies = in_processes(work, items) if cluster == "local" else on_ray(work, items, cluster)
        with closing(replies):
            yield from ((item, reply.deliver()) for item, reply in zip(items, replies, strict=True))
    elif threads == 1 or len(items) < 2:
        yield from ((item, attempt(work, item)) for item in items)
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            yield from zip(items, pool.map(partial(attempt, work), items), strict=True)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
