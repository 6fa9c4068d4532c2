from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from notewright import Key, Notes, Performance, Source, TimeSignature


def test_a_change_of_time_keeps_everything(marked, assert_same):
    slow = marked.retimed(2, 1)
    assert (slow.metre.changes[0][0], slow.key_changes[0][0], slow.metre.stated_tempo) == (5, 5, 60)
    assert_same(slow.retimed(0.5, -0.5), marked, 1e-12)


def test_an_excerpt_has_what_was_in_force(marked):
    end = marked.excerpt(2.2, 9)
    assert (end.notes.id.tolist(), end.notes.spelling.tolist(), end.hands.tolist()) == ([9], [10], [0])
    assert (end.key, end.key_changes, end.metre.signature) == (Key(2, True), (), TimeSignature(6, 8))
    np.testing.assert_allclose(end.metre.stated_downbeats, [-0.2])
    assert end.source.cents_at(0) == 30


def test_an_excerpt_stays_on_its_recording_and_a_slower_copy_lets_it_go(marked):
    recorded = replace(marked, source=Source("a", Path("a.wav"), 5))
    assert recorded.excerpt(1, 2).source == Source("a", Path("a.wav"), 6, 7)
    assert recorded.retimed(2).source == Source("a")


@given(data=st.data())
def test_parts_join_to_the_whole(documents, assert_same, data):
    whole = replace(data.draw(documents()), pedal=np.zeros((0, 2)))
    cut = data.draw(st.sampled_from(whole.metre.downbeats[1:].tolist()))
    parts = [whole.excerpt(0, cut), whole.excerpt(cut, np.inf).retimed(shift=cut)]
    assert_same(Performance.join(parts), whole, 1e-9)


def test_joined_takes_keep_their_ids_apart(marked):
    twice = Performance.join([marked, marked.retimed(shift=10)])
    assert twice.notes.id.tolist() == [7, 3, 9, 17, 13, 19]
    assert twice.hands.tolist() == [1, 1, 0] * 2
    assert [key.fifths for _, key in twice.keys] == [-3, 2, -3, 2]


def test_a_stated_hand_overrules_an_estimate_and_other_notes_drop_both(marked):
    assert replace(marked, hands=np.zeros(3, int)).hands.tolist() == [1, 0, 0]
    assert replace(marked, notes=Notes.of([(0, 1, 60)])).hands is None
