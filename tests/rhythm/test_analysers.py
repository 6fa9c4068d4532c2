import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import Key, Metre, Notes, Performance, TimeSignature, UsageError, read
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright_plugins.analysers.beats import BeatTracker
from notewright_plugins.analysers.hands import HandSplitter
from notewright_plugins.analysers.key import KeyFinder

MAJOR = [(0, 4, 7), (5, 9, 12), (7, 11, 14), (0, 4, 7), (9, 12, 16), (2, 5, 9), (7, 11, 14), (0, 4, 7)]
MINOR = [(0, 3, 7), (5, 8, 12), (7, 11, 14), (0, 3, 7), (8, 12, 15), (5, 8, 12), (7, 11, 14), (0, 3, 7)]


def tune(beats_per_bar=3, division=2, period=0.5, rubato=0.0, bars=16, chords=MAJOR, tonic=48):
    """Bass and chords under a melody. Returns the performance, its beats, and each note's hand."""
    rng = np.random.default_rng(0)
    count = bars * beats_per_bar
    beats = 1 + np.cumsum([0, *period * (1 + rubato * np.sin(np.arange(count) / 5))])
    rows = []
    for beat in range(count):
        chord = tonic + np.array(chords[beat // beats_per_bar % len(chords)])
        opens = beat % beats_per_bar == 0
        rows += [
            (beat, 0.9, pitch, 55 + 15 * opens, LEFT_HAND) for pitch in (chord[:1] - 12 if opens else chord)
        ]
        steps = 1 if beat % (2 * beats_per_bar) == 0 else division
        rows += [
            (beat + step / steps, 1 / steps, rng.choice(chord) + 24, 75, RIGHT_HAND) for step in range(steps)
        ]
    start, length, pitch, velocity, hands = np.array(rows).T
    onset, release = np.interp([start, start + length], np.arange(count + 1), beats)
    onset += rng.normal(0, 0.006, len(onset))
    notes = Notes.from_arrays(onset, release, pitch, velocity)
    return Performance(notes), beats[:-1], hands[np.lexsort((pitch, onset))]


def same_times(found, true):
    found = found[(found > true[0] - 0.1) & (found < true[-1] + 0.1)]
    return found == pytest.approx(true, abs=0.05)


@pytest.mark.parametrize(("beats_per_bar", "division", "period"), [(3, 2, 0.45), (4, 2, 0.55), (4, 4, 0.7)])
@pytest.mark.parametrize("rubato", [0, 0.2])
def test_beats_and_bars_follow_rubato(beats_per_bar, division, period, rubato):
    performance, beats, _ = tune(beats_per_bar, division, period, rubato)
    metre = BeatTracker()(performance).metre
    assert same_times(metre.beats, beats)
    assert same_times(metre.downbeats, beats[::beats_per_bar])
    assert (metre.numerator, metre.denominator) == (beats_per_bar, 4)


def test_three_notes_to_a_beat_are_compound_time():
    performance, beats, _ = tune(2, 3, 0.75)
    metre = BeatTracker()(performance).metre
    assert same_times(metre.beats, beats)
    assert (metre.compound, metre.denominator) == (True, 8)


def test_a_pickup_comes_before_the_first_downbeat():
    performance, beats, _ = tune()
    metre = BeatTracker()(Performance(performance.notes[performance.notes.onset > beats[2] - 0.1])).metre
    assert metre.beats[0] == pytest.approx(beats[2], abs=0.05)
    assert metre.downbeats[0] == pytest.approx(beats[3], abs=0.05)


def test_beats_go_on_through_a_long_pause():
    performance, beats, _ = tune()
    metre = BeatTracker()(Performance.join([performance, performance.retimed(shift=624)])).metre
    assert same_times(metre.beats, beats + 624)
    assert np.diff(metre.beats).max() < 2


@pytest.mark.parametrize("tempo", [60, 120, 240])
def test_a_given_tempo_is_kept(tempo):
    metre = BeatTracker(tempo=tempo)(tune(4)[0]).metre
    assert 60 / np.median(np.diff(metre.beats)) == pytest.approx(tempo, rel=0.03)


def test_a_tempo_that_the_notes_lack_gives_a_steady_pulse(caplog):
    metre = BeatTracker(tempo=99)(tune(4, 1)[0]).metre
    assert np.diff(metre.beats) == pytest.approx(60 / 99)
    assert "no pulse near 99" in caplog.text


@pytest.mark.parametrize(
    ("meter", "beats_per_bar"), [("3/4", 3), ("2/2", 2), ("5/4", 5), (" 12 / 8", 4), ("1/4", 1)]
)
def test_a_given_meter_is_kept(meter, beats_per_bar):
    metre = BeatTracker(meter=meter)(tune(4)[0]).metre
    assert f"{metre.numerator}/{metre.denominator}" == meter.replace(" ", "")
    assert set(np.diff(np.searchsorted(metre.beats, metre.downbeats))) == {beats_per_bar}


@pytest.mark.parametrize("analysed_before", [False, True])
def test_one_stated_downbeat_mends_the_bars_around_it(analysed_before):
    performance, beats, _ = tune(4)
    halved = Metre(beats, beats[2::4]) if analysed_before else Metre()
    stated = replace(halved, stated_downbeats=beats[[32]])
    metre = BeatTracker()(replace(performance, metre=stated)).metre
    assert same_times(metre.downbeats, beats[::4])
    assert beats[32] in metre.downbeats


def test_a_hesitation_adds_no_beat_and_a_last_ritardando_no_bar():
    performance, beats, _ = tune()
    periods = np.full(len(beats) + 4, 0.5)
    periods[[8, 19, 32]] += 0.4, 0.7, 0.5
    periods[42:] *= np.linspace(1.1, 1.9, 10)
    late = np.r_[0, np.cumsum(periods - 0.5)]  # The extra time comes after the last note of each beat.
    moved = performance.warped(lambda times: times + late[((times - 0.95) // 0.5).astype(int)])
    metre = BeatTracker()(moved).metre
    assert same_times(metre.downbeats, (beats + late[: len(beats)])[::3])
    assert (str(metre.signature), metre.changes) == ("3/4", ())


def test_a_time_signature_alone_finds_the_bars_of_a_quick_waltz():
    performance, beats, _ = tune(3, 1, 0.3, bars=32)
    assert same_times(BeatTracker(meter="3/4")(performance).metre.downbeats, beats[::3])


def test_a_lasting_change_of_time_or_key_is_found():
    (first, fours, _), (second, threes, _) = tune(4, bars=32, tonic=52), tune(3, bars=32, tonic=44)
    analysed = KeyFinder()(BeatTracker()(Performance.join([first, second.retimed(shift=64)])))
    assert same_times(analysed.metre.downbeats, np.r_[fours[::4], threes[::3] + 64])
    assert [(round(max(at, 0)), str(one)) for at, one in analysed.metre.signatures] == [
        (0, "4/4"),
        (65, "3/4"),
    ]
    assert [(round(max(at, 0)), key.fifths) for at, key in analysed.keys] == [(0, 4), (65, -4)]


@pytest.mark.parametrize("time", ["17.6", "0:17.4", 17.5])
def test_the_option_downbeat_moves_all_the_bars_to_the_chord_beside_it(time):
    performance, beats, _ = tune(4)
    assert same_times(BeatTracker(downbeat=(time,))(performance).metre.downbeats, beats[1::4])


@pytest.mark.parametrize(("time", "beat"), [(0, 0), (4.7, 4)])
def test_a_rough_downbeat_goes_to_the_nearest_beat(time, beat):
    performance, beats, _ = tune(4, 1, 0.85)
    assert same_times(BeatTracker(downbeat=(time,))(performance).metre.downbeats, beats[beat % 4 :: 4])


def shuffle():
    """Twelve bars of blues in C, at 110, over a walking bass."""
    rng, rows = np.random.default_rng(0), []
    for beat, root in enumerate(np.repeat([36] * 4 + [41, 41, 36, 36, 43, 41, 36], 4)):
        rows += [(beat, 0.9, root + (0, 4, 7, 9)[beat % 4])]
        rows += [(beat + part, held, rng.choice([67, 70, 72, 75])) for part, held in ((0, 0.6), (0.65, 0.3))]
    start, held, pitch = np.array([*rows, (44, 4, 36), (44, 4, 64), (44, 4, 70)]).T
    onset = 1 + 0.545 * start + rng.normal(0, 0.01, len(start))
    return Performance(
        Notes.from_arrays(onset, onset + 0.545 * held, pitch, rng.integers(55, 80, len(start)))
    )


@pytest.mark.parametrize(
    ("options", "time", "late"),
    [({}, "4", 0.5), ({"swing": False}, "4", 2 / 3), ({"meter": "12/8"}, "12", 2 / 3)],
)
def test_a_blues_is_swung_or_written_out_as_asked(tmp_path, options, time, late):
    path = shuffle().save(tmp_path / "blues.musicxml", **options)
    score = read(path)
    assert (str(score.metre.numerator), score.key.fifths, path.read_text().count("<measure ")) == (
        time,
        0,
        12,
    )
    places = np.interp(score.notes.onset, score.metre.beats, np.arange(len(score.metre.beats))) % 1
    assert np.mean(np.isclose(places[(places > 0.01) & (places < 0.99)], late)) > 0.9
    assert ("Swing" in path.read_text()) == (not options)


def test_the_option_downbeat_overrules_a_files_bars_and_keeps_its_beats():
    performance, beats, _ = tune(4)
    stated = replace(performance, metre=Metre.stated(beats, beats[::4], [(0, TimeSignature())]))
    metre = BeatTracker(downbeat=(beats[6],))(stated).metre
    assert (metre.beats.tolist(), metre.downbeats.tolist()) == (beats.tolist(), beats[2::4].tolist())


def test_a_downbeat_after_the_end_is_refused():
    with pytest.raises(UsageError, match="at 90 s is after the end"):
        BeatTracker(downbeat=("1:30",))(tune()[0])


def test_a_stated_downbeat_holds_against_the_notes():
    performance, beats, _ = tune(4)
    odd = (beats[[33]] + beats[[34]]) / 2
    metre = BeatTracker()(replace(performance, metre=Metre(stated_downbeats=odd))).metre
    assert odd in metre.downbeats and odd in metre.beats


def test_tapped_beats_replace_those_among_them():
    performance, beats, _ = tune(4)
    tapped = beats[16:33:2] + 0.01
    found = BeatTracker()(replace(performance, metre=Metre(stated_beats=tapped))).metre.beats
    assert found[(found > beats[16] - 0.1) & (found < beats[32] + 0.1)].tolist() == tapped.tolist()


def test_bars_are_found_for_each_stated_time_signature():
    (first, fours, _), (second, threes, _) = tune(4, bars=8), tune(3, bars=8)
    threes = threes + 16
    metre = Metre(changes=((threes[0], TimeSignature(3, 4, True)),), stated_signature=True, stated_tempo=120)
    joined = replace(Performance.join([first, second.retimed(shift=16)]), metre=metre)
    assert same_times(BeatTracker()(joined).metre.downbeats, np.r_[fours[::4], threes[::3]])


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize(
    ("edit", "last_bars_seconds"),
    [
        ({"numerator": 2}, 1),
        ({"changes": ((25.0, TimeSignature(3, 4, True)),)}, 1.5),
        ({"stated_tempo": 60}, 4),
    ],
)
def test_an_edit_to_an_analysed_metre_takes_effect(edit, last_bars_seconds, stated):
    performance, beats, _ = tune(4)
    before = Metre.stated(beats, beats[::4], [(0, TimeSignature())]) if stated else Metre(beats, beats[::4])
    before = replace(before, stated_signature=True)
    metre = BeatTracker()(replace(performance, metre=replace(before, **edit))).metre
    assert np.median(np.diff(metre.downbeats[-5:])) == pytest.approx(last_bars_seconds, abs=0.05)


def test_a_stated_hand_and_key_are_left_alone():
    performance, _, hands = tune()
    swapped = np.where(np.arange(len(hands)) == 5, 1 - hands, UNKNOWN)
    stated = replace(performance, notes=replace(performance.notes, hand=swapped), key=Key(4, stated=True))
    analysed = HandSplitter()(KeyFinder()(stated))
    assert (analysed.key, analysed.hands[5]) == (Key(4), swapped[5])
    assert np.mean(analysed.hands == hands) > 0.95


def test_bars_of_five_are_found_when_asked_for():
    performance, beats, _ = tune(5)
    assert same_times(BeatTracker(meter="5/4")(performance).metre.downbeats, beats[::5])


@pytest.mark.parametrize(
    "options",
    [
        {"tempo": 0},
        {"tempo": 5000},
        {"tempo": float("nan")},
        {"meter": "4"},
        {"meter": "0/4"},
        {"meter": "4/5"},
        {"downbeat": ("soon",)},
    ],
)
def test_bad_beat_options_are_refused(options):
    with pytest.raises(ValueError, match=r"tempo must be|not a time"):
        BeatTracker(**options)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.01, 0.04, 0.2, 0.5, 3, 400]), st.floats(0, 9), st.integers(0, 127)),
        max_size=40,
    ),
    st.sampled_from([{}, {"tempo": 15}, {"tempo": 360, "meter": "7/8"}]),
)
def test_any_notes_are_covered_by_beats_and_given_hands(strokes, options):
    gaps, lengths, pitches = np.array(strokes).reshape(-1, 3).T
    notes = Notes.from_arrays(gaps.cumsum(), gaps.cumsum() + lengths, pitches)
    analysed = HandSplitter()(KeyFinder()(BeatTracker(**options)(Performance(notes))))
    beats, downbeats = analysed.metre.beats, analysed.metre.downbeats
    assert (np.diff(beats) > 0).all()
    assert ((beats[0] <= notes.onset) & (notes.onset < beats[-1])).all()
    assert set() < set(downbeats) <= set(beats)
    assert np.isin(analysed.hands, [LEFT_HAND, RIGHT_HAND]).sum() == len(notes)
    assert abs(analysed.key.fifths) <= 6


