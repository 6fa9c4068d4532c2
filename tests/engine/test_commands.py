import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from notewright import read_midi
from notewright_plugins.writers.csv import CsvWriter


def test_version_and_wrong_use(engine):
    assert engine("--version").out.startswith("notewright 0.")
    assert engine("transcibe").status == 2
    assert engine("transcribe").status == 2


def test_check_shows_the_resolved_recipe_or_exits_with_2(engine):
    shown = engine("check", "piano_modelB", "--set", "train.learning_rate=2e-3")
    assert yaml.safe_load(shown.out)["train"]["learning_rate"] == 0.002
    wrong = engine("check", "piano_modelB", "--set", "train.epoch=2")
    assert (wrong.status, wrong.out) == (2, "")
    assert wrong.err == "error: --set: train.epoch: unknown key. Did you mean 'epochs'?\n"


def test_a_name_in_the_wrong_case_suggests_itself(engine):
    assert "Did you mean 'piano_modelB'?" in engine("check", "piano_modelb").err


def test_a_missing_option_comes_with_its_override(engine):
    assert "--set dataset.path=VALUE" in engine("check", "finetune").err


@pytest.mark.parametrize("folder", ["takes.old/", "takes.2024"])
def test_a_new_folder_may_have_a_dot(engine, recordings, folder):
    assert engine("transcribe", "in/a.wav", "-o", folder).status == 0
    assert read_midi(Path(folder, "a.mid")).notes.pitch.min() == 69


def test_a_midi_file_is_sent_from_transcribe_to_convert(engine, recordings):
    engine("transcribe", "in/a.wav", "-o", "a.mid")
    result = engine("transcribe", "a.mid", "-o", "a.json")
    assert result.status == 1 and "a.mid: is a MIDI file" in result.err and "engine convert" in result.err


@pytest.mark.parametrize("words", [["--debug", "check", "nowhere"], ["check", "nowhere", "--debug"]])
def test_debug_shows_the_traceback(engine, words):
    result = engine(*words)
    assert result.status == 2 and "Traceback" in result.err


def test_a_folder_keeps_its_subfolders_and_a_bad_file_fails_alone(engine, recordings):
    (recordings / "bad.wav").write_text("not audio")
    result = engine("transcribe", "in", "gone.wav", "-o", "out", "--format", "mid,json")
    assert result.status == 1
    stems = ("a", "more/c", "quiet")
    assert result.out.split() == [f"out/{stem}.{suffix}" for stem in stems for suffix in ("mid", "json")]
    assert read_midi("out/a.mid").notes.pitch.min() == 69
    assert read_midi("out/more/c.mid").notes.pitch.min() == 60
    errors = [line.split(": ")[1] for line in result.err.splitlines() if line.startswith("error")]
    assert errors == ["gone.wav", "in/bad.wav"]
    assert "in/quiet.wav: no notes" in result.err
    assert not Path("out/bad.mid").exists()


def test_a_midi_file_beside_a_recording_is_kept_unless_forced(engine, recordings):
    (recordings / "a.mid").write_text("mine")
    result = engine("transcribe", "in/a.wav", "-f", "midi,csv")
    assert (result.status, result.out) == (0, "in/a.csv\n")
    assert "in/a.mid: exists" in result.err and (recordings / "a.mid").read_text() == "mine"
    assert engine("transcribe", "in/a.wav", "--force", "--start", "0:00.25").out == "in/a.mid\n"
    assert read_midi("in/a.mid").notes[0].onset == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["in", "-o", "one.mid"], "is one file, for 3 inputs"),
        (["in/a.wav", "-o", "one.mid", "-f", "csv"], "--format asks for csv"),
        (["in/a.wav", "-o", "in/quiet.wav"], "is no folder"),
        (["in/a.wav", "-o", "a.mscz"], "its suffix names no format"),
        (["in/a.wav", "-o", "slow.mp3"], "Notes are written, not sound"),
        (["in/a.wav", "--tuning", "flat"], "is not a tuning"),
        (["in/a.wav", "--tuning", "44Hz"], "from 392 to 494"),
        (["in/a.wav", "-o", "a.pfd"], "Did you mean 'pdf'?"),
        (["in/a.wav", "-f", "jsn"], "Did you mean 'json'?"),
        (["in/a.wav", "--sensitivity", "nan"], "from 0 to 1"),
        (["in/a.wav", "--start", "1:00", "--end", "59"], "is not after the start"),
        (["in/a.wav", "--start", "soon"], "is not a time"),
        (["in/a.wav", "--tempo", "-4"], "tempo"),
        (["in/a.wav", "--set", "sustane=true"], "Did you mean 'sustain'?"),
        (["in/a.wav", "-f", "csv", "--hands"], "does not apply to csv"),
    ],
)
def test_wrong_use_is_refused_before_any_work(engine, recordings, tmp_path, words, expected):
    before = set(tmp_path.rglob("*"))
    result = engine("transcribe", *words)
    assert result.status == 2 and expected in result.err and result.err.count("\n") == 1
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("tuning", ["-101", "-101 cents", "415Hz", "A415", "a = 415,0 hz", "415"])
def test_a_tuning_is_taken_in_cents_or_hertz(engine, recordings, tuning):
    assert "the tuning, 101 cents flat" in engine("transcribe", "in/a.wav", "--tuning", tuning).err
    assert read_midi("in/a.mid").notes.pitch.min() == 70


