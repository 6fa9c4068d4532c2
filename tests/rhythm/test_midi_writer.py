from dataclasses import replace

import mido
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from notewright import Key, Metre, Notes, Performance, read_midi
from notewright.io.midi import read_sequenced
from notewright_plugins.writers.midi import MidiWriter


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("midi") / "out.mid"

    def written(performance, **options):
        path.write_bytes(MidiWriter(**options)(performance))
        return path

    return written


def events(path, kind):
    return [message for track in mido.MidiFile(path).tracks for message in track if message.type == kind]


def signatures(path):
    return [(one.numerator, one.denominator) for one in events(path, "time_signature")]


def bar_lines(path, until):
    """In seconds, as a sequencer would draw them."""
    file = read_sequenced(path)
    stops = [*file.time_signatures[1:, 0], file.tempo_map.ticks(until)]
    whole = 4 * file.tempo_map.ticks_per_quarter
    ticks = []
    for (start, numerator, denominator), stop in zip(file.time_signatures, stops, strict=True):
        assert stop == stops[-1] or (stop - start) % (whole * numerator // denominator) == 0
        ticks += range(start, stop, whole * numerator // denominator)
    return file.tempo_map.seconds(np.array(ticks))


def played(onsets, metre=None):
    onsets = np.asarray(onsets, float)
    return Performance(Notes.from_arrays(onsets, onsets + 0.1, 40 + np.arange(len(onsets)) % 50), metre=metre)


@settings(max_examples=150)
@given(
    start=st.sampled_from([-0.1, 0, 0.004, 0.03, 0.2, 0.5, 3.3, 47, 900]),
    gaps=st.lists(st.floats(0.2, 1.5) | st.sampled_from([6.0, 90.0]), min_size=8, max_size=30),
    bars=st.lists(st.integers(1, 5), min_size=2, max_size=8),
    signature=st.sampled_from([(4, 4), (3, 4), (6, 8), (2, 2), (3, 8), (12, 16), (5, 4)]),
    offset=st.floats(0, 0.9),
)
@example(start=0.2, gaps=[0.2] * 8, bars=[5, 4], signature=(2, 2), offset=0)
@example(start=-0.1, gaps=[90.0] + [0.6] * 7, bars=[4, 3], signature=(5, 4), offset=0.0303)
def test_bar_lines_meet_downbeats_and_notes_keep_their_times(write, start, gaps, bars, signature, offset):
    beats = start + np.cumsum([0, *gaps])
    lines = np.cumsum(bars) - 1
    metre = Metre(beats, beats[lines[lines < len(beats)]], *signature)
    performance = played((beats[:-1] + offset * np.array(gaps)).clip(0), metre)
    path = write(performance)

    heard = read_midi(path).notes
    assert heard.onset == pytest.approx(performance.notes.onset, abs=0.002)
    assert heard.release == pytest.approx(performance.notes.release, abs=0.002)
    assert all(20 <= mido.tempo2bpm(one.tempo) <= 999 for one in events(path, "set_tempo"))
    drawn = bar_lines(path, beats[-1] + 1)
    for downbeat in metre.downbeats[metre.downbeats >= 0]:
        assert np.abs(drawn - downbeat).min() < (0.002 if downbeat > 0.016 else 0.016)


@pytest.mark.parametrize(
    ("start", "pickup", "expected"),
    [
        (0, 0, [(3, 4)]),
        (1.0, 1, [(3, 4)]),
        (30, 0, [(3, 4)]),
        (0, 1, [(1, 4), (3, 4)]),
        (0.5, 0, [(1, 4), (3, 4)]),
    ],
)
def test_the_lead_in_is_whole_bars_where_the_silence_allows(write, start, pickup, expected):
    beats = start + 0.5 * np.arange(13)
    path = write(played(beats, Metre(beats, beats[pickup::3], 3, 4)))
    assert signatures(path) == expected
    assert [one.tempo for one in events(path, "set_tempo")] == [500_000]


def test_a_tempo_is_per_quarter_note_in_compound_time(write):
    beats = 0.9 * np.arange(8)
    path = write(played(beats, Metre(beats, beats[::2], 6, 8)))
    assert signatures(path) == [(6, 8)]
    assert events(path, "time_signature")[0].clocks_per_click == 36
    assert [one.tempo for one in events(path, "set_tempo")] == [600_000]


def test_bar_lines_do_not_drift_in_three_hours(write):
    beats = np.arange(20_000) * 0.5400004
    performance = played(beats[::400], Metre(beats, beats[::4]))
    assert bar_lines(write(performance), beats[-1]) == pytest.approx(beats[::4], abs=0.001)


@pytest.mark.parametrize("bpm", [60, 200, 340])
def test_an_hour_with_a_long_pause_stays_under_ten_million_ticks(write, bpm):
    beats = np.r_[np.arange(0, 3500, 60 / bpm), 3590 + np.arange(20) / 2]
    path = write(played(beats[::50], Metre(beats, beats[::4])))
    assert max(sum(one.time for one in track) for track in mido.MidiFile(path).tracks) < 10_000_000
    assert read_midi(path).notes.onset == pytest.approx(beats[::50], abs=0.002)


def test_the_grid_can_be_turned_off(write):
    beats = 0.7 * np.arange(8)
    path = write(played(beats, Metre(beats, beats[::3], 3, 4)), grid=False)
    assert (signatures(path), [one.tempo for one in events(path, "set_tempo")]) == ([], [500_000])


@pytest.mark.parametrize("start", [1.0, -0.17])
def test_quantised_notes_fall_on_the_ticks_of_the_grid(write, start):
    beats = start + np.cumsum([0, 0.6, 0.62, 0.66, 0.7, 0.64, 0.6, 0.6])
    places = np.array([0.5, 1, 1.5, 2, 2 + 1 / 3, 2 + 2 / 3, 3, 4, 4.5, 5])
    onsets = np.interp(places, np.arange(8), beats) + np.resize([0.012, -0.012], len(places))
    file = read_sequenced(write(played(onsets, Metre(beats, beats[1::4])), quantise=True))
    quarters = file.tempo_map.ticks(file.performance.notes.onset) / file.tempo_map.ticks_per_quarter
    assert quarters * 12 == pytest.approx(np.rint(quarters * 12))
    assert np.diff(quarters) == pytest.approx(np.diff(places))


@pytest.mark.parametrize(
    ("key", "name"), [(Key(3, True), "F#m"), (Key(-7), "Cb"), (Key(7, True), "A#m"), (Key(), "C")]
)
def test_key_signature(write, key, name):
    assert [one.key for one in events(write(Performance(key=key)), "key_signature")] == [name]


def test_a_track_for_each_hand(write):
    path = write(replace(played([0, 1, 2]), hands=np.array([1, 0, 1])), split_hands=True)
    tracks = {
        one.name: [m.note for m in one if m.type == "note_on"] for one in mido.MidiFile(path).tracks[1:]
    }
    assert tracks == {"Right hand": [41], "Left hand": [40, 42]}


@pytest.mark.parametrize("options", [{}, {"sustain": True}, {"quantise": True}])
@pytest.mark.parametrize("first", [0, 1])
def test_one_hands_release_never_silences_the_others_note(write, options, first):
    onsets, beats = np.arange(8) / 2, np.arange(10) / 2
    notes, hands = Notes.from_arrays(onsets, onsets + 0.5, 60), (np.arange(8) + first) % 2
    performance = Performance(notes, np.array([[0.1, 4.0]]), Metre(beats, beats[::4]), hands=hands)
    path = write(performance, split_hands=True, **options)
    keys = [message for message in mido.MidiFile(path) if message.type.startswith("note")]
    assert [message.type for message in keys] == ["note_on", "note_off"] * 8
    assert [message.channel for message in keys[::2]] == hands.tolist()


def test_options_for_player_pianos(write):
    performance = Performance(Notes.of([(0, 1, 60), (1, 2, 60)]), np.array([[0, 0.997], [1, 2]]))
    heard = read_midi(write(performance, shortest_lift_ms=80, restrike_gap_ms=40))
    assert (heard.pedal[0, 1], heard.notes.release[0]) == pytest.approx((0.92, 0.96), abs=0.001)


def test_sustain_lengthens_notes_in_place_of_the_pedal(write):
    heard = read_midi(write(replace(played([1]), pedal=np.array([[0.5, 3.0]])), sustain=True))
    assert (heard.notes.release.tolist(), len(heard.pedal)) == ([3.0], 0)


def test_plain_output_needs_no_analyser():
    assert MidiWriter().needs == MidiWriter(sustain=True).needs == ()
    assert MidiWriter(grid=True, split_hands=True).needs == ("beats", "key", "hands")
    with pytest.raises(ValueError, match="needs the grid"):
        MidiWriter(grid=False, quantise=True)
