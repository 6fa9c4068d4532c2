"""One function over many items, in this process or on Ray."""

import logging
import os
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

from notewright.errors import NotewrightError, UsageError, unexpected

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Message: TypeAlias = tuple[str, int, str]

_RETRIES = 3
_CONNECT_SECONDS = 5
# Without the first of these, Ray listens on the machine's network address, even if told to use loopback.
_LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def spread(
    work: Callable[[_Item], _Result], items: Iterable[_Item], cluster: str | None, *, threads: int = 1
) -> Generator[tuple[_Item, _Result | NotewrightError], None, None]:
    """Yields each item with its result or its error, in the order of `items`.

    `cluster` is a Ray address, or `local` to start Ray here. Its workers need the same packages and paths,
    and `work`, items and results must pickle. Without it, `threads` items are worked on at a time.
    """
    items = list(items)
    if cluster and items:
        with connected(cluster) as ray:
            yield from zip(items, _on_ray(ray, work, items), strict=True)
    elif threads == 1 or len(items) < 2:
        yield from ((item, _attempt(work, item)) for item in items)
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            yield from zip(items, pool.map(partial(_attempt, work), items), strict=True)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def connected(cluster: str, workers: int | None = None) -> Iterator[Any]:
    """Yields `ray`, connected. A `local` one has a worker for each core, or so many `workers`.

    A connection that the caller has made already is used as it is, and left open.
    """
    from unittest.mock import patch

    with ExitStack() as stack:
        if cluster == "local":
            # Ray would keep a token of its own making in the user's home.
            stack.enter_context(
                patch.dict(os.environ, _LOCAL_ENVIRONMENT, RAY_AUTH_TOKEN=os.urandom(32).hex())
            )
        ray = _import_ray()
        if not ray.is_initialized():
            quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
            # Ray would print its notices among the results, on standard output.
            stack.enter_context(patch("ray._private.worker.print_to_stdstream", _log_notice))
            if cluster == "local":
                stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
                # Ray starts its API server even with no dashboard, and the server asks the clouds' metadata
                # addresses where it is even with usage reporting off. Looking for a TPU asks them too.
                stack.enter_context(patch("ray._private.node.Node.start_api_server"))
                settings = {"num_cpus": workers, "resources": {"TPU": 0}, "include_dashboard": False}
            else:
                settings = {}
            stack.callback(ray.shutdown)
            try:
                _knock(cluster)
                ray.init(cluster, **quiet, **settings)
            except (OSError, ValueError, RuntimeError) as error:
                cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
                advice = "Give the HOST:PORT that 'ray start --head' prints, or 'local'."
                raise UsageError(f"--cluster {cluster}: Ray cannot be reached: {cause}. {advice}") from error
        yield ray


def _import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise UsageError(
            '--cluster needs Ray. In Notewright\'s folder, run: pip install ".[cluster]"'
        ) from error
    return ray


def _log_notice(notice: Any, ignore_prefix: bool) -> None:
    logging.getLogger(__name__).debug("Ray: %s", "\n".join(notice["lines"]))


def _knock(cluster: str) -> None:
    """Fails at once where nothing listens; Ray itself would go on trying for minutes."""
    import socket

    if cluster not in ("local", "auto") and "://" not in cluster:
        host, _, port = cluster.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise ValueError("that is no address")
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()


def _on_ray(ray: Any, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    remote, shared = ray.remote(num_cpus=1, max_retries=_RETRIES)(_attempt_on_worker), ray.put(work)
    for pending in [remote.remote(shared, item) for item in items]:
        try:
            result, messages = ray.get(pending)
        except ray.exceptions.RayError as error:
            died = isinstance(error, ray.exceptions.WorkerCrashedError | ray.exceptions.OutOfMemoryError)
            cause = f"its worker died {_RETRIES + 1} times" if died else str(error).strip().split("\n")[-1]
            result, messages = (
                NotewrightError(f"failed on the cluster ({cause}). Try it without --cluster."),
                [],
            )
            result.__cause__ = error
        for name, level, text in messages:
            logging.getLogger(name).log(level, "%s", text)
        yield result


def _attempt(work: Callable[[_Item], _Result], item: _Item) -> _Result | NotewrightError:
    try:
        return work(item)
    except NotewrightError as error:
        return error
    except Exception as error:
        return unexpected(error)


def _attempt_on_worker(work: Callable[[Any], Any], item: Any) -> tuple[Any, list[_Message]]:
    """The result with the warnings on the way to it, which the user would not see otherwise."""
    from logging.handlers import BufferingHandler

    handler = BufferingHandler(capacity=2**31)
    logging.root.addHandler(handler)
    try:
        result = _attempt(work, item)
    finally:
        logging.root.removeHandler(handler)
    if isinstance(result, NotewrightError):  # Pickling drops a traceback, but keeps a note.
        result.add_note("".join(traceback.format_exception(result)))
    return result, [(record.name, record.levelno, record.getMessage()) for record in handler.buffer]
