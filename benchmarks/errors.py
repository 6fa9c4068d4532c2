"""Sorts a model's missed and false notes by pitch, loudness, density and restrike."""

import argparse
from pathlib import Path

import numpy as np

from notewright import Performance, Transcriber, read_midi
from notewright.io.files import find_pairs
from notewright.metrics import match_notes

EDGES = {
    "pitch": (21, 40, 55, 70, 85, 109),
    "velocity": (1, 30, 45, 60, 80, 128),
    "notes sounding": (0, 3, 6, 10, 15, 1000),
    "struck while sounding": (0, 1, 2),
}


def describe(performance: Performance, matched: np.ndarray) -> np.ndarray:
    """`[notes, 5]`: a column for each of `EDGES`, and whether the note went unmatched."""
    notes, ends = performance.notes, performance.sound_ends()
    sounding = np.searchsorted(notes.onset, notes.onset, "right") - np.searchsorted(
        np.sort(ends), notes.onset, "right"
    )
    cut_off = {(pitch, end) for pitch, end in zip(notes.pitch.tolist(), ends.tolist(), strict=True)}
    restruck = [(note.pitch, note.onset) in cut_off for note in notes]
    return np.c_[notes.pitch, notes.velocity, sounding, restruck, ~np.isin(np.arange(len(notes)), matched)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="pairs of audio and MIDI")
    parser.add_argument("--model", default="piano")
    arguments = parser.parse_args()
    transcriber, true, found = Transcriber(arguments.model), [], []
    for pair in find_pairs(arguments.folder):
        reference, estimate = read_midi(pair.midi), transcriber.transcribe(pair.audio)
        matches = match_notes(reference, estimate)
        true.append(describe(reference, matches[:, 0]))
        found.append(describe(estimate, matches[:, 1]))
    print("| by | range | true notes | missed | false |\n|---|---|---|---|---|")
    for column, (name, edges) in enumerate(EDGES.items()):
        counts = [
            np.histogram(rows[:, column], edges, weights=rows[:, -1] if wrong else None)[0]
            for rows, wrong in ((np.vstack(true), False), (np.vstack(true), True), (np.vstack(found), True))
        ]
        for low, high, *row in zip(edges, edges[1:], *counts, strict=False):
            print(f"| {name} | {low} to {high - 1} |", " | ".join(f"{count:.0f}" for count in row), "|")


if __name__ == "__main__":
    main()
