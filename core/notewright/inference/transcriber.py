"""Audio to a performance, in flat memory and on all cores."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, repeat, tee
from os import PathLike
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from notewright.arrays import Array
from notewright.components import Decoder, Extractor
from notewright.data import Audio
from notewright.errors import OutputError, UsageError
from notewright.inference.chunks import Chunk, cut_chunks, decode_stream
from notewright.inference.edges import Extent, with_lead_in
from notewright.inference.level import Piece, Survey, survey
from notewright.inference.sources import as_blocks, check_rate, open_source, read_ahead
from notewright.inference.tuning import Tuning
from notewright.io.audio import conform, regroup
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import Runtime, load_network
from notewright.performance import Performance, Source, Spare
from notewright.registry import Registry
from notewright.registry.abilities import Abilities
from notewright.workers import cores, map_ahead, progress_bar, use_one_blas_thread

DEFAULT_MODEL = "piano"
MOST_CENTS = 200
_HEAVY_CLIPPING = 0.03
_STREAM_SURVEY_SECONDS, _STREAM_HELD_SECONDS = 30, 300
_LONG_SECONDS = 60  # worth a progress bar, and a thread for decoding
_SURVEY_SHARE = 0.3
_SAME_STROKE_SECONDS = 0.04
_SPOOL_BYTES, _SPOOL_READ_SAMPLES = 8 << 20, 1 << 16
_log = logging.getLogger(__name__)


class Transcriber:
    """A loaded model. Threads may share it.

    model: a pretrained model's name, a model folder or a run's folder.
    sensitivity: from 0, for few false notes, to 1, for few missed ones.
    tuning_cents: how far the piano is above A440; by default this is estimated for each recording.
    tuning_hz: the same, as the frequency of its A.
    undo_gain_control: restore the dynamics where a recorder's automatic gain control is found.
    keep_spare: keep the notes that only a higher sensitivity gives, for `edits.set_sensitivity`.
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
        tuning_hz: float | None = None,
        undo_gain_control: bool = True,
        keep_spare: bool = False,
        threads: int | None = None,
        runtime: Runtime = "fastest",
        chunk_frames: int = 640,
        registry: Registry | None = None,
    ) -> None:
        if not 0 <= sensitivity <= 1:
            raise UsageError(f"The sensitivity is {sensitivity:g}. Give a number from 0 to 1.")
        self._tuning_cents = _stated_tuning(tuning_cents, tuning_hz)
        if chunk_frames < 1 or (threads is not None and threads < 1):
            raise UsageError("threads and chunk_frames must be 1 or more.")
        folder = ModelFolder.open(model, registry or Registry())
        decoder: Decoder = folder.component("decoder")
        self._extractor: Extractor = folder.component("extractor")
        self._decoders = [
            partial(decoder, sensitivity=level) for level in (sensitivity, 1.0)[: 1 + keep_spare]
        ]
        abilities = Abilities.of(decoder)
        self._finish = abilities.finish
        self._no_spare = Spare(threshold=abilities.threshold, sensitivity=sensitivity) if keep_spare else None
        self._network = load_network(folder, runtime)
        self._rate, self._channels = self._extractor.grid.rate, folder.shapes.audio_channels
        self._chunk_frames, self._margin = chunk_frames, folder.reach + self._extractor.reach
        self._undo_gain_control = undo_gain_control
        self._threads = threads or cores()
        self._pools: dict[int, ThreadPoolExecutor] = {}
        use_one_blas_thread()

    def transcribe(
        self,
        audio: str | PathLike[str] | Audio | Array,
        *,
        rate: float | None = None,
        start: float = 0.0,
        end: float | None = None,
        track: int | None = None,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Performance:
        """The seconds `[start, end)` of a file, or of `[samples]` or `[samples, channels]` at `rate` hertz.

        Times in the result count from `start`. `track` picks one of a file's audio tracks, from 1.
        `progress` is told the share that is done, and may raise an exception to stop the work.
        """
        path = Path(audio) if isinstance(audio, str | PathLike) else None
        # The level and the tuning need a pass of their own. Spooling it saves decoding the file twice.
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            with open_source(audio, rate, start, end, track) as stream:
                long = stream.duration is None or stream.duration > _LONG_SECONDS
                with read_ahead(stream.blocks, long and self._threads > 1) as decoded:
                    blocks = conform(decoded, stream.rate, self._rate, self._channels)
                    expected = (stream.duration or np.inf) * self._rate
                    blocks = _counted(blocks, lambda done: progress(_SURVEY_SHARE * min(done / expected, 1)))
                    found = self._survey(_spooled(blocks, spool))
            samples = spool.tell() // (4 * self._channels)
            quiet = samples < _LONG_SECONDS * self._rate
            with progress_bar(path.name if path else "audio", samples, hidden=quiet) as advance:
                blocks = _counted(
                    self._replay(spool, advance),
                    lambda done: progress(_SURVEY_SHARE + (1 - _SURVEY_SHARE) * done / samples),
                )
                performance = Performance.join(self._parts(blocks, found))
        _warn(found, path or "audio")
        tuning = found.tuning
        source = Source(
            path.stem if path else "",
            path,
            start,
            end,
            tuning.median(samples / self._rate) or None,
            track,
            tuple(zip(tuning.starts.tolist(), tuning.cents.tolist(), strict=True))
            if tuning.cents.any()
            else (),
            any(piece.gain_control for piece in found.pieces),
        )
        spare = performance.spare or self._no_spare
        if spare:
            spare = replace(spare, notes=spare.notes.apart_from(performance.notes, _SAME_STROKE_SECONDS))
        return replace(self._finish(performance), source=source, spare=spare)

    def stream(
        self, blocks: Iterable[Array], rate: float, *, level: float | None = None
    ) -> Iterator[Performance]:
        """Takes blocks of `[samples]` or `[samples, channels]` and yields finished notes and pedal presses.

        Times count from the first block. `level` is the music's root mean square. Unless it and the
        transcriber's `tuning_cents` are both given, the first 30 seconds of music supply what is missing.
        """
        if level is not None and not level > 0:
            raise UsageError(f"The level is {level:g}. Give the music's root mean square, above 0.")
        conformed = conform(as_blocks(blocks), check_rate(rate), self._rate, self._channels)
        seconds = regroup(conformed, self._rate)
        found, skipped = self._survey([]), 0
        if level is None or self._tuning_cents is None:
            skipped, opening, found = self._opening(seconds)
            seconds = chain(opening, seconds)
            _warn(found, "stream")
        if level:
            found = replace(found, pieces=(Piece(rms=level, offset=found.pieces[0].offset),))
        for part in self._parts(seconds, found):
            if len(part.notes) or len(part.pedal):
                yield replace(part, spare=None).retimed(shift=skipped)

    def _survey(self, blocks: Iterable[Array]) -> Survey:
        """With the tuning that will be corrected."""
        found = survey(blocks, self._rate, undo_gain_control=self._undo_gain_control)
        if self._tuning_cents is None:
            return found
        pieces = tuple(replace(piece, ambiguous=False) for piece in found.pieces)
        return replace(found, pieces=pieces, tuning=Tuning.steady(self._tuning_cents))

    def _opening(self, seconds: Iterator[Array]) -> tuple[int, list[Array], Survey]:
        """How many silent seconds come first, the next up to where there is music, and their survey."""
        skipped, sounding, held = 0, 0, list[Array]()
        for second in seconds:
            sounding += bool(second.any())
            if not sounding:
                skipped += 1
                continue
            held.append(second)
            if len(held) == _STREAM_HELD_SECONDS:
                break
            due = second.any() and sounding % _STREAM_SURVEY_SECONDS == 0
            if due and (found := self._survey(held)).has_notes:
                return skipped, held, found
        return skipped, held, self._survey(held)

    def _parts(self, blocks: Iterable[Array], found: Survey) -> Iterator[Performance]:
        grid, tuning, extent = self._extractor.grid, found.tuning, Extent(self._rate)
        level = extent.measure(found.standardise(blocks, self._rate))
        lead, opened = with_lead_in(iter(tuning.corrected(level, self._rate)), grid)
        chunks = cut_chunks(opened, grid.hop, self._chunk_frames, self._margin)
        # A forked process inherits the pool, but not its threads.
        pool = self._pools.setdefault(os.getpid(), ThreadPoolExecutor(self._threads))
        outputs = map_ahead(pool, self._predict, chunks, self._threads + 1)
        copies = tee(outputs) if self._no_spare else (outputs,)
        streams = map(decode_stream, copies, repeat(grid), self._decoders)
        for decoded in zip(*streams, strict=True):
            part, *heard = (
                extent.trim(one.retimed(shift=-lead).warped(tuning.recorded_seconds)) for one in decoded
            )
            # All that is heard, so far. The notes are taken out of it at the end.
            yield replace(part, spare=self._no_spare and replace(self._no_spare, notes=heard[0].notes))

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
    track: int | None = None,
    **options: Any,
) -> Performance:
    """A file, or samples at `rate` hertz, to a performance. `options` are `Transcriber`'s."""
    return Transcriber(**options).transcribe(audio, rate=rate, start=start, end=end, track=track)


