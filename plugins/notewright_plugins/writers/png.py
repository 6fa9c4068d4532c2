"""The piano roll as a picture."""

from dataclasses import dataclass
from typing import ClassVar

from notewright.options import Fraction
from notewright.performance import Performance
from notewright_plugins.lib.review.look import DOUBTFUL_BELOW


@dataclass(frozen=True)
class PngWriter:
    """A picture of the piano roll, with hands, bars and pedal.

    doubtful_below: notes of a lower confidence are marked.
    spectrogram: draw the recording, where there is one, behind the notes.
    """

    doubtful_below: Fraction = DOUBTFUL_BELOW
    spectrogram: bool = True
    suffixes: ClassVar[tuple[str, ...]] = (".png",)
    needs: ClassVar[tuple[str, ...]] = ("beats", "hands")

    def __call__(self, performance: Performance) -> bytes:
        from notewright_plugins.lib.review.picture import roll_picture

        return roll_picture(performance, self.doubtful_below, spectrogram=self.spectrogram)
