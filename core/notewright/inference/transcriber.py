"""Audio to a performance, in flat memory and on all cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from notewright.arrays import Array
from notewright.components import Decoder, Extractor
from notewright.errors import OutputError, UsageError
from notewright.examples import Audio
from notewright.inference.chunks import Chunk, cut_chunks, decode_stream
from notewright.inference.folder import ModelFolder
from notewright.inference.lead_in import with_lead_in, without_lead_in
from notewright.inference.level import Survey, survey
from notewright.inference.runtime import Runtime, load_network
from notewright.inference.sources import as_blocks, check_rate, open_source
from notewright.io.audio import conform, regroup
from notewright.performance import Performance, Source
from notewright.progress import progress_bar
from notewright.registry import Registry
from notewright.workers import cores, map_ahead, use_one_blas_thread

DEFAULT_MODEL = "piano"
MOST_CENTS = 200
_IN_TUNE_CENTS = 10  # the shipped models lose nothing this close to A440, so it is not worth resampling
_STREAM_SURVEY_SECONDS, _STREAM_HELD_SECONDS = 30, 300
_LONG_SECONDS = 60  # worth a progress bar, and a thread for decoding
_SPOOL_BYTES, _SPOOL_READ_SAMPLES = 8 << 20, 1 << 16


class Transcriber:
    """A loaded model. Threads may share it.

    model: a pretrained model's name, a model folder or a run's folder.
    sensitivity: from 0, for few false notes, to 1, for few missed ones.
    tuning_cents: how far the piano is above A440; by default this is estimated for each recording.
    threads: by default, one for each core.
    runtime: `float` passes over a model's 8-bit graph, and `keras` over both its graphs.
    chunk_frames: how many frames the network gives at once. It changes memory and delay, not the notes.
    """

    def __init__(
        self,
        model: str | PathLike[str] = DEFAULT_MODEL,
        *,
        sensitivity: float = 0.5,
        tuning_cents: float | None = None,
        threads: int | None = None,
        runtime: Runtime = "fastest",
        chunk_frames: int = 640,
        registry: Registry | None = None,
    ) -> None:
        if not 0 <= sensitivity <= 1:
            raise UsageError(f"The sensitivity is {sensitivity:g}. Give a number from 0 to 1.")
        if not abs(tuning_cents or 0) <= MOST_CENTS:
            raise UsageError(f"The tuning is {tuning_cents:g} cents. Give at most {MOST_CENTS} either way.")
        if chunk_frames < 1 or (threads is not None and threads < 1):
            raise UsageError("threads and chunk_frames must be 1 or more.")
        folder = ModelFolder.open(model, registry or Registry())
        decoder: Decoder = folder.component("decoder")
        self._extractor: Extractor = folder.component("extractor")
        self._decode = partial(decoder, sensitivity=sensitivity)
        self._finish: Callable[[Performance], Performance] = getattr(decoder, "finish", lambda whole: whole)
        self._network = load_network(folder, runtime)
        self._rate, self._channels = self._extractor.grid.rate, folder.shapes.audio_channels
        self._chunk_frames, self._margin = chunk_frames, folder.reach + self._extractor.reach
        self._tuning_cents = tuning_cents
        self._threads = threads or cores()
        self._pool = ThreadPoolExecutor(self._threads)
        use_one_blas_thread()

    def transcribe(
        self,
        audio: str | PathLike[str] | Audio | Array,
        *,
        rate: float | None = None,
        start: float = 0.0,
        end: float | None = None,
    ) -> Performance:
        """The seconds `[start, end)` of a file, or of `[samples]` or `[samples, channels]` at `rate` hertz.

        Times in the result count from `start`.
        """
        path = Path(audio) if isinstance(audio, str | PathLike) else None
        # The level and the tuning need a pass of their own. Spooling it saves decoding the file twice.
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            with open_source(audio, rate, start, end) as stream:
                long = stream.duration is None or stream.duration > _LONG_SECONDS
                decoded = _read_ahead(stream.blocks) if long and self._threads > 1 else stream.blocks
                blocks = conform(decoded, stream.rate, self._rate, self._channels)
                found = self._settle(survey(_spooled(blocks, spool), self._rate))
            samples = spool.tell() // (4 * self._channels)
            quiet = samples < _LONG_SECONDS * self._rate
            with progress_bar(path.name if path else "audio", samples, hidden=quiet) as advance:
                performance = Performance.join(self._parts(self._replay(spool, advance), found))
        source = Source(path.stem if path else "", path, start, end, found.cents or None)
        return replace(self._finish(performance), source=source)

    def stream(
        self, blocks: Iterable[Array], rate: float, *, level: float | None = None
    ) -> Iterator[Performance]:
        """Takes blocks of `[samples]` or `[samples, channels]` and yields finished notes and pedal presses.

        Times count from the first block. `level` is the music's root mean square. Unless it and the
        transcriber's `tuning_cents` are both given, the first 30 seconds of sound supply what is missing.
        """
        if level is not None and not level > 0:
            raise UsageError(f"The level is {level:g}. Give the music's root mean square, above 0.")
        conformed = conform(as_blocks(blocks), check_rate(rate), self._rate, self._channels)
        seconds = regroup(conformed, self._rate)
        found, skipped = Survey(), 0
        if level is None or self._tuning_cents is None:
            skipped, opening = _opening(seconds)
            found, seconds = survey(opening, self._rate), chain(opening, seconds)
        if level:
            found = replace(found, rms=level, gain_control=None)
        for part in self._parts(seconds, self._settle(found)):
            if len(part.notes) or len(part.pedal):
                yield part.retimed(shift=skipped)

    def _settle(self, found: Survey) -> Survey:
        """With the tuning that will be corrected."""
        estimate = round(found.cents, 1) if abs(found.cents) > _IN_TUNE_CENTS else 0.0
        return replace(found, cents=estimate if self._tuning_cents is None else self._tuning_cents)

    def _parts(self, blocks: Iterable[Array], found: Survey) -> Iterator[Performance]:
        # The tuning is corrected as on a tape machine, which works for any model; times are put back after.
        speed = 2 ** (-found.cents / 1200)
        level = found.standardise(blocks, self._rate)
        tuned = conform(level, self._rate * speed, self._rate) if found.cents else level
        grid = self._extractor.grid
        lead, opened = with_lead_in(tuned, grid)
        chunks = cut_chunks(opened, grid.hop, self._chunk_frames, self._margin)
        outputs = map_ahead(self._pool, self._predict, chunks, self._threads + 1)
        parts = decode_stream(outputs, grid, self._decode)
        return (without_lead_in(part, lead).retimed(scale=speed) for part in parts)

    def _predict(self, chunk: Chunk) -> dict[str, Array]:
        features = self._extractor(Audio(chunk.samples, self._rate))
        return {name: output[chunk.keep] for name, output in self._network(features.values).items()}

    def _replay(self, spool: IO[bytes], advance: Callable[[float], None]) -> Iterator[Array]:
        spool.seek(0)
        while content := spool.read(_SPOOL_READ_SAMPLES * 4 * self._channels):
            block = np.frombuffer(content, np.float32).reshape(-1, self._channels)
            advance(len(block))
            yield block


def transcribe(
    audio: str | PathLike[str] | Audio | Array,
    rate: float | None = None,
    *,
    start: float = 0.0,
    end: float | None = None,
    **options: Any,
) -> Performance:
    """A file, or samples at `rate` hertz, to a performance. `options` are `Transcriber`'s."""
    return Transcriber(**options).transcribe(audio, rate=rate, start=start, end=end)


def _opening(seconds: Iterator[Array]) -> tuple[int, list[Array]]:
    """How many silent seconds come first, and then those up to where there is enough sound to survey."""
    skipped, sounding, held = 0, 0, list[Array]()
    for second in seconds:
        sounding += bool(second.any())
        if sounding:
            held.append(second)
        else:
            skipped += 1
        if sounding == _STREAM_SURVEY_SECONDS or len(held) == _STREAM_HELD_SECONDS:
            break
    return skipped, held


def _read_ahead(blocks: Iterator[Array]) -> Iterator[Array]:
    """The same blocks, each decoded on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, blocks, None)
            yield block


def _spooled(blocks: Iterable[Array], spool: IO[bytes]) -> Iterator[Array]:
    for block in blocks:
        try:
            spool.write(block.tobytes())
        except OSError as error:
            raise OutputError(
                f"The temporary folder cannot hold the audio: {error.strerror}. Set TMPDIR."
            ) from error
        yield block
