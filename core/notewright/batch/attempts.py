"""One try at one item, in this process or in a worker. An error is a result like any other."""

import logging
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from notewright.errors import NotewrightError, unexpected

TRIES = 4
"""For an item whose worker dies."""
DIED = f"its worker died {TRIES} times"


class Reply(NamedTuple):
    """A worker's result, with the logger, level and text of each warning on the way to it."""

    result: Any
    messages: tuple[tuple[str, int, str], ...] = ()

    def deliver(self) -> Any:
        """Logs the warnings in this process, and returns the result."""
        for name, level, text in self.messages:
            logging.getLogger(name).log(level, "%s", text)
        return self.result


def attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | NotewrightError:
    try:
        return work(item)
    except NotewrightError as error:
        return error
    except Exception as error:
        return unexpected(error)


def attempt_on_worker(work: Callable[[Any], Any], item: Any) -> Reply:
    from logging.handlers import BufferingHandler

    handler = BufferingHandler(capacity=2**31)
    logging.root.addHandler(handler)
    try:
        result = attempt(work, item)
    finally:
        logging.root.removeHandler(handler)
    if isinstance(result, NotewrightError):  # Pickling drops a traceback, but keeps a note.
        result.add_note("".join(traceback.format_exception(result)))
    return Reply(result, tuple((one.name, one.levelno, one.getMessage()) for one in handler.buffer))


def cluster_failure(cause: str, details: str) -> Reply:
    """For an item that got no reply. `details` are shown with `--debug`."""
    error = NotewrightError(f"failed on the cluster ({cause}). Try it without --cluster.")
    error.add_note(details)
    return Reply(error)
