"""Files and folders that appear whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from notewright.errors import OutputError


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a hidden name beside `path` for a file or a folder, which becomes `path` if all goes well."""
    draft = path.with_name(f".{uuid4().hex}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"{path}: cannot be written: {cause}. Check the folder and its disk.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Text is written as UTF-8."""
    with staged(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
