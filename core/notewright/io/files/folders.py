"""Finding recordings and their MIDI files in folders as people keep them."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from notewright.components import Pair
from notewright.errors import InputError

# Lossless first: of two recordings with one stem, a pair takes the earlier kind.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".aif", ".aiff", ".aifc", ".w64", ".rf64", ".bwf", ".caf", ".au", ".wv"),
    *(".ape", ".dsf", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".aac", ".mp3", ".mp2", ".wma", ".mka"),
    *(".ac3", ".amr", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg"),
    *(".mts", ".m2ts", ".3gp", ".ogv"),
)
MIDI_SUFFIXES = (".mid", ".midi", ".smf", ".rmi", ".kar")

_log = logging.getLogger(__name__)


def find_recordings(folder: str | os.PathLike[str]) -> list[Path]:
    """The audio and video files in a folder and its subfolders, sorted."""
    return find_files(folder, AUDIO_SUFFIXES)


def find_midi_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The MIDI files in a folder and its subfolders, sorted."""
    return find_files(folder, MIDI_SUFFIXES)


def find_files(folder: str | os.PathLike[str], suffixes: Collection[str]) -> list[Path]:
    """The files, sorted, whose suffix in lower case is one of `suffixes`. Hidden ones are left out."""
    if not os.path.isdir(folder):  # noqa: PTH112  Unlike Path.is_dir, it never raises.
        raise InputError(f"{folder}: there is no such folder. Check its name.")
    found: list[Path] = []
    visited: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=_warn_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # Links can form a loop.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_visible, folders))
        paths = (Path(parent, name) for name in filter(_visible, names))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return sorted(found)


def find_pairs(folder: str | os.PathLike[str]) -> list[Pair]:
    """Each recording with the MIDI file of its stem, named by `relative_stem`. Warns of those left over."""
    files = find_files(folder, AUDIO_SUFFIXES + MIDI_SUFFIXES)
    recordings = _one_for_each_stem(files, AUDIO_SUFFIXES)
    midis = _one_for_each_stem(files, MIDI_SUFFIXES)
    partners = match_by_stem(recordings, Path(folder), midis, Path(folder))
    for path in sorted({*recordings} - partners.keys()):
        _log.warning("%s: has no MIDI file of the same name, and is left out.", path)
    for path in sorted({*midis} - {*partners.values()}):
        _log.warning("%s: has no recording of the same name, and is left out.", path)
    if not partners:
        raise InputError(f"{folder}: has no recording with a MIDI file. Name them alike: a.wav and a.mid.")
    return [Pair(relative_stem(audio, Path(folder)), audio, partners[audio]) for audio in sorted(partners)]


def relative_stem(path: Path, root: Path) -> str:
    """The path below `root` without its suffix, such as `2004/prelude`."""
    return path.relative_to(root).with_suffix("").as_posix()


def match_by_stem(
    files: Sequence[Path], root: Path, others: Sequence[Path], others_root: Path
) -> dict[Path, Path]:
    """For each of `files` that has one, its partner among `others`. No guess is made between equals.

    Partners share a stem, in any case. Where several do, their folders decide: the same path below the roots,
    or the same but for one folder, as with `audio/bach/1.wav` and `midi/bach/1.mid`. Two folders that have
    each found a closer match are not mixed: `bach/2.wav` does not take `liszt/2.mid`.
    """
    sides = [
        {path: tuple(_fold(relative_stem(path, top)).split("/")) for path in paths}
        for paths, top in ((files, root), (others, others_root))
    ]
    depth = max((len(parts) for side in sides for parts in side.values()), default=0)
    # Each round ignores one slice of the path: nothing, then each folder in turn, then all the folders.
    ignored = [slice(0), *(slice(level, level + 1) for level in range(depth - 1)), slice(None)]
    partners: dict[Path, Path] = {}
    for unused in ignored:
        settled = {path.parent for pair in partners.items() for path in pair}
        groups: dict[tuple[str, ...], tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for index, side in enumerate(sides):
            for path, (*folders, stem) in side.items():
                del folders[unused]
                groups[*folders, stem][index].append(path)
        for ours, theirs in groups.values():
            if len(ours) == len(theirs) == 1 and not {ours[0].parent, theirs[0].parent} <= settled:
                partners[ours[0]] = theirs[0]
                del sides[0][ours[0]], sides[1][theirs[0]]
    return partners


def _one_for_each_stem(files: Iterable[Path], suffixes: Sequence[str]) -> list[Path]:
    chosen: dict[Path, Path] = {}
    wanted = (path for path in files if path.suffix.lower() in suffixes)
    for path in sorted(wanted, key=lambda path: suffixes.index(path.suffix.lower())):
        if (first := chosen.setdefault(path.with_suffix(""), path)) != path:
            _log.warning("%s: is left out, since %s has the same stem.", path, first.name)
    return list(chosen.values())


def _fold(name: str) -> str:
    """macOS and other systems spell an accent with different code points."""
    return unicodedata.normalize("NFC", name).casefold()


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "$RECYCLE.BIN", "@eaDir")


def _warn_unreadable(error: OSError) -> None:
    _log.warning("%s: cannot be searched: %s.", error.filename, error.strerror)
