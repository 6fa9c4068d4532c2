from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright import Metre, Performance, Source


def rhythm(notes):
    return [(note.start, note.length) for note in notes]


def texts(score, path):
    return [element.text for element in score.root.iterfind(f".//{path}")]


@settings(max_examples=80)
@given(st.data())
def test_every_bar_adds_up_and_no_note_is_dropped(performances, write, data):
    played = data.draw(performances)
    score = write(played)
    written, struck = Counter(note.pitch for note in score.notes), Counter(played.notes.pitch.tolist())
    signs = {note.pitch for note in score.notes if note.element.find(".//ornaments") is not None}
    assert written <= struck
    assert all(any(abs(pitch - main) <= 4 for main in signs) for pitch in struck - written)
    assert len({note.voice for note in score.notes}) <= 4
    pedal = [kind for tag, kind, _ in score.signs if tag == "pedal"]
    assert pedal == ["start", "stop"] * (len(pedal) // 2)


def test_an_empty_performance_is_one_bar_of_rest(write):
    score = write(Performance())
    assert (score.notes, score.bars, rhythm(score.rests)) == ([], [4], [(0, 4), (0, 4)])


def test_signatures_tempo_and_staves(play, write):
    score = write(play([(0, 1, 72), (0, 2, 48), (1, 1, 75)], (6, 8), period=0.75, fifths=-3, minor=True))
    assert [texts(score, tag)[0] for tag in ("fifths", "mode", "beats", "beat-type")] == [
        "-3",
        "minor",
        "6",
        "8",
    ]
    assert (texts(score, "per-minute"), len(texts(score, "beat-unit-dot"))) == (["80"], 1)
    assert [(note.name, note.staff, note.length) for note in score.notes] == [
        ("C", 2, 3),
        ("C", 1, 1.5),
        ("Eb", 1, 1.5),
    ]


def test_the_hands_choose_the_staff(play, write):
    score = write(play([(0, 1, 55), (1, 1, 65)], hands=np.array([0, 1])))
    assert [note.staff for note in score.notes] == [1, 2]


def test_a_new_tempo_is_marked_where_it_begins(play, write):
    beats = 1 + np.cumsum([0] + [0.5] * 40 + [1.0] * 40)
    notes = [((time - 1) / 0.5, 1, 72) for time in beats[:-1]]
    score = write(play(notes, metre=Metre(beats, beats[::4])))
    assert texts(score, "per-minute") == ["120", "60"]
    assert [at for tag, _, at in score.signs if tag == "metronome"] == [0, 40]


@pytest.mark.parametrize(("upbeat", "bars"), [(1, [1, 4]), (0.5, [0.5, 4]), (3.5, [4, 4])])
def test_notes_before_the_first_beat_make_a_pickup(play, write, upbeat, bars):
    score = write(play([(-upbeat, upbeat, 67), (0, 4, 72)], period=0.28))
    assert score.bars == bars
    assert score.notes[1].start == bars[0]


def test_an_irregular_bar_gets_its_own_time_signature(play, write):
    beats = 1 + 0.5 * np.arange(14)
    score = write(play([(beat, 1, 72) for beat in range(14)], metre=Metre(beats, beats[[0, 4, 6, 10]])))
    assert (score.bars, texts(score, "beats")) == ([4, 2, 4, 4], ["4", "2", "4"])


def test_detached_notes_keep_simple_values_and_long_silences_are_rests(play, write):
    score = write(play([*((beat, 0.25, 72) for beat in range(4)), (4, 0.8, 72), (8, 1, 72)]))
    assert rhythm(score.notes) == [(0, 1), (1, 1), (2, 1), (3, 1), (4, 1), (8, 1)]
    assert [(rest.start, rest.length) for rest in score.rests if rest.staff == 1][:2] == [(5, 1), (6, 2)]
    assert len(texts(score, "staccato")) >= 2


def test_overlapping_legato_stays_one_voice(play, write):
    score = write(play([(n / 2, 0.7, pitch) for n, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72])]))
    assert rhythm(score.notes) == [(n / 2, 0.5) for n in range(8)]
    assert texts(score, "beam") == ["begin", "continue", "continue", "end"] * 2


def test_a_held_melody_over_moving_notes_is_a_second_voice(play, write):
    score = write(play([(0, 2, 76), (2, 2, 74), *((n / 2, 0.5, 60 + n % 2 * 4) for n in range(8))]))
    voices = {voice: rhythm(n for n in score.notes if n.voice == voice) for voice in "12"}
    assert voices == {"1": [(0, 2), (2, 2)], "2": [(n / 2, 0.5) for n in range(8)]}


