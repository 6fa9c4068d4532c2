"""What the two ends of a file tell about how to decode it. soundfile reads some kinds in part, silently."""

import os
from dataclasses import dataclass
from typing import BinaryIO

_USUAL_MP3_DELAY = 1105
_TRAILING_TAG_BYTES = 512
_LONGEST_OGG_PAGE = 65_307


@dataclass(frozen=True)
class Advice:
    """`ffmpeg` holds its options, where soundfile will not do. `delay` counts samples before time zero."""

    ffmpeg: tuple[str, ...] | None = None
    delay: int = 0
    cut_off: bool = False


def inspect(file: BinaryIO) -> Advice:
    size = file.seek(0, os.SEEK_END)
    start = 0
    while (head := _read_at(file, start, 64)).startswith(b"ID3"):
        start += 10 + sum(byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=False))
    if head.startswith(b"OggS"):
        return _inspect_ogg(head, _read_at(file, max(size - _LONGEST_OGG_PAGE, 0), _LONGEST_OGG_PAGE))
    if int.from_bytes(head[:2]) & 0xFFE6 == 0xFFE2:
        return _inspect_mp3(head, size - start)
    return Advice()


def _inspect_mp3(head: bytes, size: int) -> Advice:
    """soundfile stops at the length that the first frame states, or else at a guess."""
    tag = max(head.find(b"Xing"), head.find(b"Info"))
    if tag < 0:
        return Advice(ffmpeg=("-f", "mp3"), delay=_USUAL_MP3_DELAY)
    if int.from_bytes(head[tag + 4 : tag + 8]) & 3 != 3:
        return Advice(ffmpeg=("-f", "mp3"))
    surplus = size - int.from_bytes(head[tag + 12 : tag + 16])
    return Advice() if 0 <= surplus <= _TRAILING_TAG_BYTES else Advice(("-f", "mp3"), cut_off=surplus < 0)


def _inspect_ogg(head: bytes, tail: bytes) -> Advice:
    """A whole file's last page is complete, marked as the last, and has the first one's serial number."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return Advice(cut_off=True)
    ended = page[5] & 4 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    return Advice(None if page[14:18] == head[14:18] else (), cut_off=not ended)


def _read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)
