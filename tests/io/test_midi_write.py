from io import BytesIO

import mido
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from notewright import Notes, Performance, Source
from notewright.io.midi import TempoMap, encode_midi, read_midi

lengths = st.floats(0.002, 30)


@st.composite
def performances(draw):
    notes = []
    for pitch in draw(st.sets(st.integers(0, 127), max_size=5)):
        time = 0.0
        for rest, length in draw(st.lists(st.tuples(st.just(0) | lengths, lengths), max_size=6)):
            notes.append((time + rest, time := time + rest + length, pitch, draw(st.integers(1, 127))))
    pedal = np.cumsum(draw(st.lists(st.tuples(lengths, lengths), max_size=5))).reshape(-1, 2)
    return Performance(Notes.of(notes), pedal)


def by_key(notes):
    return np.stack(notes.columns, axis=1)[np.lexsort((notes.onset, notes.pitch))]


def reread(folder, performance, **options):
    (folder / "a.mid").write_bytes(encode_midi(performance, **options))
    return read_midi(folder / "a.mid")


def messages(performance, **options):
    return list(mido.MidiFile(file=BytesIO(encode_midi(performance, **options)), charset="utf-8"))


@given(
    performances(), st.sampled_from([None, TempoMap(960, np.array([0, 700]), np.array([300_000, 450_001]))])
)
def test_reading_what_was_written_gives_the_same_performance(tmp_path_factory, performance, tempo_map):
    result = reread(tmp_path_factory.mktemp("midi"), performance, tempo_map=tempo_map)
    np.testing.assert_allclose(by_key(result.notes), by_key(performance.notes), atol=3e-4)
    np.testing.assert_allclose(result.pedal, performance.pedal, atol=3e-4)


def test_three_hours_do_not_drift(tmp_path):
    onsets = np.arange(3000) * 3.60037
    result = reread(tmp_path, Performance(Notes.from_arrays(onsets, onsets + 1, 60)))
    np.testing.assert_allclose(result.notes.onset, onsets, atol=1.1e-3)


def test_the_pedal_goes_down_before_the_release_that_it_catches():
    performance = Performance(Notes.of([(0, 1.0001, 60)]), np.array([[1.0, 2.0]]))
    kinds = [message.type for message in messages(performance) if not message.is_meta]
    assert kinds == ["program_change", "note_on", "control_change", "note_off", "control_change"]


def test_notes_can_be_lengthened_in_place_of_the_pedal(tmp_path):
    performance = Performance(Notes.of([(0, 0.5, 60), (1, 1.5, 60)]), np.array([[0.25, 2.0]]))
    result = reread(tmp_path, performance, lengthen=True)
    assert result.notes.release.tolist() == [1, 2]
    assert not len(result.pedal)


def test_a_short_lift_can_be_widened(tmp_path):
    performance = Performance(pedal=np.array([[0, 0.99], [1, 2]]))
    result = reread(tmp_path, performance, shortest_lift=0.05)
    np.testing.assert_allclose(result.pedal, [[0, 0.95], [1, 2]])


def test_a_key_can_rise_early_before_its_restrike(tmp_path):
    notes = Notes.of([(0, 1, 60), (1, 1.06, 60), (1.06, 2, 60), (0, 1, 64)])
    result = reread(tmp_path, Performance(notes), restrike_gap=0.05)
    np.testing.assert_allclose(result.notes.release, [0.95, 1, 1.03, 2], atol=1e-3)


@given(st.lists(st.tuples(st.integers(1, 500), st.sampled_from([64, 66, 67]), st.integers(0, 127))))
def test_midi_to_midi_keeps_every_pedal_and_its_depth(tmp_path_factory, moves):
    folder, track = tmp_path_factory.mktemp("midi"), [mido.Message("note_on", note=60)]
    expected, depths, tick = [], dict.fromkeys((64, 66, 67), 0), 0
    for delta, pedal, depth in [*moves, *((1, pedal, 0) for pedal in depths)]:
        track.append(mido.Message("control_change", control=pedal, value=depth, time=delta))
        tick += delta
        expected += [(tick, pedal, depth)] * (depth != depths[pedal])
        depths[pedal] = depth
    mido.MidiFile(ticks_per_beat=960, tracks=[track]).save(folder / "in.mid")
    written = mido.MidiFile(file=BytesIO(encode_midi(read_midi(folder / "in.mid")))).tracks[1]
    timed = zip(np.cumsum([message.time for message in written]), written, strict=True)
    assert [(tick, one.control, one.value) for tick, one in timed if one.is_cc()] == expected


def test_notes_that_midi_cannot_hold_are_made_playable(tmp_path):
    notes = Notes.of([(-1, 1, 50, 0), (0, 3, 60, 200), (2, 2.5, 60, 9), (2, 4, 60, 9), (5, 5, 70, 9)])
    result = reread(tmp_path, Performance(notes))
    expected = [(0, 1, 50, 1), (0, 2, 60, 127), (2, 4, 60, 9), (5, 5, 70, 9)]
    np.testing.assert_allclose([note[:4] for note in result.notes], expected, atol=1e-3)


def test_any_title_can_be_written():
    assert messages(Performance(source=Source("Étude 月光")))[0].name == "Étude 月光"
