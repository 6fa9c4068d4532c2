from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import Notes, Performance, Transcriber, UsageError, analyse, edits, read
from notewright.performance import LEFT_HAND, Spare
from notewright_plugins.app.sample import sample_recording


@pytest.fixture
def top(waltz, note_at):
    """The ids of the G that opens bar 2."""
    return [waltz.notes.id[note_at(waltz, 2.5, 79)]]


def test_an_added_note_is_written_where_it_was_put_and_moves_no_bar(waltz, written):
    edited = analyse(edits.add_note(waltz, 3.25, 3.5, 81))
    assert ("A5", 1.5, 0.5, 1) in written(edited, 2)
    assert edited.notes.velocity[edited.notes.pitch == 81].tolist() == [80]
    np.testing.assert_array_equal(edited.metre.beats, waltz.metre.beats)
    np.testing.assert_array_equal(edited.hands[edited.notes.pitch != 81], waltz.hands)


def test_a_note_added_after_the_end_keeps_the_beats_before_it(waltz):
    beats = analyse(edits.add_note(waltz, 28, 29, 60)).metre.beats
    np.testing.assert_array_equal(beats[: len(waltz.metre.beats)], waltz.metre.beats)
    assert beats[-1] > 28


def test_the_first_note_of_an_empty_piece(written):
    assert [note[0] for note in written(edits.add_note(analyse(Performance()), 0, 1, 62), 1)] == ["D4"]


def test_deleting_moving_and_lengthening_show_in_the_score(waltz, top, written):
    assert ("G5", 0, 1, 1) in written(waltz, 2)
    assert "G5" not in [note[0] for note in written(edits.delete_notes(waltz, top), 2)]
    assert ("A5", 0.5) in [note[:2] for note in written(edits.move_notes(waltz, top, 0.25, 2), 2)]
    pedalled = edits.change_pedal(waltz, press=(2.55, 3.95))
    for seconds, quarters in ((1.03, 3), (0.53, 2), (-0.22, 0.5)):
        assert ("G5", 0, quarters, 1) in written(edits.lengthen_notes(pedalled, top, seconds), 2)


def test_a_hand_and_a_spelling_hold_through_a_file(waltz, top, written, tmp_path):
    edited = edits.set_hand(
        edits.respell(edits.move_notes(waltz, top, semitones=-1), top, -6), top, LEFT_HAND
    )
    stored = read(edited.save(tmp_path / "a.json"))
    assert [(name, staff) for name, _, _, staff in written(replace(stored, hands=None), 2)].count(
        ("Gb5", 2)
    ) == 1
    assert edits.move_notes(stored, top, semitones=1).notes.spelling is None


@pytest.mark.parametrize(
    ("edit", "arguments", "cause"),
    [
        (edits.move_notes, ([0], 0, 100), "pitch would be 1"),
        (edits.move_notes, ([0], -5), "time in seconds would be -"),
        (edits.add_note, (1, float("nan"), 60), "would be nan"),
        (edits.add_note, (2, 1, 60), "length"),
        (edits.delete_notes, ([10_000],), "no longer there"),
        (edits.respell, ([0], 6), "another key"),
        (edits.set_sensitivity, (0.7,), "keep_spare"),
        (edits.cut, (200,), "every note"),
        (edits.change_pedal, (None, (3, 2)), "must end after"),
    ],
)
def test_a_wrong_value_is_named(waltz, edit, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        edit(waltz, *arguments)


@pytest.fixture
def heard():
    notes = Notes.of([(0, 1, 60, 64, 0.99), (1, 2, 62, 64, 0.7), (2, 3, 64, 64, 0.7), (3, 4, 65, 64, 0.7)])
    return Performance(notes, spare=Spare(Notes.of([(1.03, 2, 62, 64, 0.2), (4, 5, 67, 64, 0.3)]), 0.65))


def test_sensitivity_never_undoes_a_correction(heard):
    def pitches(performance, sensitivity):
        return edits.set_sensitivity(performance, sensitivity).notes.pitch.tolist()

    assert (pitches(heard, 0), pitches(heard, 0.8)) == ([60], [60, 62, 64, 65, 67])
    edited = edits.set_hand(edits.confirm_notes(edits.delete_notes(heard, [1]), [2]), [3], LEFT_HAND)
    assert (pitches(edited, 0), pitches(edited, 1)) == ([60, 64, 65], [60, 64, 65, 67])
    assert pitches(edits.add_note(heard, 4.02, 5, 67), 1).count(67) == 1


@given(levels=st.lists(st.floats(0, 1), max_size=4))
def test_sensitivity_comes_back_to_the_same_notes_and_hands(waltz, levels):
    confidence = np.random.default_rng(1).uniform(0.66, 1, len(waltz.notes))
    spare = Spare(Notes.of([(5.2, 5.4, 90, 40, 0.3)]), 0.65)
    edited = start = replace(waltz, notes=replace(waltz.notes, confidence=confidence), spare=spare)
    for level in (*levels, 0.5):
        edited = edits.set_sensitivity(edited, level)
        assert (
            len(set(edited.notes.id)) == len(edited.notes) == len(waltz.notes) + 1 - len(edited.spare.notes)
        )
    assert (list(edited.notes), edited.hands.tolist()) == (list(start.notes), start.hands.tolist())


def test_spare_notes_give_what_the_network_gives_at_that_sensitivity(tmp_path):
    import soundfile

    (path := tmp_path / "a.flac").write_bytes(sample_recording())
    samples, rate = soundfile.read(path)
    samples += np.random.default_rng(0).normal(0, 0.05, len(samples))
    shares = []
    kept = Transcriber(keep_spare=True).transcribe(samples, rate=rate, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)
    counts = []
    for level in (0.1, 0.5, 0.9):
        moved, direct = (
            edits.set_sensitivity(kept, level).notes,
            Transcriber(sensitivity=level).transcribe(samples, rate=rate).notes,
        )
        assert (moved.onset.tolist(), moved.pitch.tolist()) == (
            pytest.approx(direct.onset),
            direct.pitch.tolist(),
        )
        counts.append(len(moved))
    assert counts[0] < counts[1] < counts[2]


spans = st.tuples(st.floats(0, 20), st.floats(0.05, 5)).map(lambda pair: (pair[0], sum(pair)))


@given(changes=st.lists(st.tuples(spans, spans), min_size=1, max_size=6))
def test_the_pedal_stays_in_order_and_does_as_told(waltz, changes):
    for lift, press in changes:
        waltz = edits.change_pedal(waltz, lift=lift)
        assert not ((waltz.pedal[:, 0] < lift[1]) & (waltz.pedal[:, 1] > lift[0])).any()
        waltz = edits.change_pedal(waltz, press=press)
        assert list(press) in waltz.pedal.tolist()
        assert (np.diff(waltz.pedal.ravel()) > 0).all()


def test_a_press_splits_the_one_that_it_lies_in(waltz):
    pedal = edits.change_pedal(replace(waltz, pedal=np.array([[1.0, 9.0]])), press=(3, 4)).pedal
    np.testing.assert_allclose(pedal, [[1, 2.94], [3, 4], [4.06, 9]])
