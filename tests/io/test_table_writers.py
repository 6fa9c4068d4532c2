import json

import numpy as np

from notewright import Key, Metre, Notes, Performance, Source
from notewright_plugins.writers.csv import CsvWriter
from notewright_plugins.writers.json import JsonWriter

NOTES = Notes.of([(0.12345678, 0.5, 60, 80, 0.9), (1, 3, 40, 30)])
PEDAL = np.array([[0.25, 2.0]])


def test_csv_has_a_row_for_each_note():
    assert CsvWriter()(Performance(NOTES, PEDAL)).decode().splitlines() == [
        "onset,release,sound_end,pitch,velocity,confidence",
        "0.1235,0.5000,2.0000,60,80,0.900",
        "1.0000,3.0000,3.0000,40,30,1.000",
    ]


def test_json_has_all_that_was_found():
    metre = Metre(np.array([0, 0.5, 1]), np.array([0.5]), 3, 4)
    source = Source('"Étude"', start=10, tuning_cents=-12.34)
    content = json.loads(
        JsonWriter()(Performance(NOTES, PEDAL, metre, Key(-3, True), np.array([0, 1]), source))
    )
    first, second = content.pop("notes")
    assert first == {
        "id": 0,
        "onset": 0.12345678,
        "release": 0.5,
        "sound_end": 2,
        "pitch": 60,
        "velocity": 80,
        "confidence": 0.9,
        "hand": "right",
    }
    assert second["hand"] == "left"
    assert content == {
        "version": 1,
        "title": '"Étude"',
        "start": 10,
        "tuning_cents": -12.34,
        "key": {"fifths": -3, "minor": True},
        "metre": {"numerator": 3, "denominator": 4},
        "key_changes": [],
        "metre_changes": [],
        "stated": {"key": False, "metre": False, "beats": [], "downbeats": []},
        "beats": [0, 0.5, 1],
        "downbeats": [0.5],
        "pedal": [{"down": 0.25, "up": 2}],
    }


def test_json_leaves_out_what_was_not_found():
    assert json.loads(JsonWriter()(Performance())) == {
        "version": 1,
        "title": "",
        "start": 0,
        "stated": {},
        "notes": [],
        "pedal": [],
    }
