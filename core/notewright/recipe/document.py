"""YAML read as a tree of values that remember where they were stated. No tag is run."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from notewright.errors import RecipeError
from notewright.registry.signatures import plain

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 50_000

# YAML 1.2's numbers. One with a leading zero stays text until its option's type is known.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})\Z")
_FLOAT = re.compile(r"[-+]?(?!0[0-9])(?=.*[.eE])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\Z")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".inf": float("inf")}
_DATA_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null"))}
_TEXT_TAGS = {"!", "tag:yaml.org,2002:str"}


@dataclass(frozen=True)
class Place:
    """Where a value was stated. Its paths start at `folder`; without one, it came from `--set`."""

    source: str
    folder: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"


@dataclass(frozen=True)
class Node:
    """`value` is a scalar, a list of nodes or a dict of them. `blank` marks a key with nothing after it."""

    value: Any
    place: Place
    blank: bool = False

    @classmethod
    def of(cls, value: Any, place: Place, depth: int = 0) -> "Node":
        """From Python values."""
        if depth > MAX_DEPTH:
            raise RecipeError(f"{place}: nested more than {MAX_DEPTH} deep. Flatten it.")
        if isinstance(value, Mapping):
            return cls({str(key): cls.of(item, place, depth + 1) for key, item in value.items()}, place)
        if isinstance(value, list | tuple):
            return cls([cls.of(item, place, depth + 1) for item in value], place)
        return cls(plain(value), place)

    @property
    def children(self) -> dict[Any, "Node"]:
        """By key, or by index; none for a scalar."""
        if isinstance(self.value, list):
            return dict(enumerate(self.value))
        return self.value if isinstance(self.value, dict) else {}

    def unwrapped(self) -> Any:
        """As Python values."""
        if isinstance(self.value, dict):
            return {key: node.unwrapped() for key, node in self.value.items()}
        return [node.unwrapped() for node in self.value] if isinstance(self.value, list) else self.value


def read_file(path: Path) -> Node:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RecipeError(f"{path}: cannot be read: {error.strerror}. Check the file.") from error
    if len(content) > MAX_BYTES:
        raise RecipeError(f"{path}: a recipe is at most 1 MiB of YAML. Check that this is the right file.")
    return _Reader(content, Place(str(path), path.absolute().parent, 1)).document()


def read_value(text: str, place: Place) -> Node:
    """What follows `=` on a command line. Only brackets and quotes are YAML, so a path needs no escapes."""
    if text.lstrip().startswith(("[", "{", "'", '"')):
        return _Reader(text.encode(errors="surrogateescape"), place).document()
    return Node(text if text == "~" else _scalar(text.strip()), place)


def to_yaml(values: Mapping[str, Any]) -> str:
    """Text that reads back as `values`, here and in any YAML reader."""

    class Dumper(yaml.SafeDumper):
        def represent_list(self, data: Any) -> yaml.SequenceNode:
            short = len(str(data)) < 60 and not any(isinstance(item, dict) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=short)

        def represent_str(self, data: str) -> yaml.ScalarNode:
            style = None if isinstance(_scalar(data), str) and data.isprintable() else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    Dumper.add_representer(list, Dumper.represent_list)
    Dumper.add_representer(str, Dumper.represent_str)
    return yaml.dump(plain(values), Dumper=Dumper, sort_keys=False, allow_unicode=True, width=110)


def _scalar(text: str) -> Any:
    if _INTEGER.match(text):
        return int(text)
    return float(text) if _FLOAT.match(text) else _WORDS.get(text.lower(), text)


class _Reader:
    """Builds nodes from the parser's events, so that the limits hold before anything recurses or grows."""

    def __init__(self, content: bytes, place: Place) -> None:
        self.content, self.place = content, place
        self.events: Iterator[Any] = yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.anchors: dict[str, Node] = {}
        self.count = 0
        self.repeats: list[str] = []

    def document(self) -> Node:
        try:
            starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
            documents = [node for _ in starts if not (node := self.node(next(self.events), 0)).blank]
        except yaml.MarkedYAMLError as error:
            raise self.syntax_error(error) from error
        except yaml.reader.ReaderError as error:
            place = self.at(self.content[: error.position].count(b"\n"))
            raise RecipeError(f"{place}: not plain text ({error.reason}). Save it as UTF-8.") from error
        if self.repeats:
            raise RecipeError("\n".join(self.repeats))
        if not documents:
            raise RecipeError(f"{self.place}: the recipe is empty. Add its sections, or 'extends: RECIPE'.")
        if len(documents) > 1:
            raise RecipeError(f"{documents[1].place}: a second recipe begins. Remove the '---' above it.")
        return documents[0]

    def node(self, event: Any, depth: int) -> Node:
        place = self.at(event.start_mark.line)
        self.spend(place, depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise RecipeError(f"{place}: '*{event.anchor}' names no finished anchor. Define it above.")
            self.spend_again(self.anchors[event.anchor], place, depth)
            return self.anchors[event.anchor]
        if event.tag not in _DATA_TAGS:
            raise RecipeError(f"{place}: the tag '{event.tag}' is not allowed in a recipe. Remove it.")
        if isinstance(event, yaml.ScalarEvent):
            literal = event.style or event.tag in _TEXT_TAGS
            node = Node(event.value if literal else _scalar(event.value), place, not (literal or event.value))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self.node(item, depth + 1) for item in self.inside()], place)
        else:
            node = Node(self.entries(depth + 1), place)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def entries(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for event in self.inside():
            place = self.node(event, depth).place
            if not isinstance(event, yaml.ScalarEvent):
                raise RecipeError(f"{place}: a key must be a name. Check the brackets and colons.")
            if event.value in entries:
                first = entries[event.value].place
                self.repeats.append(f"{place}: {event.value}: repeated from {first}. Keep one of the two.")
            entries[event.value] = replace(self.node(next(self.events), depth), place=place)
        if "<<" not in entries:
            return entries
        shared = entries.pop("<<")
        for part in shared.value if isinstance(shared.value, list) else [shared]:
            if not isinstance(part.value, dict):
                raise RecipeError(f"{shared.place}: '<<' takes a mapping's alias, such as '*name'.")
            entries = part.value | entries
        return entries

    def spend(self, place: Place, depth: int) -> None:
        self.count += 1
        if depth > MAX_DEPTH:
            raise RecipeError(f"{place}: nested more than {MAX_DEPTH} deep. Flatten it.")
        if self.count > MAX_VALUES:
            raise RecipeError(f"{place}: more than {MAX_VALUES:,} values, counting aliases. Shorten it.")

    def spend_again(self, node: Node, place: Place, depth: int) -> None:
        for child in node.children.values():
            self.spend(place, depth + 1)
            self.spend_again(child, place, depth + 1)

    def at(self, index: int) -> Place:
        return self.place if self.place.line is None else replace(self.place, line=index + 1)

    def syntax_error(self, error: yaml.MarkedYAMLError) -> RecipeError:
        index = error.problem_mark.line if error.problem_mark else 0
        line = b"".join(self.content.splitlines()[: index + 1][-1:])
        if b"\t" in line[: len(line) - len(line.lstrip())]:
            return RecipeError(f"{self.at(index)}: a tab indents this line. Use spaces.")
        if "\xa0".encode() in (
            before := b"\n".join(self.content.splitlines()[max(index - 1, 0) : index + 1])
        ):
            place = self.at(index - before.partition("\xa0".encode())[2].count(b"\n"))
            return RecipeError(f"{place}: a no-break space makes this line invalid. Type a plain space.")
        begun = error.context_mark.line if error.context_mark else index
        context = f" ({error.context} from line {begun + 1})" if begun != index else ""
        advice = f"Check the indents, brackets and quotes of {line.decode(errors='replace')[:60]!r}."
        return RecipeError(f"{self.at(index)}: not valid YAML: {error.problem}{context}. {advice}")
