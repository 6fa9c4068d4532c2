"""What soundfile cannot read: audioread, running the ffmpeg that imageio-ffmpeg ships."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue
from subprocess import DEVNULL, PIPE

import numpy as np
from audioread import ffdec
from imageio_ffmpeg import get_ffmpeg_exe

from notewright.arrays import Array
from notewright.errors import InputError
from notewright.io.audio.blocks import BLOCK_SAMPLES, AudioStream

# Containers that hold their own sound. Playlists and scripts, which name other files or hosts, are left out.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
_AU_HEADER = struct.Struct(">4sIIIII")
_PATIENCE_SECONDS = 120
_CAUSES = {
    "moov atom not found": "the recording is unfinished or cut off, and has no index. Copy or export it again.",
    "does not contain any stream": "it has no sound track. Choose a file with sound.",
    "not on whitelist": "it is not a recording in a known format. Convert it to WAV or FLAC.",
}


class _Decoder(ffdec.FFmpegAudioFile):  # type: ignore[misc]
    """audioread's reader, started differently.

    Its own start lets the input name other files, decodes ahead without bound, rounds to 16 bits and guesses
    the channels from ffmpeg's log. Here the samples come as floats in Sun's format, whose header is exact.
    """

    def __init__(self, path: Path, options: tuple[str, ...]) -> None:
        only_this_file = ["-protocol_whitelist", "file", "-format_whitelist", _CONTAINERS]
        source = [*only_this_file, *options, "-i", f"file:{path.absolute()}"]
        sink = ["-vn", "-sn", "-dn", "-map_metadata", "-1", "-c:a", "pcm_f32be", "-f", "au", "-"]
        arguments = ["-nostdin", "-loglevel", "error", *source, "-flush_packets", "0", *sink]
        pipes = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE}
        self.proc = ffdec.popen_multiple(
            [get_ffmpeg_exe()], arguments, creationflags=ffdec.PROC_FLAGS, **pipes
        )
        self.stderr_reader = ffdec.QueueReaderThread(self.proc.stderr)
        self.stderr_reader.start()
        header = self.proc.stdout.read(_AU_HEADER.size).ljust(_AU_HEADER.size, b"\0")
        _, offset, _, _, self.samplerate, self.channels = _AU_HEADER.unpack(header)
        self.proc.stdout.read(max(offset - _AU_HEADER.size, 0))
        self.stdout_reader = ffdec.QueueReaderThread(self.proc.stdout, BLOCK_SAMPLES * 4 * self.channels)
        self.stdout_reader.queue = Queue(maxsize=4)
        self.stdout_reader.start()

    def complaints(self) -> str:
        """Waits for ffmpeg to end. Empty if all went well."""
        status = self.proc.wait()
        self.stderr_reader.join()
        return b"".join(self.stderr_reader.queue.queue).decode(errors="replace") or (
            "failed" if status else ""
        )

    def close(self) -> None:
        if hasattr(self, "stdout_reader"):
            self.proc.kill()
            while self.stdout_reader.is_alive():  # It may be waiting for room in the queue.
                with suppress(Empty):
                    self.stdout_reader.queue.get(timeout=0.001)
        super().close()


@contextmanager
def open_with_ffmpeg(path: Path, faults: list[str], options: tuple[str, ...] = ()) -> Iterator[AudioStream]:
    """`options` go to ffmpeg's demuxer. Damage is added to `faults` when the blocks run out."""
    try:
        decoder = _Decoder(path, options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{path}: needs ffmpeg, which cannot be run. Install it, or convert to WAV."
        ) from error
    with decoder:
        if not decoder.channels:
            complaints = decoder.complaints()
            causes = (cause for sign, cause in _CAUSES.items() if sign in complaints)
            raise InputError(f"{path}: {next(causes, 'it is not audio, or it is damaged. Export it again.')}")
        yield AudioStream(decoder.samplerate, decoder.channels, _blocks(decoder, path, faults))


def _blocks(decoder: _Decoder, path: Path, faults: list[str]) -> Iterator[Array]:
    try:
        for content in decoder.read_data(timeout=_PATIENCE_SECONDS):
            whole = len(content) // (4 * decoder.channels) * decoder.channels
            yield np.frombuffer(content, ">f4", whole).astype(np.float32).reshape(-1, decoder.channels)
    except ffdec.ReadTimeoutError as error:
        raise InputError(f"{path}: decoding has stalled. Check the file and its disk.") from error
    if decoder.complaints():
        faults.append("damaged or cut off")
