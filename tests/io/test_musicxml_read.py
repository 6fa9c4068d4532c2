import contextlib
import re
import zipfile
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright import InputError, Key, Metre, Notes, Performance
from notewright.performance import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN, TimeSignature
from notewright_plugins.readers.musicxml import MusicXmlReader
from notewright_plugins.writers.musicxml import MusicXmlWriter

# A quarter note has 12 divisions and, at this tempo, lasts a second.
OPENING = '<attributes><divisions>12</divisions></attributes><sound tempo="60"/>'
START, STOP, CHORD = '<tie type="start"/>', '<tie type="stop"/>', "<chord/>"
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACK = '<barline><repeat direction="backward"/></barline>'


def tag(name, content="", **attributes):
    listed = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{content}</{name}>"


def tags(**contents):
    return "".join(tag(name.replace("_", "-"), content) for name, content in contents.items())


def note(name, quarters=1, more="", staff=1, voice=1, **attributes):
    """One of no length is a grace note."""
    pitch = tags(step=name[0], alter=name.count("#") - name.count("b"), octave=name[-1])
    length = tags(duration=round(12 * quarters)) if quarters else "<grace/>"
    return tag("note", tags(pitch=pitch) + length + tags(voice=voice, staff=staff) + more, **attributes)


def backup(quarters):
    return tag("backup", tags(duration=12 * quarters))


def time(beats, unit=4):
    return tag("attributes", tag("time", tags(beats=beats, beat_type=unit)))


def key(fifths, mode="major"):
    return tag("attributes", tag("key", tags(fifths=fifths, mode=mode)))


def direction(sign, more=""):
    return tag("direction", tag("direction-type", sign) + more)


def ending(numbers, content):
    start, stop = (tag("barline", tag("ending", number=numbers, type=kind)) for kind in ("start", "stop"))
    return start + content + stop


def ensemble(*parts, head=""):
    """Each part is its entry in the part list, and then its measures."""
    entries = "".join(tag("score-part", part[0], id=n) for n, part in enumerate(parts))
    music = (
        tag(
            "part",
            "".join(tag("measure", m, number=i) for i, m in enumerate([OPENING + first, *rest], 1)),
            id=n,
        )
        for n, (_, first, *rest) in enumerate(parts)
    )
    return tag("score-partwise", head + tag("part-list", entries) + "".join(music))


def score(*measures, head=""):
    return ensemble(("", *measures), head=head)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("musicxml") / "Étude.xml"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return MusicXmlReader(**options)(path)

    return read


def rows(performance):
    return [(round(n.onset, 3), round(n.release, 3), n.pitch) for n in performance.notes]


C, D, E = note("C4"), note("D4"), note("E4")
REST = tag("note", "<rest/>" + tags(duration=12))
TRIPLET = tag("attributes", tags(divisions=3)) + note("D4", 1 / 12) * 3
NOTES = {
    "a chord and a rest": ([C + note("E4", 1, CHORD) + REST + D], [(0, 1, 60), (0, 1, 64), (2, 3, 62)]),
    "across the octave": ([note("Cb4") + note("B#3") + note("F##2")], [(0, 1, 59), (1, 2, 60), (2, 3, 43)]),
    "two voices": (
        [note("E4", 2) + backup(2) + tag("forward", tags(duration=12)) + C],
        [(0, 2, 64), (1, 2, 60)],
    ),
    "new divisions": ([C, TRIPLET], [(0, 1, 60), (1, 1.333, 62), (1.333, 1.667, 62), (1.667, 2, 62)]),
    "an empty measure": ([time(3) + note("C4", 3), "", D], [(0, 3, 60), (6, 7, 62)]),
    "ties": (
        [note("C4", 1, START), note("C4", 1, STOP + START), note("C4", 1, STOP) + C],
        [(0, 3, 60), (3, 4, 60)],
    ),
    "a tie to another voice": ([note("C4", 1, START), note("C4", 1, STOP, voice=2)], [(0, 2, 60)]),
    "a tie over a note": ([note("C4", 1, START) + E + note("C4", 1, STOP)], [(0, 3, 60), (1, 2, 64)]),
    "stray ties": ([note("C4", 1, START), D, note("C4", 1, STOP)], [(0, 1, 60), (1, 2, 62), (2, 3, 60)]),
    "grace notes": (
        [C, note("D4", 0) + note("F4", 0) + E],
        [(0, 1, 60), (0.88, 0.94, 62), (0.94, 1, 65), (1, 2, 64)],
    ),
    "a grace chord": (
        [REST + note("D4", 0) + note("F4", 0, CHORD) + E],
        [(0.94, 1, 62), (0.94, 1, 65), (1, 2, 64)],
    ),
    "a hurried grace note": (
        [note("C4", 1 / 12) + note("D4", 0) + E],
        [(0, 0.083, 60), (0.042, 0.083, 62), (0.083, 1.083, 64)],
    ),
    "an opening grace note": ([note("D4", 0) + C], [(0, 0.06, 62), (0.06, 1.06, 60)]),
    "a tied grace note": ([REST + note("C4", 0, START) + note("C4", 1, STOP)], [(0.94, 2, 60)]),
    "cue and unpitched": ([note("E4", 1, "<cue/>") + REST.replace("rest", "unpitched") + C], [(2, 3, 60)]),
    "a unison": ([C + backup(1) + note("C4", 2, voice=2)], [(0, 2, 60)]),
    "a restrike": ([note("C4", 2) + backup(1) + note("C4", voice=2)], [(0, 1, 60), (1, 2, 60)]),
    "no notes": ([REST], []),
}


