"""Sheet music for print."""

from dataclasses import dataclass
from typing import ClassVar

from notewright import Performance
from notewright_plugins.lib.notation.engraving import Paper, engrave_pdf
from notewright_plugins.writers.musicxml import MusicXmlWriter


@dataclass(frozen=True)
class PdfWriter(MusicXmlWriter):
    """An engraved score, as a PDF to print.

    title: the heading; by default the name of the input.
    pedal_marks: show the sustain pedal.
    dynamics: show dynamics and hairpins.
    swing: write long and short eighths as even ones, under "Swing". Unset, that is found from the playing.
    paper: the size of the pages.
    """

    paper: Paper = "a4"
    suffixes: ClassVar[tuple[str, ...]] = (".pdf",)
    libraries: ClassVar[tuple[str, ...]] = ("verovio", "typst", "brotli")

    def __call__(self, performance: Performance) -> bytes:
        return engrave_pdf(super().__call__(performance), self.paper)
