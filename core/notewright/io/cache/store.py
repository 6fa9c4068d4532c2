"""A cache of folders, keyed on whatever made them, which several runs can share."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from notewright.errors import OutputError
from notewright.io.files import staged

_MANIFEST = ".manifest.json"


def digest(*parts: object) -> str:
    """A short, stable name for values that JSON can hold, or whose `str` tells them apart."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_root() -> Path:
    return Path(os.environ.get("NOTEWRIGHT_CACHE") or user_cache_path("notewright")).expanduser()


def cached(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. `fill` writes into an empty one where it is missing or damaged."""
    from filelock import FileLock

    root = cache_root()
    folder = root / kind / key
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{root}: no cache can be made: {error.strerror}. Set NOTEWRIGHT_CACHE.") from error
    with FileLock(folder.with_suffix(".lock")):
        manifest = folder / _MANIFEST
        if not (manifest.is_file() and manifest.read_bytes() == _manifest(folder)):
            with staged(folder) as draft:
                draft.mkdir()
                fill(draft)
                (draft / _MANIFEST).write_bytes(_manifest(draft))
    return folder


def _manifest(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return json.dumps({path.relative_to(folder).as_posix(): file_digest(path) for path in files}).encode()
