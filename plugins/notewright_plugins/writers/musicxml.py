"""Sheet music for score editors."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import ClassVar

from notewright import Performance, UsageError


@dataclass(frozen=True)
class MusicXmlWriter:
    """A score on a grand staff, as MusicXML for MuseScore, Dorico, Sibelius and the like.

    title: the heading; by default the name of the input.
    pedal_marks: show the sustain pedal.
    """

    title: str | None = None
    pedal_marks: bool = True
    suffixes: ClassVar[tuple[str, ...]] = (".musicxml", ".xml")
    needs: ClassVar[tuple[str, ...]] = ("beats", "key", "hands")
    libraries: ClassVar[tuple[str, ...]] = ("music21",)

    def __post_init__(self) -> None:
        # Without importing them, so that it is quick and comes before any work.
        if missing := [library for library in self.libraries if find_spec(library) is None]:
            raise UsageError(
                f"Writing {self.suffixes[0]} files needs {', '.join(missing)}. "
                'In your clone of Notewright, run: pip install ".[score]"'
            )

    def __call__(self, performance: Performance) -> bytes:
        from notewright_plugins.lib.notation.musicxml import encode_musicxml
        from notewright_plugins.lib.notation.score import build_score

        score = build_score(performance)
        passages = [replace(one, pedal=one.pedal if self.pedal_marks else []) for one in score.passages]
        title = score.title if self.title is None else self.title
        return encode_musicxml(replace(score, title=title, passages=passages))
