"""Sheet music for a screen."""

from dataclasses import dataclass
from typing import ClassVar

from notewright import Performance
from notewright_plugins.lib.notation.engraving import STAFF_MM, StaffSize, engrave_svg
from notewright_plugins.writers.musicxml import MusicXmlWriter


@dataclass(frozen=True)
class SvgWriter(MusicXmlWriter):
    """An engraved score, whole, as one tall SVG picture.

    title: the heading; by default the name of the input.
    composer: the name beside it.
    pedal_marks: show the sustain pedal.
    dynamics: show dynamics and hairpins.
    swing: write long and short eighths as even ones, under "Swing". Unset, that is as stated or found.
    staff_mm: the height of a staff, where the picture is as wide as A4.
    """

    staff_mm: StaffSize = STAFF_MM
    suffixes: ClassVar[tuple[str, ...]] = (".svg",)
    libraries: ClassVar[tuple[str, ...]] = ("verovio",)

    def __call__(self, performance: Performance) -> bytes:
        return engrave_svg(super().__call__(performance), self.staff_mm)
