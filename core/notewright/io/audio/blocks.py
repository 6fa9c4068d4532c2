"""Streams of `[samples, channels]` float32 blocks."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from notewright.arrays import Array
from notewright.errors import InputError

BLOCK_SAMPLES = 1 << 16
CUT_OFF, DAMAGED = "cut off", "damaged or cut off"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AudioStream:
    """`blocks` are `[samples, channels]` float32. `duration` is the seconds expected, where the file says."""

    rate: int
    channels: int
    blocks: Iterator[Array]
    duration: float | None = None


def regroup(blocks: Iterable[Array], size: int) -> Iterator[Array]:
    """The same samples in blocks of `size`, and then the rest. Copies only to join."""
    held: list[Array] = []
    count = 0
    for block in blocks:
        while count + len(block) >= size:
            head, block = block[: size - count], block[size - count :]
            yield np.concatenate([*held, head]) if held else head
            held, count = [], 0
        if len(block):
            held.append(block.copy())  # The caller may fill its buffer again.
            count += len(block)
    if held:
        yield np.concatenate(held)


def skip(blocks: Iterable[Array], samples: int) -> Iterator[Array]:
    """All but the first so many samples."""
    for block in blocks:
        if samples < len(block):
            yield block[samples:]
        samples = max(samples - len(block), 0)


def silence(samples: int, channels: int) -> Iterator[Array]:
    for first in range(0, samples, BLOCK_SAMPLES):
        yield np.zeros((min(samples - first, BLOCK_SAMPLES), channels), np.float32)


def no_such_track(name: object, track: int, present: str = "only one") -> InputError:
    return InputError(f"{name}: has no audio track {track}, but {present}. Give another --track.")


def finite(blocks: Iterable[Array], name: object) -> Iterator[Array]:
    """With silence in place of NaN and infinity, which would spread through every later step."""
    warned = False
    for block in blocks:
        if not (valid := np.isfinite(block)).all():
            if not warned:
                _log.warning("%s: some samples are not finite numbers. They are read as silence.", name)
            block, warned = np.where(valid, block, np.float32(0)), True
        yield block
