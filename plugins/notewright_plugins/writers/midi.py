"""Standard MIDI files, plain or laid on a DAW's grid."""

from dataclasses import dataclass
from typing import Any, ClassVar

from notewright.io.midi import encode_midi
from notewright.options import NonNegative
from notewright.performance import Key, Performance
from notewright_plugins.writers.bar_grid import bar_grid

_CLOCKS_PER_QUARTER = 24
_TONICS_BY_FIFTHS = "Cb Gb Db Ab Eb Bb F C G D A E B F# C# G# D# A#".split()  # noqa: SIM905


@dataclass(frozen=True)
class MidiWriter:
    """A standard MIDI file: key releases, and the pedals as controllers.

    grid: write a tempo map that puts bar lines on the downbeats; notes keep their times. Unset, there is
        one if the beats are known already.
    quantise: move the notes to the grid, which this turns on.
    split_hands: a track and a channel for each hand.
    sustain: lengthen the notes that the pedal holds, and write no sustain pedal.
    shortest_lift_ms: the sustain pedal stays up this long between presses. Player pianos need 50 to 100.
    restrike_gap_ms: a key stays up this long before it is struck again, where half the note remains.
    """

    grid: bool | None = None
    quantise: bool = False
    split_hands: bool = False
    sustain: bool = False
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
        marks: list[tuple[int, str, dict[str, Any]]] = []
        if performance.metre is not None and self.grid is not False:
            metre = performance.metre
            if self.quantise and len(performance.notes):
                from notewright_plugins.lib.notation.quantise import quantise

                performance = quantise(performance)
            tempo_map, signatures = bar_grid(
                metre, performance.notes.onset.min(initial=float("inf")), performance.duration
            )
            click = {"clocks_per_click": min(round(_CLOCKS_PER_QUARTER * metre.quarters_per_beat), 255)}
            marks += [
                (tick, "time_signature", {"numerator": numerator, "denominator": denominator, **click})
                for tick, numerator, denominator in signatures
            ]
        if performance.key is not None:
            marks.append((0, "key_signature", {"key": _name(performance.key)}))
        return encode_midi(
            performance,
            tempo_map=tempo_map,
            marks=marks,
            hand_tracks=self.split_hands,
            lengthen=self.sustain,
            shortest_lift=self.shortest_lift_ms / 1000,
            restrike_gap=self.restrike_gap_ms / 1000,
        )


def _name(key: Key) -> str:
    return _TONICS_BY_FIFTHS[key.fifths + 7 + 3 * key.minor] + "m" * key.minor
