"""The recording behind a performance, read in one pass: its spectrogram, and its sound in short files."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from notewright import Audio, Registry, Source
from notewright.arrays import Array, rms
from notewright.components import Extractor
from notewright.io.audio import conform, encode_audio, open_audio, regroup

RATE = 24_000
COLUMNS_PER_SECOND = 40
ROWS_PER_SEMITONE = 3
SEGMENT_SECONDS = 20
MARGIN_SECONDS = 0.2
"""A segment has this much of its neighbours on each side, so that neither the DFT nor MP3 meets an edge."""

_DFT_RATE = 12_800
_LEVELS_PER_UNIT = 40
_DARKEST_SHARE, _BRIGHTEST_SHARE = 0.55, 0.998
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Segment:
    """The seconds `[start, end)` and their margins, at full scale. `gain` restores the level."""

    start: float
    end: float
    content: bytes
    gain: float


@dataclass(frozen=True, eq=False)
class Recording:
    """`spectrogram` is `[columns, rows]` of bytes, with the lowest pitch first; the level is in `rms`.

    Column `i` is centred on `i / COLUMNS_PER_SECOND`.
    """

    duration: float
    spectrogram: Array
    segments: list[Segment]
    rms: float

    def tile(self, start: float, end: float) -> tuple[Array, float, float]:
        """The spectrogram of `[start, end)`, and the times of that image's left and right edges."""
        first = round(start * COLUMNS_PER_SECOND)
        columns = self.spectrogram[first : round(end * COLUMNS_PER_SECOND)]
        return columns, (first - 0.5) / COLUMNS_PER_SECOND, (first + len(columns) - 0.5) / COLUMNS_PER_SECOND


def read_recording(source: Source, pitches: tuple[int, int], suffix: str | None = None) -> Recording | None:
    """None where there is no file. The spectrogram spans `pitches`; a `suffix` asks for the sound."""
    if source.audio is None:
        return None
    if not source.audio.exists():
        _log.warning("%s: is not there, so the notes are shown without it. Put it there.", source.audio)
        return None
    dft = Registry().create(
        "extractor",
        "dft",
        rate=_DFT_RATE,
        window_ms=160,
        hop_ms=1000 / COLUMNS_PER_SECOND,
        pitches=pitches,
        bins_per_semitone=ROWS_PER_SEMITONE,
        floor_db=-120,
    )
    levels, segments, duration, energy = [], [], 0.0, 0.0
    with open_audio(source.audio, source.start, source.end, source.track) as stream:
        for samples in _with_margins(conform(stream.blocks, stream.rate, RATE, 1)):
            seconds = len(samples) / RATE - 2 * MARGIN_SECONDS
            times = np.arange(max(round(seconds * COLUMNS_PER_SECOND), 1)) / COLUMNS_PER_SECOND
            levels.append(_levels(dft, samples, times, source.cents_at(duration + times)))
            if suffix:
                gain = 1.2 * float(np.abs(samples).max()) or 1.0
                content = encode_audio(Audio(samples / gain, RATE), suffix)
                segments.append(Segment(duration, duration + seconds, content, gain))
            duration += seconds
            energy += seconds * float(rms(samples)) ** 2
    if not duration:
        return None
    return Recording(duration, _with_contrast(levels), segments, (energy / duration) ** 0.5)


def _with_margins(blocks: Iterable[Array]) -> Iterator[Array]:
    margin = round(MARGIN_SECONDS * RATE)
    before = silence = np.zeros((margin, 1), np.float32)
    for samples, following in pairwise(chain(regroup(blocks, SEGMENT_SECONDS * RATE), [silence])):
        yield np.concatenate([before, samples, np.concatenate([following[:margin], silence])[:margin]])
        before = samples[-margin:]


def _levels(dft: Extractor, samples: Array, times: Array, cents: Array) -> Array:
    """`[columns, rows]` of bytes, at `times` after the margin. Retuning puts the sound under its notes."""
    tuning = float(np.median(cents))
    stretch = 2 ** (tuning / 1200)
    features = dft(Audio(np.concatenate(list(conform([samples], RATE / stretch, _DFT_RATE))), _DFT_RATE))
    frames = np.rint(dft.grid.frames((MARGIN_SECONDS + times) * stretch)).astype(int)
    values = features.values[frames].reshape(len(times), -1)
    if (shifts := np.rint((cents - tuning) * ROWS_PER_SEMITONE / 100).astype(int)).any():
        rows = (np.arange(values.shape[1]) + shifts[:, None]).clip(0, values.shape[1] - 1)
        values = np.take_along_axis(values, rows, axis=1)
    levels: Array = ((values - features.silence) * _LEVELS_PER_UNIT).clip(0, 255).astype(np.uint8)
    return levels


def _with_contrast(levels: list[Array]) -> Array:
    """The parts joined, and scaled by their statistics, so that a quiet recording looks like a loud one."""
    counts = np.sum([np.bincount(part.ravel(), minlength=256) for part in levels], axis=0)
    counts[0] = 0  # Digital silence says nothing about the level.
    low, high = np.searchsorted(
        counts.cumsum(), np.multiply([_DARKEST_SHARE, _BRIGHTEST_SHARE], counts.sum())
    )
    table = np.interp(np.arange(256), [low, max(high, low + _LEVELS_PER_UNIT)], [0, 255]).astype(np.uint8)
    return np.concatenate([table[part] for part in levels])
