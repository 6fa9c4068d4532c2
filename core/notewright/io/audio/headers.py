"""A look at a file before it is decoded, to spot the kinds that soundfile misreads in silence."""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

_USUAL_MP3_DELAY = 1105
_PROBE_BYTES = 1 << 16
_SMALL_TAG_BYTES = 512
_OGG_PAGE, _OGG_FIRST_PAGE = b"OggS\0", b"OggS\0\2"
# The PCM or extensible tag, channels, rates, bytes a frame, bits and, if extensible, the valid bits.
_WAV_FORMAT = struct.Struct("<8xHH8xHH2xH")


@dataclass(frozen=True)
class Advice:
    """How to decode a file.

    ffmpeg: its input options, where soundfile may not do.
    delay: how many samples the decoder gives before time zero.
    whole_mp3: an MP3 file of the length that it states, the only MPEG audio that soundfile reads in full.
    low_aligned: 24-bit samples lie in the low end of 32-bit words, as ALSA records them.
    """

    ffmpeg: tuple[str, ...] | None = None
    delay: int = 0
    cut_off: bool = False
    whole_mp3: bool = False
    low_aligned: bool = False


def inspect(file: BinaryIO) -> Advice:
    size = file.seek(0, os.SEEK_END)
    start = 0
    if (head := _read_at(file, 0)).startswith(b"RIFF") and head[8:12] == b"WAVE":
        return _inspect_wav(file, head, size)
    if head.startswith(_OGG_PAGE):
        return _inspect_ogg(file, size)
    for _ in range(8):  # Taggers leave several tags, and padding after them.
        if head.startswith(b"ID3"):
            start += 10 + sum(byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=False))
        elif head.startswith(bytes(4)):
            start += len(head) - len(head.lstrip(b"\0"))
        else:
            break
        head = _read_at(file, start)
    layer_three = int.from_bytes(head[:2]) & 0xFFE6 == 0xFFE2
    return _inspect_mp3(head[:64], start, size - start) if layer_three else Advice()


def _inspect_mp3(head: bytes, start: int, size: int) -> Advice:
    """soundfile stops at the length that the first frame states, or else at a guess."""
    options = "-f", "mp3", "-skip_initial_bytes", str(start)
    tag = max(head.find(b"Xing"), head.find(b"Info"))
    if tag < 0:
        return Advice(options, delay=_USUAL_MP3_DELAY)
    if int.from_bytes(head[tag + 4 : tag + 8]) & 3 != 3:
        return Advice(options)
    surplus = size - int.from_bytes(head[tag + 12 : tag + 16])
    if 0 <= surplus <= _SMALL_TAG_BYTES:
        return Advice(options, whole_mp3=True)
    return Advice(options, cut_off=surplus < -_SMALL_TAG_BYTES and surplus != -start)


def _inspect_wav(file: BinaryIO, head: bytes, size: int) -> Advice:
    """A recorder that crashed, or passed 4 GiB, leaves sound beyond the length in the header."""
    stated = 8 + int.from_bytes(head[4:8], "little")
    if size - stated > _SMALL_TAG_BYTES and not re.match(rb"(?i)\0?(ID3|APET|LIST)", _read_at(file, stated)):
        return Advice(("-ignore_length", "1"))
    layout, data = head.find(b"fmt "), head.find(b"data") + 8
    if not 0 < layout <= len(head) - _WAV_FORMAT.size:
        return Advice()
    tag, channels, frame_bytes, bits, valid_bits = _WAV_FORMAT.unpack_from(head, layout)
    if frame_bytes == 4 * channels and (valid_bits if tag == 0xFFFE else bits) == 24:
        words = _read_at(file, data + max(size - data - _PROBE_BYTES, 0) // 8 * 4)
        if any(words[::4]) and set(words[3::4]) <= {0, 255}:
            return Advice(("-c:a", "pcm_s32le"), low_aligned=True)
    return Advice()


def _inspect_ogg(file: BinaryIO, size: int) -> Advice:
    """soundfile reads only the first of chained streams. A whole file ends on a page that is marked last."""
    later = range(1, size, _PROBE_BYTES - len(_OGG_FIRST_PAGE))
    chained = any(_OGG_FIRST_PAGE in _read_at(file, position) for position in later)
    tail = _read_at(file, max(size - _PROBE_BYTES, 0))
    page = tail[tail.rfind(_OGG_PAGE) :]
    ended = len(page) > 26 and page[5] & 4 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    return Advice(() if chained else None, cut_off=not ended)


def _read_at(file: BinaryIO, position: int) -> bytes:
    file.seek(position)
    return file.read(_PROBE_BYTES)