@pytest.mark.parametrize("pedal", [[], [(0.1, 3.9)]])
def test_notes_that_only_ring_on_make_no_second_voice(play, write, pedal):
    ringing = [
        (n / 2, (3.9 - n / 2) / 0.92, pitch) for n, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72])
    ]
    assert rhythm(write(play(ringing, pedal=pedal)).notes)[:5] == [(n / 2, 0.5) for n in range(5)]


def test_ties_cross_the_bar_line_and_show_the_middle_of_the_bar(play, write):
    score = write(play([(0, 1.5, 72), (1.5, 1.5, 74), (3, 2, 76), (5, 3, 77)]))
    assert rhythm(score.notes) == [(0, 1.5), (1.5, 1.5), (3, 2), (5, 3)]
    assert texts(score, "type") == ["quarter", "eighth", "quarter", "quarter", "quarter", "half"]


def test_three_against_two(play, write):
    score = write(
        play(
            [(n / 3, 1 / 3, 72 + n % 3 * 3) for n in range(12)]
            + [(n / 2, 0.5, 48 + n % 2 * 7) for n in range(8)]
        )
    )
    assert rhythm(n for n in score.notes if n.staff == 1) == [
        (Fraction(n, 3), Fraction(1, 3)) for n in range(12)
    ]
    assert rhythm(n for n in score.notes if n.staff == 2) == [(n / 2, 0.5) for n in range(8)]


def test_a_crushed_note_is_a_grace_note_and_a_slow_spread_is_an_arpeggio(play, write):
    rolled = [(2 + n * 0.07, 2 - n * 0.07, pitch) for n, pitch in enumerate([60, 64, 67, 72])]
    score = write(play([(0, 1, 72), (0.9, 0.1, 75), (1, 1, 76), *rolled]))
    assert rhythm(score.notes) == [(0, 1), (1, 0), (1, 1), *[(2, 2)] * 4]
    assert len(texts(score, "arpeggiate")) == 4


@pytest.mark.parametrize(
    ("fifths", "pitches", "names"),
    [
        (-1, [62, 64, 65, 67, 69, 70, 73, 74], "D E F G A Bb C# D"),
        (6, [66, 68, 70, 71, 73, 75, 77, 78], "F# G# A# B C# D# E# F#"),
        (-6, [66, 68, 70, 71, 73, 75, 77, 78], "Gb Ab Bb Cb Db Eb F Gb"),
        (0, [60, 64, 67, 68, 69, 65, 67, 60], "C E G G# A F G C"),
        (0, [60, 64, 67, 69, 68, 67, 64, 60], "C E G A Ab G E C"),
    ],
)
def test_spelling_follows_the_key_and_the_line(play, write, fifths, pitches, names):
    score = write(play([(n, 1, pitch) for n, pitch in enumerate(pitches)], fifths=fifths))
    assert " ".join(note.name for note in score.notes) == names


def test_an_accidental_lasts_for_its_bar(play, write):
    score = write(play([(n, 1, pitch) for n, pitch in enumerate([66, 66, 67, 66, 65, 65, 66, 67])]))
    shown = [note.element.findtext("accidental") for note in score.notes]
    assert shown == ["sharp", None, None, None, "natural", None, "sharp", None]


def test_far_registers_get_a_clef_or_an_octave_sign(play, write):
    notes = [(n, 1, pitch + 24 * (4 <= n < 12)) for n in range(16) for pitch in (50, 77)]
    score = write(play(notes, hands=np.tile([1, 0], 16)))
    assert texts(score, "clef[@number='2']/sign") == ["F", "G", "F"]
    assert [sign[1:] for sign in score.signs if sign[0] == "octave-shift"] == [("down", 4), ("stop", 12)]
    assert max(note.pitch for note in score.notes) == 101


def test_pedal_marks_go_under_their_chords(play, write):
    played = play([(0, 2, 48), (2, 2, 43), (4, 4, 48)], pedal=[(0.3, 2.05), (2.3, 3.95), (5, 5.2)])
    marks = [sign[1:] for sign in write(played).signs if sign[0] == "pedal"]
    assert marks == [("start", 0), ("stop", 2), ("start", 2), ("stop", 4)]
    assert texts(write(played, pedal_marks=False), "pedal") == []


def test_a_note_too_low_for_musicxml_is_written_an_octave_up(play, write):
    assert [note.pitch for note in write(play([(0, 1, 4), (1, 1, 21)])).notes] == [16, 21]


def test_the_title_stays_text(play, write):
    played = play([(0, 1, 60)], source=Source(title='<b>É & "月"\x00\udcff!'))
    assert texts(write(played), "work-title") == ['<b>É & "月"  !']
    assert texts(write(played, title="Air"), "work-title") == ["Air"]
