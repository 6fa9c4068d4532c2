from dataclasses import fields, is_dataclass

import mido
import numpy as np
import pytest
from hypothesis import strategies as st

from notewright import Key, Metre, Notes, Performance, Source, TimeSignature
from notewright.performance import UNKNOWN
from notewright.performance.changes import without_repeats

SIGNATURES = [(4, 4), (3, 4), (2, 4), (5, 4), (6, 8), (9, 8), (2, 2), (7, 8)]


@pytest.fixture(scope="session")
def documents():
    """A strategy: bars in changing time and key, with a note for each hand on every beat, all stated."""

    @st.composite
    def documents(draw, rubato=True):
        rng = np.random.default_rng(draw(st.integers(0, 2**32)))
        runs = draw(
            st.lists(st.tuples(st.sampled_from(SIGNATURES), st.integers(2, 3)), min_size=1, max_size=4)
        )
        bars = [TimeSignature(*signature, True) for signature, count in runs for _ in range(count)]
        lines = draw(st.integers(0, 1)) + np.cumsum([0, *(bar.beats_per_bar for bar in bars)])
        beats = np.cumsum([0, *(rng.uniform(0.4, 0.9, lines[-1]) if rubato else [0.5] * lines[-1])])
        downbeats = beats[lines[:-1]]
        keys = [Key(fifths - 7, bool(rng.integers(2)), True) for fifths in rng.permutation(15)[:3].tolist()]
        keys = without_repeats(zip(downbeats[::3].tolist(), keys, strict=False))
        hand = np.tile([0, 1], lines[-1])
        notes = Notes.from_arrays(
            beats[:-1].repeat(2),
            beats[1:].repeat(2),
            rng.integers(60, 80, len(hand)) - 25 * hand,
            rng.integers(1, 128, len(hand)),
            hand=hand,
        )
        metre = Metre.stated(beats, downbeats, list(zip(downbeats.tolist(), bars, strict=False)))
        pedal = np.array([[beats[1] - 0.1, beats[2] + 0.1]])
        return Performance(notes, pedal, metre, keys[0][1], source=Source("a"), key_changes=keys[1:])

    return documents


@pytest.fixture(scope="session")
def assert_same():
    """Compares two values of the document's types, field by field, with whether they are stated."""

    def assert_same(one, other, seconds=0.0, but=()):
        if is_dataclass(one) and is_dataclass(other):
            for name in {field.name for field in fields(one)} - set(but):
                assert_same(getattr(one, name), getattr(other, name), seconds, but)
        elif isinstance(one, tuple):
            for pair in zip(one, other, strict=True):
                assert_same(*pair, seconds, but)
        elif isinstance(one, np.ndarray | float) and other is not None:
            np.testing.assert_allclose(one, other, 0, seconds, strict=isinstance(one, np.ndarray))
        else:
            assert one is other or one == other

    return assert_same


@pytest.fixture
def marked():
    """A performance with something in every field."""
    notes = Notes.from_arrays(
        [0.1 / 3, 1, 2],
        [1, 2, 3],
        [66, 40, 70],
        [10, 20, 30],
        [0.5, 1 / 3, 1],
        id=[7, 3, 9],
        hand=[1, UNKNOWN, UNKNOWN],
        voice=[UNKNOWN, 2, 1],
        spelling=[-6, UNKNOWN, 10],
        ornament=[UNKNOWN, 0, UNKNOWN],
    )
    beats = np.arange(8) / 2
    changes = ((2.0, TimeSignature(6, 8)),)
    metre = Metre(beats, beats[[1, 4, 6]], 3, 4, changes, True, beats[:2], beats[4:5], 120.0)
    source = Source("Étude", None, 5.0, 9.0, -12.34, 2, ((0.0, -12.34), (2.0, 30.0)), True, "Chopin")
    controls = np.array([[0.2, 64, 90], [0.3, 67, 127], [1.5, 64, 0], [2.5, 67, 0]])
    hands, key_changes = np.array([1, 1, 0]), ((2.0, Key(2, True)),)
    return Performance(
        notes, np.array([[0.2, 1.5]]), metre, Key(-3, stated=True), hands, source, controls, key_changes
    )


@pytest.fixture
def sequenced(tmp_path):
    """Writes a MIDI file. Tracks are `(name, notes)`; notes and marks are timed in quarter notes."""

    def write(*tracks, bpm=90, signatures=((0, 4, 4),), keys=(), name="daw.mid"):
        marks = [(0, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm)))]
        marks += [
            (at, mido.MetaMessage("time_signature", numerator=n, denominator=d)) for at, n, d in signatures
        ]
        marks += [(at, mido.MetaMessage("key_signature", key=key)) for at, key in keys]
        timed = [marks]
        for title, notes in tracks:
            timed.append([(0, mido.MetaMessage("track_name", name=title))])
            timed[-1] += [(at + length, mido.Message("note_off", note=pitch)) for at, length, pitch in notes]
            timed[-1] += [(at, mido.Message("note_on", note=pitch)) for at, _, pitch in notes]
        file = mido.MidiFile(ticks_per_beat=480)
        for events in timed:
            events.sort(key=lambda event: round(480 * event[0]))
            deltas = np.diff([round(480 * at) for at, _ in events], prepend=0).tolist()
            file.tracks.append([one.copy(time=delta) for (_, one), delta in zip(events, deltas, strict=True)])
        file.save(tmp_path / name)
        return tmp_path / name

    return write
