"""Plays MIDI performances on a sampled piano in a room, to measure scores from audio."""

import argparse
from pathlib import Path

import numpy as np
import soundfile

from notewright import AudioExample, read_midi
from notewright.io.files import find_midi_files
from notewright_plugins.augmenters.reverb import Reverb
from notewright_plugins.lib.rendering.bank import load_bank
from notewright_plugins.lib.rendering.piano import play
from notewright_plugins.lib.rendering.samples import RATE

TAIL_SECONDS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="MIDI performances")
    parser.add_argument("piano", type=Path, help="an SFZ file")
    parser.add_argument("out", type=Path, help="a folder for the WAV files")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    bank = load_bank(((arguments.piano, 1.0),))
    for seed, path in enumerate(find_midi_files(arguments.folder)):
        performance, rng = read_midi(path, bars="estimate"), np.random.default_rng(seed)
        close = play(performance, bank, rng, round((performance.duration + TAIL_SECONDS) * RATE))
        samples = Reverb()(AudioExample(close, performance), rng).audio.samples
        soundfile.write(arguments.out / f"{path.stem}.wav", 0.9 * samples / abs(samples).max(), RATE)


if __name__ == "__main__":
    main()
