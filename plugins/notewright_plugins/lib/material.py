"""Finds training material that a recipe names by file or by folder."""

from collections.abc import Mapping
from pathlib import Path

from notewright import InputError
from notewright.io.files import find_files


def files_at(path: Path, *suffixes: str) -> list[Path]:
    """The file itself, or those in the folder. Raises `InputError` if there are none."""
    files = find_files(path, suffixes) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no {suffixes[0]} files. Give a folder that does.")
    return files


def weighted_files(weights: Mapping[Path, float], suffix: str) -> tuple[tuple[Path, float], ...]:
    """A folder gives its weight to each file in it, unless that file has its own. Weight 0 leaves it out."""
    outermost_first = sorted(weights, key=lambda path: len(path.parts))
    merged = {file: weights[path] for path in outermost_first for file in files_at(path, suffix)}
    return tuple((file, weight) for file, weight in sorted(merged.items()) if weight)
