"""Instruments as a few flat arrays, from which any note can be looked up under tracing."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from notewright import InputError
from notewright.arrays import Array, namespace, rms
from notewright.instruments import KEYS, LOWEST_KEY, pitch_to_hz
from notewright.workers import cores
from notewright_plugins.lib.rendering.samples import RATE, Sample
from notewright_plugins.lib.rendering.sfz import read_sfz
from notewright_plugins.lib.rendering.signals import Spectra
from notewright_plugins.lib.rendering.voice import embedded_piano

OVERSAMPLING = 4
"""Waves are stored at this many times `RATE`, so that linear interpolation can transpose them cleanly."""

VELOCITY_STEP = 4
_ATTACK_SAMPLES = RATE // 5


@dataclass(frozen=True, eq=False)
class Bank:
    """Every sample, end to end, in two bands that add up to it: `body`, its lowest partials, and `edge`.

    `lookup[piano, key, velocity // VELOCITY_STEP]` is a sample's number. By that number: `start` and
    `length` in the bands, the `pitch` and `velocity` at which it was played, and the `edge_share` of its
    energy. Each attack has an RMS of 1. `weights` are the pianos' chances.
    """

    body: Array
    edge: Array
    start: Array
    length: Array
    pitch: Array
    velocity: Array
    edge_share: Array
    lookup: Array
    weights: Array


@lru_cache(maxsize=1)
def load_bank(pianos: tuple[tuple[Path, float], ...]) -> Bank:
    """From SFZ files with their weights; with none, the embedded piano."""
    with ThreadPoolExecutor(cores()) as pool:
        instruments = list(pool.map(read_sfz, [path for path, _ in pianos])) or [embedded_piano()]
        samples = [sample for instrument in instruments for sample in instrument]
        if sum(len(sample.wave) for sample in samples) * OVERSAMPLING >= 2**31:
            raise InputError("The pianos hold over 9 hours of samples. Use fewer, or fewer velocity layers.")
        bodies, edges, shares = zip(*pool.map(_split, samples), strict=True)
    length = np.array([len(body) for body in bodies])
    firsts = np.cumsum([0, *map(len, instruments)])
    weights = np.array([weight for _, weight in pianos] or [1.0])
    return Bank(
        body=np.concatenate(bodies),
        edge=np.concatenate(edges),
        start=np.cumsum(length) - length,
        length=length,
        pitch=np.array([sample.pitch for sample in samples], float),
        velocity=np.array([np.mean(sample.velocities) for sample in samples]),
        edge_share=np.array(shares),
        lookup=np.stack([first + _nearest(one) for first, one in zip(firsts, instruments, strict=False)]),
        weights=weights / weights.sum(),
    )


def oversampled(wave: Array) -> Array:
    """Mono at `RATE` as half floats at `OVERSAMPLING` times that."""
    import soxr

    stored: Array = soxr.resample(wave.astype(np.float32), RATE, RATE * OVERSAMPLING).astype(np.float16)
    return stored


def read_between(stored: Array, start: Any, position: Array) -> Any:
    """The values at fractional `position`s after `start`, by linear interpolation."""
    xp = namespace(position)
    whole = xp.floor(position)
    index = start + whole.astype(np.int32)
    before, after = (xp.take(stored, index + step, mode="clip").astype(np.float32) for step in (0, 1))
    return before + (after - before) * (position - whole)


def _split(sample: Sample) -> tuple[Array, Array, float]:
    wave = sample.wave / rms(sample.wave[:_ATTACK_SAMPLES])
    spectra = Spectra(np, RATE, len(wave))
    cutoff = 1.6 * pitch_to_hz(sample.pitch) + 350
    body = spectra.signal(spectra.of(wave[:, None]) / (1 + (spectra.hz / cutoff) ** 4))[:, 0]
    energies = [rms(band[:_ATTACK_SAMPLES]) ** 2 for band in (body, wave - body)]
    return oversampled(body), oversampled(wave - body), float(energies[1] / sum(energies))


def _nearest(instrument: list[Sample]) -> Array:
    """`[keys, velocity steps]`: the sample of the nearest pitch among those of the right layer."""
    pitch = np.array([sample.pitch for sample in instrument])
    low, high = np.array([sample.velocities for sample in instrument]).T
    key = LOWEST_KEY + np.arange(KEYS)[:, None, None]
    velocity = np.arange(VELOCITY_STEP // 2, 128, VELOCITY_STEP)[:, None]
    distance = (
        abs(key - pitch) + 3 * ((velocity < low) | (velocity > high)) + abs(velocity - (low + high) / 2) / 40
    )
    nearest: Array = distance.argmin(axis=-1)
    return nearest
