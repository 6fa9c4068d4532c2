"""Files and arrays alike as streams of blocks."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from os import PathLike

import numpy as np

from notewright.arrays import Array
from notewright.data import Audio
from notewright.errors import UsageError
from notewright.io.audio import AudioStream, open_audio, regroup
from notewright.io.audio.blocks import BLOCK_SAMPLES
from notewright.io.audio.read import HIGHEST_RATE, LOWEST_RATE, MOST_CHANNELS


def open_source(
    audio: str | PathLike[str] | Audio | Array,
    rate: float | None,
    start: float,
    end: float | None,
    track: int | None,
) -> AbstractContextManager[AudioStream]:
    """The seconds `[start, end)` of a file, of `Audio`, or of bare samples at `rate` hertz."""
    if isinstance(audio, str | PathLike):
        return open_audio(audio, start, end, track)
    if track not in (None, 1):
        raise UsageError("Samples have one track. Leave track= out.")
    samples = as_columns(audio.samples if isinstance(audio, Audio) else audio)
    rate = check_rate(audio.rate if isinstance(audio, Audio) else rate)
    if not 0 <= start <= len(samples) / rate or (end is not None and not end > start):
        raise UsageError(
            f"The audio lasts {len(samples) / rate:g} s. Give a start within it and a later end."
        )
    passage = samples[round(start * rate) : None if end is None else round(min(end * rate, len(samples)))]
    return nullcontext(AudioStream(rate, samples.shape[1], regroup([passage], BLOCK_SAMPLES)))


def as_columns(samples: Array) -> Array:
    """`[samples]` or `[samples, channels]`, of any real type and scale, as `[samples, channels]`."""
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise UsageError("The audio is not one array. Give the samples alone, and rate= apart.") from error
    columns = array[:, None] if array.ndim == 1 else array
    if columns.ndim != 2 or not 0 < columns.shape[1] <= MOST_CHANNELS or columns.dtype.kind not in "fiu":
        raise UsageError(
            f"The audio is {array.dtype} of shape {array.shape}. Give numbers as [samples] or "
            f"[samples, channels], with at most {MOST_CHANNELS} channels."
        )
    return columns


def as_blocks(blocks: Iterable[Array]) -> Iterator[Array]:
    """Each block `as_columns`. All must have the channels of the first."""
    channels = 0
    for block in map(as_columns, blocks):
        channels = channels or block.shape[1]
        if block.shape[1] != channels:
            raise UsageError(
                f"The stream goes from {channels} to {block.shape[1]} channels. Do not change them."
            )
        yield block


def check_rate(rate: float | None) -> int:
    if rate is None or not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UsageError(
            f"Give the samples' rate in hertz, from {LOWEST_RATE} to {HIGHEST_RATE}, as in rate=44100."
        )
    return round(rate)


@contextmanager
def read_ahead(blocks: Iterator[Array], wanted: bool) -> Iterator[Iterator[Array]]:
    """The same blocks, each decoded on another thread while the one before is in use, if that is `wanted`.

    The thread has ended on leaving, so that the decoder can be closed.
    """
    with ThreadPoolExecutor(1) as reader:

        def ahead() -> Iterator[Array]:
            coming = reader.submit(next, blocks, None)
            while (block := coming.result()) is not None:
                coming = reader.submit(next, blocks, None)
                yield block

        yield ahead() if wanted else blocks
