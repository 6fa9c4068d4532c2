"""Each format, read back, gives the same document as far as it can hold it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import InputError, Key, Performance, read


@pytest.fixture(scope="module")
def through(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")
    return lambda performance, suffix: read(performance.save(folder / f"a.{suffix}", force=True))


@given(data=st.data())
def test_json(documents, through, assert_same, data):
    document = data.draw(documents())
    assert_same(through(document, "json"), document)


def test_json_holds_every_field_and_only_the_name_of_the_recording(marked, assert_same, tmp_path):
    marked = replace(marked, source=replace(marked.source, audio=tmp_path / "take.wav"))
    assert_same(read(marked.save(tmp_path / "a.json")), marked)
    assert tmp_path.name not in (tmp_path / "a.json").read_text()


@given(data=st.data())
def test_midi(documents, through, assert_same, data):
    document = data.draw(documents())
    assert_same(through(document, "mid"), document, 0.002, but=["controls"])


@given(data=st.data())
def test_csv(documents, through, assert_same, data):
    document = data.draw(documents())
    found = through(document, "csv")
    assert_same(found.notes, document.notes, 1e-4, but=["hand"])
    assert_same(found.sound_ends(), document.sound_ends(), 1e-4)


@given(data=st.data())
def test_musicxml(documents, through, assert_same, data):
    document = replace(data.draw(documents(rubato=False)), pedal=np.zeros((0, 2)))
    found = through(document, "musicxml")
    assert_same(found, document, 1e-6, but=["voice", "spelling"])
    assert_same(through(found, "musicxml"), found, 1e-6)


def test_a_score_keeps_stated_spellings_ornaments_and_its_composer(marked, through):
    found = through(marked, "musicxml")
    assert found.notes.spelling[[0, 2]].tolist() == [-6, 10]
    assert (found.notes.ornament[1], found.source.composer) == (0, "Chopin")


def test_json_without_a_version_opens_whole(tmp_path):
    released = Path(__file__).with_name("unversioned.json")
    before, after = (
        json.loads(path.read_text()) for path in (released, read(released).save(tmp_path / "a.json"))
    )
    for old, new in zip(before.pop("notes"), after["notes"], strict=True):
        assert new.items() >= old.items()
    assert after.items() >= before.items()
    assert set(read(released).findings().values()) == {"stated"}


def test_a_correction_by_hand_is_kept_whether_or_not_it_is_marked(marked, tmp_path):
    path = Performance(marked.notes).save(tmp_path / "a.json")
    content = json.loads(path.read_text())
    content["key"]["fifths"], content["notes"][1]["hand"] = 5, "right"
    content["notes"].append({**content["notes"][1], "pitch": 41})
    path.write_text(json.dumps(content), "utf-16")
    found = read(read(path).save(tmp_path / "b.json"))
    assert (found.key, found.hands[1], found.notes.id.tolist()) == (Key(5, found.key.minor), 0, [7, 3, 10, 9])


def test_a_note_that_is_added_without_a_hand_gets_one(marked, tmp_path):
    content = json.loads(marked.save(tmp_path / "a.json").read_text())
    content["notes"].append({"onset": 2.5, "release": 3, "pitch": 90})
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert read(read(tmp_path / "a.json").save(tmp_path / "b.json")).hands.tolist() == [1, 1, 0, 0]


def test_a_misspelt_key_is_named(tmp_path, caplog):
    (tmp_path / "a.json").write_text(
        '{"meter": 3, "notes": [{"onset": 0, "release": 1, "pitch": 60, "hnad": 1}]}'
    )
    read(tmp_path / "a.json")
    assert "Did you mean 'metre'" in caplog.text and "Did you mean 'hand'" in caplog.text


NOTE = '{"onset": 0, "release": 1, "pitch": 60'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"notes": [],}', "not valid JSON.*line 1"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"onset": 97.3}', "not Notewright's JSON"),
        ("a.json", '{"version": 2, "notes": []}', "Upgrade"),
        ("a.json", '{"notes": [' + NOTE + "0}]}", r"notes\.0\.pitch: .*127"),
        ("a.json", '{"notes": [{"onset": NaN, "release": 1, "pitch": 60}]}', r"notes\.0\.onset"),
        ("a.json", '{"notes": [{"onset": 2, "release": 1, "pitch": 60}]}', "before the onset"),
        ("a.json", '{"notes": [' + NOTE + ', "ornament": "tril"}]}', "Did you mean 'trill'"),
        ("a.json", '{"notes": [], "stated": {"downbeat": [1]}}', "stated.downbeat: there is no such key"),
        ("a.json", '{"notes": [], "metre": "3/4"}', "metre: .*numerator, denominator"),
        ("a.json", '{"notes": [], "pedal": [{"down": 1, "up": 0}]}', "the press at 1 s"),
        ("a.csv", "a,b\n1,2\n", "no header"),
        ("a.csv", "onset,release,pitch\n0,1,C4\n", ":2: the pitch is 'C4'"),
        ("a.csv", "onset,release,pitch\n0,1,261.6\n", "whole number from 0 to 127"),
        ("a.csv", "onset,release,pitch\n\n5,1,60\n", ":3: the release is before"),
        ("a.csv", "onset,release,pitch\n0,5,1,5,60\n", "more cells"),
        ("a.csv", "onset,start,release,pitch\n", "two columns for onset"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffMy take\r\n\r\nOnset (s);Release (s);Pitch;Hand\r\n"0,5";1;60;Left\r\n;;;\r\n',
        "pitch\tonset\trelease\thand\r60.0\t0.5\t1\tleft\r",
        "start_time_s,end_time_s,pitch_midi,hand,pitch_bend\n0.5, 1, 60, left,1,0,1\n",
    ],
)
def test_a_table_as_a_spreadsheet_or_another_program_saves_it(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    found = read(tmp_path / "a.csv")
    assert (list(found.notes), found.hands.tolist()) == ([(0.5, 1, 60, 64, 1)], [1])