@pytest.mark.parametrize(("measures", "expected"), NOTES.values(), ids=NOTES)
def test_notes(read, measures, expected):
    assert rows(read(score(*measures))) == expected


def test_hands_voices_spellings_and_ornaments_are_stated(read):
    trill, mordent = (
        tag("notations", tag("ornaments", tag(sign))) for sign in ("trill-mark", "inverted-mordent")
    )
    upper = (
        note("F#5", 1, trill)
        + note("Gb5", 1, mordent)
        + note("C4", staff=2)
        + backup(3)
        + note("A4", voice=2)
    )
    notes = read(score(upper + backup(1) + note("Bb2", staff=2, voice=5) * 2)).notes
    assert notes.pitch.tolist() == [46, 69, 78, 46, 78, 60]
    assert notes.hand.tolist() == [LEFT_HAND, RIGHT_HAND, RIGHT_HAND, LEFT_HAND, RIGHT_HAND, LEFT_HAND]
    assert notes.voice.tolist() == [1, 2, 1, 1, 1, 2]
    assert notes.spelling.tolist() == [-2, 3, 6, -2, -6, 0]
    trill, mordent = map(ORNAMENTS.index, ("trill", "inverted mordent"))
    assert notes.ornament.tolist() == [UNKNOWN, UNKNOWN, trill, UNKNOWN, mordent, UNKNOWN]
    assert notes.id.tolist() == [0, 1, 2, 3, 4, 5]


def test_what_the_file_does_not_say_is_not_stated(read):
    performance = read(score(C * 4).replace('<sound tempo="60"/>', ""))
    assert (performance.key, performance.notes.hand, performance.metre.stated_signature) == (
        None,
        None,
        False,
    )
    assert (performance.source.title, performance.source.composer) == ("Étude", "")
    assert performance.notes[1][:4] == (0.5, 1, 60, 64)


def test_a_transposing_part_sounds_at_concert_pitch(read):
    tenor_saxophone = tag("attributes", tag("transpose", tags(diatonic=-1, chromatic=-2, octave_change=-1)))
    performance = read(score(key(0) + tenor_saxophone + note("C5")))
    assert (performance.notes.pitch[0], performance.notes.spelling[0], performance.key) == (58, -2, Key(-2))


def bars(*quarters):
    return [note("C4", length) for length in quarters]


BARS = {
    "a pickup": ([time(3) + C, *bars(3, 2)], [0, 1, 2, 3, 4, 5, 6], [1, 4], ["3/4"]),
    "a pickup within a beat": ([time(6, 8) + C, *bars(3)], [-0.5, 1, 2.5, 4], [1], ["6/8"]),
    "3/8 amid 6/8": (
        [time(6, 8) + C * 3, time(3, 8) + bars(1.5)[0], time(6, 8) + C * 3],
        [0, 1.5, 3, 3.5, 4, 4.5, 6, 7.5],
        [0, 3, 4.5],
        ["6/8", "3/8", "6/8"],
    ),
    "a long bar": ([time(2) + C * 2, *bars(2.5, 2)], [0, 1, 2, 3, 4, 4.5, 5.5, 6.5], [0, 2, 4.5], ["2/4"]),
    "split at a repeat sign": (
        [time(3) + C, C * 3, C * 2 + BACK, FORWARD + C, C * 3],
        list(range(17)),
        [1, 4, 7, 10, 13],
        ["3/4"],
    ),
    "a sum": ([time("3+2") + C * 5], [0, 1, 2, 3, 4, 5], [0], ["5/4"]),
    "rounded tuplets": (
        [tag("attributes", tags(divisions=480)) + time(1) + note("C4", 69 / 12) * 7] * 2,
        [0, 1, 2],
        [0, 1],
        ["1/4"],
    ),
}


