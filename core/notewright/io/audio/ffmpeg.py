"""What soundfile cannot read: audioread, running the ffmpeg that imageio-ffmpeg ships."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from queue import Empty, Queue
from subprocess import DEVNULL, PIPE

import numpy as np
from audioread import ffdec
from imageio_ffmpeg import get_ffmpeg_exe

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.audio.blocks import BLOCK_SAMPLES, DAMAGED, AudioStream

# Containers that hold their own sound. Playlists and scripts, which name other files or hosts, are left out.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
_START = (
    f"-nostdin -nostats -hide_banner -v level+info -protocol_whitelist file -format_whitelist {_CONTAINERS}"
)
# With `async`, silence fills the place of damaged packets, so later notes keep their times.
_OUTPUT = "-vn -sn -dn -map_metadata -1 -af aresample=async=1 -c:a pcm_f32be -flush_packets 0 -f au -"
_AU_HEADER = struct.Struct(">4sIIIII")
_PATIENCE_SECONDS = 120
_INTERRUPTED = 255
_DURATION = re.compile(rb"(?m)^\[info\]   Duration: (\d+):(\d+):(\d+\.\d+),")
_DAMAGE = re.compile(rb"(?m)^(?!\[au )(?:\[[^]]*\] )*(?:\[error\]|\[fatal\]|\[warning\] Packet corrupt)")
_CAUSES = {
    b"moov atom not found": "the recording is unfinished or cut off, and has no index. Copy it again.",
    b"does not contain any stream": "it has no sound track. Choose a file with sound.",
    b"not on whitelist": "it is not a recording in a known format. Convert it to WAV or FLAC.",
    b"": "it is not audio, or it is damaged. Export it again.",
}


class _Decoder(ffdec.FFmpegAudioFile):  # type: ignore[misc]
    """audioread's reader, started differently.

    Its own start lets the input name other files, decodes ahead without bound, rounds to 16 bits and guesses
    the channels from ffmpeg's log. Here the samples come as floats in Sun's format, whose header is exact.
    """

    def __init__(self, path: Path, options: tuple[str, ...]) -> None:
        arguments = [*_START.split(), *options, "-i", f"file:{path.absolute()}", *_OUTPUT.split()]
        self.proc = ffdec.popen_multiple(
            [get_ffmpeg_exe()],
            arguments,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            creationflags=ffdec.PROC_FLAGS,
        )
        opening: Iterator[bytes] = takewhile(lambda line: b"Stream mapping:" not in line, self.proc.stderr)
        self.opening = b"".join(opening)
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
def open_with_ffmpeg(path: Path, faults: list[str], options: tuple[str, ...] = ()) -> Iterator[AudioStream]:
    """`options` apply to ffmpeg's input. Damage is added to `faults` when the blocks run out."""
    try:
        decoder = _Decoder(path, options)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path}: needs ffmpeg, which will not run. Install it, or use WAV.") from error
    with decoder:
        if not decoder.channels:
            log = decoder.log()
            raise InputError(f"{path}: {next(cause for sign, cause in _CAUSES.items() if sign in log)}")
        blocks = _blocks(decoder, path, faults)
        yield AudioStream(decoder.samplerate, decoder.channels, blocks, decoder.duration)


def _blocks(decoder: _Decoder, path: Path, faults: list[str]) -> Iterator[Array]:
    try:
        for content in decoder.read_data(timeout=_PATIENCE_SECONDS):
            whole = len(content) // (4 * decoder.channels) * decoder.channels
            yield np.frombuffer(content, ">f4", whole).astype(np.float32).reshape(-1, decoder.channels)
    except ffdec.ReadTimeoutError as error:
        raise InputError(f"{path}: decoding has stalled. Check the file and its disk.") from error
    log = decoder.log()
    if decoder.proc.returncode < 0 or decoder.proc.returncode == _INTERRUPTED:
        raise InputError(f"{path}: its decoder was stopped from outside. Try again.")
    if decoder.proc.returncode or _DAMAGE.search(log):
        faults.append(DAMAGED)
