import numpy as np
import pytest
import soundfile

from notewright import Metre, Notes, Performance, Source
from notewright.instruments import pitch_to_hz
from notewright.performance import LEFT_HAND, RIGHT_HAND


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Writes a recording of (onset, release, pitch) sine tones."""

    def write(tones, seconds, level=0.2, rate=16000):
        times = np.arange(round(seconds * rate)) / rate
        samples = np.zeros_like(times)
        for onset, release, pitch in tones:
            samples += (
                level * np.sin(2 * np.pi * pitch_to_hz(pitch) * times) * (onset <= times) * (times < release)
            )
        path = tmp_path_factory.mktemp("recording") / "tones.wav"
        soundfile.write(path, samples, rate, "FLOAT")
        return path

    return write


@pytest.fixture(scope="session")
def duet(record):
    """30 s, in which the recording and the notes differ, so that a test can tell which one it hears."""
    notes = Notes.of([(1, 3, 48, 127), (4, 8, 72, 127), (10, 11, 60, 80, 0.3), (24, 25, 84, 80, 0.2)])
    beats = np.arange(0, 30, 0.5)
    return Performance(
        notes,
        pedal=np.array([[2.0, 5.0]]),
        metre=Metre(beats, beats[::3], 3, 4),
        hands=np.array([LEFT_HAND, RIGHT_HAND, RIGHT_HAND, RIGHT_HAND]),
        source=Source("Duet", record([(0, 18, 81), (18, 35, 88)], 35), start=5),
    )
