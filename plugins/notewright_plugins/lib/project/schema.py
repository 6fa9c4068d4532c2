"""What a project's JSON may hold."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import Interval, MaxLen
from pydantic import StringConstraints

from notewright.io.midi import LONGEST_HOURS, MOST_NOTES
from notewright.options import Count, Fraction, Pitch
from notewright.performance.stating import QUICKEST_TEMPO, SLOWEST_TEMPO

# A file of the longest length still has a last bar.
Seconds = Annotated[float, Interval(ge=-(LONGEST_HOURS + 1) * 3600, le=(LONGEST_HOURS + 1) * 3600)]
Cents = Annotated[float, Interval(ge=-1200, le=1200)]
Number = Annotated[int, Interval(ge=0, lt=2**53)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
_MOST_CHANGES = MaxLen(10_000)


@dataclass(kw_only=True, slots=True)
class Note:
    id: Number | None = None
    onset: Seconds
    release: Seconds
    pitch: Pitch
    velocity: Annotated[int, Interval(ge=0, le=127)] = 64
    confidence: Fraction = 1
    hand: Word | None = None
    hand_stated: bool = False
    voice: Number | None = None
    spelling: str | None = None
    ornament: Word | None = None
    onset_stated: bool = False
    release_stated: bool = False


@dataclass
class Press:
    down: Seconds
    up: Seconds


@dataclass
class Control:
    time: Seconds
    controller: Literal[64, 66, 67]
    depth: Annotated[int, Interval(ge=0, le=127)]


@dataclass(kw_only=True)
class Key:
    fifths: Annotated[int, Interval(ge=-7, le=7)]
    minor: bool = False


@dataclass(kw_only=True)
class KeyChange(Key):
    time: Seconds
    stated: bool = True


@dataclass(kw_only=True)
class Signature:
    numerator: Annotated[int, Interval(ge=1, le=255)]
    denominator: Literal[1, 2, 4, 8, 16, 32]


@dataclass(kw_only=True)
class SignatureChange(Signature):
    time: Seconds
    stated: bool = True


@dataclass
class Tuning:
    time: Seconds
    cents: Cents


@dataclass
class Stated:
    key: bool = False
    metre: bool = False
    beats: list[Seconds] | bool = False
    downbeats: list[Seconds] | bool = False
    tempo: Annotated[float, Interval(ge=SLOWEST_TEMPO, le=QUICKEST_TEMPO)] | None = None
    swing: bool | None = None

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012  It is written by hand, so a slip must show.


@dataclass(kw_only=True)
class Project:
    title: str | None = None
    composer: str = ""
    recording: str | None = None
    start: Annotated[float, Interval(ge=0, le=LONGEST_HOURS * 3600)] = 0
    end: float | None = None
    track: Count | None = None
    tuning_cents: Cents | None = None
    tuning: list[Tuning] = field(default_factory=list)
    gain_control_undone: bool = False
    transposition: Annotated[int, Interval(ge=-127, le=127)] = 0
    key: Key | None = None
    key_changes: Annotated[list[KeyChange], _MOST_CHANGES] = field(default_factory=list)
    metre: Signature | None = None
    metre_changes: Annotated[list[SignatureChange], _MOST_CHANGES] = field(default_factory=list)
    beats: list[Seconds] = field(default_factory=list)
    downbeats: list[Seconds] = field(default_factory=list)
    stated: Stated | None = None
    notes: Annotated[list[Note], MaxLen(MOST_NOTES)]
    pedal: list[Press] = field(default_factory=list)
    controls: list[Control] | None = None
    sensitivity: Fraction | None = None
    threshold: Annotated[float, Interval(gt=0, lt=1)] = 0.5
    spare_notes: Annotated[list[Note], MaxLen(MOST_NOTES)] = field(default_factory=list)
