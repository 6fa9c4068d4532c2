"""A user's own recordings, each with its MIDI file."""

import csv
import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from notewright.components import Pair, Splits
from notewright.errors import InputError
from notewright.io.files import find_files, find_pairs
from notewright.options import Count, Fraction

_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# MAPS ends a name with the piano: MAPS_MUS-alb_se2_ENSTDkCl.
_MAPS_PIANO = re.compile(r"_(AkPn(Bcht|Bsdf|CGdD|Stgb)|ENSTDk(Am|Cl)|SptkBG(Am|Cl)|StbgTGd2)$", re.IGNORECASE)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FolderDataset:
    """A folder of recordings, each with a MIDI file of the same stem; MAESTRO's and MAPS's layouts too.

    Splits that MAESTRO's table, or subfolders named train, validation and test, give are kept. The other
    pieces are split by their names alone, so the result is the same on every machine and for every seed.

    path: the folder; its subfolders are searched too.
    channels: how many channels the recordings are mixed to.
    validation: the share of the pieces for validation, unless the folder says which they are.
    test: the share of the pieces for the test, likewise; 1 takes all, for a set under `evaluate`.
    """

    path: Path
    channels: Count = 1
    validation: Fraction = 0.1
    test: Fraction = 0.1

    def __post_init__(self) -> None:
        if self.test < 1 and self.validation + self.test >= 1:
            raise ValueError("validation and test together must be less than 1, to leave pieces for training")

    def splits(self) -> Splits:
        if self.test == 1:
            return Splits([], [], find_pairs(self.path))
        listed = _maestro_splits(self.path)
        splits: dict[str, list[Pair]] = {"train": [], "validation": [], "test": []}
        unplaced: list[Pair] = []
        for pair in find_pairs(self.path):
            split = listed.get(pair.midi.stem) or _split_in_path(pair)
            (splits[split] if split else unplaced).append(pair)
        # A split that the folder does not give is drawn from the pieces that would go to training.
        shares = {"test": self.test, "validation": self.validation}
        missing = {name: share for name, share in shares.items() if share and not splits[name]}
        pieces = _by_piece(unplaced + splits["train"])
        if len(pieces) <= len(missing):
            splits_to_fill = ", ".join(["train", *missing])
            raise InputError(f"{self.path}: has too few pieces for these splits: {splits_to_fill}. Add more.")
        total = len(pieces)
        for filled, (name, share) in enumerate(missing.items()):
            count = min(max(round(share * total), 1), len(pieces) - len(missing) + filled)
            splits[name], pieces = _joined(pieces[:count]), pieces[count:]
        return Splits(_joined(pieces), splits["validation"], splits["test"])


def _by_piece(pairs: Sequence[Pair]) -> list[list[Pair]]:
    """The recordings of each piece, in an order that looks random and that a new piece hardly disturbs."""
    pieces = defaultdict(list)
    for pair in pairs:
        name, pianos = _MAPS_PIANO.subn("", pair.audio.stem)
        pieces[(name if pianos else pair.name).casefold().encode(errors="replace")].append(pair)
    return [pieces[name] for name in sorted(pieces, key=lambda name: hashlib.sha256(name).digest())]


def _joined(pieces: Sequence[Sequence[Pair]]) -> list[Pair]:
    return sorted((pair for piece in pieces for pair in piece), key=lambda pair: pair.name)


def _split_in_path(pair: Pair) -> str | None:
    folders = pair.name.lower().split("/")[:-1]
    return next((_SPLIT_NAMES[folder] for folder in folders if folder in _SPLIT_NAMES), None)


def _maestro_splits(folder: Path) -> Mapping[str, str]:
    """The split of each MIDI file's stem, from tables with the columns `midi_filename` and `split`."""
    splits = {}
    for path in find_files(folder, [".csv"]):
        try:
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                table = csv.DictReader(file, restval="")
                if {"midi_filename", "split"} <= {*(table.fieldnames or ())}:
                    for row in table:
                        if split := _SPLIT_NAMES.get(row["split"].strip().lower()):
                            splits[PurePosixPath(row["midi_filename"]).stem] = split
        except (OSError, csv.Error) as error:
            _log.warning("%s: cannot be read as a table of splits: %s.", path, error)
    return splits
