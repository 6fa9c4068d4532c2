"""Prints note and pedal F1 for folders of audio and MIDI pairs, beside the peers that are on PATH."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import systems

from notewright import read_midi
from notewright.io.files import find_pairs
from notewright.metrics import mean_scores, score

COLUMNS = ("onset", "with_offset", "with_velocity", "frame", "pedal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SYSTEM", help="names of systems, or model folders")
    arguments = parser.parse_args()
    known = systems.installed()
    print("| set | system |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 2) + "|")
    for folder in arguments.folders:
        pairs = find_pairs(folder)
        for name in arguments.only or known:
            with TemporaryDirectory() as scratch:
                # Numbered links, since recordings in different subfolders may share a stem.
                links = [Path(scratch, f"{index}{pair.audio.suffix}") for index, pair in enumerate(pairs)]
                for link, pair in zip(links, pairs, strict=True):
                    link.symlink_to(pair.audio.absolute())
                systems.transcribe(name, known.get(name) or systems.notewright(name), links, Path(scratch))
                found = [read_midi(link.with_suffix(".mid")) for link in links]
            means = mean_scores(
                score(read_midi(pair.midi), one) for pair, one in zip(pairs, found, strict=True)
            )
            print(
                f"| {folder.name} | {name} |",
                " | ".join(f"{means[key]:.1f}" for key in COLUMNS),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
