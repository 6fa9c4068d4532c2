"""Which files a command's inputs become. It is settled before any work, and the same on every run."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from notewright.errors import InputError, NotewrightError, OutputError, UsageError, suggest
from notewright.io.files import AUDIO_SUFFIXES, find_files
from notewright.io.formats import DEFAULT_FORMAT, Formats, file_identity, find_format
from notewright.registry import Registry


@dataclass(frozen=True)
class Request:
    """One input, and the path to write for each format."""

    source: Path
    targets: Mapping[str, Path]

    def absolute(self) -> "Request":
        """For a worker, which has another working directory."""
        return Request(self.source.absolute(), {name: path.absolute() for name, path in self.targets.items()})


@dataclass(frozen=True)
class Plan:
    """What is to be done, the outputs that exist already, and the inputs that cannot be done."""

    requests: list[Request] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    errors: list[NotewrightError] = field(default_factory=list)


@dataclass(frozen=True)
class Destination:
    """The formats to write, and where: to `file`, into `folder`, or with neither, beside each input.

    `file` is in the first format; the others go beside it.
    """

    formats: tuple[str, ...]
    file: Path | None = None
    folder: Path | None = None

    @classmethod
    def parse(cls, output: str | None, words: Iterable[str], registry: Registry) -> "Destination":
        """From `-o`, which is a file if it has a writer's suffix, and the names or suffixes of formats."""
        names = list(dict.fromkeys(_format_named(word, registry) for word in words))
        formats = tuple(names or [DEFAULT_FORMAT])
        if output is None:
            return cls(formats)
        path = Path(os.path.expanduser(output))  # noqa: PTH111  Path's own raises for an unknown user.
        is_folder = output.endswith(("/", os.sep)) or not path.suffix or os.path.isdir(path)  # noqa: PTH112
        if is_folder or (own := find_format(path.suffix, registry)) is None:
            if os.path.lexists(path) and not path.is_dir():
                raise UsageError(f"{path}: is no folder, and its suffix names no format. Give another -o.")
            if not is_folder and (path.suffix[1:].isalpha() or path.suffix.lower() in AUDIO_SUFFIXES):
                hint = suggest(path.suffix[1:], registry.components("writer"))
                if path.suffix.lower() in AUDIO_SUFFIXES:
                    hint = f"Notes are written, not sound. {suggest('', registry.components('writer'))}"
                raise UsageError(f"{path}: its suffix names no format. {hint} For a folder, end it with '/'.")
            return cls(formats, folder=path)
        if names and own not in names:
            raise UsageError(f"{path}: is {own}, but --format asks for {', '.join(names)}. Give -o a folder.")
        return cls(tuple(dict.fromkeys([own, *names])), file=path)


def plan(
    inputs: Sequence[Path],
    find: Callable[[Path], list[Path]],
    destination: Destination,
    formats: Formats,
    force: bool,
) -> Plan:
    """`find` lists the inputs in a folder. An input is never a target, nor, without `force`, is any file."""
    result = Plan()
    suffixes = {name: writer.suffixes[0] for name, writer in formats.writers.items()}
    if len(set(suffixes.values())) < len(suffixes):
        raise UsageError(f"Two of {', '.join(suffixes)} write the same suffix. Ask for one at a time.")
    folders = _output_folders(inputs, find, destination.folder, result.errors)
    if destination.file and len(folders) > 1:
        raise UsageError(f"{destination.file}: is one file, for {len(folders)} inputs. Give -o a folder.")
    stems = _distinct_stems(folders)
    protected = set(map(file_identity, folders)) - {None}
    for source, folder in folders.items():
        stem = destination.file.with_suffix("") if destination.file else folder / stems[source]
        targets = {name: stem.with_name(stem.name + suffix) for name, suffix in suffixes.items()}
        if destination.file:
            targets[destination.formats[0]] = destination.file
        for name, path in tuple(targets.items()):
            if file_identity(path) in protected:
                result.errors.append(
                    OutputError(f"{path}: is an input, and is never overwritten. Change -o.")
                )
            elif not force and os.path.lexists(path):
                result.skipped.append(path)
            elif obstacle := _obstacle(path):
                result.errors.append(OutputError(f"{path}: cannot be written: {obstacle}. Change -o."))
            else:
                continue
            del targets[name]
        if targets:
            result.requests.append(Request(source, targets))
    return result