def test_a_writer_that_fails_unexpectedly_spares_the_other_formats(engine, scale, monkeypatch):
    scale.save("a.mid")
    monkeypatch.setattr(CsvWriter, "__call__", lambda *_: 1 / 0)
    result = engine("convert", "a.mid", "-f", "csv,json")
    assert (result.status, result.out) == (1, "a.json\n")
    assert "a.csv: failed unexpectedly (ZeroDivisionError" in result.err


def test_convert_picks_tracks_and_turns_the_pedal_over(engine, scale):
    replace(scale, pedal=np.array([[0, 1.0], [2, 9]])).save("a.mid", split_hands=True, key="C")
    assert engine("convert", "a.mid", "-o", "b.mid", "--track", "1", "--invert-pedal").status == 0
    found = read_midi("b.mid")
    assert list(found.notes.pitch) == list(read_midi("a.mid", track=1).notes.pitch)
    np.testing.assert_allclose(found.pedal, [[1, 2]], atol=0.002)
    assert "has no track 3" in engine("convert", "a.mid", "-o", "c.mid", "--track", "3").err


def test_an_input_is_not_overwritten_even_through_a_link(engine, scale):
    content = scale.save("a.mid").read_bytes()
    Path("link").symlink_to(".")
    result = engine("convert", "a.mid", "-o", "link/a.mid", "--force")
    assert result.status == 1 and "is an input" in result.err
    assert Path("a.mid").read_bytes() == content


def test_convert_passes_options_to_writers_and_analysers(engine, scale):
    scale.save("a.mid")
    assert (
        engine("convert", "a.mid", "-o", "b.json", "--tempo", "120", "--set", "meter=3/4").out == "b.json\n"
    )
    assert np.diff(json.loads(Path("b.json").read_text())["downbeats"]) == pytest.approx(1.5, abs=0.05)


def test_a_folder_gives_its_midi_files_or_else_its_others_and_never_the_commands_own_output(engine, scale):
    for path in ("midi/a.mid", "midi/a.json", "other/b.json", "other/c.musicxml"):
        scale.save(path)
    assert engine("convert", "midi", "other", "-f", "csv").out.split() == [
        "midi/a.csv",
        "other/b.csv",
        "other/c.csv",
    ]
    again = engine("convert", "midi", "other", "-f", "csv")
    assert (again.status, again.out, again.err.count("is skipped")) == (0, "", 3)


def test_names_stay_text_on_the_terminal(engine, scale):
    name = "[red]\x1b[2J\nx"
    scale.save(f"{name}.mid")
    Path(f"bad{name}.mid").write_text("no")
    result = engine("convert", ".", "-o", "out", "-f", "csv")
    assert result.out == "out/[red]\\x1b[2J\\nx.csv\n"
    assert "\x1b" not in result.err and result.err.count("\n") == 2
    assert Path(f"out/{name}.csv").exists()


def test_evaluate_prints_each_file_and_the_mean(engine, scale):
    for path in ("true/a.mid", "true/b.mid", "found/a.mid"):
        scale.save(path)
    scale.excerpt(0, 2).save("found/b.mid")
    rows = [line.split()[:2] for line in engine("evaluate", "true", "found").out.splitlines()]
    assert rows[1:4] == [["a", "100.00"], ["b", "50.00"], ["mean", "75.00"]]
    assert json.loads(engine("evaluate", "true", "found", "--json").out)["onset"] == 75


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "notewright", "plugins"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_keeps_what_is_finished_and_leaves_nothing_half_written(recordings):
    samples, rate = soundfile.read(recordings / "a.wav")
    soundfile.write(recordings / "long.wav", np.tile(samples, 300), rate)
    process = subprocess.Popen(
        [sys.executable, "-m", "notewright", "transcribe", "a.wav", "long.wav", "-o", "out"],
        cwd=recordings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stdout.readline() == "out/a.mid\n"
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert process.returncode == 130 and "Interrupted" in err and "Traceback" not in err
    assert [path.name for path in (recordings / "out").iterdir()] == ["a.mid"]


@pytest.mark.parametrize("library", ["typer", "numpy", "onnxruntime"])
def test_ctrl_c_during_start_up_gives_no_traceback(recordings, library):
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, what: (event, *what[:1]) == ("import", "{library}") and signal.raise_signal(2))
from notewright.cli import main
main(["transcribe", "a.wav"])
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=recordings, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:12], done.stderr.count("\n")) == (130, "Interrupted.", 1)
