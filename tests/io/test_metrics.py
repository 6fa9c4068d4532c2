import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mir_eval import transcription, transcription_velocity

from notewright import InputError, Notes, Performance, UsageError, evaluate
from notewright.io.midi import encode_midi
from notewright.metrics import SCORE_NAMES, match_notes, mean_scores, score


def played(*notes, pedal=()):
    return Performance(Notes.of(notes), np.reshape(pedal, (-1, 2)).astype(float))


def piece_and_attempt(seed, count, seconds, keys):
    rng = np.random.default_rng(seed)
    onset, pitch = 1 + rng.uniform(0, seconds, count), rng.integers(21, 21 + keys, count)
    length, velocity = rng.uniform(0.1, 1, count), rng.integers(20, 110, count)
    late = onset + rng.normal(0, 0.03, count)
    wrong = pitch + (rng.random(count) < 0.1), velocity + rng.integers(-15, 15, count)
    attempt = Notes.from_arrays(late, late + length * rng.uniform(0.6, 1.4, count), *wrong)
    return Performance(Notes.from_arrays(onset, onset + length, pitch, velocity)), Performance(attempt)


def by_mir_eval(reference, estimate):
    true, found = (
        (
            np.stack([side.notes.onset, np.maximum(side.sound_ends(), side.notes.onset + 1e-3)], axis=1),
            440 * 2 ** ((side.notes.pitch - 69) / 12),
            side.notes.velocity,
        )
        for side in (reference, estimate)
    )
    f1 = transcription.precision_recall_f1_overlap
    return {
        "onset": 100 * f1(*true[:2], *found[:2], offset_ratio=None)[2],
        "with_offset": 100 * f1(*true[:2], *found[:2])[2],
        "with_velocity": 100
        * transcription_velocity.precision_recall_f1_overlap(*true, *found, offset_ratio=None)[2],
    }


@given(st.integers(0, 1000), st.integers(1, 400), st.sampled_from([2, 88]))
def test_note_scores_are_those_of_mir_eval(seed, count, keys):
    sides = piece_and_attempt(seed, count, 60, keys)
    expected, scores = by_mir_eval(*sides), score(*sides)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_one_key_struck_without_a_gap_scores_as_in_mir_eval():
    sides = piece_and_attempt(0, 2000, 20, 1)
    expected, scores = by_mir_eval(*sides), score(*sides)
    assert scores["onset"] == pytest.approx(expected["onset"], abs=0.2)
    assert scores["with_offset"] == pytest.approx(expected["with_offset"], abs=0.2)


@pytest.mark.parametrize("keys", [1, 88])
def test_a_long_dense_piece_takes_little_memory(keys):
    piece, _ = piece_and_attempt(0, 10_000, 100, keys)
    tracemalloc.start()
    matches = len(match_notes(piece, piece))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matches == pytest.approx(10_000, rel=0.001)
    assert peak < 10 << 20


def test_a_case_by_hand():
    reference = played((0, 1, 60, 20), (1, 2, 62, 100), (2, 3, 64, 60), pedal=[4, 6])
    estimate = played((0, 1, 61, 64), (0.04, 1, 60, 100), (1, 1.5, 62, 20), (2.06, 3, 64, 60), pedal=[5, 6])
    assert match_notes(reference, estimate).tolist() == [[0, 1], [1, 2]]
    assert score(reference, estimate) == pytest.approx(
        {
            "onset": 400 / 7,
            "with_offset": 200 / 7,
            "with_velocity": 400 / 7,
            "frame": 200 * 240 / (300 + 340),
            "pedal": 200 / 3,
            "onset_precision": 50,
            "onset_recall": 200 / 3,
            "velocity_correlation": -1,
        }
    )


def test_notes_are_compared_as_they_sound():
    scores = score(played((0, 0.2, 60), pedal=[0.1, 2]), played((0, 2, 60)))
    assert (scores["with_offset"], scores["frame"], scores["pedal"]) == (100, 100, 0)


@pytest.mark.parametrize("reference", [played(), played((0, 0, 60))])
@pytest.mark.parametrize("estimate", [played(), played((0, 0, 60))])
def test_scores_are_always_numbers(reference, estimate):
    scores = json.loads(json.dumps(score(reference, estimate), allow_nan=False))
    assert scores["onset"] == 100 * len(reference.notes) * len(estimate.notes)
    assert tuple(scores) == SCORE_NAMES == tuple(mean_scores([]))


def test_folders_are_matched_by_stem_and_a_missing_estimate_scores_zero(tmp_path, caplog):
    for name in ("true/2004/a.midi", "true/b.MID", "found/a.mid", "found/extra.mid"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(encode_midi(played((0, 1, 60))))
    result = evaluate(tmp_path / "true", tmp_path / "found")
    assert result["onset"] == 50
    assert {name: scores["frame"] for name, scores in result["files"].items()} == {"2004/a": 100, "b": 0}
    assert "b.MID" in caplog.text
    assert evaluate(tmp_path / "true/b.MID", tmp_path / "found/a.mid")["onset"] == 100
    assert evaluate(tmp_path / "true/2004/a.midi", tmp_path / "found")["onset"] == 100
    with pytest.raises(UsageError, match="two of a kind"):
        evaluate(tmp_path / "true", tmp_path / "found/a.mid")
    with pytest.raises(InputError, match="missing: there is no such"):
        evaluate(tmp_path / "true", tmp_path / "missing")
