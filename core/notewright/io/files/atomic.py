"""Files and folders that appear whole or not at all."""

import os
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from notewright.errors import OutputError

_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part(\.[^.]*)?")
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a hidden name beside `path` for a file or a folder, which becomes `path` if all goes well.

    What a killed process left is removed: its drafts of `path`, and any other in that folder after a day.
    """
    prefix = f".{zlib.crc32(os.fsencode(path.name)):08x}"
    draft = path.with_name(f"{prefix}{uuid4().hex[8:]}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for earlier, modified in _earlier_drafts(path.parent.absolute()):
            if earlier.name.startswith(prefix) or time.time() - modified > _ABANDONED_SECONDS:
                _remove(earlier)
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"{path}: cannot be written: {cause}. Check the folder and its disk.") from error
    finally:
        _remove(draft)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Text is written as UTF-8."""
    with staged(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@lru_cache(maxsize=64)
def _earlier_drafts(folder: Path) -> list[tuple[Path, float]]:
    """With their times. Listed once, or filling a folder would take quadratic time."""
    with suppress(OSError):
        return [(path, path.lstat().st_mtime) for path in folder.iterdir() if _DRAFT.fullmatch(path.name)]
    return []


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
