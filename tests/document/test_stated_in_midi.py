from xml.etree import ElementTree

import numpy as np
import pytest

from notewright import Key, Metre, Notes, Performance, TimeSignature, read, read_midi
from notewright.cli import main
from notewright_plugins.lib.rendering.compose import polyphony


def scale(count, step=1.0, tonic=60, start=0.0):
    return [(start + step * n, step, tonic + (0, 2, 4, 5, 7, 9, 11)[n % 7]) for n in range(count)]


def score_of(path, **options):
    """The notes of its score, read back, and the score's XML."""
    written = read(path).save(path.with_suffix(".musicxml"), force=True, **options)
    return read(written), ElementTree.parse(written)


def bar_lengths(performance):
    beats = performance.metre.beats
    return np.diff(np.searchsorted(beats, performance.metre.downbeats), append=len(beats) - 1).tolist()


def test_bars_tempo_and_key_reach_the_score(sequenced):
    path = sequenced(("", scale(20, tonic=66)), bpm=140, signatures=[(0, 5, 4)], keys=[(0, "F#")])
    score, xml = score_of(path)
    assert (bar_lengths(score), score.key, xml.findtext(".//per-minute")) == ([5] * 4, Key(6), "140")


def test_changes_of_time_and_key_reach_the_score(sequenced):
    notes = scale(16, tonic=64) + scale(24, 0.5, 68, 16)
    path = sequenced(("", notes), signatures=[(0, 4, 4), (16, 6, 8)], keys=[(0, "E"), (16, "Ab")])
    score, xml = score_of(path)
    assert bar_lengths(score) == [4] * 4 + [2] * 4
    assert [str(one) for _, one in score.metre.signatures] == ["4/4", "6/8"]
    assert [bar.get("number") for bar in xml.iter("measure") if bar.find(".//key") is not None] == ["1", "5"]
    assert xml.find(".//accidental") is xml.find(".//time-modification") is None


def test_a_grace_note_before_a_change_of_beat_adds_no_bar(sequenced):
    notes = [*scale(8), (7.92, 0.08, 74), *scale(12, 0.5, 72, 8)]
    score, xml = score_of(sequenced(("", notes), signatures=[(0, 4, 4), (8, 6, 8)]))
    assert (bar_lengths(score), len(score.notes), len(xml.findall(".//grace"))) == ([4, 4, 2, 2], 21, 1)


def test_a_first_bar_whose_signature_comes_again_is_no_pickup(sequenced):
    path = sequenced(("", scale(14)), signatures=[(0, 3, 4), (3, 4, 4), (7, 3, 4), (10, 4, 4)])
    assert [str(one) for _, one in score_of(path)[0].metre.signatures] == ["3/4", "4/4"] * 2


def test_rolled_chords_on_the_bar_lines_are_sequenced(sequenced):
    notes = [(4 * bar + 0.0396 * n, 3.5, 48 + 4 * n) for bar in range(8) for n in range(5)]
    assert read(sequenced(("", notes), bpm=120)).metre.downbeats.tolist() == pytest.approx(range(0, 16, 2))


@pytest.mark.parametrize("options", [{"meter": "2/4"}, {"meter": "3/4"}, {"tempo": 45}, {"tempo": 180}])
def test_other_bars_are_counted_from_the_files_first_bar_line(sequenced, options):
    notes = [
        (4 + 4 * bar + at, 0.5, 72 + pitch)
        for bar in range(4)
        for at, pitch in ((0, 0), (1, 4), (2, 2), (2.5, 0), (3, -1))
    ]
    assert score_of(sequenced(("", notes)), **options)[1].find(".//measure").get("number") == "1"


def test_each_sequenced_tempo_is_marked(tmp_path):
    beats = np.cumsum([0, *[0.5] * 8, *[1] * 4, *[0.5] * 8])
    metre = Metre.stated(beats, beats[:-1:4], [(0, TimeSignature())])
    path = Performance(Notes.from_arrays(beats[:-1], beats[1:], 60), metre=metre).save(tmp_path / "a.mid")
    assert [mark.text for mark in score_of(path)[1].iter("per-minute")] == ["120", "60", "120"]


def test_an_enharmonic_key_respells_a_score(sequenced):
    path = sequenced(("", scale(8, tonic=66)), keys=[(0, "F#")])
    assert score_of(read(path).save(path.with_suffix(".xml")), key="Gb")[1].find(".//accidental") is None


def test_a_short_first_bar_is_a_pickup(sequenced):
    path = sequenced(("", [(0, 0.5, 67), *scale(9, start=0.5)]), signatures=[(0, 1, 8), (0.5, 3, 4)])
    assert read(path).metre.signatures == ((-np.inf, TimeSignature(3, 4)),)
    assert [bar.get("number") for bar in score_of(path)[1].iter("measure")] == ["0", "1", "2", "3"]


@pytest.mark.parametrize("hands", [("Right hand", "Left hand"), ("Right hand", "Right hand")])
def test_a_chord_with_one_longer_note_keeps_both_lengths(sequenced, hands):
    upper = [(0, 8, 60), (0, 8, 64), *scale(4, tonic=72, start=12)]
    score, _ = score_of(sequenced((hands[0], upper), (hands[1], [(0, 12, 55)]), bpm=120))
    assert [note[:3] for note in score.notes][:4] == [(0, 6, 55), (0, 4, 60), (0, 4, 64), (6, 6.5, 72)]


