import multiprocessing
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import soundfile
import soxr

import notewright
from notewright import Notes, Performance, Transcriber, UsageError
from notewright.inference.sources import read_ahead
from notewright.metrics import score
from notewright_plugins.lib.rendering.noises import make_noise

RATE = 16000


def assert_same_notes(one, other, seconds=1e-3):
    assert one.notes.pitch.tolist() == other.notes.pitch.tolist()
    np.testing.assert_allclose(one.notes.onset, other.notes.onset, atol=seconds)
    np.testing.assert_allclose(one.notes.release, other.notes.release, atol=seconds)
    np.testing.assert_allclose(one.pedal, other.pedal, atol=seconds)


@pytest.mark.parametrize("model", ["piano", "piano-fast"])
def test_shipped_models_find_notes_touch_and_pedal(model, piece, sound):
    scores = score(piece, notewright.transcribe(sound, RATE, model=model))
    assert scores["onset"] > 93
    assert scores["with_offset"] > 70
    assert scores["velocity_correlation"] > 0.8
    assert scores["pedal"] > 75


def test_chunked_and_whole_results_agree(sound):
    whole, chunked = (
        notewright.transcribe(sound, RATE, runtime="float", chunk_frames=frames) for frames in (10_000, 70)
    )
    assert_same_notes(whole, chunked)


@pytest.mark.parametrize("model", ["piano", "piano-fast"])
def test_keras_and_both_graphs_agree(model, sound):
    keras, exact, quantised = (
        notewright.transcribe(sound[: 10 * RATE], RATE, model=model, runtime=runtime)
        for runtime in ("keras", "float", "fastest")
    )
    assert_same_notes(keras, exact)
    assert score(exact, quantised)["onset"] > 97


def test_a_stream_yields_finished_notes_before_it_ends(sound):
    piano = Transcriber(threads=1)
    long, taken = np.tile(sound, 8), []

    def blocks():
        for start in range(0, len(long), 3001):
            taken.append(start)
            yield long[start : start + 3001]

    stream = piano.stream(blocks(), RATE)
    first = next(stream)
    assert len(first.notes)
    assert taken[-1] / RATE < 75  # Two chunks of 20 s with their margins, and 30 s for the level.
    assert score(piano.transcribe(long, rate=RATE), Performance.join([first, *stream]))["with_offset"] > 96


def test_a_stream_that_opens_in_silence_keeps_its_clock_and_level(piano, sound, heard):
    streamed = Performance.join(piano.stream([np.zeros(40 * RATE), sound / 300], RATE))
    assert score(heard.retimed(shift=40), streamed)["onset"] > 97


def test_silence_does_not_count_towards_what_a_stream_takes_its_level_from(piano, sound):
    blocks = [sound[: 3 * RATE] / 8, np.zeros(30 * RATE), sound]
    streamed, whole = (
        Performance.join(piano.stream(blocks, RATE)),
        piano.transcribe(np.hstack(blocks), rate=RATE),
    )
    assert streamed.notes.velocity.mean() == pytest.approx(whole.notes.velocity.mean(), abs=1)


def test_a_quiet_transfer_with_an_offset_changes_nothing(piano, sound, heard):
    assert score(heard, piano.transcribe(sound / 1000 + 0.001, rate=RATE))["with_velocity"] > 98


