from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright import (
    Key,
    Metre,
    Notes,
    Performance,
    Registry,
    Source,
    TimeSignature,
    UsageError,
    analyse,
    edits,
    read,
)
from notewright.cli import main
from notewright_plugins.lib.notation.counting import counted_bars
from notewright_plugins.lib.notation.score import build_score


@pytest.fixture(scope="module", params=["played", "sequenced"])
def either(request, waltz):
    """The waltz with its estimates, or with all its bars stated as a sequencer's are."""
    if request.param == "played":
        return waltz
    beats = 1 + np.arange(49) / 2
    return replace(waltz, metre=Metre.stated(beats, beats[::3], [(0, TimeSignature(3, 4))]))


def lines(performance, start=0, end=24):
    found = analyse(performance).metre.downbeats
    return pytest.approx(found[(found > start) & (found < end)].tolist(), abs=0.04)


def signatures(performance):
    return [str(bar.signature) for bar in counted_bars(analyse(performance))]


def test_one_downbeat_mends_the_bars_after_it_and_keeps_the_beats(either):
    assert list(np.arange(1, 24, 1.5)) == lines(either)
    edited = analyse(edits.state_downbeat(either, 4.53))
    assert list(np.arange(4.5, 24, 1.5)) == lines(edited, 4)
    np.testing.assert_allclose(edited.metre.beats, either.metre.beats)
    assert list(np.arange(5, 24, 1.5)) == lines(edits.state_downbeat(edited, 5), 4)


def test_a_later_downbeat_leaves_the_bars_before_it_and_those_after_the_next(either):
    edited = analyse(edits.state_downbeat(analyse(edits.state_downbeat(either, 20)), 9))
    assert lines(edited, end=17) == [1, 2.5, 4, 5.5, 7, 9, 10.5, 12, 13.5, 15, 16.5]
    assert lines(edited, start=19.7) == [20, 21.5, 23]


def test_taps_that_agree_change_no_bar(either):
    assert lines(edits.tap_beats(either, 12.03 + np.arange(5) / 2)) == list(np.arange(1, 24, 1.5))


def test_a_freed_downbeat_gives_way_to_the_estimate(waltz):
    assert list(np.arange(1, 24, 1.5)) == lines(
        edits.free_downbeat(analyse(edits.state_downbeat(waltz, 4.5)), 4.5)
    )


def test_each_pickup_replaces_the_last(either, written):
    for beats in (1, 2, 0):
        either = analyse(edits.set_pickup(either, beats))
        assert list(np.arange(1 + beats / 2, 24, 1.5)) == lines(either, 0.9)
        assert ("G5", 0, 1, 1) in written(either, 0 if beats else 1)


def test_a_dragged_beat_stays_through_later_edits(waltz):
    for time in (3, 10.5, 18):
        waltz = analyse(edits.move_beat(waltz, time, time + 0.1))
    edited = analyse(edits.state_downbeat(waltz, 7.5))
    assert np.isin([3.1, 10.6, 18.1], edited.metre.beats).all()
    assert np.diff(edited.metre.beats) == pytest.approx(0.5, abs=0.13)
    assert (np.diff(edits.move_beat(waltz, 6, 20).metre.beats) > 0).all()


def test_taps_go_to_their_chords_and_set_the_pulse(waltz):
    slow = analyse(edits.halve_values(waltz))
    beats = analyse(edits.tap_beats(slow, 2.06 + np.arange(6) / 2)).metre.beats
    assert beats[beats < 24.6] == pytest.approx(np.arange(1, 24.6, 0.5), abs=0.03)
    with pytest.raises(UsageError, match="at least 3"):
        edits.tap_beats(waltz, [1, 2])


def test_values_are_doubled_and_halved(either, written):
    doubled = analyse(edits.double_values(either))
    assert ("G5", 0, 2, 1) in written(doubled, 1)
    assert np.median(np.diff(analyse(edits.state_downbeat(doubled, 8.5)).metre.beats)) == pytest.approx(
        0.25, abs=0.01
    )
    assert ("G5", 0, 1, 1) in written(edits.halve_values(doubled), 1)
    assert ("G5", 0, 0.5, 1) in written(edits.halve_values(either), 1)


