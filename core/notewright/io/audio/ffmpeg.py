"""What soundfile cannot read: audioread, running the ffmpeg that imageio-ffmpeg ships."""

import logging
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, takewhile
from pathlib import Path
from queue import Empty, Queue
from subprocess import DEVNULL, PIPE, TimeoutExpired, run
from typing import NamedTuple

import numpy as np
from audioread import ffdec
from imageio_ffmpeg import get_ffmpeg_exe

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.audio.blocks import BLOCK_SAMPLES, DAMAGED, AudioStream, no_such_track, silence
from notewright.io.audio.headers import Advice

# Containers that hold their own sound. Playlists and scripts, which name other files or hosts, are left out.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
_START = (
    "-nostdin -nostats -hide_banner -v level+info "
    f"-protocol_whitelist file,subfile -format_whitelist {_CONTAINERS}"
)
# With `async`, silence fills the place of damaged packets, so later notes keep their times.
_OUTPUT = "-vn -sn -dn -map_metadata -1 -af aresample=async=1 -c:a pcm_f32be -flush_packets 0 -f au -"
# The picture is read too, since in some containers the clock starts with the first stream that is in use.
_FIRST_PACKET = "-vn -sn -dn -frames:a 1 -f framecrc - -map 0:V? -c copy -frames:v 1 -f null -"
_TIMESTAMP = re.compile(rb"(?ms)^#tb 0: (\d+)/(\d+)\s.*?^0, *-?\d+, *(\d+),")
_STREAM = re.compile(r"(?m)^\[info\]   Stream #0:(\d+)(?:\[\w+\])?(?:\((\w+)\))?: (\w+): (\w+)(.*)")
_TITLE = re.compile(r"(?m)^\[info\] {7}(?:title|name) *: (.*?)\s*$")
_MAPPING = b"[info] Stream mapping:"
_MAPPED = re.compile(rb"Stream #0:(\d+) ->")
_AU_HEADER = struct.Struct(">4sIIIII")
_PATIENCE_SECONDS = 120
_INTERRUPTED = 255
_DURATION = re.compile(rb"(?m)^\[info\]   Duration: (\d+):(\d+):(\d+\.\d+),")
_DAMAGE = re.compile(rb"(?m)^(?!\[au )(?:\[[^]]*\] )*(?:\[error\]|\[fatal\]|\[warning\] Packet corrupt)")
_CAUSES = {
    b"moov atom not found": "the recording is unfinished or cut off, and has no index. Copy it again.",
    b"not on whitelist": "it is not a recording in a known format. Convert it to WAV or FLAC.",
    b"": "it is not audio, or it is damaged. Export it again.",
}
_log = logging.getLogger(__name__)


class _Stream(NamedTuple):
    """One of a container's streams, as ffmpeg lists it."""

    number: int
    is_audio: bool
    description: str


class _Decoder(ffdec.FFmpegAudioFile):  # type: ignore[misc]
    """audioread's reader, started differently.

    Its own start lets the input name other files, decodes ahead without bound, rounds to 16 bits and guesses
    the channels from ffmpeg's log. Here the samples come as floats in Sun's format, whose header is exact.
    """

    def __init__(self, source: list[str]) -> None:
        arguments = [*source, *_OUTPUT.split()]
        self.proc = ffdec.popen_multiple(
            [get_ffmpeg_exe()],
            arguments,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            creationflags=ffdec.PROC_FLAGS,
        )
        opening: Iterator[bytes] = takewhile(lambda line: not line.startswith(_MAPPING), self.proc.stderr)
        self.opening = b"".join(opening)
        self.mapping = self.proc.stderr.readline()
        self.stderr_reader = ffdec.QueueReaderThread(self.proc.stderr)
        self.stderr_reader.start()
        header = self.proc.stdout.read(_AU_HEADER.size).ljust(_AU_HEADER.size, b"\0")
        _, offset, _, _, self.samplerate, self.channels = _AU_HEADER.unpack(header)
        self.proc.stdout.read(max(offset - _AU_HEADER.size, 0))
        self.stdout_reader = ffdec.QueueReaderThread(self.proc.stdout, BLOCK_SAMPLES * 4 * self.channels)
        self.stdout_reader.queue = Queue(maxsize=4)
        self.stdout_reader.start()

    @property
    def duration(self) -> float | None:
        """Seconds, if the file states them."""
        stated = b"Estimating duration" not in self.opening and _DURATION.search(self.opening)
        return 3600 * int(stated[1]) + 60 * int(stated[2]) + float(stated[3]) if stated else None

    @property
    def streams(self) -> list[_Stream]:
        text = self.opening.decode(errors="replace")
        found = list(_STREAM.finditer(text))
        streams = []
        for match, end in zip(found, [*(one.start() for one in found[1:]), len(text)], strict=False):
            number, language, kind, codec, details = match.groups("")
            titles = [f"'{title}'" for title in _TITLE.findall(text, match.end(), end)[:1]]
            channels = re.findall(r" Hz, ([^,]+)", details)
            facts = [*titles, language.replace("und", ""), codec, *channels]
            streams.append(_Stream(int(number), kind == "Audio", ", ".join(filter(None, facts))))
        return streams

    def log(self) -> bytes:
        """All that ffmpeg had to say, once it has ended."""
        self.proc.wait()
        self.stderr_reader.join()
        return b"".join([self.opening, *self.stderr_reader.queue.queue])

    def close(self) -> None:
        if hasattr(self, "stdout_reader"):
            self.proc.kill()
            while self.stdout_reader.is_alive():  # It may be waiting for room in the queue.
                with suppress(Empty):
                    self.stdout_reader.queue.get(timeout=0.001)
        super().close()


