"""The commands that turn files into other files: `transcribe` and `convert`."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from notewright.batch.cluster import spread
from notewright.batch.destinations import Destination, Plan, Task, plan
from notewright.batch.jobs import Conversion, Job, Outcome, Transcription
from notewright.cli import arguments as shared
from notewright.cli.terminal import one_line, show, show_error
from notewright.errors import UsageError
from notewright.io.files import find_midi_files, find_recordings
from notewright.io.formats import Formats
from notewright.performance import Source
from notewright.registry import Registry
from notewright.workers import cores

_DEFAULT_MODEL = "piano"
_MOST_FILES_IN_FLIGHT = 16
_SKIPPED = "%s: exists, and is skipped. Add --force to replace it."
_log = logging.getLogger(__name__)


def transcribe(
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
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    key: shared.KeyName = None,
    grid: shared.BarGrid = None,
    quantise: shared.Quantise = False,
    hands: shared.Hands = False,
    sustain: shared.Sustain = False,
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
    options = _options(tempo, meter, key, grid, quantise, hands, sustain, settings)
    registry = Registry()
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
    if work.tasks:
        job.transcriber()  # A wrong model or setting is one error, not one for each file.
    # A short clip is one chunk, so each core needs a file of its own, and one more is being read or written.
    _carry_out(job, work, cluster, min(cores() + 1, _MOST_FILES_IN_FLIGHT))


def convert(
    midi: Annotated[list[str], typer.Argument(metavar="MIDI", help="MIDI files, or folders of them.")],
    output: shared.Output = None,
    formats: shared.Format = None,
    force: shared.Force = False,
    tracks: Annotated[
        list[int] | None,
        typer.Option(
            "--track", metavar="N", min=1, help="A track to take in place of the pianos. Repeatable."
        ),
    ] = None,
    invert_pedal: Annotated[
        bool, typer.Option("--invert-pedal", help="Turn over a sustain pedal that is down at rest.")
    ] = False,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    key: shared.KeyName = None,
    grid: shared.BarGrid = None,
    quantise: shared.Quantise = False,
    hands: shared.Hands = False,
    sustain: shared.Sustain = False,
    settings: shared.WriterOptions = None,
) -> None:
    """Turn MIDI performances into scores and other formats."""
    if output is None and not formats:
        raise UsageError("Say what to write: -o FILE, or --format NAMES.")
    options = _options(tempo, meter, key, grid, quantise, hands, sustain, settings)
    registry = Registry()
    destination = _destination(output, formats, registry)
    writers = Formats(destination.formats, options, registry, {"grid": True})
    job = Conversion(writers, force, tuple(tracks or ()), invert_pedal)
    _carry_out(job, _plan(midi, find_midi_files, destination, writers, force))


def _options(
    tempo: float | None,
    meter: str | None,
    key: str | None,
    grid: bool | None,
    quantise: bool,
    hands: bool,
    sustain: bool,
    settings: Sequence[str] | None,
) -> Mapping[str, Any]:
    """Those that the user gave, under the names that writers and analysers have for them."""
    flags = {"quantise": quantise, "split_hands": hands, "sustain": sustain}
    values = {"tempo": tempo, "meter": meter, "key": key, "grid": grid}
    options = {name: value for name, value in values.items() if value is not None}
    options |= {name: True for name, given in flags.items() if given}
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
    tasks = [task.absolute() for task in work.tasks] if cluster else work.tasks
    with closing(spread(job, tasks, cluster, threads=threads)) as results:
        for done, (task, result) in enumerate(results, 1):
            if isinstance(result, Outcome):
                _announce(task, result, f"[{done}/{len(tasks)}] " if len(tasks) > 1 else "")
            for error in result.errors if isinstance(result, Outcome) else [result]:
                failures += 1
                show_error(error, about=task.source)
    if failures:
        raise typer.Exit(1)


def _announce(task: Task, outcome: Outcome, counter: str) -> None:
    found = {0: "no notes were found", 1: "1 note"}.get(outcome.notes, f"{outcome.notes:,} notes")
    if outcome.notes and outcome.source.tuning:
        found += f"; the tuning, {_tuning_range(outcome.source)}, was corrected"
    if outcome.source.gain_control_undone:
        found += "; an automatic gain control was undone (--keep-gain leaves it)"
    _log.info("%s%s: %s.", counter, task.source, found)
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
