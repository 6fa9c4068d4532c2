import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from notewright import Grid, Notes, Performance, Predictions
from notewright_plugins.decoders.threshold import Threshold
from notewright_plugins.labelers.mnpm import Mnpm

GRID = Grid(100, 10)
twentieths = st.integers(-10, 70).map(lambda count: count / 20)


def frames_on(performance, pitch, **options):
    return np.flatnonzero(Mnpm(**options)(performance, GRID, 30)["mnpm"][:, pitch]).tolist()


def decoded(column, sensitivity=0.5, **options):
    matrix = np.zeros((len(column), 128), np.float32)
    matrix[:, 60] = column
    notes = Threshold(**options)(Predictions({"mnpm": matrix}, GRID), sensitivity).notes
    assert set(notes.pitch) <= {60}
    return [(round(note.onset, 3), round(note.release, 3)) for note in notes]


@given(st.lists(st.tuples(twentieths, twentieths, st.integers(0, 127)), max_size=12))
def test_an_entry_is_one_where_begin_is_at_most_the_step_and_the_step_is_before_the_end(drawn):
    notes = [(min(first, second), max(first, second), pitch) for first, second, pitch in drawn]
    expected = np.zeros((30, 128), np.float32)
    for step in range(30):
        for begin, end, pitch in notes:
            if begin <= step / 10 < end:
                expected[step, pitch] = 1
    matrix = Mnpm(sustain=False)(Performance(Notes.of(notes)), GRID, 30)["mnpm"]
    np.testing.assert_array_equal(matrix, expected, strict=True)


def test_the_pedal_lengthens_notes_only_with_sustain():
    played = Performance(Notes.of([(0.1, 0.3, 60), (0, 0.15, 62)]), np.array([[0.2, 0.6]]))
    assert frames_on(played, 60) == [1, 2, 3, 4, 5]
    assert frames_on(played, 60, sustain=False) == [1, 2]
    assert frames_on(played, 62) == [0, 1]


def test_a_note_must_pass_start_and_lasts_while_it_is_above_hold():
    assert decoded([0, 0.3, 0.7, 0.9, 0.4, 0.3, 0.1, 0.7, 0.7, 0]) == [(0.15, 0.55)]


def test_a_second_rise_is_a_second_note_and_a_wobble_is_not():
    assert decoded([0.9, 0.9, 0.4, 0.9, 0.9]) == [(0, 0.25), (0.25, 0.45)]
    assert decoded([0.9, 0.9, 0.7, 0.9, 0.9]) == [(0, 0.45)]
    assert decoded([0.9, 0.9, 0.4, 0.7, 0.4]) == [(0, 0.45)]


def test_short_notes_are_dropped():
    assert decoded([0, 1, 0, 1, 1, 0], shortest_ms=150) == [(0.25, 0.45)]


def test_sensitivity_trades_missed_notes_against_false_ones():
    column = [0, 0.2, 0, 0.9, 0, 1, 0]
    assert [len(decoded(column, sensitivity)) for sensitivity in (0, 0.5, 1)] == [1, 2, 3]


@given(arrays(bool, (12, 128), elements=st.booleans(), fill=st.just(False)))
def test_decoding_a_matrix_and_labelling_the_notes_gives_it_back(matrix):
    performance = Threshold()(Predictions({"mnpm": matrix.astype(np.float32)}, GRID))
    np.testing.assert_array_equal(Mnpm()(performance, GRID, 12)["mnpm"], matrix)


def test_hold_cannot_be_above_start():
    with pytest.raises(ValueError, match="hold"):
        Threshold(start=0.3, hold=0.4)
