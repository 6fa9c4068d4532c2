"""Measures the beats analyser, and prints a Markdown table. See docs/rhythm.md."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import mir_eval
import numpy as np
import typer

from notewright import Performance, read_midi
from notewright.arrays import Array
from notewright.io.files import find_midi_files
from notewright_plugins.analysers.beats import BeatTracker


@dataclass(frozen=True)
class Annotation:
    """Times in seconds, and the first time signature, where there is one."""

    beats: Array
    downbeats: Array
    meter: str | None


def read_annotation(path: Path) -> Annotation:
    """ASAP's format: lines of a time, the time again, and `b` or `db` with `,METER,FIFTHS` at a change."""
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    times = np.array([float(row[0]) for row in rows])
    kinds, meters = zip(*([*row[2].split(","), ""][:2] for row in rows), strict=True)
    return Annotation(times, times[np.array(kinds) == "db"], next(filter(None, meters), None))


def f_measures(performance: Performance, truth: Annotation, tracker: BeatTracker) -> tuple[float, float]:
    """For beats and downbeats, within 70 ms, over the whole performance."""
    metre = tracker(performance).metre
    assert metre is not None
    measure = mir_eval.beat.f_measure
    return measure(truth.beats, metre.beats), measure(truth.downbeats, metre.downbeats)


def librosa_beats(performances: list[Performance], python: Path) -> list[list[float]]:
    notes = [[one.notes.onset.tolist(), one.notes.velocity.tolist()] for one in performances]
    command = [python, Path(__file__).with_name("librosa_beats.py")]
    result = subprocess.run(command, input=json.dumps(notes), stdout=subprocess.PIPE, text=True, check=True)
    return list(json.loads(result.stdout))


def report_beats(folder: Path, librosa_python: Path | None, each: bool) -> None:
    paths = [path for path in find_midi_files(folder) if path.with_suffix(".txt").exists()]
    if not paths:
        raise typer.BadParameter(f"{folder} has no MIDI file with a .txt annotation of the same name.")
    performances = [read_midi(path) for path in paths]
    truths = [read_annotation(path.with_suffix(".txt")) for path in paths]
    cases = list(zip(performances, truths, strict=True))
    unaided = [f_measures(*case, BeatTracker()) for case in cases]
    aided = [
        f_measures(
            one,
            truth,
            BeatTracker(float(np.clip(60 / np.median(np.diff(truth.beats)), 15, 360)), truth.meter),
        )
        for one, truth in cases
    ]

    print(f"| {len(paths)} performances | beat F | downbeat F |\n|---|---|---|")
    rows = {
        "Notewright": np.mean(unaided, axis=0),
        "Notewright, told the tempo and meter": np.mean(aided, axis=0),
    }
    if each:
        rows |= {path.stem: scores for path, scores in zip(paths, unaided, strict=True)}
    for name, (beat, downbeat) in rows.items():
        print(f"| {name} | {beat:.3f} | {downbeat:.3f} |")
    if librosa_python:
        found = zip(truths, librosa_beats(performances, librosa_python), strict=True)
        baseline = np.mean([mir_eval.beat.f_measure(truth.beats, np.array(beats)) for truth, beats in found])
        print(f"| librosa | {baseline:.3f} | |")


def main(
    folder: Annotated[Path, typer.Argument(help="Performances: NAME.mid with NAME.txt.")],
    librosa_python: Annotated[Path | None, typer.Option(help="A Python that has librosa.")] = None,
    each: Annotated[bool, typer.Option(help="Add a row for each performance.")] = False,
) -> None:
    """Measures beats and downbeats on annotated performances."""
    report_beats(folder, librosa_python, each)


if __name__ == "__main__":
    typer.run(main)
