"""Counts the downbeats that a user must state before the bars are right. See docs/rhythm.md."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from rhythm import read_annotation

from notewright import Metre, Performance, read_midi
from notewright.arrays import Array, nearest
from notewright.io.files import find_midi_files
from notewright_plugins.analysers.beats import BeatTracker

TOLERANCE_S, ENOUGH, MOST_STATED = 0.07, 0.04, 60


def corrected(performance: Performance, true: Array) -> tuple[Performance, int]:
    """Each time, the user states the middle of the longest run of true downbeats that have no bar line."""
    stated: list[float] = []
    while True:
        found = BeatTracker()(replace(performance, metre=Metre(stated_downbeats=np.sort(stated))))
        assert found.metre
        lines = found.metre.downbeats
        missed = abs(lines[nearest(lines, true)] - true) > TOLERANCE_S
        # Bars of half or twice the length are forgiven, as in the scorer's `misbarred`.
        if 1 - (~missed).sum() / min(len(true), len(lines)) < ENOUGH or len(stated) == MOST_STATED:
            return found, len(stated)
        false = abs(true[nearest(true, lines)] - lines) > TOLERANCE_S
        wrong = missed & false[nearest(lines, true)]
        wrong = wrong if wrong.any() else missed
        run = max(
            np.split(np.arange(len(true)), np.flatnonzero(np.diff(wrong)) + 1),
            key=lambda run: wrong[run].sum(),
        )
        stated.append(true[run[len(run) // 2]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="performances: NAME.mid with NAME.txt")
    parser.add_argument("out", type=Path, help="a folder for the corrected scores")
    arguments = parser.parse_args()
    counts, bars = [], 0
    for path in find_midi_files(arguments.folder):
        true = read_annotation(path.with_suffix(".txt")).downbeats
        performance, count = corrected(read_midi(path, bars="estimate"), true)
        performance.save(arguments.out / f"{path.stem}.musicxml", force=True)
        print(f"{path.stem}: {count} of {len(true)}", flush=True)
        counts.append(count)
        bars += len(true)
    print(f"Median {np.median(counts):g}, mean {np.mean(counts):.1f}, one in {bars / sum(counts):.0f} bars.")
    print(f"{sum(count <= 1 for count in counts)} need at most one; {counts.count(MOST_STATED)} gave up.")


if __name__ == "__main__":
    main()
