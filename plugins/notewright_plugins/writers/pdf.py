"""Sheet music for print."""

from dataclasses import dataclass
from typing import ClassVar

from notewright import Performance
from notewright_plugins.lib.notation.engraving import STAFF_MM, Paper, StaffSize, engrave_pdf
from notewright_plugins.writers.musicxml import MusicXmlWriter


@dataclass(frozen=True)
class PdfWriter(MusicXmlWriter):
    """An engraved score, as a PDF to print.

    title: the heading; by default the name of the input.
    composer: the name beside it.
    pedal_marks: show the sustain pedal.
    dynamics: show dynamics and hairpins.
    swing: write long and short eighths as even ones, under "Swing". Unset, that is as stated or found.
    paper: the size of the pages.
    staff_mm: the height of a staff.
    """

    paper: Paper = "a4"
    staff_mm: StaffSize = STAFF_MM
    suffixes: ClassVar[tuple[str, ...]] = (".pdf",)
    libraries: ClassVar[tuple[str, ...]] = ("verovio", "typst", "brotli")

    def __call__(self, performance: Performance) -> bytes:
        return engrave_pdf(super().__call__(performance), self.paper, self.staff_mm)
