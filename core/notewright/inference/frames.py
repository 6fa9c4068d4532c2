"""What each quarter second of a recording shows of its notes, with steady tones such as hum left out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array, hann_magnitudes, windows
from notewright.inference.chunks import Chunk, cut_chunks
from notewright.inference.gain_control import hiss_db

FRAME_SECONDS = 0.256
SILENT_POWER = 1e-16

_FRAMES_PER_CHUNK = 96
_LOWEST_HZ = 40
# Lower partials are too few bins apart to measure, and higher ones are sharpened by the strings' stiffness.
_TUNING_HZ = (120, 1600)
_STEADY_LAGS = (2, 4, 6)  # a piano's partial has fallen by then
_STEADY_RATIO = 1.4  # of energies
_CHANCE_SHARE = 0.2  # of a frame's power, that may look steady by chance
_RISE_LAG, _RISE_RATIO = 2, 4  # the frame in between may hold part of the attack
_CLIP_STRIDE = 7
_CLIP_BAND = 0.85  # of the ceiling: codecs and resampling leave ripples on a flat top
_CLIP_EXCESS = 1.1


class Frames(NamedTuple):
    """Arrays of `[frames]`. A phasor's angle is a place on the circle of one semitone, from A440.

    mean: the mean sample.
    power: the mean square of all the sound, and `note_power` that without steady tones.
    hiss: `[frames, 2]`, as `hiss_db` gives it.
    tuning: the mean phasor of the spectral peaks. It is long where they agree, as a piano's do.
    attack: the part of it from peaks that have just risen.
    clipped: the share of the samples that lie on a ceiling.
    """

    mean: Array
    power: Array
    note_power: Array
    hiss: Array
    tuning: Array
    attack: Array
    clipped: Array

    def select(self, index: slice | Array) -> "Frames":
        return Frames(*(column[index] for column in self))


def frame_size(rate: int) -> int:
    return round(FRAME_SECONDS * rate)


def measure_frames(blocks: Iterable[Array], rate: int) -> Frames | None:
    """Reads all of the `[samples, channels]` blocks. None if they hold no sample."""
    chunks = cut_chunks(blocks, frame_size(rate), _FRAMES_PER_CHUNK, max(_STEADY_LAGS))
    measures = [_measure(chunk, rate).select(chunk.keep) for chunk in chunks]
    return Frames(*map(np.concatenate, zip(*measures, strict=True))) if measures else None


def _measure(chunk: Chunk, rate: int) -> Frames:
    size = frame_size(rate)
    count = -(-len(chunk.samples) // size)
    padded = np.pad(chunk.samples, ((0, count * size - len(chunk.samples)), (0, 0)), "edge")
    frames = windows(padded.T, size, size, count)
    mean = frames.mean(axis=2, keepdims=True)
    centred = frames - mean
    energy = (hann_magnitudes(centred).astype(float) ** 2).mean(axis=0)
    lowest, low, high = (round(hz * size / rate) for hz in (_LOWEST_HZ, *_TUNING_HZ))
    band = energy[:, : high + 1] + SILENT_POWER**2
    steady = _steady(band)
    scale = 2 / 0.375  # both halves of the spectrum, and Hann's mean square
    power = energy[:, lowest:].sum(axis=1) * scale
    steady_power = (band * steady)[:, lowest:].sum(axis=1) * scale
    note_power = power - steady_power * (steady_power > _CHANCE_SHARE * power)
    tuning, attack = _phasors(band[:, low:], steady[:, low:], low, rate / size)
    clipped = _clipped(abs(centred[..., ::_CLIP_STRIDE]), attack != 0)
    return Frames(mean.mean(axis=(0, 2)), power, note_power, hiss_db(energy, rate), tuning, attack, clipped)


def _steady(energy: Array) -> Array:
    """`[frames, bins]`: whether a bin keeps its energy for the next 1.5 s, or has kept it for the last."""
    ahead, behind = np.ones(energy.shape, bool), np.ones(energy.shape, bool)
    for lag in _STEADY_LAGS:
        ratio = energy[lag:] / energy[:-lag]
        level = (ratio < _STEADY_RATIO) & (ratio > 1 / _STEADY_RATIO)
        ahead[:-lag] &= level
        behind[lag:] &= level
        ahead[-lag:] = behind[:lag] = False
    return ahead | behind


def _phasors(band: Array, steady: Array, first_bin: int, hz_per_bin: float) -> tuple[Array, Array]:
    """`Frames.tuning` and `Frames.attack`, from `[frames, bins]` energies."""
    floor = band.max(axis=1, keepdims=True) / 1000
    is_peak = (band[:, 1:-1] > np.maximum(band[:, :-2], floor)) & (band[:, 1:-1] >= band[:, 2:])
    frame, place = np.nonzero(is_peak & ~steady[:, 1:-1])
    before, peak, after = (np.log(band[frame, place + step]) for step in range(3))
    hz = (first_bin + place + 1 + 0.5 * (before - after) / (before - 2 * peak + after - 1e-12)) * hz_per_bin
    weight, angle = np.exp(peak / 2), 2 * np.pi * 12 * np.log2(hz / 440)
    earlier = np.max([band[(frame - _RISE_LAG).clip(0), place + step] for step in range(3)], axis=0)
    risen = (frame < _RISE_LAG) | (band[frame, place + 1] > _RISE_RATIO * earlier)
    total = np.bincount(frame, weight, len(band)) + 1e-30

    def mean_phasor(weights: Array) -> Array:
        real, imaginary = (np.bincount(frame, weights * part(angle), len(band)) for part in (np.cos, np.sin))
        phasors: Array = (real + 1j * imaginary) / total
        return phasors

    return mean_phasor(weight), mean_phasor(weight * risen)


def _clipped(magnitudes: Array, counted: Array) -> Array:
    """`[frames]` from `[channels, frames, samples]`. Unclipped, samples thin out towards the peak."""
    ceiling = magnitudes[:, counted].max(initial=0)
    if not ceiling:
        return np.zeros(len(counted))
    ceiling = np.quantile(magnitudes[:, counted], 0.995)
    top, upper = ((magnitudes > ceiling * _CLIP_BAND**step).mean(axis=(0, 2)) for step in (1, 2))
    shares: Array = top * (top[counted].sum() > _CLIP_EXCESS * (upper - top)[counted].sum())
    return shares