@pytest.mark.parametrize(("measures", "beats", "downbeats", "signatures"), BARS.values(), ids=BARS)
def test_bars(read, measures, beats, downbeats, signatures):
    metre = read(score(*measures)).metre
    assert metre.beats.tolist() == metre.stated_beats.tolist() == beats
    assert metre.downbeats.tolist() == metre.stated_downbeats.tolist() == downbeats
    assert [str(signature) for _, signature in metre.signatures if signature.stated] == signatures


def test_a_repeat_brings_back_its_key_time_and_tempo(read):
    second = key(-3, "minor") + time(3) + '<sound tempo="120"/>' + note("D4", 3) + BACK
    performance = read(score(key(2) + time(2) + note("C4", 2), second))
    assert rows(performance) == [(0, 2, 60), (2, 3.5, 62), (3.5, 5.5, 60), (5.5, 7, 62)]
    assert performance.keys == ((-np.inf, Key(2)), (2, Key(-3, True)), (3.5, Key(2)), (5.5, Key(-3, True)))
    assert all(each.stated for _, each in performance.keys)
    assert performance.metre.changes == (
        (2, TimeSignature(3)),
        (3.5, TimeSignature(2)),
        (5.5, TimeSignature(3)),
    )


def test_a_metronome_mark_sets_the_tempo_unless_a_sound_does(read):
    mark = tag("metronome", tags(beat_unit="quarter", beat_unit_dot="", per_minute="c. 80"))
    performance = read(score(C + direction(mark) + D + direction(mark, '<sound tempo="30"/>') + E))
    assert rows(performance) == [(0, 1, 60), (1, 1.5, 62), (1.5, 3.5, 64)]


def test_dynamics_hold_for_both_staves_and_accents_for_one_chord(read):
    p, sf, fp = (tag("dynamics", tag(mark)) for mark in ("p", "sf", "fp"))
    first = (
        direction(p) + C + direction(sf, '<sound dynamics="120"/>') + C * 2 + backup(3) + note("C2", staff=2)
    )
    second = note("C4", dynamics=100) + '<sound dynamics="80"/>' + C + direction(fp) + C * 2
    assert read(score(first, second)).notes.velocity.tolist() == [49, 49, 108, 49, 90, 72, 96, 49]


def test_a_change_of_pedal_lets_the_last_chord_go(read):
    start, change, stop, middle = (
        tag("pedal", type=kind) for kind in ("start", "change", "stop", "sostenuto")
    )
    first = direction(start) + C + direction(change) + D + direction(stop, tags(offset=6)) + E
    second = '<sound damper-pedal="yes"/>' + direction(middle) + REST + direction(stop) + REST
    performance = read(score(first, second))
    assert performance.pedal.round(3).tolist() == [[0.05, 1], [1.05, 2.5], [3.05, 5]]
    assert performance.sound_ends().tolist() == [1, 2.5, 3]


def sound(**attributes):
    return tag("sound", **attributes)


def words(text):
    return direction(tag("words", text))


A, B, G = note("A4"), note("B4"), note("G4")
THRICE = BACK.replace("/>", ' times="3"/>')
DA_CAPO, FINE = sound(dacapo="yes"), sound(fine="yes")
ORDERS = {
    "from the start": ([A, B + BACK, C], "ABABC"),
    "three times": ([A, FORWARD + B + THRICE, C], "ABBBC"),
    "from the last repeat": ([A + BACK, B + BACK], "AABB"),
    "two endings": ([A, ending(1, B + BACK), ending(2, C), D + BACK], "ABACDD"),
    "a shared ending": ([A, ending("1, 2", B + BACK), ending(3, C)], "ABABAC"),
    "no second ending": ([A, ending(1, B + BACK), C + BACK], "ABACC"),
    "a short bracket": ([A, ending(1, B), C + BACK, ending(2, D)], "ABCAD"),
    "a repeat from an ending": ([A, ending(1, B + BACK), ending(2, FORWARD + C), D + BACK], "ABACDCD"),
    "a lone last ending": ([A + THRICE, ending(3, B), C], "AAABC"),
    "da capo al fine": ([A + FINE + BACK, B + DA_CAPO + BACK], "AABBA"),
    "the last ending after a jump": ([A, ending(1, B + BACK), ending(2, C + FINE), D + DA_CAPO], "ABACDAC"),
    "a repeat after a jump": ([A + FINE + BACK.replace("/>", ' after-jump="yes"/>'), B + DA_CAPO], "AABAA"),
    "on past the jump": ([A + BACK, B + DA_CAPO, FORWARD + C + BACK], "AABABCC"),
    "dal segno al coda": (
        [A, sound(segno="s") + B + sound(tocoda="c"), C + sound(dalsegno="s"), sound(coda="c") + D + BACK],
        "ABCBDD",
    ),
    "in words": ([A, direction("<segno/>") + B + words("Fine"), C + words("D.S. al Fine")], "ABCB"),
    "a coda in words": ([A + words("To Coda"), B + words("D.C. al Coda"), direction("<coda/>") + C], "ABAC"),
    "other words": ([A + words("dim. al fine"), B + words("Da Capo")], "ABAB"),
}