def test_a_beat_is_removed_or_added_and_the_time_signature_stays(either):
    beats = either.metre.beats
    removed = analyse(edits.remove_beat(either, 2))
    np.testing.assert_array_equal(removed.metre.beats, np.delete(beats, 2))
    assert signatures(removed)[-9:] == ["3/4"] * 9
    again = edits.add_beat(removed, beats[2])
    assert lines(again) == list(np.arange(1, 24, 1.5))


def test_another_unit_keeps_the_values_and_the_first_bars_are_whole(either, written):
    halves = analyse(edits.set_time_signature(analyse(edits.double_values(either)), 0, 3, 2))
    assert (("G5", 0, 2, 1) in written(halves, 1), set(signatures(halves))) == (True, {"3/2"})
    for bar in (2, 3):
        duple = analyse(edits.set_time_signature(either, 0, 2, 4))
        triple = edits.set_time_signature(duple, counted_bars(duple)[bar + 2].start, 3, 4)
        assert signatures(triple)[bar + 2 : bar + 6] == ["3/4"] * 4


def test_a_transposed_score_has_the_same_rhythms_and_voices(waltz):
    def rhythms(performance):
        staves = build_score(performance).staves
        return [
            [(one.value, one.chord) for voice in bar.values() for one in voice]
            for staff in staves
            for bar in staff.bars
        ]

    rng, notes = np.random.default_rng(0), waltz.notes
    loose = replace(waltz, notes=replace(notes, release=notes.onset + rng.uniform(0.1, 0.9, len(notes))))
    assert all(rhythms(edits.transpose(loose, semitones)) == rhythms(loose) for semitones in (3, -11))


def test_compound_time_changes_its_unit(either):
    compound = analyse(edits.set_time_signature(either, 0, 6, 8))
    assert set(signatures(edits.double_values(compound))) == {"6/4"}
    assert set(signatures(edits.halve_values(compound))) == {"6/16"}


def test_time_changes_from_a_bar_until_the_next_stated_change(either):
    edited = analyse(edits.set_time_signature(either, 19.4, 2, 4))
    assert signatures(edited) == ["3/4"] * 12 + ["2/4"] * 6
    edited = analyse(edits.set_time_signature(edited, 7, 4, 4))
    assert signatures(edited) == ["3/4"] * 4 + ["4/4"] * 6 + ["2/4"] * 6
    np.testing.assert_allclose(edited.metre.beats, either.metre.beats)
    edited = analyse(edits.set_time_signature(edited, 7, 6, 8))
    assert (signatures(edited)[:5], signatures(edited)[-6:]) == (["3/4"] * 4 + ["6/8"], ["2/4"] * 6)
    assert lines(edited, end=7.1) == [1, 2.5, 4, 5.5, 7]
    assert set(signatures(edits.set_time_signature(either, 1.2, 4, 4))) == {"4/4"}


def test_the_key_changes_from_a_bar_until_the_next_stated_change(waltz):
    edited = edits.set_key(edits.set_key(edits.set_key(waltz, 19.2, -3, minor=True), 7, 2), 1, 1)
    keys = [bar.key for bar in counted_bars(analyse(edited))]
    assert keys == [Key(1)] * 4 + [Key(2)] * 8 + [Key(-3, True)] * 4
    assert edited.findings()["key"] == "stated"


def test_a_key_replaces_one_whose_bar_line_has_moved(waltz):
    moved = analyse(edits.move_beat(edits.set_key(waltz, 7, -4), 7, 6.8))
    assert counted_bars(edits.set_key(moved, 6.9, 3))[4].key == Key(3)


def test_a_downbeat_mends_the_later_bars_after_any_other_edit(either):
    for edited in (
        edits.set_time_signature(either, 22, 2, 4),
        edits.free_downbeat(edits.state_downbeat(either, 7), 7),
    ):
        assert lines(edits.state_downbeat(analyse(edited), 9), 8, 14) == [9, 10.5, 12, 13.5]


def test_doubled_values_outlast_a_dragged_last_beat_and_a_cut_to_a_slower_part(waltz):
    doubled = edits.double_values(waltz.warped(lambda times: times + (times - 16).clip(0) / 2))
    for edited in (edits.move_beat(doubled, 100, 40), edits.cut(doubled, start=16)):
        np.testing.assert_array_equal(analyse(edited).metre.beats, edited.metre.beats)