@pytest.mark.parametrize("tonic", [36, 48, 60])
def test_hands_are_told_apart_on_either_side_of_middle_c(tonic):
    performance, _, hands = tune(tonic=tonic)
    assert np.mean(HandSplitter()(performance).hands == hands) > 0.95


@pytest.mark.parametrize(
    ("chords", "tonic", "key"),
    [
        (MAJOR, 48, Key()),
        (MAJOR, 51, Key(-3)),
        (MAJOR, 47, Key(5)),
        (MINOR, 45, Key(0, True)),
        (MINOR, 54, Key(3, True)),
    ],
)
def test_the_key_is_found(chords, tonic, key):
    assert KeyFinder()(tune(chords=chords, tonic=tonic)[0]).key == key


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("F# minor", Key(3, True)),
        ("f#m", Key(3, True)),
        ("Bb", Key(-2)),
        ("bbm", Key(-5, True)),
        ("bm", Key(2, True)),
        ("E-flat Major", Key(-3)),
        (" C♯ ", Key(7)),
        ("AM", Key(3)),
    ],
)
def test_a_given_key_is_kept(name, key):
    assert KeyFinder(name)(Performance()).key == key


@pytest.mark.parametrize("name", ["", "H", "C dorian", "G# major"])
def test_bad_keys_are_refused(name):
    with pytest.raises(ValueError, match="key"):
        KeyFinder(name)


def test_analysis_imports_no_heavy_library():
    code = """
import sys
from notewright import Notes, Performance, Registry
performance = Performance(Notes.of((i / 2, i / 2 + 0.4, 60) for i in range(9)))
for name in ("beats", "key", "hands"):
    Registry().create("analyser", name)(performance)
print({"keras", "jax", "scipy"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
