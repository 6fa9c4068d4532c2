"""Runs the shipped network over a performance of any length.

The analysers and the writers all ask for the same notes in turn, and an edit of the bars asks again, so the
last performance's features and outputs are kept.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.instruments import PITCHES
from notewright.networks.runtime import Network, open_graph
from notewright.performance import Metre, Notes, Performance
from notewright.workers import cores, map_ahead
from notewright_plugins.lib.chords import Chords, moving_mean, moving_median
from notewright_plugins.lib.tagger.features import hint_features, paces_at, played_features, stated_families
from notewright_plugins.pretrained import hands, notation

_WINDOW = 512
# Finding the beats needs much context for each note. Once they are known, less will do.
_WIDE_OVERLAP, _NARROW_OVERLAP = 256, 96
_PADDING = 16  # In training, the end of a short piece is followed by zeros.


@dataclass(frozen=True, eq=False)
class Tags:
    """`outputs` are `[notes, classes]` log probabilities, in the order of `chords.notes`."""

    chords: Chords
    outputs: Mapping[str, Array]

    def log(self, name: str) -> Array:
        """One output, in the order of the performance's notes."""
        return self.outputs[name][self.chords.places].astype(np.float32)

    def chances(self, name: str) -> Array:
        """One output as probabilities, in the order of `chords.notes`."""
        return np.exp(self.outputs[name], dtype=np.float32)

    @property
    def swings(self) -> bool:
        """Whether the network hears long and short eighths, which it then reads as even ones."""
        return bool(self.chances("swing")[:, 1].mean() > 0.5)


class Tagger:
    """The network, on one performance of at least one note."""

    def __init__(self, performance: Performance) -> None:
        self.chords = Chords.of(performance.notes)
        self._played = played_features(self.chords, performance.pedal, np.float16)
        self._tags = lru_cache(maxsize=3)(self._run)

    @staticmethod
    def of(performance: Performance) -> "Tagger":
        columns = np.array(performance.notes.columns, float)
        columns[2] = (columns[2] - performance.source.transposition).clip(0, PITCHES - 1)
        return _tagger(columns.tobytes(), performance.pedal.astype(float).tobytes())

    def tags(self, metre: Metre | None = None, pace: Array | None = None) -> Tags:
        """Told the stated time signatures, and the `[chords]` of `pace` or else the pace of the beats."""
        times, overlap = self.chords.times, _WIDE_OVERLAP
        if pace is None and metre and len(metre.beats) > 1:
            overlap = _NARROW_OVERLAP
            middles = (metre.beats[1:] + metre.beats[:-1]) / 2
            pace = np.interp(times, middles, moving_mean(moving_median(paces_at(metre, middles), 2), 2))
        return self._tags(
            b"" if pace is None else pace.tobytes(), stated_families(metre, times).tobytes(), overlap
        )

    def first_tags(self, metre: Metre | None) -> Tags:
        """Told the stated time signatures alone."""
        return self.tags(metre and Metre().with_signatures(metre.signatures))

    def hand_tags(self) -> Tags:
        """From the network that knows of hands alone. It is told nothing."""
        return self._run(b"", stated_families(None, self.chords.times).tobytes(), _NARROW_OVERLAP, hands())

    def _run(self, pace: bytes, signatures: bytes, overlap: int, model: Path | None = None) -> Tags:
        hints = hint_features(
            self.chords, np.frombuffer(pace) if pace else None, np.frombuffer(signatures, int)
        )
        count, network = len(hints), _network(model or notation())
        size = min(count, _WINDOW)
        windows = -(-(count - overlap) // (_WINDOW - overlap)) if count > _WINDOW else 1
        size = min(size, -(-(count - overlap) // windows) + overlap)
        spans = [
            slice(first, first + size) for first in np.linspace(0, count - size, windows).astype(int).tolist()
        ]
        fade = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1)).clip(max=overlap).astype(np.float32)
        total = np.zeros(count, np.float32)
        for span in spans:
            total[span] += fade

        def run(span: slice) -> dict[str, Array]:
            features = np.hstack([self._played[span], hints[span]], dtype=np.float32)
            outputs = network(np.pad(features, ((0, _PADDING * (span.stop == count)), (0, 0))))
            share = (fade / total[span])[:, None]
            return {
                name: share * log_softmax(logits[:size])
                for name, logits in outputs.items()
                if name != "draft_gap"
            }

        merged: dict[str, Array] = {}
        with ThreadPoolExecutor(cores()) as pool:
            for span, outputs in zip(spans, map_ahead(pool, run, spans, 2 * cores()), strict=True):
                for name, values in outputs.items():
                    merged.setdefault(name, np.zeros((count, values.shape[1]), np.float16))[span] += values
        return Tags(self.chords, merged)


def tags_of(performance: Performance) -> Tags:
    """Given its metre, as far as it has one. It needs at least one note."""
    return Tagger.of(performance).tags(performance.metre)


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


@lru_cache(maxsize=2)  # The app asks for a passage and for the whole piece in turn.
def _tagger(notes: bytes, pedal: bytes) -> Tagger:
    onset, release, pitch, velocity, confidence = np.frombuffer(notes).reshape(5, -1)
    played = Notes(onset, release, pitch.astype(int), velocity.astype(int), confidence)
    return Tagger(Performance(played, np.frombuffer(pedal).reshape(-1, 2)))


@cache
def _network(model: Path) -> Network:
    # `NoteModel` would also build the extractor, whose work is done here in two parts.
    return open_graph((model / "model.int8.onnx").read_bytes())
