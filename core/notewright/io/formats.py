"""Files to performances and back: the readers, the writers, the analysers between, and their options."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, get_args

from notewright.components import Analyser, Kind, Reader, Writer
from notewright.errors import NotewrightError, OutputError, PluginError, UsageError, suggest
from notewright.io.files import write_atomically
from notewright.options import Flag
from notewright.performance import Performance
from notewright.registry import Component, Registry
from notewright.registry.abilities import Abilities

DEFAULT_FORMAT, PROJECT_FORMAT = "mid", "json"
CONVERTING: tuple[Kind, ...] = ("reader", "analyser", "writer")


def save(
    performance: Performance,
    path: str | os.PathLike[str],
    force: bool = False,
    *,
    registry: Registry | None = None,
    **options: Any,
) -> Path:
    """Writes the format that the suffix names. An existing file is an error, unless `force` is given."""
    path, registry = Path(path).expanduser(), registry or Registry()
    name = find_format(path.suffix, registry)
    if name is None:
        hint = suggest(path.suffix, (f".{name}" for name in registry.components("writer")))
        raise UsageError(f"{path}: its suffix names no format. {hint}")
    if performance.source.audio and file_identity(path) in {file_identity(performance.source.audio)} - {None}:
        raise OutputError(f"{path}: is the recording itself, and is never overwritten. Choose another name.")
    formats = Formats([name], options, registry)
    kept = not force and os.path.lexists(path)
    if kept or not formats.write(name, formats.analyse(performance), path, force):
        raise OutputError(f"{path}: exists already. Choose another name, or pass force=True.")
    return path


def read(path: str | os.PathLike[str], *, registry: Registry | None = None, **options: Any) -> Performance:
    """A file of notes, in the format that its suffix names. `options` go to the reader."""
    registry = registry or Registry()
    readers = registry.components("reader").values()
    known = {name for reader in readers for name in reader.options}
    if unused := [name for name in options if name not in known]:
        raise UsageError(f"No reader has the option '{unused[0]}'. {suggest(unused[0], known)}")
    return Formats([], options, registry, readers=readers).read(Path(path).expanduser())


def analyse(performance: Performance, *, registry: Registry | None = None) -> Performance:
    """With all that a project file holds: beats, bars, keys and hands, around what is stated."""
    return Formats([PROJECT_FORMAT], {}, registry or Registry()).analyse(performance)


def declared_flags(registry: Registry, kinds: Iterable[Kind]) -> Mapping[str, tuple[Flag, Any]]:
    """By the option's name, with its type. A faulty component is reported only where it is used."""
    flags: dict[str, tuple[Flag, Any]] = {}
    for component in (one for kind in kinds for one in registry.components(kind).values()):
        with suppress(PluginError):
            for option in component.options.values():
                for mark in getattr(option.annotation, "__metadata__", ()):
                    if isinstance(mark, Flag):
                        flags[option.name] = mark, get_args(option.annotation)[0]
    return flags


def find_format(word: str, registry: Registry) -> str | None:
    """The name of the writer that has this name or this suffix, with or without its dot, in any case."""
    writers = registry.components("writer")
    bare = word.removeprefix(".").lower()
    if word in writers:
        return word
    likely_first = sorted(writers, key=lambda name: name != bare)
    by_suffix = (name for name in likely_first if f".{bare}" in _suffixes(writers[name]))
    return next(by_suffix, bare if bare in writers and not word.startswith(".") else None)


