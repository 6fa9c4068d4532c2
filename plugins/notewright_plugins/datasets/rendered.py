"""A fixed set of composed and rendered pairs, which needs no download."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from notewright import Audio, AudioExample, Performance
from notewright.arrays import Rng
from notewright.components import Pair, Splits
from notewright.instruments import KEYS, LOWEST_KEY
from notewright.io.audio import encode_audio
from notewright.io.cache import cached, code_digest, digest, file_digest
from notewright.io.midi import encode_midi
from notewright.options import Count, NonNegative, Range, Whole
from notewright.workers import cores, progress_bar
from notewright_plugins.augmenters.reverb import Reverb
from notewright_plugins.lib.material import weighted_files
from notewright_plugins.lib.rendering import compose
from notewright_plugins.lib.rendering.bank import load_bank
from notewright_plugins.lib.rendering.piano import play
from notewright_plugins.lib.rendering.samples import RATE
from notewright_plugins.lib.rendering.sfz import sample_files

_ROOM = Reverb(decay_seconds=(0.25, 1.0), wet_db=(-18, -8))
_TAIL_SECONDS = 1
_PEDALLED, _PACE = 0.35, 0.7
_MOST_PEDALLED_KEYS = 8
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rendered:
    """Pairs of MP3 and MIDI that are composed and rendered here, each with its own tuning, touch and room.

    pieces: how many in all.
    validation_pieces: how many of them are for validation.
    test_pieces: how many of them are for the test.
    seconds: the length of a piece.
    music: two-handed `polyphony` with pedal, `single_notes`, or four-note `chords` from a vocabulary.
    pitches: the compass of polyphony and of single notes, at least an octave.
    chords: the size of that vocabulary.
    unseen_chords: the test pieces take a second vocabulary, of the same keys in other combinations.
    channels: microphones; 2 is stereo.
    pianos: SFZ files, or folders of them, with their weights; by default the embedded piano.
    seed: chooses the pieces. The recipe's own seed does not.
    """

    pieces: Annotated[int, Interval(ge=2, le=100_000)] = 95
    validation_pieces: Count = 8
    test_pieces: Count = 10
    seconds: Annotated[float, Interval(ge=2, le=300)] = 30
    music: Literal["polyphony", "single_notes", "chords"] = "polyphony"
    pitches: Range[Annotated[int, Interval(ge=LOWEST_KEY, lt=LOWEST_KEY + KEYS)]] = (33, 88)
    chords: Annotated[int, Interval(ge=12, le=10_000)] = 24
    unseen_chords: bool = False
    channels: Annotated[int, Interval(ge=1, le=8)] = 1
    pianos: dict[Path, NonNegative] = field(default_factory=dict)
    seed: Whole = 0

    def __post_init__(self) -> None:
        if self.validation_pieces + self.test_pieces > self.pieces:
            raise ValueError("pieces must be at least validation_pieces and test_pieces together")
        if self.pitches[1] - self.pitches[0] < 11:
            raise ValueError("pitches must span at least an octave")
        if self.unseen_chords and self.music != "chords":
            raise ValueError("unseen_chords needs 'music: chords'")

    def splits(self) -> Splits:
        pianos = weighted_files(self.pianos, ".sfz")
        contents = [(list(map(file_digest, [path, *sample_files(path)])), weight) for path, weight in pianos]
        code = list(map(code_digest, (Rendered, encode_audio, encode_midi)))
        folder = cached("rendered", digest(asdict(self) | {"pianos": contents}, code), self._render_all)
        pairs = [self._pair(folder, index) for index in range(self.pieces)]
        held_out = self.test_pieces + self.validation_pieces
        return Splits(
            pairs[held_out:], pairs[self.test_pieces : held_out], pairs[: self.test_pieces], rendered=True
        )

    def _pair(self, folder: Path, index: int) -> Pair:
        name = f"piece{index:03}"
        suffix = ".mp3" if self.channels <= 2 else ".flac"  # MP3 holds at most two channels
        return Pair(name, folder / f"{name}{suffix}", folder / f"{name}.mid")

    def _render_all(self, folder: Path) -> None:
        _log.info("Rendering %d pieces for the cache.", self.pieces)
        bank = load_bank(weighted_files(self.pianos, ".sfz"))

        def render(index: int) -> None:
            rng, pair = np.random.default_rng([self.seed, index]), self._pair(folder, index)
            performance = self._compose(rng, index < self.test_pieces)
            close = play(performance, bank, rng, round(self.seconds * RATE), self.channels)
            samples = _ROOM(AudioExample(close, performance), rng).audio.samples
            audio = Audio(samples * (0.9 / max(abs(samples).max(), 0.9)), RATE)
            pair.audio.write_bytes(encode_audio(audio, pair.audio.suffix))
            pair.midi.write_bytes(encode_midi(performance))

        with ThreadPoolExecutor(cores()) as pool, progress_bar("Rendering", self.pieces) as advance:
            for _ in pool.map(render, range(self.pieces)):
                advance(1)

    def _compose(self, rng: Rng, for_test: bool) -> Performance:
        seconds, (lowest, highest) = self.seconds - _TAIL_SECONDS, self.pitches
        if self.music == "polyphony":
            music = compose.polyphony(rng, seconds, _PEDALLED, _PACE)
            return _unblurred(_folded(music, lowest, highest))
        if self.music == "single_notes":
            return compose.one_at_a_time(rng, seconds, [[pitch] for pitch in range(lowest, highest + 1)])
        seen, unseen = compose.chord_vocabularies(np.random.default_rng(self.seed), self.chords)
        return compose.one_at_a_time(rng, seconds, unseen if for_test and self.unseen_chords else seen)


def _folded(performance: Performance, lowest: int, highest: int) -> Performance:
    """With the notes beyond that compass moved into it by octaves."""
    pitch = performance.notes.pitch
    pitch = np.where(pitch < lowest, lowest + (pitch - lowest) % 12, pitch)
    pitch = np.where(pitch > highest, highest - (highest - pitch) % 12, pitch)
    return compose.playable(replace(performance, notes=replace(performance.notes, pitch=pitch)))


def _unblurred(performance: Performance) -> Performance:
    """Without the presses of the pedal that would run a long scale together into a cluster."""
    notes = performance.notes
    keys = [
        len(set(notes.pitch[(notes.release > down) & (notes.onset < up)])) for down, up in performance.pedal
    ]
    return replace(performance, pedal=performance.pedal[np.less_equal(keys, _MOST_PEDALLED_KEYS)])
