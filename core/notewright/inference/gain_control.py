"""Undoes a recorder's automatic gain control, which flattens the dynamics and props up dying notes.

The control turns the microphone's steady hiss down with the music. So where the hiss falls as the music
rises, which no piano brings about, the hiss is a record of the gain.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from notewright.arrays import Array, decibels_to_gain, hann_magnitudes, windows
from notewright.inference.chunks import cut_chunks

_HISS_HZ = (3500, 7000)  # above a piano's strong partials, and below a codec's cut-off
_NO_HISS = 1e-20
_STRETCH_FRAMES = 32  # levels are compared only within stretches, so that joined recordings do not count
_FEWEST_FRAMES = 16
_OPPOSED = -0.35  # the rank correlation between the music's level and the hiss's
_DEPTH_DB = (3, 14)
_HOLES_DB = 10.5  # the lowest tenth of plain noise lies 8.2 dB under its median
_PEAKS_DB = 4  # how much further than usual the gain may fall
_HOP_SECONDS = 0.032
_CHUNK_HOPS, _MARGIN_HOPS = 64, 5
_SMOOTHING = (0.06, 0.24, 0.4, 0.24, 0.06)


def hiss_db(energy: Array, rate: int) -> Array:
    """`[frames, 2]`: the hiss's median and its lowest tenth, in decibels, whatever the DFT's length.

    `energy` is the mean squares of a Hann-windowed DFT, `[frames, bins]`.
    """
    if rate < 2 * _HISS_HZ[1]:
        return np.zeros((len(energy), 2))
    size = 2 * (energy.shape[1] - 1)
    low, high = (round(hz * size / rate) for hz in _HISS_HZ)
    quantiles = np.sort(energy[:, low:high])[:, [(high - low) // 2, (high - low) // 10]]
    levels: Array = 10 * np.log10(quantiles * size + _NO_HISS)
    return levels


@dataclass(frozen=True)
class GainControl:
    """The hiss, in decibels, where the gain is at its lowest and at its highest."""

    lowest: float
    highest: float

    def correction(self, hiss: Array) -> Array:
        """The factors that bring sound with this hiss back to the highest gain."""
        factors: Array = decibels_to_gain(self.highest - hiss.clip(self.lowest, self.highest))
        return factors

    def undone(self, blocks: Iterable[Array], rate: int) -> Iterator[Array]:
        """The same `[samples, channels]` at a steady gain, in blocks of about two seconds."""
        hop = round(_HOP_SECONDS * rate)
        for samples, keep in cut_chunks(blocks, hop, _CHUNK_HOPS, _MARGIN_HOPS):
            count = -(-len(samples) // hop) + 1
            cut = windows(np.pad(samples, ((hop, 2 * hop), (0, 0)), "reflect").T, 2 * hop, hop, count)
            hiss = np.pad(hiss_db((hann_magnitudes(cut) ** 2).mean(axis=0), rate)[:, 0], 3, "edge")
            # The median passes over an attack's own burst of noise.
            steady = np.median(windows(hiss, 3, 1, count + 4), axis=1).clip(self.lowest, self.highest)
            factors = self.correction(np.convolve(steady, _SMOOTHING, "valid"))
            gain = np.interp(np.arange(len(samples)), hop * np.arange(count), factors).astype(np.float32)
            yield (samples * gain[:, None])[keep.start * hop : keep.stop and keep.stop * hop]


def find_gain_control(power: Array, hiss: Array) -> GainControl | None:
    """From the power and the `hiss_db` of the frames that hold music, in order."""
    if len(power) < _FEWEST_FRAMES:
        return None
    level, troughs = hiss.T
    stretch = np.arange(len(power)) // _STRETCH_FRAMES
    lately = np.convolve(power, (1, 1))[:-1]  # a control acts a little after the sound
    ranks = (np.argsort(np.argsort(values)) for values in (lately, level))
    music, noise = (rank - (np.bincount(stretch, rank) / np.bincount(stretch))[stretch] for rank in ranks)
    opposed = music @ noise < _OPPOSED * np.linalg.norm(music) * np.linalg.norm(noise)
    lowest, low, highest = np.percentile(level, [5, 33, 97]).tolist()
    # A codec that is short of bits also drops the hiss under loud music, but in holes, or all of it.
    intact = np.median((level - troughs)[level <= low]) < _HOLES_DB and highest - lowest < _DEPTH_DB[1]
    worthwhile = highest - lowest > _DEPTH_DB[0]
    return GainControl(lowest - _PEAKS_DB, highest) if opposed and intact and worthwhile else None
