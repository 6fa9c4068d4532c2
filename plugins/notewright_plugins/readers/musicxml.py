"""Sheet music from score editors."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from notewright import InputError, Performance
from notewright.io.midi import Bars
from notewright.options import Count


@dataclass(frozen=True)
class MusicXmlReader:
    """A MusicXML score, played at its own tempo, with its bars, keys, hands, voices and spelling.

    track: the parts to take, from 1 at the top of the score; by default the pianos or, with none, all.
    repeats: play repeats, endings, da capo and dal segno. Otherwise each measure comes once, as printed.
    bars: `estimate` drops its beats, bars and time signatures.
    """

    track: tuple[Count, ...] = ()
    repeats: bool = True
    bars: Bars = "auto"
    suffixes: ClassVar[tuple[str, ...]] = (".musicxml", ".mxl", ".xml")

    def __call__(self, path: Path) -> Performance:
        from notewright_plugins.lib.musicxml_in.playback import read_score
        from notewright_plugins.lib.musicxml_in.values import ScoreError

        try:
            score = read_score(path, self.track, self.repeats)
        except ScoreError as error:
            raise InputError(f"{path}: {error}") from error
        return replace(score, metre=None) if self.bars == "estimate" else score
