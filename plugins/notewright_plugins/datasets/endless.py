"""Training clips that are rendered as they are needed, so that none comes twice."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from notewright import AudioExample, InputError, Notes, Shapes, read_midi
from notewright.arrays import Rng, choose, namespace
from notewright.components import Pair, Splits
from notewright.io.files import MIDI_SUFFIXES, find_pairs
from notewright.options import Count, Fraction, NonNegative, Positive
from notewright_plugins.datasets.rendered import Rendered
from notewright_plugins.lib.material import files_at, weighted_files
from notewright_plugins.lib.rendering.bank import Bank, load_bank
from notewright_plugins.lib.rendering.compose import polyphony
from notewright_plugins.lib.rendering.corpus import Corpus, reinterpreted
from notewright_plugins.lib.rendering.humanise import humanise
from notewright_plugins.lib.rendering.passagework import passagework
from notewright_plugins.lib.rendering.piano import play
from notewright_plugins.lib.rendering.recordings import Recordings
from notewright_plugins.lib.rendering.samples import RATE

_COMPOSED_SECONDS = 120
_HELD_OUT_PIECES = 4


@dataclass(frozen=True)
class Endless:
    """New clips for ever: MIDI files and composed music, played on sampled pianos or the embedded one.

    Each clip has its own piano, tuning, voicing, key, tempo and dynamics. It is mono at 16 kHz and has no
    room: add one with `reverb`. Validation and test use a few composed pieces on the same pianos.

    pianos: SFZ files, or folders of them, with a weight for each piano; by default the embedded piano.
    music: MIDI files or folders, each with its share of the clips. Sequenced music is humanised.
    composed: the share of composed music, beside those.
    passagework: the share of composed repeated chords, fast figures and full chords, which are hard to hear.
    composed_pieces: how many two-minute pieces are composed, of each kind.
    recordings: a folder of audio and MIDI pairs, from which some clips are cut, at a random speed.
    recorded_share: how many of the clips those are.
    recorded_layers: the most cuts that are laid over one another in such a clip, where none has pedal.
    """

    pianos: dict[Path, NonNegative] = field(default_factory=dict)
    music: dict[Path, Positive] = field(default_factory=dict)
    composed: Positive = 0.2
    passagework: NonNegative = 0.0
    composed_pieces: Count = 200
    recordings: Path | None = None
    recorded_share: Fraction = 0.1
    recorded_layers: Count = 1

    channels: ClassVar = 1
    traceable: ClassVar = True

    def check(self, shapes: Shapes) -> None:
        if shapes.grid.rate != RATE:
            raise ValueError(f"it renders at {RATE} Hz: give the extractor that rate")

    def splits(self) -> Splits:
        # Loaded now, and not in every worker at once; the quickest to refuse comes first.
        _ = self.recordings and self._recorded, self._corpus, self._bank
        held_out = Rendered(
            2 * _HELD_OUT_PIECES, _HELD_OUT_PIECES, _HELD_OUT_PIECES, pianos=self.pianos, seed=1
        )
        return replace(held_out.splits(), drawn_from=self._pairs)

    def draw(self, rng: Rng, samples: int, rate: int) -> AudioExample:
        if self.recordings is None:
            return self._render(rng, samples)
        xp, chosen = namespace(rng), rng.random() < self.recorded_share
        if xp is np and not chosen:
            return self._render(rng, samples)
        recorded = self._recorded.draw(rng, samples, self.recorded_layers)
        if xp is np:
            return recorded
        # Tracing computes both, and needs them in one shape.
        rendered = self._render(rng, samples)
        spare = len(recorded.performance.notes) - len(rendered.performance.notes)
        notes = Notes(*(xp.pad(column, (0, spare)) for column in rendered.performance.notes.columns))
        return choose(
            chosen, recorded, replace(rendered, performance=replace(rendered.performance, notes=notes))
        )

    def _render(self, rng: Rng, samples: int) -> AudioExample:
        passage, _, _ = self._corpus.draw(rng, samples / RATE)
        performance = reinterpreted(passage, rng)
        return AudioExample(play(performance, self._bank, rng, samples), performance)

    @cached_property
    def _bank(self) -> Bank:
        return load_bank(weighted_files(self.pianos, ".sfz"))

    @cached_property
    def _corpus(self) -> Corpus:
        rng = np.random.default_rng(0)
        groups = [([polyphony(rng, _COMPOSED_SECONDS) for _ in range(self.composed_pieces)], self.composed)]
        if self.passagework:
            hard = [passagework(rng, _COMPOSED_SECONDS) for _ in range(self.composed_pieces)]
            groups.append((hard, self.passagework))
        for path, share in self.music.items():
            read = map(read_midi, files_at(path, *MIDI_SUFFIXES))
            if not (pieces := [humanise(piece, rng) for piece in read if len(piece.notes) > 1]):
                raise InputError(f"{path}: its MIDI files hold no notes. Give other music.")
            groups.append((pieces, share))
        return Corpus(groups)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return find_pairs(self.recordings) if self.recordings else []

    @cached_property
    def _recorded(self) -> Recordings:
        return Recordings(self._pairs)