def _stated_tuning(cents: float | None, hz: float | None) -> float | None:
    if hz is not None:
        lowest, highest = (round(440 * 2 ** (sign * MOST_CENTS / 1200)) for sign in (-1, 1))
        if cents is not None:
            raise UsageError("Give tuning_cents or tuning_hz, not both.")
        if not lowest <= hz <= highest:
            raise UsageError(
                f"The tuning is {hz:g} Hz. Give the A above middle C, from {lowest} to {highest}."
            )
        return round(1200 * math.log2(hz / 440), 1)
    if not abs(cents or 0) <= MOST_CENTS:
        raise UsageError(f"The tuning is {cents:g} cents. Give at most {MOST_CENTS} either way.")
    return cents


def _warn(found: Survey, name: object) -> None:
    """Of what may make the notes wrong."""
    for piece in found.pieces:
        if piece.ambiguous:
            other = piece.cents - math.copysign(100, piece.cents)
            _log.warning(
                "%s: the tuning%s lies between two keys, at %+.0f cents. If the notes are a semitone %s, "
                "give --tuning %+.0f%s.",
                name,
                f" from {piece.seconds:.0f} s on" if len(found.pieces) > 1 else "",
                piece.cents,
                "low" if other < 0 else "high",
                other,
                " for that passage alone" * (len(found.pieces) > 1),
            )
    if found.clipped > _HEAVY_CLIPPING:
        _log.warning(
            "%s: is heavily clipped, so notes may be wrong. If you can, record at a lower level.", name
        )


def _counted(blocks: Iterable[Array], report: Callable[[int], None]) -> Iterator[Array]:
    """`report` is told how many samples have passed."""
    done = 0
    for block in blocks:
        done += len(block)
        report(done)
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
