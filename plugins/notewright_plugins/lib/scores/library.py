"""Folders of music as tables, read once and kept in the cache."""

import logging
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from notewright import InputError
from notewright.arrays import Array
from notewright.io.cache import cached, code_digest, digest, file_digest
from notewright.io.files import MIDI_SUFFIXES
from notewright.workers import progress_bar
from notewright_plugins.lib.material import files_at
from notewright_plugins.lib.musicxml_in.values import ScoreError
from notewright_plugins.lib.scores.published import kern_table, musicxml_table
from notewright_plugins.lib.scores.sequenced import sequence_table, song_table

_READERS = {
    ".krn": kern_table,
    **dict.fromkeys((".mxl", ".musicxml", ".xml"), musicxml_table),
    **dict.fromkeys(MIDI_SUFFIXES, sequence_table),
}
_FEWEST_NOTES = 60
_ONE_HELD_OUT_IN = 32
_TABLES = "tables.npz"
_log = logging.getLogger(__name__)


def is_held_out(name: str) -> bool:
    """Whether a piece is kept for measuring. That goes by its file's stem, whatever its folder."""
    return zlib.crc32(name.encode()) % _ONE_HELD_OUT_IN == 0


def read_scores(path: Path) -> dict[str, Array]:
    """The Humdrum, MusicXML and sequenced MIDI files there, by their stems."""
    return _read(path, files_at(path, *_READERS), lambda file: _READERS[file.suffix.lower()](file))


def read_songs(path: Path) -> dict[str, Array]:
    """The MIDI files there, as `song_table` reads them."""
    return _read(path, files_at(path, *MIDI_SUFFIXES), song_table)


def _read(path: Path, files: Sequence[Path], read: Callable[[Path], Array]) -> dict[str, Array]:
    def fill(folder: Path) -> None:
        tables = {}
        with progress_bar(f"Reading {path.name}", len(files)) as advance:
            for file in files:
                try:
                    tables[file.stem] = read(file)
                except (ScoreError, InputError) as error:
                    _log.debug("%s: %s", file, error)
                advance(1)
        kept = {f"_{name}": rows for name, rows in tables.items() if len(rows) >= _FEWEST_NOTES}
        np.savez(folder / _TABLES, allow_pickle=False, **kept)

    contents = [(file.name, file_digest(file)) for file in files]
    key = digest(contents, read.__name__, code_digest(_read))
    with np.load(cached("scores", key, fill) / _TABLES) as archive:
        tables = {name[1:]: rows for name, rows in archive.items()}
    if not tables:
        raise InputError(f"{path}: holds no piano music of {_FEWEST_NOTES} notes or more that can be read.")
    _log.info("%s: %d of %d files serve.", path, len(tables), len(files))
    return tables