@pytest.mark.parametrize(("measures", "expected"), ORDERS.values(), ids=ORDERS)
def test_repeats(read, caplog, measures, expected):
    def letters(**options):
        return "".join("CGDAEB"[place] for place in read(score(*measures), **options).notes.spelling)

    assert letters() == expected
    assert letters(repeats=False) == "ABCD"[: len(measures)]
    assert not caplog.records


def test_measures_that_are_never_played_are_reported(read, caplog):
    assert len(read(score(A + FINE, B + DA_CAPO, C)).notes) == 3
    assert "never reach 1 of its measures" in caplog.text


def test_other_parts_are_named_and_can_be_picked(read, caplog):
    program = tag("midi-instrument", tags(midi_program=1))
    voice = tags(part_name="Voice") + program, '<sound tempo="30"/>' + note("E4", 1, tag("lyric")) + BACK
    song = ensemble(voice, (tags(part_name="Flute"), G), (program, C))
    song = song.replace('<sound tempo="60"/>', "")
    assert rows(read(song)) == [(0, 2, 60), (2, 4, 60)]
    assert (
        "using part 3 (1 note); leaving out part 1 ('Voice', 1 note), part 2 ('Flute', 1 note)" in caplog.text
    )
    assert read(song, track=(1, 2)).notes.pitch.tolist() == [64, 67] * 2
    with pytest.raises(InputError, match="has no part 4"):
        read(song, track=(4,))


@pytest.mark.parametrize(("name", "hands"), [("Piano", [LEFT_HAND, RIGHT_HAND]), ("Violin", [UNKNOWN] * 2)])
def test_two_single_staves_are_hands_only_on_a_piano(read, name, hands):
    duo = ensemble((tags(part_name=name), E), (tags(part_name=name), C))
    assert read(duo).notes.stated("hand").tolist() == hands


