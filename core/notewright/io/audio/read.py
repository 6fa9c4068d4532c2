"""Recordings as streams or arrays: through soundfile, or ffmpeg where that cannot read them whole."""

import logging
import math
import os
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from notewright.arrays import Array
from notewright.data import Audio
from notewright.errors import InputError, UsageError
from notewright.io.audio.blocks import (
    BLOCK_SAMPLES,
    CUT_OFF,
    DAMAGED,
    AudioStream,
    finite,
    no_such_track,
    skip,
)
from notewright.io.audio.convert import conform
from notewright.io.audio.headers import Advice, inspect
from notewright.io.files import check_track, open_input

LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
MOST_CHANNELS = 64
MOST_PARTS = 1000
LONGEST_HOURS = 24

_LEAST_JOINED_RATE = 44100  # or a narrow first part would take the treble from the others

_log = logging.getLogger(__name__)


def read_audio(
    path: str | os.PathLike[str],
    rate: int | None = None,
    channels: int | None = None,
    start: float = 0.0,
    end: float | None = None,
    track: int | None = None,
) -> Audio:
    """A recording, or its seconds `[start, end)`, in memory. `rate` and `channels` default to the file's."""
    with open_audio(path, start, end, track) as stream:
        rate, channels = rate or stream.rate, channels or stream.channels
        blocks = conform(stream.blocks, stream.rate, rate, channels)
        return Audio(np.concatenate([np.zeros((0, channels), np.float32), *blocks]), rate)


@contextmanager
def open_audio(
    path: str | os.PathLike[str], start: float = 0.0, end: float | None = None, track: int | None = None
) -> Iterator[AudioStream]:
    """The seconds `[start, end)` of a local file, whose content alone decides its format.

    `track` counts the audio tracks from 1. A damaged or cut-off file gives what can be read, with a
    warning when the blocks run out.
    """
    path = Path(path)
    if not 0 <= start < math.inf:
        raise UsageError(f"The start is {start:g} s. Give a time of 0 or more.")
    if end is not None and not end > start:
        raise UsageError(f"The end, {end:g} s, is not after the start, {start:g} s. Give a later end.")
    check_track(track)
    faults: list[str] = []
    with ExitStack() as stack:
        stream = _decode(path, start, track, faults, stack)
        _check_limits(path, stream)
        last = math.inf if end is None else end
        duration = None if stream.duration is None else max(min(stream.duration, last) - start, 0)
        yield replace(stream, blocks=_passage(path, stream, start, last, faults), duration=duration)


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Or soundfile seeks after every read, which corrupts MP3 samples."""
        return False


def _decode(path: Path, start: float, track: int | None, faults: list[str], stack: ExitStack) -> AudioStream:
    """The stream from `start` on, with the duration of the whole file."""
    with open_input(path) as file:
        if file.read(4) == b"MThd":
            raise InputError(f"{path}: is a MIDI file, not a recording. Use 'engine convert' for it.")
        first, *later = islice(inspect(file), MOST_PARTS + 1)
    if len(later) == MOST_PARTS:
        raise InputError(f"{path}: is joined from more than the limit of {MOST_PARTS:,} parts. Split it.")
    if any(part.cut_off for part in (first, *later)):
        faults.append(CUT_OFF)
    if (sound := _open_with_soundfile(path, first, stack)) is not None:
        if track and track > 1:
            raise no_such_track(path, track)
        if _ends_early(sound):
            faults.append(CUT_OFF)
        blocks = _soundfile_blocks(sound, round(start * sound.samplerate), path, faults)
        blocks = blocks if sound.subtype.startswith("PCM") else finite(blocks, path)
        return AudioStream(sound.samplerate, sound.channels, blocks, sound.frames / sound.samplerate)
    stream = stack.enter_context(_open_part(path, first, track, faults))
    if later:
        rate = max(stream.rate, _LEAST_JOINED_RATE)
        joined = stack.enter_context(closing(_joined(stream, rate, path, later, track, faults)))
        stream = AudioStream(rate, stream.channels, joined)
    return replace(stream, blocks=skip(stream.blocks, round(start * stream.rate)))


@contextmanager
def _open_part(path: Path, advice: Advice, track: int | None, faults: list[str]) -> Iterator[AudioStream]:
    from notewright.io.audio.ffmpeg import open_with_ffmpeg

    with open_with_ffmpeg(path, faults, advice, track) as stream:
        _check_limits(path, stream)
        blocks = finite(skip(stream.blocks, advice.delay), path)
        if advice.low_aligned:
            blocks = (np.where(block < 2**-8, block, block - 2**-7) * 2**8 for block in blocks)
        yield replace(stream, blocks=blocks)


def _joined(
    first: AudioStream, rate: int, path: Path, later: Sequence[Advice], track: int | None, faults: list[str]
) -> Generator[Array, None, None]:
    """All the parts at `rate`, with the channels of the first."""
    yield from conform(first.blocks, first.rate, rate)
    for advice in later:
        try:
            with _open_part(path, advice, track, faults) as part:
                yield from conform(part.blocks, part.rate, rate, first.channels)
        except InputError:
            faults.append(DAMAGED)


def _open_with_soundfile(path: Path, advice: Advice, stack: ExitStack) -> _Sequential | None:
    """Opened by descriptor, so that the name plays no part. `None` unless it knows the true length."""
    if advice.ffmpeg is not None and not advice.whole_mp3:
        return None
    # On Windows, libsndfile cannot close a descriptor of Python's.
    file = stack.enter_context(path.open("rb", buffering=0))
    try:
        sound: _Sequential = stack.enter_context(_Sequential(file.fileno(), closefd=False))
    except soundfile.SoundFileError:
        return None
    known = 0 < sound.frames < 1 << 62 and (advice.whole_mp3 or not sound.subtype.startswith("MPEG"))
    return sound if known else None


def _ends_early(sound: _Sequential) -> bool:
    """libsndfile shortens a header's length to fit the file, and says so in its log alone."""
    sizes = re.findall(
        r"(?m)^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)", sound.extra_info
    )
    return any(int(stated) > int(present) + 8 and not _open_ended(int(stated)) for stated, present in sizes)


