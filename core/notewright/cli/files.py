"""The commands that turn files into other files: `transcribe` and `convert`."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from notewright.batch.cluster import spread
from notewright.batch.destinations import Destination, Plan, Request, find_note_files, plan
from notewright.batch.jobs import Conversion, Job, Outcome, Transcription
from notewright.cli import arguments as shared
from notewright.cli.terminal import one_line, show, show_error
from notewright.components import Kind
from notewright.errors import UsageError
from notewright.io.files import find_recordings
from notewright.io.formats import CONVERTING, Formats
from notewright.performance import Source
from notewright.registry import Registry
from notewright.workers import cores

_DEFAULT_MODEL = "piano"
_MOST_FILES_IN_FLIGHT = 16
_SKIPPED = "%s: exists, and is skipped. Add --force to replace it."
_log = logging.getLogger(__name__)


def transcribe(
    registry: Registry,
    flagged: Mapping[str, Any],
    audio: Annotated[list[str], typer.Argument(metavar="AUDIO", help="Recordings, or folders of them.")],
    output: shared.Output = None,
    formats: shared.Format = None,
    model: Annotated[
        str, typer.Option(metavar="NAME_OR_DIR", help="A pretrained model, or the folder of a run.")
    ] = _DEFAULT_MODEL,
    force: shared.Force = False,
    start: Annotated[str, typer.Option(metavar="TIME", help="Where to begin, as 90 or 1:30.")] = "0",
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Where to stop.")] = None,
    sensitivity: Annotated[
        float, typer.Option(metavar="0..1", help="Higher misses fewer notes; lower gives fewer false ones.")
    ] = 0.5,
    tuning: Annotated[
        str | None,
        typer.Option(
            metavar="CENTS_OR_HZ", help="In place of the estimate: cents from A440, or as in 415Hz."
        ),
    ] = None,
    track: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="One of several audio tracks, from 1.")
    ] = None,
    keep_gain: Annotated[
        bool, typer.Option("--keep-gain", help="Do not undo a recorder's automatic gain control.")
    ] = False,
    settings: shared.WriterOptions = None,
    cluster: shared.Cluster = None,
) -> None:
    """Turn piano recordings into MIDI, scores and other formats."""
    begin, stop = (
        shared.parse_time("--start", start),
        None if end is None else shared.parse_time("--end", end),
    )
    if stop is not None and stop <= begin:
        raise UsageError(f"--end {end}: is not after the start, {start}. Give a later end.")
    stated_tuning = {} if tuning is None else shared.parse_tuning(tuning)
    options = _options(flagged, settings)
    destination = _destination(output, formats, registry)
    writers = Formats(destination.formats, options, registry)
    work = _plan(audio, find_recordings, destination, writers, force)
    if cluster and model not in registry.components("pretrained"):
        model = str(Path(model).expanduser().absolute())
    hearing = {
        "model": model,
        "sensitivity": sensitivity,
        "undo_gain_control": not keep_gain,
        **stated_tuning,
    }
    running = {"threads": 1 if cluster else None, "registry": registry}
    job = Transcription(writers, force, hearing | running, {"start": begin, "end": stop, "track": track})
    if work.requests:
        job.transcriber()  # A wrong model or setting is one error, not one for each file.
    # A short clip is one chunk, so each core needs a file of its own, and one more is being read or written.
    _carry_out(job, work, cluster, min(cores() + 1, _MOST_FILES_IN_FLIGHT))


def convert(
    registry: Registry,
    flagged: Mapping[str, Any],
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="MIDI, JSON, MusicXML or CSV files, or folders of them."),
    ],
    output: shared.Output = None,
    formats: shared.Format = None,
    force: shared.Force = False,
    settings: shared.WriterOptions = None,
) -> None:
    """Turn files of notes into scores and other formats."""
    if output is None and not formats:
        raise UsageError("Say what to write: -o FILE, or --format NAMES.")
    destination = _destination(output, formats, registry)
    chosen = Formats.converting(destination.formats, _options(flagged, settings), registry)
    find = partial(find_note_files, destination=destination, formats=chosen)
    _carry_out(Conversion(chosen, force), _plan(files, find, destination, chosen, force))


FLAG_KINDS: Mapping[Callable[..., None], tuple[Kind, ...]] = {
    transcribe: ("analyser", "writer"),
    convert: CONVERTING,
}
"""Each command, with the kinds of component whose flags it takes."""


def _options(flagged: Mapping[str, Any], settings: Sequence[str] | None) -> Mapping[str, Any]:
    options = dict(flagged)
    if settings:
        from notewright.recipe.layers import read_assignment

        options |= {name: node.unwrapped() for name, node in map(read_assignment, settings)}
    return options


def _destination(output: str | None, formats: Sequence[str] | None, registry: Registry) -> Destination:
    return Destination.parse(output, " ".join(formats or ()).replace(",", " ").split(), registry)


def _plan(
    inputs: Sequence[str],
    find: Callable[[Path], list[Path]],
    where: Destination,
    writers: Formats,
    force: bool,
) -> Plan:
    if "" in inputs:
        raise UsageError("An input's name is empty. Name a file or a folder.")
    work = plan([path for name in inputs for path in shared.parse_paths(name)], find, where, writers, force)
    for path in work.skipped:
        _log.info(_SKIPPED, path)
    for error in work.errors:
        show_error(error)
    return work


def _carry_out(job: Job, work: Plan, cluster: str | None = None, threads: int = 1) -> None:
    failures = len(work.errors)
    requests = [request.absolute() for request in work.requests] if cluster else work.requests
    with closing(spread(job, requests, cluster, threads=threads)) as results:
        for done, (request, result) in enumerate(results, 1):
            if isinstance(result, Outcome):
                counter = f"[{done}/{len(requests)}] " if len(requests) > 1 else ""
                _announce(request, result, counter, isinstance(job, Transcription))
            for error in result.errors if isinstance(result, Outcome) else [result]:
                failures += 1
                show_error(error, about=request.source)
    if failures:
        raise typer.Exit(1)


def _announce(request: Request, outcome: Outcome, counter: str, transcribed: bool) -> None:
    heard = transcribed and outcome.notes
    found = {0: "no notes were found", 1: "1 note"}.get(outcome.notes, f"{outcome.notes:,} notes")
    if heard and outcome.source.tuning:
        found += f"; the tuning, {_tuning_range(outcome.source)}, was corrected"
    if heard and outcome.source.gain_control_undone:
        found += "; an automatic gain control was undone (--keep-gain leaves it)"
    for how in ("stated", "partly stated", "estimated"):
        if names := [name for name, found_how in outcome.findings.items() if found_how == how]:
            found += f"; {how}: {', '.join(names)}"
    _log.info("%s%s: %s.", counter, request.source, found)
    for path in outcome.skipped:
        _log.info(_SKIPPED, path)
    for path in outcome.written:
        show(one_line(path))


def _tuning_range(source: Source) -> str:
    extremes = dict.fromkeys(round(pick(cents for _, cents in source.tuning)) for pick in (min, max))
    words = [
        f"{abs(cents)} cents {'flat' if cents < 0 else 'sharp'}" if abs(cents) > 1 else "A440"
        for cents in extremes
    ]
    return words[0] if len(words) == 1 else f"which moves between {' and '.join(words)}"
