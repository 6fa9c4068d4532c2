"""A recording's level and tuning, measured on its tonal frames so that bangs and silences do not count."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from notewright.arrays import Array, hann_magnitudes, windows
from notewright.examples import Audio
from notewright.inference.gain_control import GainControl, find_gain_control, hiss_db
from notewright.io.audio import regroup

STANDARD_RMS = 0.07
"""The level at which models hear music, in training and after."""

_FRAME_SECONDS = 0.256
_FRAMES_PER_BLOCK = 32
_LOWEST_HZ = 40
# Lower partials are too few bins apart to measure, and higher ones are sharpened by the strings' stiffness.
_TUNING_HZ = (120, 1600)
_IN_TUNE = 0.4  # how well a frame's peaks must agree on a tuning to count as music
_LOUD_FRAMES = 5  # a sound shorter than this many frames does not set the scale
_GATE_DB = (-35, 6)  # around that scale
_SILENT_POWER = 1e-16


@dataclass(frozen=True)
class Survey:
    """`rms` is the level of the music, `cents` how far it is above A440, and `offset` the mean sample.

    Where there is a `gain_control`, the level is that with the control undone.
    """

    rms: float = STANDARD_RMS
    cents: float = 0.0
    offset: float = 0.0
    gain_control: GainControl | None = None

    def standardise(self, blocks: Iterable[Array], rate: int) -> Iterator[Array]:
        """The `[samples, channels]` blocks that were surveyed, at a steady gain and the standard level."""
        centred: Iterator[Array] = (block - self.offset for block in blocks)
        steady = self.gain_control.undone(centred, rate) if self.gain_control else centred
        return (block * (STANDARD_RMS / self.rms) for block in steady)


def survey(blocks: Iterable[Array], rate: int) -> Survey:
    """Reads all of the `[samples, channels]` blocks."""
    size = round(_FRAME_SECONDS * rate)
    measures = [_measure(block, size, rate) for block in regroup(blocks, size * _FRAMES_PER_BLOCK)]
    if not measures:
        return Survey()
    mean, power, hiss, tuning = map(np.concatenate, zip(*measures, strict=True))
    audible = power > _SILENT_POWER
    musical = audible & (abs(tuning) > _IN_TUNE)
    is_music = musical.sum() >= min(_LOUD_FRAMES, audible.sum() / 2)
    counted = musical if is_music else audible
    if not counted.any():
        return Survey()
    loud = np.sort(power[counted])[-min(_LOUD_FRAMES, counted.sum() // 4 + 1)]
    counted = counted & (power > loud * 10 ** (_GATE_DB[0] / 10)) & (power < loud * 10 ** (_GATE_DB[1] / 10))
    agreed = tuning[counted].mean()
    cents = np.angle(agreed) * 50 / np.pi if is_music and abs(agreed) > _IN_TUNE / 2 else 0
    power, hiss = power[counted], hiss[counted]
    if control := find_gain_control(power, hiss) if is_music else None:
        power = power * control.correction(hiss[:, 0]) ** 2
    return Survey(float(np.sqrt(power.mean())), float(cents), float(np.median(mean[counted])), control)


def standardised(audio: Audio) -> Audio:
    """The same recording at a steady gain and at `STANDARD_RMS`."""
    blocks = [audio.samples]
    return replace(
        audio, samples=np.concatenate([*survey(blocks, audio.rate).standardise(blocks, audio.rate)])
    )


def _measure(block: Array, size: int, rate: int) -> tuple[Array, Array, Array, Array]:
    """For each frame: its mean, power and hiss, and its peaks' mean place on the circle of one semitone."""
    count = -(-len(block) // size)
    padded = np.pad(block, ((0, count * size - len(block)), (0, 0)), "edge")
    frames = windows(padded.T, size, size, count)
    mean = frames.mean(axis=2, keepdims=True)
    energy = (hann_magnitudes(frames - mean).astype(float) ** 2).mean(axis=0)
    power = energy[:, round(_LOWEST_HZ * size / rate) :].sum(axis=1) * 2 / 0.375  # Hann's mean square

    low, high = (round(hz * size / rate) for hz in _TUNING_HZ)
    band = energy[:, low : high + 1] + _SILENT_POWER**2
    floor = band.max(axis=1, keepdims=True) / 1000
    frame, place = np.nonzero(
        (band[:, 1:-1] > np.maximum(band[:, :-2], floor)) & (band[:, 1:-1] >= band[:, 2:])
    )
    before, peak, after = (np.log(band[frame, place + step]) for step in range(3))
    hz = (low + place + 1 + 0.5 * (before - after) / (before - 2 * peak + after - 1e-12)) * rate / size
    weight, angle = np.exp(peak / 2), 2 * np.pi * 12 * np.log2(hz / 440)
    real, imaginary, total = (
        np.bincount(frame, weight * part, count) for part in (np.cos(angle), np.sin(angle), 1)
    )
    return mean.mean(axis=(0, 2)), power, hiss_db(energy, rate), (real + 1j * imaginary) / (total + 1e-30)
