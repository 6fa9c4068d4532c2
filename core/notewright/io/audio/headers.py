"""A look at a file before it is decoded, to spot the kinds that soundfile misreads in silence."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from notewright.io.audio import joins
from notewright.io.audio.joins import PROBE_BYTES, read_at

_USUAL_MP3_DELAY = 1105
_SMALL_TAG_BYTES = 512
_XING_FIELD_BYTES = (4, 4, 100, 4)  # frames, bytes, table of contents and quality, each there if its flag is
_STATING_DELAY = (b"LAME", b"Lavf", b"Lavc")
# The PCM or extensible tag, channels, rates, bytes a frame, bits and, if extensible, the valid bits.
_WAV_FORMAT = struct.Struct("<8xHH8xHH2xH")


@dataclass(frozen=True)
class Advice:
    """How to decode a file, or a part of one.

    ffmpeg: its input options, where soundfile may not do.
    span: the bytes `[start, stop)` to give to ffmpeg, if not all.
    delay: how many samples the decoder gives before time zero.
    whole_mp3: an MP3 file that states its length and delay, the only MPEG audio that soundfile reads rightly.
    low_aligned: 24-bit samples lie in the low end of 32-bit words, as ALSA records them.
    """

    ffmpeg: tuple[str, ...] | None = None
    span: tuple[int, int] | None = None
    delay: int = 0
    cut_off: bool = False
    whole_mp3: bool = False
    low_aligned: bool = False


def inspect(file: BinaryIO) -> Iterator[Advice]:
    """For each part of the file. Most have one."""
    size = file.seek(0, os.SEEK_END)
    head, start = read_at(file, 0), joins.after_tags(file, 0)
    frame = read_at(file, start, 8)
    if head.startswith(b"RIFF") and head[8:12] == b"WAVE":
        yield _inspect_wav(file, head, size)
    elif head.startswith(joins.OGG_PAGE):
        yield from (_inspect_ogg(file, *span, size) for span in joins.ogg_parts(file, size))
    elif joins.is_mp3(frame) and (whole := _inspect_mpeg(file, start, size)).whole_mp3:
        yield whole
    elif joins.is_mp3(frame) or joins.is_aac(frame):
        for span in joins.mpeg_parts(file, start, size):
            yield replace(_inspect_mpeg(file, *span), whole_mp3=False)
    else:
        yield Advice()


def _inspect_mpeg(file: BinaryIO, start: int, stop: int) -> Advice:
    """soundfile stops at the length that an MP3's first frame states, or else at a guess."""
    head = read_at(file, start, 256)
    if joins.is_aac(head):
        return Advice(("-f", "aac"), (start, stop))
    advice = Advice(("-f", "mp3"), (start, stop), delay=_USUAL_MP3_DELAY)
    if not (xing := joins.XING.search(head[:64])):
        return advice
    tag = head[xing.end() :]
    flags = int.from_bytes(tag[:4])
    encoder = 4 + sum(size for bit, size in enumerate(_XING_FIELD_BYTES) if flags >> bit & 1)
    if tag.startswith(_STATING_DELAY, encoder):
        advice = replace(advice, delay=0)
    if flags & 3 != 3:
        return advice
    surplus = stop - start - int.from_bytes(tag[8:12])
    if 0 <= surplus <= _SMALL_TAG_BYTES:
        return replace(advice, whole_mp3=not advice.delay)
    return replace(advice, cut_off=surplus < -_SMALL_TAG_BYTES and surplus != -start)


def _inspect_wav(file: BinaryIO, head: bytes, size: int) -> Advice:
    """A recorder that crashed, or passed 4 GiB, leaves sound beyond the length in the header."""
    stated = 8 + int.from_bytes(head[4:8], "little")
    if size - stated > _SMALL_TAG_BYTES and not re.match(rb"(?i)\0?(ID3|APET|LIST)", read_at(file, stated)):
        return Advice(("-ignore_length", "1"))
    layout, data = head.find(b"fmt "), head.find(b"data") + 8
    if not 0 < layout <= len(head) - _WAV_FORMAT.size:
        return Advice()
    tag, channels, frame_bytes, bits, valid_bits = _WAV_FORMAT.unpack_from(head, layout)
    if frame_bytes == 4 * channels and (valid_bits if tag == 0xFFFE else bits) == 24:
        words = read_at(file, data + max(size - data - PROBE_BYTES, 0) // 8 * 4)
        if any(words[::4]) and set(words[3::4]) <= {0, 255}:
            return Advice(("-c:a", "pcm_s32le"), low_aligned=True)
    return Advice()


def _inspect_ogg(file: BinaryIO, start: int, stop: int, size: int) -> Advice:
    """soundfile reads only the first of several streams. A whole one ends on a page that is marked last."""
    tail = read_at(file, first := max(stop - PROBE_BYTES, start), stop - first)
    page = tail[tail.rfind(joins.OGG_PAGE) :]
    cut_off = len(page) < joins.ogg_page_size(page) or not page[5] & 4
    head = read_at(file, start)
    alone = stop - start == size and not head.startswith(joins.OGG_FIRST_PAGE, joins.ogg_page_size(head))
    return Advice(cut_off=cut_off) if alone else Advice(("-f", "ogg"), (start, stop), cut_off=cut_off)
