"""Results on standard output and messages on standard error, with users' text kept as text."""

import io
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike

from notewright.errors import NotewrightError, unexpected

# Control characters but the newline, marks that turn the direction of text, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_OUR_LOGGERS = ("notewright", "notewright_plugins")
_log = logging.getLogger(__name__)


def harmless(text: str) -> str:
    """`text` with escapes in place of the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(name: object) -> str:
    """A name that cannot pass for several lines."""
    return harmless(str(name)).replace("\n", "\\n")


def show(result: str) -> None:
    # A progress bar diverts standard output to the terminal, which must not rob a pipe of it.
    stream = getattr(sys.stdout, "rich_proxied_file", sys.stdout)
    print(harmless(result), file=sys.stdout if stream.isatty() else stream, flush=True)


def show_error(error: Exception, about: PathLike[str] | None = None) -> None:
    """The error's message, which names the file that it is `about`, and with `--debug` its traceback."""
    text = str(error if isinstance(error, NotewrightError) else unexpected(error))
    if about is not None:
        text = (
            text.replace(str(about), one_line(about)) if str(about) in text else f"{one_line(about)}: {text}"
        )
    _log.debug("The error's traceback:", exc_info=error)
    _log.error("%s", text)


def table(rows: Sequence[Sequence[str]], numbers: bool = False) -> str:
    """Rows in columns. With `numbers`, all but the first column are set to the right."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    align = str.rjust if numbers else str.ljust
    lines = ([first.ljust(widths[0]), *map(align, rest, widths[1:])] for first, *rest in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


class _Messages(logging.Handler):
    """Writes to the standard error of the moment, which a progress bar takes over to stay below the text."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.args, tuple):
            record.args = tuple(one_line(one) if isinstance(one, PathLike) else one for one in record.args)
        text = harmless(self.format(record))
        if record.levelno == logging.WARNING:
            if text in self.warnings:
                return
            self.warnings.add(text)
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(
            label + text.replace("\n", "\n" + label) if not record.exc_info else text,
            file=sys.stderr,
            flush=True,
        )


@contextmanager
def messages(debug: bool) -> Iterator[None]:
    """Sends the log to standard error: our own progress, and everybody's warnings, once each."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = _Messages()
    handler.addFilter(
        lambda record: record.levelno >= logging.WARNING or record.name.startswith(_OUR_LOGGERS)
    )
    logging.root.addHandler(handler)
    for name in _OUR_LOGGERS:
        logging.getLogger(name).setLevel(logging.DEBUG if debug else logging.INFO)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        for name in _OUR_LOGGERS:
            logging.getLogger(name).setLevel(logging.NOTSET)