def _open_ended(size: int) -> bool:
    """A program that writes to a pipe states about the largest size there is."""
    return size >> 24 in (0x7F, 0xFF) or size == 1 << 31


def _soundfile_blocks(sound: _Sequential, first: int, path: Path, faults: list[str]) -> Iterator[Array]:
    """The samples from `first` on. ffmpeg takes over where soundfile gives up before the stated end."""
    position = 0
    # Reading integers, and scaling them here, is several times faster.
    short = sound.subtype == "PCM_16"
    try:
        if first and sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):  # Lossy codecs seek inexactly.
            position = sound.seek(min(first, sound.frames))
        while len(block := sound.read(BLOCK_SAMPLES, "int16" if short else "float32", always_2d=True)):
            block, position = block[max(first - position, 0) :], position + len(block)
            if len(block):
                yield np.multiply(block, np.float32(2**-15)) if short else block
    except soundfile.SoundFileError:
        faults.append(DAMAGED)
    if position < sound.frames:
        faults.append(DAMAGED)
    if position < sound.frames and sound.format != "OGG":  # There soundfile itself reads on after a gap.
        with _open_part(path, Advice(), None, faults) as rest:
            blocks = conform(rest.blocks, rest.rate, sound.samplerate, sound.channels)
            yield from skip(blocks, max(position, first))


def _check_limits(path: Path, stream: AudioStream) -> None:
    if not LOWEST_RATE <= stream.rate <= HIGHEST_RATE:
        limits = f"{LOWEST_RATE} to {HIGHEST_RATE} Hz"
        raise InputError(f"{path}: its sample rate, {stream.rate} Hz, is outside {limits}. Resample it.")
    if stream.channels > MOST_CHANNELS:
        raise InputError(
            f"{path}: has {stream.channels} channels; the limit is {MOST_CHANNELS}. Mix it down."
        )
    _check_length(path, stream.duration or 0)


def _check_length(path: Path, seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise InputError(f"{path}: is longer than the limit of {LONGEST_HOURS} hours. Split it.")


def _passage(path: Path, stream: AudioStream, start: float, end: float, faults: list[str]) -> Iterator[Array]:
    """Stops a stream that begins at `start` at `end`, and tells the user what was missing."""
    wanted = np.rint(end * stream.rate) - round(start * stream.rate)
    count = 0
    for block in stream.blocks:
        if count + len(block) >= wanted:
            yield block[: int(wanted) - count]
            return
        count += len(block)
        _check_length(path, count / stream.rate)
        yield block
    if not count and start:
        length = "" if stream.duration is None or faults else f", at {stream.duration:.1f} s"
        raise InputError(f"{path}: ends before the start of {start:g} s{length}. Give an earlier start.")
    if not count:
        raise InputError(f"{path}: holds no sound that can be read. Record or export it again.")
    reached = start + count / stream.rate
    if faults:
        caution = " Notes after a gap may come early." if faults[0] == DAMAGED else ""
        _log.warning("%s: is %s. Using the %.1f s that can be read.%s", path, faults[0], reached, caution)
    elif reached + 0.1 < end < math.inf:
        _log.warning("%s: ends at %.1f s, before the end of %g s that was asked for.", path, reached, end)
