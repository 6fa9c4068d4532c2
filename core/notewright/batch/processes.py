"""A pool of processes on this machine.

`ProcessPoolExecutor` fails every item when one worker dies, runs the caller's script again in each worker,
and leaves its workers behind when it is killed. These workers are plain subprocesses, each with a pipe.
"""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from threading import Lock, Thread
from typing import IO, Any

import cloudpickle  # type: ignore[import-untyped]

from notewright.batch.attempts import DIED, TRIES, Reply, attempt_on_worker, cluster_failure
from notewright.errors import unexpected
from notewright.workers import cores

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
# The workers share the cores, and JAX would take most of a GPU's memory for the first of them.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
_LAST_OUTPUT_BYTES = 4000


def in_processes(work: Callable[[Any], Any], items: Sequence[Any]) -> Generator[Reply, None, None]:
    """Replies in the order of `items`. Closing the generator ends the processes at once."""
    workers = [_Worker() for _ in range(min(cores(), len(items)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def ask(item: Any) -> Reply:
        worker = idle.get()
        try:
            return worker.ask(cloudpickle.dumps((work, item)))
        except Exception as error:
            return Reply(unexpected(error))
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        yield from threads.map(ask, items)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.kill()
        threads.shutdown()
        for worker in workers:
            worker.close()


class _Worker:
    """A process that is started when needed, and again if it dies. Any thread may `kill` it for good."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._output = TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = Lock()
        self._killed = False

    def ask(self, request: bytes) -> Reply:
        for _ in range(TRIES):
            with self._lock:
                if self._killed:
                    break
                process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            if answer := _send(process.stdin, request) and _receive(process.stdout):
                reply: Reply = pickle.loads(answer)
                return reply
            self._reap()
        self._output.seek(max(self._output.tell() - _LAST_OUTPUT_BYTES, 0))
        return cluster_failure(DIED, self._output.read().decode(errors="replace"))

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            if self._process:
                self._process.kill()

    def close(self) -> None:
        self._reap()
        self._output.close()

    def _start(self) -> Popen[bytes]:
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=self._output, env=_ENVIRONMENT | os.environ)

    def _reap(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # Closing its pipe flushes what it did not live to read.
                process.kill()


def serve() -> None:
    """A worker's main function."""
    # The pipes move away from the standard streams, where a stray `print` would corrupt a reply.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.captureWarnings(True)
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        while request := _receive(requests):
            waiting.put(request)
        os._exit(1)  # The pipe closes when the caller ends, even if it was killed in the middle of an item.

    Thread(target=listen, daemon=True).start()
    while _send(replies, _answer(waiting.get())):
        pass


def _answer(request: bytes) -> bytes:
    try:
        return bytes(cloudpickle.dumps(attempt_on_worker(*pickle.loads(request))))
    except Exception as error:
        return pickle.dumps(Reply(unexpected(error)))


def _send(pipe: IO[bytes], message: bytes) -> bool:
    """False if the other end has gone."""
    try:
        pickle.dump(message, pipe)  # for the framing alone, so that a bad message cannot spoil the next
        pipe.flush()
    except OSError:
        return False
    return True


def _receive(pipe: IO[bytes]) -> bytes:
    """Empty if the other end has gone."""
    try:
        return bytes(pickle.load(pipe))
    except (EOFError, OSError, pickle.UnpicklingError):
        return b""
