"""Plays made-up lines on General MIDI soundfonts, for the folder `soloists` of the training material.

It needs FluidSynth on PATH. See docs/training.md.
"""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import mido
import numpy as np
import soundfile

from notewright import read_audio
from notewright.arrays import Rng, rms
from notewright_plugins.lib.rendering.samples import RATE

PHRASE_SECONDS, TICKS_A_SECOND = 5, 960
# By program, from 0: the compass, and the deepest vibrato in semitones. None is struck or plucked.
INSTRUMENTS = {
    21: (53, 84, 0), 22: (60, 88, 0.2), 40: (55, 93, 0.35), 41: (48, 81, 0.35), 42: (36, 74, 0.35),
    48: (40, 88, 0), 52: (45, 79, 0.3), 53: (48, 79, 0.7), 56: (55, 82, 0.1), 57: (40, 70, 0.1),
    60: (41, 74, 0), 64: (58, 86, 0.3), 65: (50, 80, 0.3), 66: (45, 75, 0.3), 68: (58, 88, 0.15),
    70: (34, 70, 0.1), 71: (50, 89, 0), 73: (60, 93, 0.2), 74: (65, 93, 0), 110: (55, 88, 0.3),
}  # fmt: skip
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def phrase(rng: Rng, low: int, high: int, vibrato: float) -> list[tuple[float, mido.Message]]:
    """Timed messages: a walk on a scale, legato or detached, with its own tuning and swells."""
    keys = (rng.integers(12) + SCALE + 12 * np.arange(10)[:, None]).ravel()
    keys = keys[(keys >= low) & (keys <= high)]
    place, pace, held = rng.integers(len(keys)), np.exp(rng.uniform(-1.7, 0)), rng.choice([0.7, 0.95, 1.03])
    events, time = [], 0.0
    while time < PHRASE_SECONDS - 0.2:
        length = min(pace * rng.choice([0.5, 1, 1, 2]), PHRASE_SECONDS - 0.1 - time)
        place = np.clip(place + rng.choice([-4, -2, -1, -1, 0, 1, 1, 2, 3]), 0, len(keys) - 1)
        note, velocity = int(keys[place]), int(rng.integers(60, 120))
        events.append((time, mido.Message("note_on", note=note, velocity=velocity)))
        events.append((time + length * held, mido.Message("note_off", note=note)))
        time += length
    times = np.arange(0, PHRASE_SECONDS, 0.01)
    bends = rng.normal(0, 0.08) + rng.random() * vibrato * np.sin(2 * np.pi * rng.uniform(5, 7) * times)
    swells = np.interp(times, np.linspace(0, PHRASE_SECONDS, 9), rng.uniform(85, 127, 9))
    for time, bend, swell in zip(times, bends, swells, strict=True):
        events.append((time, mido.Message("pitchwheel", pitch=round(4096 * bend))))
        events.append((time, mido.Message("control_change", control=11, value=round(swell))))
    return sorted(events, key=lambda event: event[0])


def render(soundfont: Path, program: int, phrases: int, rng: Rng, scratch: Path) -> np.ndarray:
    """`[samples]` at `RATE`, without a room."""
    track, last = mido.MidiTrack([mido.Message("program_change", program=program)]), 0
    for number in range(phrases):
        for time, message in phrase(rng, *INSTRUMENTS[program]):
            tick = max(round((number * PHRASE_SECONDS + time) * TICKS_A_SECOND), last)
            track.append(message.copy(time=tick - last))
            last = tick
    mido.MidiFile(ticks_per_beat=TICKS_A_SECOND // 2, tracks=[track]).save(scratch / "line.mid")
    command = ["fluidsynth", "-niq", "-R0", "-C0", "-O", "float", "-F", scratch / "line.wav"]
    subprocess.run([*command, soundfont, scratch / "line.mid"], check=True)
    samples = read_audio(scratch / "line.wav", RATE, 1).samples[: phrases * PHRASE_SECONDS * RATE, 0]
    return 0.1 * samples / rms(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("soundfonts", type=Path, nargs="+")
    parser.add_argument("--phrases", type=int, default=7, help="for each instrument of each soundfont")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for soundfont in arguments.soundfonts:
        for program in INSTRUMENTS:
            with TemporaryDirectory() as scratch:
                samples = render(soundfont, program, arguments.phrases, rng, Path(scratch))
            soundfile.write(arguments.out / f"{soundfont.stem}-{program}.ogg", samples, RATE, "OPUS")


if __name__ == "__main__":
    main()
