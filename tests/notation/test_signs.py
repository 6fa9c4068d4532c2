"""What a score shows beside its notes: ornaments, tempo, dynamics, swing, parts and pauses."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from notewright import Key, Metre, Notes, Performance, Registry, TimeSignature

TUNE = [72, 74, 76, 77, 79, 77, 76, 74]
BASS = [48, 43, 48, 41]


def accompanied(bars=8, skip=()):
    """Quarter notes over whole notes, but for the beats in `skip`."""
    tune = [(beat, 1, TUNE[beat % 8]) for beat in range(4 * bars) if beat not in skip]
    return tune + [(4 * bar, 4, BASS[bar % 4]) for bar in range(bars)]


def with_periods(performance, periods):
    """Played with those seconds for its beats, in place of half a second each."""
    beats = np.arange(-1, len(periods) + 9)
    times = np.cumsum([0.5, 0.5, *periods, *[periods[-1]] * 8])
    return performance.warped(lambda seconds: np.interp((seconds - 1) / 0.5, beats, times))


def with_velocities(performance, of_beats):
    velocity = np.interp((performance.notes.onset - 1) / 0.5, np.arange(len(of_beats)), of_beats)
    return replace(performance, notes=replace(performance.notes, velocity=np.rint(velocity).astype(int)))


def words(score):
    places = [at for tag, _, at in score.signs if tag == "words"]
    return dict(zip((element.text.strip() for element in score.root.iter("words")), places, strict=True))


def marked(score, path):
    return [(note.start, note.pitch) for note in score.notes if note.element.find(f".//{path}") is not None]


@pytest.mark.parametrize(
    ("sign", "steps"),
    [
        ("trill-mark", [0, 2] * 6 + [0]),
        ("trill-mark", [2, 0] * 6),
        ("mordent", [0, -2, 0]),
        ("inverted-mordent", [0, 2, 0]),
        ("turn", [2, 0, -2, 0]),
    ],
)
def test_an_ornament_is_one_note_with_its_sign(play, write, sign, steps):
    figure = [
        (12 + n / 8, 1 / 8 if n < len(steps) - 1 else 2 - n / 8, 79 + step) for n, step in enumerate(steps)
    ]
    score = write(play(accompanied(skip=(12, 13)) + figure, period=0.6, jitter=0.008))
    assert marked(score, sign) == [(12, 79)]
    assert [
        (note.start, note.length) for note in score.notes if note.staff == 1 and 11 < note.start < 14
    ] == [(12, 2)]
    assert score.root.find(".//accidental-mark") is None


def test_a_trill_to_a_note_outside_the_key_shows_its_accidental(play, write):
    trill = [(12 + n / 8, 1 / 8, 79 + n % 2) for n in range(15)]
    score = write(play(accompanied(skip=(12, 13)) + trill, period=0.6, jitter=0.008))
    assert score.root.findtext(".//ornaments/accidental-mark") == "flat"


def test_a_quick_alternation_is_a_tremolo(play, write):
    octaves = [(n / 4, 1 / 4, 36 + 12 * (n % 2)) for n in range(32)]
    score = write(play([(n, 1, TUNE[n]) for n in range(8)] + octaves, period=0.36))
    assert [(note.pitch, note.length) for note in score.notes if note.staff == 2] == [(36, 2), (48, 2)] * 2
    assert [(one.get("type"), one.text) for one in score.root.iter("tremolo")] == [
        ("start", "2"),
        ("stop", "2"),
    ] * 2


def test_a_held_long_note_has_a_fermata_and_a_hesitation_has_none(play, write):
    played, periods = play([*accompanied(skip=(14, 15)), (14, 2, 76)], jitter=0.004), np.full(32, 0.5)
    periods[[5, 14, 15]] = 1.4, 1.1, 1.1
    score = write(with_periods(played, periods))
    assert marked(score, "fermata") == [(12, 41), (14, 76)]
    assert (score.bars, words(score)) == ([4] * 8, {})


def test_slowing_down_and_going_on_are_marked(play, write):
    periods = np.full(64, 0.5)
    periods[26:32] = np.linspace(0.56, 0.85, 6)
    score = write(with_periods(play(accompanied(16), jitter=0.004), periods))
    assert words(score) == {"rit.": 26, "a tempo": 32}
    assert [element.text for element in score.root.iter("per-minute")] == ["120"]


def test_dynamics_follow_the_touch_and_a_steady_rise_is_a_hairpin(play, write):
    played = with_velocities(
        play(accompanied(16), jitter=0.01), [45] * 24 + [*np.linspace(45, 85, 8)] + [85] * 32
    )
    score = write(played)
    assert [mark[0].tag for mark in score.root.iter("dynamics")] == ["p", "f"]
    assert [kind for tag, kind, _ in score.signs if tag == "wedge"] == ["crescendo", "stop"]
    assert write(played, dynamics=False).root.find(".//dynamics") is None


@pytest.mark.parametrize(("velocities", "marks"), [([45] * 32 + [85] * 32, ["p", "f"]), ([64] * 64, [])])
def test_a_sudden_change_has_no_hairpin_and_one_velocity_no_mark(play, write, velocities, marks):
    score = write(with_velocities(play(accompanied(16), jitter=0.01), velocities))
    assert [mark[0].tag for mark in score.root.iter("dynamics")] == marks
    assert score.root.find(".//wedge") is None


@pytest.mark.parametrize(("swing", "late"), [(None, 0.5), (False, 2 / 3)])
def test_a_triplet_feel_is_written_in_even_eighths(play, write, swing, late):
    pairs = [
        (beat + part, length, TUNE[beat % 8])
        for beat in range(16)
        for part, length in ((0, 2 / 3), (2 / 3, 1 / 3))
    ]
    score = write(play(pairs), swing=swing)
    assert [float(note.start) for note in score.notes[:4]] == pytest.approx([0, late, 1, 1 + late])
    assert ("Swing" in words(score)) == (swing is None)


def test_whole_triplets_do_not_swing(play, write):
    assert words(write(play([(n / 3, 1 / 3, TUNE[n % 8]) for n in range(48)]))) == {}


def test_a_hymn_has_two_voices_on_each_staff(play, write):
    chords = [
        (48, 55, 64, 72),
        (53, 57, 65, 72),
        (55, 59, 62, 67),
        (48, 60, 64, 67),
        (45, 57, 64, 72),
        (50, 57, 65, 74),
    ] * 2
    played = play(
        [(n, 1, pitch) for n, chord in enumerate(chords) for pitch in chord], period=0.8, jitter=0.01
    )
    score = write(Registry().create("analyser", "hands")(played))
    for voice, part in zip("6521", zip(*chords, strict=True), strict=True):
        assert tuple(note.pitch for note in score.notes if note.voice == voice) == part
    assert {note.element.findtext("stem") for note in score.notes if note.voice in "26"} == {"down"}


def test_an_inner_voice_is_held(play, write):
    outer = [(n, 1 / 0.92, pitch) for n in range(4) for pitch in (60 + n % 2 * 2, 72 - n % 2)]
    score = write(play([*outer, (0, 4 / 0.92, 67)], hands=np.zeros(9, int)))
    assert [(note.start, note.length) for note in score.notes if note.pitch == 67] == [(0, 4)]
    assert {note.length for note in score.notes if note.pitch != 67} == {1}


def test_chords_are_spelt_in_thirds(play, write):
    score = write(play([(2 * n, 2, 60 + n + step) for n in range(12) for step in (0, 4, 7, 11)], fifths=2))
    for first in range(0, 48, 4):
        letters = ["CDEFGAB".index(note.name[0]) for note in score.notes[first : first + 4]]
        assert (np.diff(letters) % 7).tolist() == [2, 2, 2]


@pytest.mark.parametrize(("silent_bars", "bars", "rests"), [(2, 6, []), (4, 8, ["4"]), (1800, 5, [])])
def test_a_silence_is_counted_or_becomes_a_break(play, write, silent_bars, bars, rests):
    again = [(start + 8 + 4 * silent_bars, length, pitch) for start, length, pitch in accompanied(2)]
    score = write(play(accompanied(2) + again))
    assert (len(score.bars), [rest.text for rest in score.root.iter("multiple-rest")]) == (bars, rests)
    assert [element.text for element in score.root.iter("per-minute")] == ["120"]
    assert (score.root.find(".//note[rest]//fermata") is not None) == (silent_bars == 1800)


def test_a_note_is_tied_across_a_change_of_the_beat(write):
    beats = np.array([0, 0.5, 1, 1.5, 2, 2.75, 3.5])
    metre = Metre.stated(beats, beats[::4], [(0, TimeSignature(4, 4)), (2, TimeSignature(6, 8))])
    score = write(Performance(Notes.of([(0, 1, 72), (1, 2.75, 74), (2.75, 3.5, 76)]), metre=metre, key=Key()))
    assert (score.bars, [(note.start, note.length) for note in score.notes]) == (
        [4, 3],
        [(0, 2), (2, 3.5), (5.5, 1.5)],
    )


def test_the_page_and_the_score_show_one_tempo(play, write):
    played = with_periods(play(accompanied(32), jitter=0.004), np.r_[np.full(48, 0.75), np.full(80, 0.5)])
    page = Registry().create("writer", "html")(played).decode()
    assert (
        re.findall(r"(\d+) beats a minute", page) == [write(played).root.findtext(".//per-minute")] == ["80"]
    )


@pytest.mark.parametrize("bars", range(9, 24, 2))
def test_the_last_line_is_not_stranded(play, bars):
    svg = ElementTree.fromstring(Registry().create("writer", "svg")(play(accompanied(bars))))
    sizes = [len(line.findall("*[@class='measure']")) for line in svg.iterfind(".//*[@class='system']")]
    assert sum(sizes) == bars
    assert sizes[-1] >= 0.7 * sizes[-2]