def find_note_files(folder: Path, destination: Destination, formats: Formats) -> list[Path]:
    """A folder's files of the default format or, with none, those of the other readers.

    What the same command wrote there before does not count.
    """
    files = find_files(folder, {suffix for reader in formats.readers.values() for suffix in reader.suffixes})
    written = {writer.suffixes[0] for writer in formats.writers.values()}
    beside = destination.folder is None and destination.file is None
    inputs = [file for file in files if not (beside and file.suffix in written)]
    usual = [file for file in inputs if file.suffix.lower() in formats.readers[DEFAULT_FORMAT].suffixes]
    return usual or inputs or files


def _format_named(word: str, registry: Registry) -> str:
    if name := find_format(word, registry):
        return name
    raise UsageError(f"There is no format '{word}'. {suggest(word, registry.components('writer'))}")


def _output_folders(
    inputs: Sequence[Path],
    find: Callable[[Path], list[Path]],
    out: Path | None,
    errors: list[NotewrightError],
) -> dict[Path, Path]:
    """Each input file once, with the folder of its outputs. A folder's subfolders are kept."""
    found: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if file_identity(given) is None:
            errors.append(InputError(f"{given}: there is no such file. Check its name."))
            continue
        root, files = (given, find(given)) if given.is_dir() else (given.parent, [given])
        if not files:
            errors.append(InputError(f"{given}: has no file of a kind that can be read. Check the folder."))
        for file in files:
            entry = file, file.parent if out is None else out / file.parent.relative_to(root)
            # A file that is named twice goes to the same place whatever the order.
            found[_located(file)] = max(entry, found.get(_located(file), entry), key=lambda one: one[1])
    return dict(found.values())


def _distinct_stems(folders: Mapping[Path, Path]) -> dict[Path, str]:
    """Inputs that would share an output all get longer names, whatever their order."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for source, folder in folders.items():
        groups[_folded(folder, source.stem)].append(source)
    stems = {source: source.stem for source in folders}
    taken = set(groups)
    for _, group in sorted(item for item in groups.items() if len(item[1]) > 1):
        for longer in _longer_stems(sorted(group, key=_located)):
            keys = {_folded(folders[source], stem) for source, stem in longer.items()}
            if len(keys) == len(group) and taken.isdisjoint(keys):
                stems |= longer
                taken |= keys
                break
    return stems


def _longer_stems(group: Sequence[Path]) -> Iterator[dict[Path, str]]:
    """For `a/take.wav`: `take.wav`, `a-take`, `a-take.wav` and so on up the folders, and at last `take-1`."""
    parents = {source: _located(source).parent.parts[1:] for source in group}
    yield {source: source.name for source in group}
    for depth in range(1, max(map(len, parents.values())) + 1):
        yield {source: "-".join((*parents[source][-depth:], source.stem)) for source in group}
        yield {source: "-".join((*parents[source][-depth:], source.name)) for source in group}
    for first in count(1):
        yield {source: f"{source.stem}-{number}" for number, source in enumerate(group, first)}


def _located(file: Path) -> Path:
    return file.parent.resolve() / file.name


def _folded(folder: Path, stem: str) -> str:
    """One text for the names that some file systems take to be the same."""
    return unicodedata.normalize("NFC", str(folder.resolve() / stem)).casefold()


def _obstacle(path: Path) -> str | None:
    """Why a write would fail, where that can be told before the work."""
    if file_identity(path) and path.is_dir():
        return "it is a folder"
    folder = next(parent for parent in path.absolute().parents if file_identity(parent))
    if not folder.is_dir():
        return f"{folder} is no folder"
    return None if os.access(folder, os.W_OK) else f"{folder} is read-only"
