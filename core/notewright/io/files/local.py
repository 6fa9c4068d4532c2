"""Opening an input, which is only ever a plain local file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from notewright.errors import InputError, UsageError


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """The file, opened for reading. A missing, empty or unreadable one is an `InputError`."""
    try:
        if not path.exists():
            raise InputError(f"{path}: there is no such file. Check its name.")
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise InputError(f"{path}: is {kind}. Name a file.")
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty. Copy or export it again.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the file and its disk.") from error


def check_track(track: int | None) -> None:
    if track is not None and track < 1:
        raise UsageError(f"The track is {track}. Give a number from 1.")


def read_limited(path: Path, mebibytes: int, kind: str) -> bytes:
    """The whole file, unless it passes the limit for `kind`, a plural such as "tables"."""
    with open_input(path) as file:
        if file.seek(0, os.SEEK_END) > mebibytes << 20:
            raise InputError(f"{path}: is larger than the limit for {kind}, {mebibytes} MiB. Split it.")
        file.seek(0)
        return file.read()