def test_syncopated_chords_stay_together_over_a_held_bass(sequenced):
    bars = [(36, 60, 64, 67), (43, 59, 62, 67), (45, 60, 64, 69), (41, 60, 65, 69)] * 2
    notes = [(4 * bar, 4, pitches[0]) for bar, pitches in enumerate(bars)]
    for bar, (_, *chord) in enumerate(bars):
        notes += [
            (4 * bar + at, length, pitch) for at, length in ((0, 1.5), (1.5, 1.5), (3, 1)) for pitch in chord
        ]
    score, _ = score_of(path := sequenced(("", notes), bpm=100))
    np.testing.assert_allclose(score.notes.columns[:3], read(path).notes.columns[:3], atol=1e-4)
    assert score.hands.tolist() == (score.notes.pitch < 50).tolist()


def test_a_held_key_that_the_other_hand_strikes_again_is_written(tmp_path):
    notes = Notes.from_arrays([0, 1], [3, 1.5], 72, hand=[1, 0])
    assert read(Performance(notes).save(tmp_path / "a.musicxml")).notes.pitch.tolist() == [72, 72]


@pytest.mark.parametrize(
    ("names", "hands"),
    [
        (("Right hand", "Left hand"), [0, 1]),
        (("Piano LH", "Piano RH"), [1, 0]),
        (("Klavier rechts", "Klavier links"), [0, 1]),
        (("Piano", "Piano"), [0, 1]),
        (("Bright Piano", "Upright Piano"), None),
        (("Primo", "Secondo"), None),
    ],
)
def test_hand_tracks(sequenced, names, hands):
    found = read(sequenced((names[0], scale(8, tonic=72)), (names[1], scale(8, tonic=48))))
    assert hands == (None if found.hands is None else found.hands[[1, 0]].tolist())


@pytest.mark.parametrize("bpm", [84, 120])
def test_playing_to_a_click_keeps_its_bars(sequenced, bpm):
    errors = np.random.default_rng(0).normal(-0.01, 0.025, 48) * bpm / 60
    notes = [
        (at + error, 0.9, pitch) for (at, _, pitch), error in zip(scale(48, start=4), errors, strict=True)
    ]
    assert np.diff(read(sequenced(("", notes), bpm=bpm)).metre.downbeats) == pytest.approx(240 / bpm, 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_free_playing_is_left_to_the_analysers(sequenced, seed):
    played = polyphony(np.random.default_rng(seed), 30).notes
    path = sequenced(("", [(2 * on, 2 * (off - on), pitch) for on, off, pitch, *_ in played]), bpm=120)
    assert read(path).metre is None
    assert read(path, bars="file").metre.downbeats[:3].tolist() == pytest.approx([0, 2, 4])


def test_exact_times_at_another_tempo_are_not_taken_for_the_default_grid(sequenced):
    assert read(sequenced(("", scale(32, 0.75)), bpm=120)).metre is None


def test_a_sequencers_unasked_c_major_is_not_believed(sequenced):
    assert read(sequenced(("", scale(28, tonic=63)), keys=[(0, "C")])).key is None
    assert read(sequenced(("", scale(28)), keys=[(0, "C")])).key.stated


def test_our_own_grid_comes_back(tmp_path):
    onsets = 1.3 + np.cumsum(np.random.default_rng(0).uniform(0.2, 0.3, 90))
    played = Performance(Notes.from_arrays(onsets, onsets + 0.2, 60 + np.arange(90) % 12))
    direct = read(played.save(tmp_path / "a.json", meter="3/4"))
    back = read_midi(played.save(tmp_path / "a.mid", meter="3/4", grid=True))
    assert back.metre.signature == TimeSignature(3, 4)
    lines = direct.metre.downbeats[direct.metre.downbeats < direct.duration]
    assert abs(back.metre.downbeats - lines[:, None]).min(axis=1).max() < 0.002


@pytest.mark.parametrize(
    ("options", "beat", "bar"),
    [
        ({"meter": "3/4"}, 0.6, 1.8),
        ({"meter": "2/2"}, 1.2, 2.4),
        ({"meter": "6/8"}, 0.9, 1.8),
        ({"tempo": 50}, 1.2, 4.8),
    ],
)
def test_an_option_overrides_the_file(sequenced, tmp_path, options, beat, bar):
    path = sequenced(("", scale(96, 0.5)), bpm=100, keys=[(0, "C"), (8, "G")])
    found = read(read(path).save(tmp_path / "a.json", key="Eb", **options))
    assert np.median(np.diff(found.metre.beats)) == pytest.approx(beat)
    assert np.median(np.diff(found.metre.downbeats)) == pytest.approx(bar)
    assert found.keys == ((-np.inf, Key(-3)),)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "stated: beats, bars, time signature, key; estimated: hands."),
        (["--bars", "estimate"], "stated: key; estimated: beats, bars, time signature, hands."),
    ],
)
def test_the_message_says_what_was_stated(sequenced, capsys, words, message):
    with pytest.raises(SystemExit, match="0"):
        main(["convert", str(sequenced(("", scale(16)), keys=[(0, "C")])), "-f", "json", *words])
    assert capsys.readouterr().err.endswith(f"16 notes; {message}\n")
