import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import notewright
from notewright import UsageError
from notewright.inference.tuning import Tuning
from notewright.metrics import score
from notewright_plugins.lib.rendering.compose import polyphony
from notewright_plugins.lib.rendering.corpus import transposed

RATE = 16000


def detuned(sound, cents):
    return soxr.resample(sound, RATE * 2 ** (cents / 1200), RATE)


def buzz(hz, seconds, level):
    time = np.arange(round(seconds * RATE)) / RATE
    wave = sum(np.sin(2 * np.pi * hz * n * time + n) / n for n in range(1, 20))
    return level * wave / wave.std()


@pytest.mark.parametrize("cents", [-45, -25, 30])
def test_tuning_is_estimated_and_corrected(piano, piece, sound, cents):
    found = piano.transcribe(detuned(sound, cents), rate=RATE)
    assert found.source.tuning_cents == pytest.approx(cents, abs=8)
    assert score(piece.retimed(2 ** (-cents / 1200)), found)["onset"] > 95


@pytest.mark.parametrize("stated", [{"tuning_cents": -100}, {"tuning_hz": 415}])
def test_a_stated_tuning_wins(sound, heard, stated):
    assert score(transposed(heard, 1), notewright.transcribe(sound, RATE, **stated))["onset"] > 95


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"tuning_hz": 44}, "from 392 to 494"),
        ({"tuning_cents": float("nan")}, "at most 200"),
        ({"tuning_hz": 440, "tuning_cents": 0}, "not both"),
    ],
)
def test_an_impossible_tuning_is_refused(stated, message):
    with pytest.raises(UsageError, match=message):
        notewright.Transcriber(**stated)


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize("first", [False, True])
def test_hum_in_a_pause_sets_neither_tuning_nor_level(piano, sound, hz, first):
    music, hum = detuned(sound, -25), buzz(hz, 60, sound.std() / 3)
    quiet, found = (
        piano.transcribe(np.r_[pause, music] if first else np.r_[music, pause], rate=RATE)
        for pause in (0 * hum, hum)
    )
    assert found.source.tuning_cents == pytest.approx(-25, abs=8)
    assert score(quiet, found)["onset"] > 98
    assert found.notes.velocity.mean() == pytest.approx(quiet.notes.velocity.mean(), abs=1)


def test_a_stream_waits_through_hum_for_its_tuning(piano, sound):
    music = detuned(sound, -25)
    streamed = notewright.Performance.join(piano.stream([buzz(60, 40, sound.std() / 3), music], RATE))
    assert score(piano.transcribe(music, rate=RATE).retimed(shift=40), streamed)["onset"] > 97


@pytest.mark.parametrize("tunings", [(30, -35), (-38, 0, 25)])
def test_each_piece_of_an_album_scores_as_it_does_alone(piano, render, tunings):
    pieces = [polyphony(np.random.default_rng(seed), 19, pace=0.7) for seed in range(len(tunings))]
    sounds = [detuned(render(piece, 22), cents) for piece, cents in zip(pieces, tunings, strict=True)]
    album, start = piano.transcribe(np.concatenate(sounds), rate=RATE), 0
    for piece, sound, cents in zip(pieces, sounds, tunings, strict=True):
        true, end = piece.retimed(2 ** (-cents / 1200)), start + len(sound) / RATE
        alone, within = piano.transcribe(sound, rate=RATE), album.excerpt(start, end)
        assert score(true, within)["onset"] > score(true, alone)["onset"] - 1.5 > 85
        assert album.source.cents_at(start + 10) == pytest.approx(alone.source.cents_at(10), abs=3)
        start = end


@pytest.mark.parametrize(
    "drift", [np.linspace(0, -80), np.linspace(0, 70), -70 * np.sin(np.linspace(0, np.pi))]
)
def test_a_tape_that_drifts_gives_the_notes_of_a_steady_one(piano, piece, sound, heard, drift):
    fine = soxr.resample(sound, RATE, 8 * RATE)
    cents = np.interp(np.linspace(0, len(drift) - 1, len(sound)), np.arange(len(drift)), drift)
    places = np.cumsum(2 ** (cents / 1200))
    found = piano.transcribe(np.interp(8 * places, np.arange(len(fine)), fine, right=0), rate=RATE)
    true = piece.warped(lambda times: np.interp(times * RATE, places, np.arange(len(places)) / RATE))
    assert score(true, found)["onset"] > score(piece, heard)["onset"] - 1.5


def test_a_tuning_between_two_keys_is_reported_with_the_other_reading(piano, sound, caplog):
    piano.transcribe(detuned(sound, -30), rate=RATE)
    assert not caplog.records
    cents = piano.transcribe(detuned(sound, 49), rate=RATE).source.tuning_cents
    assert f"give --tuning {cents - np.copysign(100, cents):+.0f}." in caplog.text


@given(st.lists(st.integers(-150, 150), min_size=2, max_size=5), st.integers(1, 7))
def test_correction_gives_one_pitch_and_a_clock_that_leads_back(steps, blocks):
    tuning = Tuning(np.arange(len(steps)) / 4, np.array(steps, float))
    hz = np.repeat(440 * 2 ** (tuning.cents / 1200), RATE // 4)
    tone = np.sin(2 * np.pi * (hz.cumsum() - hz) / RATE).astype(np.float32)[:, None]
    corrected = np.concatenate([*tuning.corrected(np.array_split(tone, blocks), RATE)])[:, 0]
    steady = np.sin(2 * np.pi * 440 * np.arange(len(corrected)) / RATE)
    np.testing.assert_allclose(corrected[200:-200], steady[200:-200], atol=0.02)
    assert tuning.recorded_seconds(np.array(len(corrected) / RATE)) == pytest.approx(len(steps) / 4, abs=2e-4)