def test_a_bang_and_a_long_silence_change_nothing_else(piano, sound, heard):
    rng = np.random.default_rng(0)
    bang = rng.normal(0, 8, RATE // 2) * np.exp(-np.arange(RATE // 2) / 2000)
    found = piano.transcribe(np.r_[sound, rng.normal(0, 1e-4, 60 * RATE), bang], rate=RATE).excerpt(0, 20)
    assert score(heard, found)["onset"] > 98
    assert found.notes.velocity.mean() == pytest.approx(heard.notes.velocity.mean(), abs=1)


@pytest.mark.parametrize("colour", ["white", "pink", "applause", "voice", "hum"])
def test_noise_gives_no_notes(piano, colour):
    noise = make_noise(colour, np.random.default_rng(1), 10 * RATE, RATE)
    assert list(piano.transcribe(noise, rate=RATE).notes) == []


@pytest.mark.parametrize("samples", [0, 1, 100, 3 * RATE])
def test_silence_gives_nothing(piano, samples):
    found = piano.transcribe(np.zeros(samples), rate=RATE)
    assert (len(found.notes), len(found.pedal)) == (0, 0)


def test_a_note_at_the_first_sample_of_a_short_clip(piano, render):
    [note] = piano.transcribe(render(Performance(Notes.of([(-0.004, 0.5, 64, 80)])), 0.7), rate=RATE).notes
    assert (note.pitch, note.onset) == (64, pytest.approx(0, abs=0.02))


def test_the_last_note_of_a_long_file_is_on_time(render, tmp_path):
    note = soxr.resample(render(Performance(Notes.of([(0.5, 1.2, 60, 80)])), 2), RATE, 22050)
    soundfile.write(tmp_path / "long.flac", np.r_[note, np.zeros(600 * 22050), note], 22050)
    first, last = notewright.transcribe(tmp_path / "long.flac", model="piano-fast").notes
    assert last.onset - first.onset == pytest.approx(602, abs=0.01)


def test_sensitivity_trades_missed_notes_for_false_ones(sound):
    noisy = sound + np.random.default_rng(0).normal(0, sound.std() / 2, len(sound))
    few, many = (notewright.transcribe(noisy, RATE, sensitivity=value).notes for value in (0, 1))
    assert len(few) < len(many)
    assert few.confidence.min() > many.confidence.min()


def test_a_passage_counts_from_its_start(piano, sound, heard):
    passage = piano.transcribe(sound, rate=RATE, start=5, end=15)
    assert score(heard.excerpt(7, 13), passage.excerpt(2, 8))["onset"] > 90


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda piano: piano.transcribe(np.zeros(100)), "rate"),
        (lambda piano: piano.transcribe(np.zeros((2, 1000)), rate=RATE), r"\[samples, channels\]"),
        (lambda piano: piano.transcribe(np.zeros(100), rate=RATE, start=9), "start"),
        (lambda piano: piano.transcribe((np.zeros(100), RATE)), "samples alone"),
        (lambda piano: list(piano.stream([np.zeros(9), np.zeros((9, 2))], RATE)), "from 1 to 2 channels"),
        (lambda _: Transcriber(runtime="gpu"), "no runtime 'gpu'"),
        (lambda _: Transcriber(sensitivity=2), "0 to 1"),
        (lambda _: Transcriber("pianno"), "Did you mean 'piano'"),
    ],
)
def test_wrong_use_is_explained(piano, call, message):
    with pytest.raises(UsageError, match=message):
        call(piano)


def test_transcribing_imports_no_keras():
    code = (
        "import sys, numpy, notewright; notewright.transcribe(numpy.zeros(8000), 8000); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"keras", "jax", "scipy"}.isdisjoint(modules.split())


def test_a_note_that_was_struck_before_the_start_is_left_out(piano, render):
    sound = render(Performance(Notes.of([(-0.5, 1.5, 64, 80), (0.5, 1.5, 55, 80)])), 2)
    assert piano.transcribe(sound, rate=RATE).notes.pitch.tolist() == [55]


@pytest.mark.parametrize("end", [0.9, 2.3, 4.15, 7.7, 11.05])
@pytest.mark.parametrize("padding", [0, 0.03])
def test_a_cut_through_sounding_notes_adds_none(piano, piece, sound, end, padding):
    found = piano.transcribe(np.pad(sound[: round(end * RATE)], (0, round(padding * RATE))), rate=RATE)
    last = found.notes[found.notes.onset > end - 0.1]
    true = piece.notes[abs(piece.notes.onset - end + 0.05) < 0.1]
    assert set(last.pitch) <= set(true.pitch)
    assert end - 0.1 < found.duration <= end + padding + 1e-9


def test_heavy_clipping_is_reported_and_a_loud_recording_is_not(piano, sound, caplog):
    piano.transcribe((1.2 * sound / abs(sound).max()).clip(-1, 1), rate=RATE)
    assert not caplog.records
    piano.transcribe(0.3 * (sound / sound.std()).clip(-1, 1), rate=RATE)
    assert "heavily clipped" in caplog.text


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_used_transcriber_works_after_a_fork(piano, sound, heard):
    context = multiprocessing.get_context("fork")
    pitches = context.Queue()
    child = context.Process(
        target=lambda: pitches.put(piano.transcribe(sound, rate=RATE).notes.pitch.tolist()), daemon=True
    )
    child.start()
    assert pitches.get(timeout=60) == heard.notes.pitch.tolist()


def test_a_program_may_import_keras_itself(monkeypatch):
    monkeypatch.delenv("KERAS_BACKEND", raising=False)
    code = "import notewright, keras; print(keras.backend.backend())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "jax\n"


def test_an_interruption_waits_for_the_thread_that_reads_ahead():
    def slow():
        while True:
            time.sleep(0.05)
            yield np.zeros(1)

    blocks = slow()
    with pytest.raises(KeyboardInterrupt), closing(blocks), read_ahead(blocks, True) as ahead:
        next(ahead)
        time.sleep(0.01)
        raise KeyboardInterrupt
