from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import Metre, Notes
from notewright_plugins.lib.notation.quantise import quantise


@pytest.mark.parametrize(
    "pattern",
    [[0, 0.5], [0, 0.25, 0.5, 0.75], [0, 1 / 3, 2 / 3], [0, 0.75], [0, 0.5, 0.75], [0.5], np.arange(6) / 6],
)
def test_an_uneven_rhythm_comes_back_exact(play, pattern):
    starts = np.add.outer(np.arange(12), pattern).ravel()
    notes = [(start, 0.16, 60 + index * 3 % 13) for index, start in enumerate(starts)]
    onsets = quantise(play(notes, period=0.75, jitter=0.012)).notes.onset
    assert onsets == pytest.approx(1 + 0.75 * starts)


@pytest.mark.parametrize("period", [0.35, 0.5, 0.75, 1.2])
def test_an_exact_performance_keeps_even_its_rare_rhythms(play, period):
    rare = [[0, 0.75], [0, 1 / 3, 2 / 3], [0.25, 0.5, 0.75], [0, 0.25, 0.75], [0, 2 / 3], [0.75], [0, 0.25]]
    patterns = [pattern for odd_one in rare for pattern in ([0, 0.5], [0], [0, 0.5], odd_one)]
    starts = np.array([beat + part for beat, pattern in enumerate(patterns) for part in pattern])
    played = play([(start, 0.25, 60 + index * 3 % 13) for index, start in enumerate(starts)], period=period)
    assert quantise(played).notes.onset == pytest.approx(played.notes.onset)


def test_the_grid_follows_rubato_and_beats_that_are_a_little_off(play):
    beats = np.cumsum([1, 0.5, 0.55, 0.7, 0.9, 0.6, 0.5])
    onset = np.interp(np.arange(24) / 4, np.arange(7), beats)
    found = beats + np.array([0, 0.04, -0.05, 0.03, 0.05, -0.04, 0])
    played = replace(
        play([(0, 1, 60)]),
        notes=Notes.from_arrays(onset, onset + 0.1, 60 + np.arange(24)),
        metre=Metre(found, found[::4]),
    )
    assert quantise(played).notes.onset == pytest.approx(np.interp(np.arange(24) / 4, np.arange(7), found))


def test_a_spread_chord_is_one_chord_and_releases_snap(play):
    notes = quantise(play([(0, 1, 48), (0.93, 2, 64), (1, 2, 67), (1.08, 2, 72), (3, 0.5, 60)])).notes
    assert notes.onset == pytest.approx([1, 1.5, 1.5, 1.5, 2.5])
    assert notes.release[[0, 4]] == pytest.approx([1.5, 2.75])


def test_hands_stay_with_their_notes_when_the_order_changes(play):
    played = play([(0.97, 1, 72), (1.02, 1, 48)], hands=np.array([0, 1]))
    snapped = quantise(played)
    assert snapped.notes.pitch.tolist() == [48, 72]
    assert snapped.hands.tolist() == [1, 0]


@given(st.data())
def test_no_note_is_lost_or_overlaps_its_own_key(performances, data):
    played = data.draw(performances)
    distinct = np.unique(np.c_[played.notes.onset, played.notes.pitch], axis=0, return_index=True)[1]
    played = replace(played, notes=played.notes[distinct], hands=None)
    notes = quantise(played).notes
    assert sorted(notes.pitch) == sorted(played.notes.pitch)
    assert np.all((notes.onset >= 0) & (notes.onset < notes.release) & (notes.release <= notes.next_strike()))
