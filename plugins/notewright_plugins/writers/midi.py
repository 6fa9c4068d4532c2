"""Standard MIDI files, plain or laid on a DAW's grid."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from notewright.io.midi import encode_midi
from notewright.options import Flag, NonNegative
from notewright.performance import Key, Performance
from notewright_plugins.lib.bar_grid import bar_grid

_GRID = Flag(
    "--grid/--no-grid",
    "Give the MIDI a tempo map that puts bar lines on the downbeats.",
    convert_default=True,
)
_CLOCKS_PER_QUARTER = 24
_TONICS_BY_FIFTHS = "Cb Gb Db Ab Eb Bb F C G D A E B F# C# G# D# A#".split()  # noqa: SIM905


@dataclass(frozen=True)
class MidiWriter:
    """A standard MIDI file: key releases, and the pedals as controllers.

    grid: write a tempo map that puts bar lines on the downbeats; notes keep their times. Unset, there is
        one if the beats are known already.
    quantise: move the notes to the grid, which this turns on.
    split_hands: a track and a channel for each hand. Unset, there are if hands are stated.
    sustain: lengthen the notes that the pedal holds, and write no sustain pedal.
    shortest_lift_ms: the sustain pedal stays up this long between presses. Player pianos need 50 to 100.
    restrike_gap_ms: a key stays up this long before it is struck again, where half the note remains.
    """

    grid: Annotated[bool | None, _GRID] = None
    quantise: Annotated[bool, Flag("--quantise --quantize", "Move the notes to the grid.")] = False
    split_hands: Annotated[bool | None, Flag("--hands/--no-hands", "Write a track for each hand.")] = None
    sustain: Annotated[bool, Flag("--sustain", "Lengthen the notes that the pedal holds.")] = False
    shortest_lift_ms: NonNegative = 0
    restrike_gap_ms: NonNegative = 0
    suffixes: ClassVar[tuple[str, ...]] = (".mid", ".midi")

    def __post_init__(self) -> None:
        if self.quantise and self.grid is False:
            raise ValueError("Quantising needs the grid. Leave the grid on, or do not quantise.")

    @property
    def needs(self) -> tuple[str, ...]:
        gridded = ("beats", "key") if self.grid or self.quantise else ()
        return (*gridded, "hands") if self.split_hands or self.quantise else gridded

    def __call__(self, performance: Performance) -> bytes:
        tempo_map = None
        marks: list[tuple[float, str, dict[str, Any]]] = []
        tempo_map, metre = None, performance.metre
        if metre is not None and self.grid is not False:
            if self.quantise:
                from notewright_plugins.lib.notation.quantise import quantise

                performance = quantise(performance)
            first_onset = performance.notes.onset.min(initial=float("inf"))
            tempo_map, signatures = bar_grid(metre, first_onset, performance.duration)
            for tick, signature, beat in signatures:
                seconds = float(tempo_map.seconds(tick)) if tempo_map else 0
                bar = {"numerator": signature.numerator, "denominator": signature.denominator}
                click = min(round(_CLOCKS_PER_QUARTER * beat), 255)
                marks.append((seconds, "time_signature", {**bar, "clocks_per_click": click}))
        marks += [
            (max(seconds, 0), "key_signature", {"key": _name(key)}) for seconds, key in performance.keys
        ]
        stated_hands = performance.notes.hand is not None
        return encode_midi(
            performance,
            tempo_map=tempo_map,
            marks=marks,
            hand_tracks=stated_hands if self.split_hands is None else self.split_hands,
            lengthen=self.sustain,
            shortest_lift=self.shortest_lift_ms / 1000,
            restrike_gap=self.restrike_gap_ms / 1000,
        )


def _name(key: Key) -> str:
    return _TONICS_BY_FIFTHS[key.fifths + 7 + 3 * key.minor] + "m" * key.minor
