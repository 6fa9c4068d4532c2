"""Training clips that are rendered as they are needed, so that none comes twice."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from notewright import Audio, AudioExample, InputError, Shapes, read_audio, read_midi
from notewright.arrays import Array, Rng, choose, namespace
from notewright.components import Splits
from notewright.inference.level import standardised
from notewright.io.folders import MIDI_SUFFIXES, find_pairs
from notewright.options import Count, Fraction, NonNegative, Positive
from notewright_plugins.datasets.material import files_at, weighted_files
from notewright_plugins.datasets.rendered import Rendered
from notewright_plugins.rendering.bank import OVERSAMPLING, Bank, load_bank, oversampled, read_between
from notewright_plugins.rendering.compose import polyphony
from notewright_plugins.rendering.corpus import Corpus, reinterpreted, transposed
from notewright_plugins.rendering.humanise import humanise
from notewright_plugins.rendering.passagework import passagework
from notewright_plugins.rendering.piano import play
from notewright_plugins.rendering.samples import RATE

_COMPOSED_SECONDS = 120
_HELD_OUT_PIECES = 4
_GAP_SECONDS = 60  # of silence around each recording, for a clip that runs past its ends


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
    """

    pianos: dict[Path, NonNegative] = field(default_factory=dict)
    music: dict[Path, Positive] = field(default_factory=dict)
    composed: Positive = 0.2
    passagework: NonNegative = 0.0
    composed_pieces: Count = 200
    recordings: Path | None = None
    recorded_share: Fraction = 0.1

    channels: ClassVar = 1
    traceable: ClassVar = True

    def check(self, shapes: Shapes) -> None:
        if shapes.grid.rate != RATE:
            raise ValueError(f"it renders at {RATE} Hz: give the extractor that rate")

    def splits(self) -> Splits:
        _ = (
            self._bank,
            self._corpus,
            self.recordings and self._recorded,
        )  # now, and not in every worker at once
        return Rendered(
            2 * _HELD_OUT_PIECES, _HELD_OUT_PIECES, _HELD_OUT_PIECES, pianos=self.pianos, seed=1
        ).splits()

    def draw(self, rng: Rng, samples: int, rate: int) -> AudioExample:
        passage, _, _ = self._corpus.draw(rng, samples / RATE)
        performance = reinterpreted(passage, rng)
        rendered = AudioExample(play(performance, self._bank, rng, samples), performance)
        if self.recordings is None:
            return rendered
        return choose(rng.random() < self.recorded_share, self._cut(rng, samples), rendered)

    def _cut(self, rng: Rng, samples: int) -> AudioExample:
        xp, (corpus, sound, starts) = namespace(rng), self._recorded
        passage, piece, origin = corpus.draw(rng, samples / RATE)
        semitones = rng.integers(-3, 4)
        speed = 2 ** ((semitones + rng.normal(0, 0.05)) / 12)
        start = xp.asarray(starts)[piece] + xp.round(origin * RATE * OVERSAMPLING).astype(int)
        wave = read_between(sound, start, xp.arange(samples) * (speed * OVERSAMPLING)).astype(np.float32)
        return AudioExample(
            Audio(wave[:, None], RATE), transposed(passage, semitones).retimed(scale=1 / speed)
        )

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
    def _recorded(self) -> tuple[Corpus, Array, Array]:
        """The recordings' notes, their sound end to end, and where each begins in it."""
        assert self.recordings
        if not (pairs := find_pairs(self.recordings)):
            raise InputError(f"{self.recordings}: holds no pairs of audio and MIDI. Give a folder that does.")
        gap = _GAP_SECONDS * RATE // 2
        waves = [
            oversampled(np.pad(standardised(read_audio(pair.audio, RATE, 1)).samples[:, 0], gap))
            for pair in pairs
        ]
        starts = np.cumsum([0, *map(len, waves)]) + gap * OVERSAMPLING
        return Corpus([([read_midi(pair.midi) for pair in pairs], 1.0)]), np.concatenate(waves), starts
