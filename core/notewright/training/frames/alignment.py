"""Whether a recording's attacks fall where its MIDI file says."""

import logging

import numpy as np

from notewright.arrays import Array, hann_magnitudes, windows
from notewright.components import Pair
from notewright.data import Audio
from notewright.performance import Performance

_HOP_SECONDS = 0.016
_TOLERANCE_SECONDS, _SEARCH_SECONDS, _STRETCH_SECONDS = 0.05, 3.0, 30.0
_FEWEST_NOTES = 8
_LEAST_CORRELATION = 0.15
_log = logging.getLogger(__name__)


def warn_of(pair: Pair, fault: str | None) -> None:
    """`fault` is the pair's `misalignment`."""
    if fault:
        _log.warning("%s does not line up with %s: %s.", pair.audio, pair.midi.name, fault)


def misalignment(audio: Audio, performance: Performance) -> str | None:
    """What is wrong, in words; None if they line up. Stretches are judged apart, so that drift shows."""
    onsets = performance.notes.onset
    if (late := int((onsets > audio.duration + 1).sum())) > len(onsets) / 20:
        return f"{late} notes begin after the audio has ended"
    hop, reach = round(_HOP_SECONDS * audio.rate), round(_SEARCH_SECONDS / _HOP_SECONDS)
    mono, faults, judged = audio.samples.mean(axis=1), [], 0
    stretches = max(round(audio.duration / _STRETCH_SECONDS), 1)
    for first, samples in zip(
        np.linspace(0, len(mono), stretches, endpoint=False), np.array_split(mono, stretches), strict=True
    ):
        frames = np.rint((onsets * audio.rate - first) / hop).astype(int)
        frames = frames[(frames >= 0) & (frames < len(samples) // hop)]
        if len(frames) < _FEWEST_NOTES:
            continue
        heard = _attacks(samples, hop)
        written = np.convolve(np.bincount(frames, minlength=len(heard)) ** 0.5, [0.5, 1, 0.5], "same")
        match = np.correlate(np.pad(_unit(heard), reach), _unit(written))
        lags = np.arange(-reach, reach + 1) * hop / audio.rate
        in_place, judged = match[abs(lags) <= _TOLERANCE_SECONDS].max(), judged + 1
        if in_place < max(0.8 * match.max(), _LEAST_CORRELATION):
            lag = lags[match.argmax()]
            shifted = f"the sound is {abs(lag):.2f} s {'late' if lag > 0 else 'early'}"
            cause = shifted if match.max() > 2 * _LEAST_CORRELATION else "the notes do not match the sound"
            faults.append(f"from {first / audio.rate:.0f} s on, {cause}")
    return faults[0] if len(faults) > judged / 4 else None


def _attacks(samples: Array, hop: int) -> Array:
    """`[frames]`: how much the compressed spectrum rises across each frame."""
    frames = windows(np.pad(samples, (3 * hop, 3 * hop)), 4 * hop, hop, len(samples) // hop + 1)
    level = np.log1p(hann_magnitudes(frames) * 1e3)
    rises: Array = np.maximum(np.diff(level, axis=0), 0).sum(axis=1)
    return rises


def _unit(values: Array) -> Array:
    centred = values - values.mean()
    unit: Array = centred / (np.linalg.norm(centred) + 1e-12)
    return unit