def file_identity(path: Path) -> tuple[int, int] | str | None:
    """Equal for all the names and links of one file; None where there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())


class Formats:
    """Writers by name, their analysers and any `readers`. Each option goes to all that have one of its name.

    An option that none takes is a `UsageError`, whereas such an entry of `defaults` is dropped. An option
    of an analyser makes that analyser run.
    """

    def __init__(
        self,
        names: Iterable[str],
        options: Mapping[str, Any],
        registry: Registry,
        defaults: Mapping[str, Any] | None = None,
        readers: Iterable[Component] = (),
    ) -> None:
        values, readers = {**(defaults or {}), **options}, list(readers)
        writers = [registry.get("writer", name) for name in dict.fromkeys(names)]
        self.writers: dict[str, Writer] = {one.name: _create(one, values) for one in writers}
        self.readers: dict[str, Reader] = {one.name: _create(one, values) for one in readers}
        optional = list(registry.components("analyser").values()) if options else []
        needed = [name for writer in self.writers.values() for name in Abilities.of(writer).needs]
        asked = [
            one.name for one in optional if one.options.keys() & options.keys() and one.name not in needed
        ]
        known = {name for one in (*writers, *readers, *optional) for name in one.options}
        if unused := [name for name in options if name not in known]:
            raise UsageError("\n".join(_unused(name, self.writers, known, registry) for name in unused))
        self.analysers = _in_order_of_needs([*asked, *needed], values, registry)

    @classmethod
    def converting(cls, names: Iterable[str], options: Mapping[str, Any], registry: Registry) -> Self:
        """As `engine convert` has them: with every reader, and its own defaults."""
        flags = declared_flags(registry, CONVERTING).items()
        defaults = {
            name: flag.convert_default for name, (flag, _) in flags if flag.convert_default is not None
        }
        return cls(names, options, registry, defaults, registry.components("reader").values())

    def read(self, path: Path) -> Performance:
        """By the reader of its suffix, or else that of the default format."""
        by_suffix = (reader for reader in self.readers.values() if path.suffix.lower() in reader.suffixes)
        return next(by_suffix, self.readers[DEFAULT_FORMAT])(path)

    def analyse(self, performance: Performance) -> Performance:
        """Runs each analyser once, so that all the formats show the same findings."""
        for analyser in self.analysers:
            performance = analyser(performance)
        return performance

    def write(self, name: str, analysed: Performance, path: Path, force: bool = False) -> bool:
        """Writes one format, whole or not at all. False if the file exists, and is kept."""
        content = self.writers[name](analysed)
        if not force and os.path.lexists(path):
            return False
        write_atomically(path, content)
        return True


def _in_order_of_needs(
    wanted: Iterable[str], values: Mapping[str, Any], registry: Registry
) -> list[Analyser]:
    """Those analysers and all that they need, each after its needs and otherwise as they were named."""
    ordered: dict[str, Analyser] = {}

    def add(name: str, waiting: tuple[str, ...] = ()) -> None:
        if name in waiting:
            circle = " needs ".join((*waiting[waiting.index(name) :], name))
            raise PluginError(f"The analysers need one another: {circle}. Correct their needs.")
        if name not in ordered:
            analyser = _create(registry.get("analyser", name), values)
            for needed in Abilities.of(analyser).needs:
                add(needed, (*waiting, name))
            ordered[name] = analyser

    for name in wanted:
        add(name)
    return sorted(ordered.values(), key=lambda analyser: Abilities.of(analyser).runs_last)


def _create(component: Component, values: Mapping[str, Any]) -> Any:
    return component.create({name: value for name, value in values.items() if name in component.options})


def _suffixes(writer: Component) -> tuple[str, ...]:
    stated = getattr(writer.factory, "suffixes", None)
    if isinstance(stated, tuple):
        return stated
    try:
        return tuple(writer.create({}).suffixes)
    except NotewrightError:  # It cannot be built without options, so only its name leads to it.
        return (f".{writer.name}",)


def _unused(option: str, formats: Iterable[str], known: Iterable[str], registry: Registry) -> str:
    owners = [name for name, writer in registry.components("writer").items() if option in writer.options]
    advice = f"It is for {', '.join(owners)}." if owners else suggest(option, known)
    return f"The option '{option}' does not apply to {', '.join(formats)}. {advice}"
