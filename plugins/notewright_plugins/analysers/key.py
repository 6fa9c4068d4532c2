"""The key of a performance, from how much each pitch class is used."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from notewright.arrays import Array
from notewright.options import Flag
from notewright.performance import Key, Notes, Performance

_NAME = re.compile(
    r"(?P<letter>[a-g])[ -]?(?P<sign>[#♯b♭]|sharp|flat)?[ -]?(?P<mode>major|maj|minor|min|m)?", re.IGNORECASE
)
_LETTERS_BY_FIFTHS = "fcgdaeb"
_MOST_ACCIDENTALS = 7
# Roughly how much of a piece each semitone above the tonic takes up, in major and in minor.
_PROFILES = np.array(
    [
        [0.21, 0.01, 0.11, 0.012, 0.14, 0.10, 0.022, 0.20, 0.016, 0.09, 0.014, 0.075],
        [0.21, 0.014, 0.10, 0.13, 0.018, 0.10, 0.024, 0.20, 0.085, 0.022, 0.042, 0.055],
    ]
)
_OPENING_S, _OPENING_WEIGHT = 15.0, 0.3
_CLOSE_S, _CLOSE_WEIGHT = 5.0, 0.1


def parse_key(name: str) -> Key:
    """The key that a name such as "F# minor", "Bb" or "f#m" stands for. Without a mode it is major."""
    match = _NAME.fullmatch(" ".join(name.split()))
    if not match:
        raise ValueError(f"{name!r} is not a key. Write it like 'C', 'Bb major', 'F# minor' or 'f#m'.")
    sign = (match["sign"] or "").lower()
    minor = match["mode"] == "m" or (match["mode"] or "").lower().startswith("min")
    sharpened = (sign in ("#", "♯", "sharp")) - (sign in ("b", "♭", "flat"))
    fifths = _LETTERS_BY_FIFTHS.index(match["letter"].lower()) - 1 + 7 * sharpened - 3 * minor
    if abs(fifths) > _MOST_ACCIDENTALS:
        raise ValueError(f"The key {name!r} has no signature. Name the key that sounds the same.")
    return Key(fifths, minor)


def _shares(notes: Notes, weights: Array) -> Array:
    """`[12]`: each pitch class's part of the weights."""
    return np.bincount(notes.pitch % 12, weights / weights.sum(), minlength=12)


def find_key(notes: Notes) -> Key:
    """The likeliest key. The opening and the close count extra, since a piece leaves its key between them."""
    if not len(notes):
        return Key()
    weights = np.sqrt(np.clip(notes.release - notes.onset, 0.05, 2.0))
    opening = np.exp((notes.onset.min() - notes.onset) / _OPENING_S)
    close = np.exp((notes.onset - notes.onset.max()) / _CLOSE_S)
    shares = (
        _shares(notes, weights)
        + _OPENING_WEIGHT * _shares(notes, weights * opening)
        + _CLOSE_WEIGHT * _shares(notes, weights * close)
    )
    above_tonic = shares[(np.arange(12)[:, None] + np.arange(12)) % 12]
    minor, tonic = divmod(int((np.log(_PROFILES) @ above_tonic.T).argmax()), 12)
    # Of two spellings, the one with fewer accidentals; at six, flats.
    return Key((7 * tonic - 3 * minor + 6) % 12 - 6, bool(minor))


@dataclass(frozen=True)
class KeyFinder:
    """Finds one key for the whole performance, unless it has its keys already.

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
            if any(abs(key.fifths - other.fifths) > _MOST_ACCIDENTALS for _, other in performance.keys):
                notes = replace(notes, spelling=None)
            return replace(performance, notes=notes, key=key, key_changes=())
        return replace(performance, key=performance.key or find_key(performance.notes))
