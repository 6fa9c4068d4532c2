"""Builds performances from beats, and reads MusicXML back without the library that wrote it."""

from collections import defaultdict
from fractions import Fraction
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from notewright import Key, Metre, Notes, Performance
from notewright_plugins.writers.musicxml import MusicXmlWriter

QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": Fraction(1, 2), "16th": Fraction(1, 4)}
QUARTERS |= {"32nd": Fraction(1, 8), "64th": Fraction(1, 16), "128th": Fraction(1, 32)}
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@pytest.fixture(scope="session")
def play():
    def play(notes, meter=(4, 4), period=0.5, fifths=0, minor=False, jitter=0.0, pedal=(), **fields):
        """`notes` are (beat, beats held, pitch), and beat 0 is a downbeat one second in."""
        start, length, pitch = np.array(notes, float).T
        onset = 1 + start * period + np.random.default_rng(0).normal(0, jitter, len(start))
        beats = 1 + period * np.arange(np.ceil((start + length).max()) + 1)
        per_bar = Metre(beats, beats, *meter).beats_per_bar
        fields.setdefault("metre", Metre(beats, beats[::per_bar], *meter))
        played = Notes.from_arrays(onset, onset + 0.92 * length * period, pitch)
        return Performance(played, 1 + period * np.reshape(pedal, (-1, 2)), key=Key(fifths, minor), **fields)

    return play


@pytest.fixture(scope="session")
def write():
    def write(performance, **options):
        """The score's `root`, its `notes` and `rests`, and its `signs`. Positions are in quarters."""
        return read(MusicXmlWriter(**options)(performance))

    return write


def read(musicxml):
    root = ElementTree.fromstring(musicxml)
    unit = Fraction(1, int(root.findtext(".//divisions")))
    score = SimpleNamespace(root=root, notes=[], rests=[], signs=[], bars=[])
    line, open_ties = 0, {}
    for measure in root.iter("measure"):
        if (time := measure.find(".//time")) is not None:
            full = Fraction(4 * int(time.findtext("beats")), int(time.findtext("beat-type")))
        now = start = line
        filled = defaultdict(int)
        for element in measure:
            length = int(element.findtext("duration", "0")) * unit
            if element.tag in ("backup", "forward"):
                now += length if element.tag == "forward" else -length
            elif element.tag == "direction":
                sign = element.find("direction-type")[0]
                score.signs.append(
                    (sign.tag, sign.get("type"), now + int(element.findtext("offset", "0")) * unit)
                )
            elif element.tag == "note":
                voice = (element.findtext("staff"), element.findtext("voice"))
                if element.find("chord") is None:
                    assert now == line + filled[voice]
                    start, now = now, now + length
                    filled[voice] += length
                if length and element.find("rest[@measure='yes']") is None:
                    assert length == written_length(element)
                read_note(element, start, length, voice, score, open_ties)
        (length,) = set(filled.values())
        assert length == full or (line == 0 and length < full and measure.get("implicit") == "yes")
        assert {staff for staff, _ in filled} == {"1", "2"}
        score.bars.append(length)
        line += length
        assert_brackets_close(measure)
    assert not open_ties
    score.notes.sort(key=lambda note: (note.start, note.length > 0, note.pitch))
    return score


def read_note(element, start, length, voice, score, open_ties):
    note = SimpleNamespace(start=start, length=length, staff=int(voice[0]), voice=voice[1], element=element)
    if element.find("rest") is not None:
        score.rests.append(note)
        return
    step, alter = element.findtext(".//step"), int(element.findtext(".//alter", "0"))
    note.pitch = 12 * (int(element.findtext(".//octave")) + 1) + SEMITONES[step] + alter
    note.name = step + "#" * alter + "b" * -alter
    if element.find("tie[@type='stop']") is not None:
        note = open_ties.pop((voice, note.pitch))
        assert note.start + note.length == start
        note.length += length
    else:
        score.notes.append(note)
    if element.find("tie[@type='start']") is not None:
        open_ties[voice, note.pitch] = note


def written_length(element):
    dotted = QUARTERS[element.findtext("type")] * (2 - Fraction(1, 2 ** len(element.findall("dot"))))
    ratio = [int(element.findtext(f"time-modification/{side}-notes", "1")) for side in ("normal", "actual")]
    return dotted * Fraction(*ratio)


def assert_brackets_close(measure):
    tuplets = [tuplet.get("type") for tuplet in measure.iter("tuplet")]
    assert tuplets == ["start", "stop"] * (len(tuplets) // 2)
    beams = [
        b.text
        for n in measure.iter("note")
        if n.find("grace") is None
        for b in n.findall("beam[@number='1']")
    ]
    ends = [beam for beam in beams if beam != "continue"]
    assert ends == ["begin", "end"] * (len(ends) // 2)


@pytest.fixture(scope="session")
def performances():
    """A strategy: any notes, pedal and hands, over uneven beats and bars that need not cover them."""
    from hypothesis import strategies as st

    @st.composite
    def performances(draw):
        rng = np.random.default_rng(draw(st.integers(0, 2**32)))
        count, seconds = draw(st.integers(0, 80)), draw(st.sampled_from([0.2, 2, 6, 15]))
        onset = rng.uniform(0, seconds, count).round(draw(st.sampled_from([1, 3])))
        held = rng.exponential(draw(st.sampled_from([0.02, 0.3, 2])), count) + 0.001
        pitch = rng.integers(*draw(st.sampled_from([(14, 128), (21, 109), (58, 64)])), count)
        periods = draw(st.sampled_from([0.2, 0.6, 2])) * rng.uniform(0.5, 1.5, draw(st.integers(0, 16)))
        beats = draw(st.sampled_from([0, 3])) + np.cumsum(periods)
        meter = draw(
            st.sampled_from(
                [(4, 4), (3, 4), (2, 2), (6, 8), (3, 8), (12, 16), (5, 4), (6, 4), (4, 2), (7, 8)]
            )
        )
        return Performance(
            Notes.from_arrays(onset, onset + held, pitch),
            np.sort(rng.uniform(0, seconds, 2 * draw(st.integers(0, 4)))).reshape(-1, 2),
            Metre(beats, beats[rng.random(len(beats)) < 0.3], *meter),
            Key(draw(st.integers(-7, 7)), draw(st.booleans())),
            rng.integers(0, 2, count) if draw(st.booleans()) else None,
        )

    return performances()