def test_swing_is_stored_and_an_option_overrules_it(waltz, tmp_path):
    swung = read(edits.set_swing(waltz, True).save(tmp_path / "a.json"))
    assert b"Swing" in Registry().create("writer", "musicxml")(swung)
    assert b"Swing" not in Registry().create("writer", "musicxml", swing=False)(swung)


def test_a_cut_keeps_the_notes_on_the_recording(waltz, tmp_path, written):
    take = replace(waltz, source=Source(audio=tmp_path / "a.wav"), pedal=np.array([[2.0, 5.0], [20, 24]]))
    cut = analyse(edits.cut(take, start=4, end=22))
    assert len(cut.notes) == 12 * 8
    assert cut.notes.onset[[0, -1]] + cut.source.start == pytest.approx([4, 21.5], abs=0.02)
    assert cut.pedal + cut.source.start == pytest.approx(np.array([[3.75, 5], [20, 22]]), abs=0.02)
    assert written(cut, 1) == written(waltz, 3)


def test_transposition_moves_notes_keys_and_spellings_after_the_analysers(waltz, tmp_path, written):
    sharp = edits.add_note(waltz, 1.25, 1.5, 78, id=999)
    edits.set_key(edits.respell(sharp, [999], 6), 19, 5).save(tmp_path / "a.json")
    with pytest.raises(SystemExit, match="0"):
        main(["convert", str(tmp_path / "a.json"), "-o", str(tmp_path / "b.json"), "--transpose", "-10"])
    moved = read(tmp_path / "b.json")
    assert moved.notes.pitch.tolist() == (sharp.notes.pitch - 10).tolist()
    assert (moved.hands.tolist(), [key.fifths for _, key in moved.keys]) == (sharp.hands.tolist(), [2, -5])
    assert "G#4" in [note[0] for note in written(moved, 1)]
    assert read(waltz.save(tmp_path / "c.mid", key="G", transpose=2)).key == Key(3)
    with pytest.raises(UsageError, match="pitch would be 128"):
        Performance(Notes.of([(0, 1, 100)])).save(tmp_path / "d.mid", transpose=28)


times = st.floats(0, 26)
EDITS = st.one_of(
    st.tuples(st.just(edits.state_downbeat), times),
    st.tuples(st.sampled_from([edits.free_downbeat, edits.add_beat, edits.remove_beat]), times),
    st.tuples(st.just(edits.set_pickup), st.sampled_from([0, 0.5, 1, 2])),
    st.tuples(st.just(edits.move_beat), times, times),
    st.tuples(
        st.just(edits.tap_beats),
        st.builds(lambda at, gap: at + gap * np.arange(5), times, st.floats(0.2, 1.6)),
    ),
    st.tuples(st.sampled_from([edits.halve_values, edits.double_values])),
    st.tuples(
        st.just(edits.set_time_signature), times, st.sampled_from([2, 3, 5, 6]), st.sampled_from([2, 4, 8])
    ),
    st.tuples(st.just(edits.set_key), times, st.integers(-7, 7)),
    st.tuples(st.just(edits.cut), times),
    st.tuples(st.just(edits.cut), st.none(), times),
    st.tuples(st.just(edits.add_note), times, st.floats(26, 30), st.integers(0, 127)),
    st.tuples(st.just(edits.move_notes), st.lists(st.integers(0, 127), max_size=3), st.floats(-2, 9)),
    st.tuples(st.just(edits.lengthen_notes), st.lists(st.integers(0, 127), max_size=3), st.floats(-2, 9)),
    st.tuples(st.just(edits.delete_notes), st.integers(0, 128).map(range)),
)


@settings(max_examples=60)
@given(steps=st.lists(EDITS, min_size=1, max_size=5))
def test_any_edits_leave_a_document_that_is_settled_and_can_be_written(either, tmp_path_factory, steps):
    for edit, *arguments in steps:
        try:
            edited = edit(either, *arguments)
        except UsageError:
            continue
        either = analyse(edited)
        assert (np.diff(either.metre.beats) > 0).all()
    folder = tmp_path_factory.mktemp("edited")
    stored = analyse(read(either.save(folder / "a.json")))
    for name in ("beats", "downbeats"):
        np.testing.assert_array_equal(getattr(stored.metre, name), getattr(either.metre, name))
    assert len(build_score(stored).heads) == len(either.notes)
    assert counted_bars(stored)
    stored.save(folder / "a.mid")
