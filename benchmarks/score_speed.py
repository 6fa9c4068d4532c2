"""Times MIDI to MusicXML as whole processes, beside MuseScore's import if `mscore3` is on PATH."""

import argparse
import json
import shutil
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import systems

from notewright import Performance, read_midi
from notewright.io.files import find_midi_files
from notewright_plugins.analysers.beats import BeatTracker

LONG_NOTES = 100_000
EDITED_SECONDS = 300


def joined(paths: list[Path], count: int) -> Performance:
    """The first so many notes of the performances end to end, and round again."""
    parts, end = [], 0.0
    while sum(len(part.notes) for part in parts) < count:
        part = read_midi(paths[len(parts) % len(paths)], bars="estimate")
        parts.append(Performance(part.notes, part.pedal).retimed(shift=end))
        end = parts[-1].duration
    return Performance.join(parts).select(slice(count))


def time_processes(title: str, paths: list[Path], with_peer: bool) -> None:
    with TemporaryDirectory() as name:
        out, job = Path(name), Path(name, "job.json")
        ours = systems.measure(
            "notewright", [[systems.ENGINE, "convert", *paths, "-o", out, "-f", "musicxml"]]
        )
        cells = ["", ""]
        if with_peer and shutil.which("mscore3"):
            job.write_text(
                json.dumps([{"in": str(path), "out": str(out / f"{path.stem}.xml")} for path in paths])
            )
            peer = systems.measure("musescore", [["mscore3", "-j", job]])
            cells = [f"{peer.seconds:.2f}", f"{peer.seconds / ours.seconds:.1f}"]
    print(f"| {title} | {ours.seconds:.2f} | {ours.peak_mib:.0f} | {' | '.join(cells)} |", flush=True)


def time_edits(paths: list[Path]) -> None:
    """One beat after another is stated to be a downbeat, and then a time between two beats."""
    performance = BeatTracker()(joined(paths, LONG_NOTES // 10).excerpt(0, EDITED_SECONDS))
    assert performance.metre
    beats, seconds = performance.metre.beats, []
    others = np.setdiff1d(beats, performance.metre.downbeats)[10::40]
    for line in (*others, *(beats[10::80] + beats[11::80]) / 2):
        edited = replace(performance, metre=replace(performance.metre, stated_downbeats=np.array([line])))
        began = time.perf_counter()
        BeatTracker()(edited)
        seconds.append(time.perf_counter() - began)
    notes = len(performance.notes)
    print(f"\nA downbeat in {notes:,} notes: median {np.median(seconds):.2f} s, most {max(seconds):.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="MIDI performances")
    paths = sorted(find_midi_files(parser.parse_args().folder), key=lambda path: path.stat().st_size)
    print("| work | seconds | peak MiB | MuseScore's seconds | times its speed |\n|---|--:|--:|--:|--:|")
    time_processes(f"{len(paths)} performances", paths, True)
    time_processes("the shortest", paths[:1], True)
    time_processes("the longest", paths[-1:], True)
    with TemporaryDirectory() as name:
        time_processes(
            f"{LONG_NOTES:,} notes", [joined(paths, LONG_NOTES).save(Path(name, "long.mid"))], False
        )
    time_edits(paths[len(paths) // 2 :])


if __name__ == "__main__":
    main()
