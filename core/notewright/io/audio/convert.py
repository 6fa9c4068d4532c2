"""Changing the rate and the channels of a stream."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from notewright.arrays import Array
from notewright.io.audio.blocks import BLOCK_SAMPLES, finite, regroup

# A channel is turned over below the first correlation with the loudest, and back above the second.
_OPPOSED, _STILL_OPPOSED = -0.6, -0.2
_MEMORY = 0.9
_STRIDE = 31
_FADE_SAMPLES = 2048


def conform(
    blocks: Iterable[Array], rate_in: float, rate_out: float, channels: int | None = None
) -> Iterator[Array]:
    """`[samples, any channels]` blocks as `[samples, channels]` float32 at `rate_out`, with no delay.

    The result does not depend on how the input is cut into blocks. Surplus channels are folded in, without
    cancelling those in opposite phase; missing ones are copies. `None` keeps them as they are.
    """
    floats = (np.asarray(block, np.float32) for block in blocks)
    stream = finite(regroup(floats, BLOCK_SAMPLES), "audio")
    if channels is not None:
        stream = _fold(stream, channels)
    if rate_in != rate_out:
        stream = _resample(stream, rate_in, rate_out)
    for block in stream:
        if len(block):
            present = block.shape[1]
            yield block if channels in (None, present) else block[:, np.arange(channels or 0) % present]


def _resample(blocks: Iterator[Array], rate_in: float, rate_out: float) -> Iterator[Array]:
    if (first := next(blocks, None)) is None:
        return
    resampler = soxr.ResampleStream(rate_in, rate_out, first.shape[1], quality="HQ")
    yield resampler.resample_chunk(np.ascontiguousarray(first))
    for block in blocks:
        yield resampler.resample_chunk(np.ascontiguousarray(block))
    yield resampler.resample_chunk(np.zeros_like(first[:0], order="C"), last=True)


def _fold(blocks: Iterator[Array], channels: int) -> Iterator[Array]:
    """Follows the channels' recent correlation, this block included, to choose the sign of each."""
    products: Array | float = 0.0
    signs = None
    for block in blocks:
        if block.shape[1] <= channels:
            yield block
            continue
        probe = block[::_STRIDE].astype(np.float64)
        products = _MEMORY * products + probe.T @ probe
        before, signs = signs, _polarity(products, np.ones(block.shape[1]) if signs is None else signs)
        mixed = _mix(block, signs, channels)
        if before is not None and (before != signs).any():
            old = _mix(block[:_FADE_SAMPLES], before, channels)
            mixed[: len(old)] += (old - mixed[: len(old)]) * np.linspace(1, 0, len(old))[:, None]
        yield mixed


def _polarity(products: Array, signs: Array) -> Array:
    """`[channels]` of 1 or -1, from the `[channels, channels]` sums of products and the signs so far."""
    power = products.diagonal()
    loudest = power.argmax()
    threshold = np.where(signs == signs[loudest], _OPPOSED, _STILL_OPPOSED)
    opposed = products[loudest] < threshold * np.sqrt(power * power[loudest])
    return np.where(opposed, -signs[loudest], signs[loudest]) if opposed.any() else np.ones_like(signs)


def _mix(block: Array, signs: Array, channels: int) -> Array:
    """Output `i` is the signed mean of the inputs `i`, `i + channels` and so on."""
    mixed = np.empty((len(block), channels), np.float32)
    for output, total in enumerate(mixed.T):
        first, *others = range(output, block.shape[1], channels)
        partial = block[:, first]
        for other in others:
            combine = np.add if signs[other] == signs[first] else np.subtract
            partial = combine(partial, block[:, other], out=total)
        np.multiply(partial, np.float32(signs[first] / (1 + len(others))), out=total)
    return mixed
