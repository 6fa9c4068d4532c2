"""Sheet music for score editors."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import ClassVar

from notewright import Performance, UsageError


@dataclass(frozen=True)
class MusicXmlWriter:
    """A score on a grand staff, as MusicXML for MuseScore, Dorico, Sibelius and the like.

    title: the heading; by default the name of the input.
    composer: the name beside it.
    pedal_marks: show the sustain pedal.
    dynamics: show dynamics and hairpins.
    swing: write long and short eighths as even ones, under "Swing". Unset, that is as stated or found.
    """

    title: str | None = None
    composer: str | None = None
    pedal_marks: bool = True
    dynamics: bool = True
    swing: bool | None = None
    suffixes: ClassVar[tuple[str, ...]] = (".musicxml", ".xml")
    needs: ClassVar[tuple[str, ...]] = ("beats", "key", "hands")
    libraries: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        # Without importing them, so that it is quick and comes before any work.
        if missing := [library for library in self.libraries if find_spec(library) is None]:
            raise UsageError(
                f"Writing {self.suffixes[0]} files needs {', '.join(missing)}. "
                'In your clone of Notewright, run: pip install ".[score]"'
            )

    def __call__(self, performance: Performance) -> bytes:
        from notewright_plugins.lib.notation.dynamics import Dynamics
        from notewright_plugins.lib.notation.musicxml import encode_musicxml
        from notewright_plugins.lib.notation.score import build_score

        score = build_score(performance if self.swing is None else replace(performance, swing=self.swing))
        return encode_musicxml(
            replace(
                score,
                title=score.title if self.title is None else self.title,
                composer=score.composer if self.composer is None else self.composer,
                pedal=score.pedal if self.pedal_marks else [],
                dynamics=score.dynamics if self.dynamics else Dynamics({}, []),
            )
        )
