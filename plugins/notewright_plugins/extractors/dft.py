"""Log-magnitude spectrograms."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import Interval, MinLen

from notewright import Audio, Features, Grid
from notewright.arrays import Array, decibels_to_gain, namespace, windows
from notewright.instruments import pitch_to_hz
from notewright.options import Pitch, Range

Milliseconds = Annotated[float, Interval(ge=1, le=2000)]
Few = Annotated[int, Interval(ge=1, le=16)]

# Values are (ln magnitude + 7) / 2.5, which puts music at the standard level roughly between -2 and 2.
_CENTRE, _SPREAD = -7.0, 2.5
# A pitch filter covers few DFT bins, so a few small products replace one large and mostly empty one.
_FILTERS_PER_BAND = 32
_ROWS_IN_CACHE = 96


@dataclass(frozen=True)
class Dft:
    """A log-magnitude DFT spectrogram, in linear bins or pooled by pitch.

    Feature channels are ordered by audio channel, window, subframe and bin within the semitone.

    rate: the sample rate, in hertz, to which audio is converted.
    window_ms: the length of the Hann window, or a list of lengths.
    hop_ms: the time between frames, rounded to whole samples.
    subframes: how many evenly spaced transforms each frame holds; one number, or one for each window.
    bins: `pitch` pools the DFT into semitones; `linear` keeps the bins of the longest window.
    pitches: the lowest and the highest MIDI pitch, for `pitch` bins.
    bins_per_semitone: finer pooling, for `pitch` bins.
    channels: `mix` averages the audio channels; `keep` transforms each.
    floor_db: the level, against full scale, below which sound counts as silence.
    """

    rate: Annotated[int, Interval(ge=4000, le=96000)] = 16000
    window_ms: Milliseconds | Annotated[tuple[Milliseconds, ...], MinLen(1)] = 128
    hop_ms: Milliseconds = 32
    subframes: Few | tuple[Few, ...] = 1
    bins: Literal["pitch", "linear"] = "pitch"
    pitches: Range[Pitch] = (0, 127)
    bins_per_semitone: Few = 1
    channels: Literal["mix", "keep"] = "mix"
    floor_db: Annotated[float, Interval(ge=-160, le=0)] = -100

    traceable: ClassVar = True

    def __post_init__(self) -> None:
        if np.size(self.subframes) not in (1, np.size(self.window_ms)):
            raise ValueError("subframes must be one number, or one for each window")
        if any(self.grid.hop % subframes for _, subframes in self._transforms):
            raise ValueError(f"subframes must divide the hop of {self.grid.hop} samples")

    @property
    def grid(self) -> Grid:
        return Grid(self.rate, round(self.hop_ms * self.rate / 1000))

    @property
    def reach(self) -> int:
        return self.grid.count(self._longest // 2) + 1

    @property
    def _transforms(self) -> list[tuple[int, int]]:
        """The samples and the subframes of each window."""
        lengths, counts = np.broadcast_arrays(np.atleast_1d(self.window_ms), self.subframes)
        return [
            (round(ms * self.rate / 1000), int(n)) for ms, n in zip(lengths.tolist(), counts, strict=True)
        ]

    @property
    def _longest(self) -> int:
        return max(size for size, _ in self._transforms)

    def __call__(self, audio: Audio) -> Features:
        xp = namespace(audio.samples)
        samples = audio.samples.mean(axis=1, keepdims=True) if self.channels == "mix" else audio.samples
        frames, floor = self.grid.count(len(samples)), decibels_to_gain(self.floor_db)
        parts = [
            self._magnitudes(channel, frames, size, subframes)
            for channel in samples.T
            for size, subframes in self._transforms
        ]
        values = (xp.log(xp.concatenate(parts, axis=-1) + floor) - _CENTRE) / _SPREAD
        lowest = self.pitches[0] if self.bins == "pitch" else None
        return Features(values, self.grid, lowest, float(np.log(floor) - _CENTRE) / _SPREAD)

    def _magnitudes(self, samples: Array, frames: int, size: int, subframes: int) -> Array:
        """`[samples]` to `[frames, bins, subframes * bins_per_semitone]`."""
        xp = namespace(samples)
        step = self.grid.hop // subframes
        padded = xp.pad(samples, (size // 2 + (self.grid.hop - step) // 2, size + self.grid.hop))
        cut = windows(padded, size, step, frames * subframes)
        rows = _ROWS_IN_CACHE if xp is np else len(cut)
        pooled = xp.concatenate(
            [self._transform(cut[row : row + rows]) for row in range(0, len(cut) or 1, rows)]
        )
        fine = self.bins_per_semitone if self.bins == "pitch" else 1
        bins = pooled.shape[1] // fine
        by_bin = pooled.reshape(frames, subframes, bins, fine).transpose(0, 2, 1, 3)
        magnitudes: Array = by_bin.reshape(frames, bins, subframes * fine)
        return magnitudes

    def _transform(self, cut: Array) -> Any:
        """`[rows, samples]` to `[rows, bins]`. A sine's peak is half its amplitude, whatever the window."""
        xp, size = namespace(cut), cut.shape[1]
        if self.bins == "linear":
            return abs(xp.fft.rfft(cut * _hann(size), self._longest, norm="forward")) * (self._longest / size)
        spectrum = abs(xp.fft.rfft(cut * _hann(size), norm="forward"))
        bands = _pitch_filters(self.rate, size, self.pitches, self.bins_per_semitone)
        return xp.concatenate([spectrum[:, rows] @ weights for rows, weights in bands], axis=-1)


@cache
def _hann(size: int) -> Array:
    window: Array = (np.hanning(size) / np.hanning(size).mean()).astype(np.float32)
    return window


@cache
def _pitch_filters(rate: int, size: int, pitches: tuple[int, int], fine: int) -> list[tuple[slice, Array]]:
    """Triangles on the pitch grid, never narrower than a DFT bin, as (DFT bins, weights) for each band."""
    spacing = rate / size
    centres = pitch_to_hz(
        pitches[0] + (np.arange((pitches[1] - pitches[0] + 1) * fine) - (fine - 1) / 2) / fine
    )
    widths = np.maximum(centres * (2 ** (1 / (12 * fine)) - 1), spacing)
    bands = []
    for first, last in pairwise([*range(0, len(centres), _FILTERS_PER_BAND), len(centres)]):
        centre, width = centres[first:last], widths[first:last]
        rows = slice(
            max(int((centre[0] - width[0]) / spacing), 0), int((centre[-1] + width[-1]) / spacing) + 1
        )
        hz = np.fft.rfftfreq(size, 1 / rate)[rows, None]
        bands.append((rows, np.maximum(0, 1 - np.abs(hz - centre) / width).astype(np.float32)))
    return bands
