"""Key signatures."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from notewright.options import Flag
from notewright.performance import MOST_FIFTHS, Key, Performance

_NAME = re.compile(
    r"(?P<letter>[a-g])[ -]?(?P<sign>[#♯b♭]|sharp|flat)?[ -]?(?P<mode>major|maj|minor|min|m)?", re.IGNORECASE
)
_LETTERS_BY_FIFTHS = "fcgdaeb"


def parse_key(name: str) -> Key:
    """The key that a name such as "F# minor", "Bb" or "f#m" stands for. Without a mode it is major."""
    match = _NAME.fullmatch(" ".join(name.split()))
    if not match:
        raise ValueError(f"{name!r} is not a key. Write it like 'C', 'Bb major', 'F# minor' or 'f#m'.")
    sign = (match["sign"] or "").lower()
    minor = match["mode"] == "m" or (match["mode"] or "").lower().startswith("min")
    sharpened = (sign in ("#", "♯", "sharp")) - (sign in ("b", "♭", "flat"))
    fifths = _LETTERS_BY_FIFTHS.index(match["letter"].lower()) - 1 + 7 * sharpened - 3 * minor
    if abs(fifths) > MOST_FIFTHS:
        raise ValueError(f"The key {name!r} has no signature. Name the key that sounds the same.")
    return Key(fifths, minor)


@dataclass(frozen=True)
class KeyFinder:
    """Finds the key and, where there are bars, its changes, unless the performance has its keys already.

    key: the key to use in place of any other, such as "F# minor", "Bb" or "f#m".
    """

    key: Annotated[str | None, Flag("--key", "The key, such as Eb or 'F# minor'.", "KEY")] = None

    def __post_init__(self) -> None:
        if self.key is not None:
            parse_key(self.key)

    def __call__(self, performance: Performance) -> Performance:
        if self.key is not None:
            key, notes = replace(parse_key(self.key), stated=True), performance.notes
            # Spellings for F sharp would put an accidental on every note in G flat.
            if any(abs(key.fifths - other.fifths) > MOST_FIFTHS for _, other in performance.keys):
                notes = replace(notes, spelling=None)
            return replace(performance, notes=notes, key=key, key_changes=())
        if performance.key:
            return performance
        from notewright_plugins.analysers.key_search import find_keys

        (_, first), *changes = find_keys(performance)
        return replace(performance, key=first, key_changes=tuple(changes))
