from xml.etree import ElementTree

import numpy as np
import pytest

from notewright import Notes, Performance, Registry, analyse


@pytest.fixture(scope="session")
def waltz():
    """16 analysed bars of 3/4 from 1 s on, 1.5 s each: a bass, two chords and a tune in quarter notes."""
    rng, notes = np.random.default_rng(0), []
    for bar in range(16):
        line, (bass, third, fifth) = 1 + 1.5 * bar, ((48, 55, 64), (43, 53, 59))[bar // 2 % 2]
        notes.append((line, line + 0.45, bass, 75))
        for beat in (0.5, 1):
            notes += [(line + beat, line + beat + 0.35, pitch, 50) for pitch in (third, fifth)]
        for beat, pitch in zip((0, 0.5, 1), ((79, 76, 72), (77, 74, 71))[bar // 2 % 2], strict=True):
            notes.append((line + beat, line + beat + 0.47, pitch, 80))
    played = [(onset + rng.normal(0, 0.006), *rest) for onset, *rest in notes]
    return analyse(Performance(Notes.of(played)))


@pytest.fixture(scope="session")
def note_at():
    """The index of the note of a pitch that is struck nearest to a time."""
    return lambda performance, seconds, pitch: int(
        np.argmin(abs(performance.notes.onset - seconds) + 1e3 * (performance.notes.pitch != pitch))
    )


@pytest.fixture(scope="session")
def written():
    """A bar's printed notes, as `(name, quarter notes from its line, quarter notes long, staff)`."""
    writer = Registry().create("writer", "musicxml")

    def written(performance, bar):
        root, found, now = ElementTree.fromstring(writer(analyse(performance))), [], 0
        quarter = int(root.findtext(".//divisions"))
        for element in root.find(f".//measure[@number='{bar}']"):
            length = int(element.findtext("duration", 0)) / quarter
            now -= length * (element.tag == "backup" or element.find("chord") is not None)
            if (pitch := element.find("pitch")) is not None:
                sign = {"1": "#", "-1": "b"}.get(pitch.findtext("alter"), "")
                name = pitch.findtext("step") + sign + pitch.findtext("octave")
                found.append((name, now, length, int(element.findtext("staff"))))
            now += length * (element.tag == "note")
        return found

    return written
