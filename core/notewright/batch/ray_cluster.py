"""Work on a Ray cluster that is already running."""

import logging
import socket
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from io import StringIO
from typing import Any, TextIO

from notewright.batch.attempts import DIED, TRIES, Reply, attempt_on_worker, cluster_failure
from notewright.errors import UsageError

_CONNECT_SECONDS = 5
_log = logging.getLogger(__name__)


def on_ray(work: Callable[[Any], Any], items: Sequence[Any], address: str) -> Generator[Reply, None, None]:
    """Replies in the order of `items`."""
    with _connected(address) as ray:
        remote, shared = ray.remote(num_cpus=1, max_retries=TRIES - 1)(attempt_on_worker), ray.put(work)
        for pending in [remote.remote(shared, item) for item in items]:
            try:
                reply = ray.get(pending)
            except ray.exceptions.RayError as error:
                died = isinstance(error, ray.exceptions.WorkerCrashedError | ray.exceptions.OutOfMemoryError)
                reply = cluster_failure(DIED if died else str(error).strip().split("\n")[-1], str(error))
            yield reply


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yields `ray`. A connection that the caller has made already is used as it is, and left open."""
    try:
        import ray
    except ImportError as error:
        raise UsageError(
            f'--cluster {address} needs Ray. In Notewright\'s folder, run: pip install ".[cluster]"'
        ) from error
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.enter_context(redirect_stdout(_WithoutRayNotices(sys.stdout)))
            stack.callback(_disconnect, ray)
            try:
                _check_reachable(address)
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
                advice = "Give the HOST:PORT that 'ray start --head' prints, or 'local'."
                raise UsageError(f"--cluster {address}: Ray cannot be reached: {cause}. {advice}") from error
        yield ray


def _disconnect(ray: Any) -> None:
    with redirect_stdout(StringIO()):  # It prints the notices that it held back as repeats.
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Fails at once where nothing listens; Ray itself would go on trying for minutes."""
    if address != "auto" and "://" not in address:
        host, _, port = address.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise ValueError("that is no address")
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()


class _WithoutRayNotices:
    """Standard output, for results alone. A thread of Ray's prints notices there, and no option stops it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not threading.current_thread().name.startswith("ray_"):
            return self._stream.write(text)
        if text.strip():
            _log.debug("Ray: %s", text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
