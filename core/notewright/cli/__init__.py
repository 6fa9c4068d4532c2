"""The `engine` command. This module imports next to nothing, so that Ctrl-C is handled from the start."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command line, and exits with its status."""
    if arguments is None:
        # The process is ours. Searching the libraries' objects for cycles costs a tenth of a short command.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    on_main_thread = threading.current_thread() is threading.main_thread()
    if handled := on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        from notewright.cli.app import run

        run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        _stop()
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            _stop()
        raise
    finally:
        if handled:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A library that is being imported would swallow the exception, or turn it into an `ImportError`."""
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            _stop(at_once=True)
        frame = frame.f_back
    raise KeyboardInterrupt


def _stop(at_once: bool = False) -> NoReturn:
    print("Interrupted. What was finished is kept; the same command goes on.", file=sys.stderr, flush=True)
    # Python would wait for the threads, which may have an hour of audio ahead of them.
    if at_once or sum(not thread.daemon for thread in threading.enumerate()) > 1:
        os._exit(_INTERRUPTED)
    sys.exit(_INTERRUPTED)
