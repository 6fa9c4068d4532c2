"""The review page."""

from dataclasses import dataclass
from typing import ClassVar

from notewright.options import Fraction
from notewright.performance import Performance
from notewright_plugins.lib.review.look import DOUBTFUL_BELOW


@dataclass(frozen=True)
class HtmlWriter:
    """A page for checking the notes by eye and ear: one file that works offline.

    doubtful_below: notes of a lower confidence are marked.
    recording: embed the recording. Without it the page is small, and plays the transcription only.
    """

    doubtful_below: Fraction = DOUBTFUL_BELOW
    recording: bool = True
    suffixes: ClassVar[tuple[str, ...]] = (".html", ".htm")
    needs: ClassVar[tuple[str, ...]] = ("beats", "hands")

    def __call__(self, performance: Performance) -> bytes:
        from notewright_plugins.lib.review.page import review_page

        return review_page(performance, self.doubtful_below, sound=self.recording).encode(errors="replace")
