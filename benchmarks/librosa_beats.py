"""librosa's beat tracker on notes: the baseline of rhythm.py, which runs it where librosa is installed.

Standard input is a JSON list of `[onsets, velocities]`. Standard output lists the beat times of each.
"""

import json
import sys

import librosa
import numpy as np

FRAME_RATE = 100


def beat_times(onsets: list[float], velocities: list[int]) -> list[float]:
    frames = np.rint(np.array(onsets) * FRAME_RATE).astype(int)
    strength = np.convolve(np.bincount(frames, velocities), np.hanning(7), "same")
    _, beats = librosa.beat.beat_track(onset_envelope=strength, sr=FRAME_RATE, hop_length=1, units="time")
    return list(map(float, beats))


if __name__ == "__main__":
    json.dump([beat_times(*notes) for notes in json.load(sys.stdin)], sys.stdout)