HEAD = tag("work", tags(work_title="Rêverie")) + tag(
    "identification", tag("creator", "Fauré", type="composer")
)
PLAIN = score(C, D, head=HEAD)
DOCTYPE = '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" "partwise.dtd">'
INDEX = tag("container", tag("rootfiles", tag("rootfile", full_path="b.xml")))
FORMS = {
    "doctype": DOCTYPE + PLAIN,
    "UTF-16": ('<?xml version="1.0" encoding="UTF-16"?>' + PLAIN).encode("utf-16"),
    "Windows-1252": ('<?xml version="1.0" encoding="windows-1252"?>' + PLAIN).encode("cp1252"),
    "compressed": zipped({"a.xml": score(E), "META-INF/container.xml": INDEX, "b.xml": PLAIN}),
    "no index": zipped({"b.musicxml": PLAIN, "__MACOSX/._b.musicxml": ""}),
    "timewise": tag(
        "score-timewise", HEAD + "".join(tag("measure", tag("part", m, id=0)) for m in (OPENING + C, D))
    ),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_of_file_opens(read, content):
    performance = read(content)
    assert rows(performance) == [(0, 1, 60), (1, 2, 62)]
    assert (performance.source.title, performance.source.composer) == ("Rêverie", "Fauré")


HUNDRED = BACK.replace("/>", ' times="100"/>')
REFUSALS = {
    "is empty": lambda: b"",
    "not valid XML": lambda: PLAIN[:-30],
    "unknown encoding": lambda: '<?xml version="1.0" encoding="none"?>' + PLAIN,
    "root is <html>": lambda: "<html/>",
    "no measures": lambda: "<score-partwise/>",
    "damaged or locked zip": lambda: FORMS["compressed"][:-30],
    "not hold one MusicXML score": lambda: zipped({"a.txt": ""}),
    "DEFLATE": lambda: zipped({"a.xml": PLAIN}, zipfile.ZIP_BZIP2),
    "32 MiB": lambda: zipped({"a.xml": bytes(33 << 20)}),
    "2,000,000 XML tags": lambda: score("<a/>" * 2_000_000),
    "entities": lambda: '<!DOCTYPE s [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + score(words("&b;")),
    "part 1, measure 2: <duration> is '-12'": lambda: score(C, note("C4", -1)),
    "<duration> is 'nan'": lambda: score(C.replace("12", "nan")),
    "<divisions> is '0'": lambda: score(tag("attributes", tags(divisions=0)) + C),
    "<step> is 'H'": lambda: score(note("H4")),
    "outside MIDI's range": lambda: score(note("B9")),
    "power of two": lambda: score(time(4, 3) + C),
    "1,000 quarter notes": lambda: score(note("C4", 10**9)),
    "24 hours": lambda: score(sound(tempo="1e-300") + C * 2),
    "<repeat times> is '1000'": lambda: score(C + HUNDRED.replace("100", "1000")),
    "100,000 measures": lambda: score(*[""] * 1000, HUNDRED),
    "1,000,000 notes": lambda: score(C + note("E4", 1, CHORD) * 10_000 + HUNDRED),
    "1,000,000 beats": lambda: score(time(1, 128) + note("C4", 800) + HUNDRED),
}


@pytest.mark.parametrize(("cause", "content"), REFUSALS.items(), ids=REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(read, cause, content):
    with pytest.raises(InputError, match=f"Étude.xml: .*{re.escape(cause)}"):
        read(content())


@settings(max_examples=150)
@given(st.data())
def test_a_score_with_odd_values_is_read_or_refused(read, data):
    first = time(2) + key(1) + note("D4", 0) + note("C4", 1, START) + direction(tag("pedal", type="start"))
    second = note("C4", 2, STOP, dynamics=50) + backup(2) + note("E3", staff=2) + THRICE
    pieces = re.split(r"(\d+)", score(first, ending(1, second), ending(2, D + DA_CAPO)))
    for _ in range(data.draw(st.integers(1, 3))):
        place = 2 * data.draw(st.integers(0, len(pieces) // 2 - 1)) + 1
        pieces[place] = data.draw(st.sampled_from(["", "0", "-1", "0.5", "3", "99", "1e-9", "inf", "x"]))
    with contextlib.suppress(InputError):
        performance = read("".join(pieces))
        notes, metre = performance.notes, performance.metre
        assert (notes.release > notes.onset).all() and (notes.onset >= 0).all()
        assert (np.diff(metre.beats) > 0).all() and np.isin(metre.downbeats, metre.beats).all()


@st.composite
def documents(draw):
    """Each hand plays chords back to back, on the beats and on their halves or thirds."""
    signature = TimeSignature(
        *draw(st.sampled_from([(4, 4), (3, 4), (2, 2), (6, 8), (3, 8), (9, 8), (5, 4)]))
    )
    per_bar, period = signature.beats_per_bar, 60 / draw(st.sampled_from([60, 80, 100]))
    count, steps = per_bar * draw(st.integers(1, 4)), 3 if signature.compound else 2
    pickup = draw(st.integers(0, per_bar - 1))
    end, notes = (pickup + count) * steps, []
    for hand, low, high in ((RIGHT_HAND, 60, 84), (LEFT_HAND, 36, 59)):
        # The writer chooses the length of a hand's last chord, and keeps it if it is one beat.
        edges = sorted({0, end - steps, end} | draw(st.sets(st.integers(0, end - steps))))
        for start, stop in pairwise(edges):
            chord = draw(st.sets(st.integers(low, high), min_size=1, max_size=3))
            notes += [(start * period / steps, stop * period / steps, pitch, hand) for pitch in chord]
    *columns, hands = np.array(notes).T
    beats = period * np.arange(pickup + count + 1)
    metre = Metre.stated(beats, beats[pickup:-1:per_bar], [(0, signature)])
    key = Key(draw(st.integers(-7, 7)), draw(st.booleans()), stated=True)
    return Performance(Notes.from_arrays(*columns, hand=hands), metre=metre, key=key)


@given(documents())
def test_our_own_score_reads_back_the_same(read, written):
    performance = read(MusicXmlWriter()(written))
    np.testing.assert_allclose(performance.notes.columns[:3], written.notes.columns[:3], atol=1e-6)
    assert performance.hands.tolist() == written.hands.tolist()
    np.testing.assert_allclose(performance.metre.beats, written.metre.beats, atol=1e-6)
    np.testing.assert_allclose(performance.metre.downbeats, written.metre.downbeats, atol=1e-6)
    assert (performance.metre.signatures, performance.keys) == (written.metre.signatures, written.keys)