@contextmanager
def open_with_ffmpeg(
    path: Path, faults: list[str], advice: Advice, track: int | None = None
) -> Iterator[AudioStream]:
    """`track` counts the audio tracks from 1. Damage is added to `faults` when the blocks run out."""
    part = "subfile,,start,{},end,{},,:".format(*advice.span) if advice.span else ""
    source = [*_START.split(), *(advice.ffmpeg or ()), "-i", f"{part}file:{path.absolute()}"]
    source += ["-map", f"0:a:{track - 1}"] if track else []
    try:
        decoder = _Decoder(source)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path}: needs ffmpeg, which will not run. Install it, or use WAV.") from error
    with decoder:
        streams = decoder.streams
        tracks = [stream for stream in streams if stream.is_audio]
        if streams and not tracks:
            raise InputError(f"{path}: it has no sound track. Choose a file with sound.")
        if track and 0 < len(tracks) < track:
            raise no_such_track(path, track, f"these: {_listed(tracks)}")
        if not decoder.channels:
            log = decoder.log()
            raise InputError(f"{path}: {next(cause for sign, cause in _CAUSES.items() if sign in log)}")
        if len(tracks) > 1 and not track and (mapped := _MAPPED.search(decoder.mapping)):
            used = sum(stream.number <= int(mapped[1]) for stream in tracks)
            message = "%s: has %d audio tracks: %s. Track %d is used; --track N picks another."
            _log.warning(message, path, len(tracks), _listed(tracks), used)
        late = round(_start_seconds(source, path) * decoder.samplerate) if len(streams) > 1 else 0
        blocks = chain(silence(late, decoder.channels), _blocks(decoder, path, faults))
        yield AudioStream(decoder.samplerate, decoder.channels, blocks, decoder.duration)


def _listed(tracks: list[_Stream]) -> str:
    return ", ".join(f"{number} ({track.description})" for number, track in enumerate(tracks, 1))


def _start_seconds(source: list[str], path: Path) -> float:
    """When the sound begins on the container's clock. ffmpeg's own padding repeats at each change of rate."""
    try:
        done = run(
            [get_ffmpeg_exe(), *source, *_FIRST_PACKET.split()],
            stdin=DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            creationflags=ffdec.PROC_FLAGS,
        )
    except TimeoutExpired as error:
        raise _stalled(path) from error
    found = _TIMESTAMP.search(done.stdout)
    return int(found[3]) * int(found[1]) / int(found[2]) if found else 0.0


def _stalled(path: Path) -> InputError:
    return InputError(f"{path}: decoding has stalled. Check the file and its disk.")


def _blocks(decoder: _Decoder, path: Path, faults: list[str]) -> Iterator[Array]:
    try:
        for content in decoder.read_data(timeout=_PATIENCE_SECONDS):
            whole = len(content) // (4 * decoder.channels) * decoder.channels
            yield np.frombuffer(content, ">f4", whole).astype(np.float32).reshape(-1, decoder.channels)
    except ffdec.ReadTimeoutError as error:
        raise _stalled(path) from error
    log = decoder.log()
    if decoder.proc.returncode < 0 or decoder.proc.returncode == _INTERRUPTED:
        raise InputError(f"{path}: its decoder was stopped from outside. Try again.")
    if decoder.proc.returncode or _DAMAGE.search(log):
        faults.append(DAMAGED)
