"""Times whole processes in turn, beside the peers that are on PATH, and prints ratios and peak memory."""

import argparse
import statistics
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile
import systems

from notewright import read_audio
from notewright.io.files import find_recordings

RATE = 44100


class Work(NamedTuple):
    """`peer` is the system whose time the others are held against."""

    title: str
    seconds: int
    suffix: str
    peer: str | None
    files: int = 1

    def paths(self, folder: Path) -> list[Path]:
        return [folder / f"{self.seconds}-{index}{self.suffix}" for index in range(self.files)]


WORKS = (
    Work("10 s, WAV", 10, ".wav", "basic-pitch"),
    Work("50 clips of 12 s, WAV", 12, ".wav", "basic-pitch", files=50),
    Work("10 min, WAV", 600, ".wav", "basic-pitch"),
    Work("10 min, MP3", 600, ".mp3", "basic-pitch"),
    Work("1 min, WAV", 60, ".wav", "transkun"),
    Work("3 h, WAV", 3 * 3600, ".wav", None),
)


def write_inputs(music: Path, folder: Path, works: list[Work]) -> None:
    """44.1 kHz stereo, cut from the recordings end to end and round again."""

    def seconds() -> Iterator[np.ndarray]:
        while True:
            for path in find_recordings(music):
                samples = read_audio(path, RATE, 2).samples
                yield from samples[: len(samples) // RATE * RATE].reshape(-1, RATE, 2) * 0.8

    for work in works:
        source = seconds()
        for path in work.paths(folder):
            with soundfile.SoundFile(path, "w", RATE, 2) as file:
                for _ in range(work.seconds):
                    file.write(next(source))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("music", type=Path, help="a folder of piano recordings")
    parser.add_argument("--repeats", type=int, default=3, help="the median counts; the 3 hours run once")
    parser.add_argument("--only", default="", metavar="TEXT", help="the works whose title holds this")
    arguments = parser.parse_args()
    known, works = systems.installed(), [work for work in WORKS if arguments.only in work.title]
    print("| work | system | seconds | times the peer's speed | peak MiB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        # A child's peak memory starts from its parent's, so this process must stay small.
        writer = get_context("spawn").Process(
            target=write_inputs, args=(arguments.music, Path(scratch), works)
        )
        writer.start()
        writer.join()
        for work in works:
            costs: dict[str, list[systems.Cost]] = {
                name: [] for name in (work.peer, "piano", "piano-fast") if name in known
            }
            for _ in range(arguments.repeats if work.peer else 1):
                for name, runs in costs.items():
                    with TemporaryDirectory() as out:
                        runs.append(
                            systems.transcribe(name, known[name], work.paths(Path(scratch)), Path(out))
                        )
            times = {name: statistics.median(run.seconds for run in runs) for name, runs in costs.items()}
            for name, seconds in times.items():
                ratio = f"{times[work.peer] / seconds:.1f}" if work.peer in times else ""
                peak = max(run.peak_mib for run in costs[name])
                print(f"| {work.title} | {name} | {seconds:.2f} | {ratio} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
