"""Where the parts of a joined file begin: chained Ogg streams, or MP3 or AAC files laid end to end.

Decoders stop at such a join, or go on at the first part's rate, so each part is decoded alone.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

PROBE_BYTES = 1 << 16
OGG_PAGE, OGG_FIRST_PAGE = b"OggS\0", b"OggS\0\2"
XING = re.compile(rb"Xing|Info")

_HEAD_BYTES = 64
_MOST_TAGS = 8
_MP3_KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_MP3_RATES = {3: (44100, 48000, 32000, 0), 2: (22050, 24000, 16000, 0), 0: (11025, 12000, 8000, 0)}


class _Frame(NamedTuple):
    """`layout` stands for the codec, the rate and the channels."""

    size: int
    layout: tuple[object, ...]


def read_at(file: BinaryIO, position: int, count: int = PROBE_BYTES) -> bytes:
    file.seek(position)
    return file.read(count)


def after_tags(file: BinaryIO, position: int) -> int:
    """Taggers leave several tags, and padding after them."""
    for _ in range(_MOST_TAGS):
        head = read_at(file, position, _HEAD_BYTES)
        if head.startswith(b"ID3"):
            position += 10 + sum(
                byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=False)
            )
        elif head.startswith(b"TAG"):
            position += 128
        elif head.startswith(b"APETAGEX"):
            position += 32 + int.from_bytes(head[12:16], "little")
        elif head.startswith(bytes(4)):
            position += len(padding := read_at(file, position)) - len(padding.lstrip(b"\0"))
        else:
            break
    return position


def ogg_page_size(page: bytes) -> int:
    """In bytes, from its start."""
    return 27 + page[26] + sum(page[27 : 27 + page[26]]) if len(page) > 26 else 27


def ogg_parts(file: BinaryIO, size: int) -> Iterator[tuple[int, int]]:
    """The bytes `[start, stop)` of each link of the chain. Streams that play together begin together."""
    start = expected = 0
    step = PROBE_BYTES - len(OGG_FIRST_PAGE) + 1
    for position in range(0, size, step):
        for found in re.finditer(OGG_FIRST_PAGE, read_at(file, position)):
            if (page := position + found.start()) > expected:
                yield start, page
                start = page
            expected = page + ogg_page_size(read_at(file, page, 27 + 255))
    yield start, size


def mpeg_parts(file: BinaryIO, start: int, size: int) -> Iterator[tuple[int, int]]:
    """The bytes `[start, stop)` of each part, without the tags between. The last holds any damage."""
    position, layout = start, None
    while position < size:
        head = read_at(file, first := position, _HEAD_BYTES)
        if not (frame := _frame(head)):
            head = read_at(file, first := after_tags(file, position), _HEAD_BYTES)
            if not (frame := _frame(head)):
                break
        # Tags also stand within one AAC stream, where the decoder passes over them.
        new_mp3 = is_mp3(head) and (first > position or XING.search(head))
        if layout and (frame.layout != layout or new_mp3) and _frame(read_at(file, first + frame.size, 8)):
            yield start, position
            start = first
        position, layout = first + frame.size, frame.layout
    yield start, size


def is_mp3(head: bytes) -> bool:
    return int.from_bytes(head[:2]) & 0xFFE6 == 0xFFE2


def is_aac(head: bytes) -> bool:
    return int.from_bytes(head[:2]) & 0xFFF6 == 0xFFF0


def _frame(head: bytes) -> _Frame | None:
    """From the header of an MP3 or ADTS frame; None if it is neither."""
    if len(head) < 7:
        return None
    if is_aac(head):
        size = int.from_bytes(head[3:6]) >> 5 & 0x1FFF
        return _Frame(size, ("aac", head[2] & 0xFD, head[3] >> 6)) if size >= 7 else None
    version = head[1] >> 3 & 3
    if not is_mp3(head) or version not in _MP3_RATES:
        return None
    kilobits, rate = _MP3_KILOBITS[version == 3][head[2] >> 4], _MP3_RATES[version][head[2] >> 2 & 3]
    if not kilobits or not rate:
        return None
    size = (144_000 if version == 3 else 72_000) * kilobits // rate + (head[2] >> 1 & 1)
    return _Frame(size, ("mp3", rate, head[3] >> 6 == 3))
