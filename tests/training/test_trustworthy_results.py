"""A run's scores are those of today's code, on recordings that it has not learned from."""

import importlib
import shutil
import sys

import pytest
import soundfile

from notewright import InputError, Registry, Transcriber, UsageError, read_midi, run
from notewright_plugins.datasets.rendered import Rendered

PLUGIN = """
from enum import Enum
from pathlib import Path

from notewright import Performance, hookimpl

import my_helper

class Mood(Enum):
    CALM = "calm"
    WILD = "wild"

made = []

def moody(table: Path | None = None, mood: Mood = Mood.CALM):
    made.append((table, mood))
    return lambda predictions, sensitivity=0.5: Performance()

@hookimpl
def notewright_decoders():
    return {"moody": moody}
"""
BRIEF = ["train.epochs=1", "train.steps_per_epoch=1"]


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "my_plugin.py").write_text(PLUGIN)
    (tmp_path / "my_helper.py").write_text("LIMIT = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("my_plugin")
    del sys.modules["my_plugin"], sys.modules["my_helper"]


def test_a_run_of_earlier_code_is_not_shown_as_current(tiny, plugin, tmp_path):
    def folder(out=None):
        return run(tiny, out, ["decoder={use: moody}", *BRIEF], registry=Registry([plugin])).folder

    first = folder()
    (tmp_path / "my_helper.py").write_text("LIMIT = 1  # only a comment\n")
    assert folder() == first
    (tmp_path / "my_helper.py").write_text("LIMIT = 2\n")
    assert folder() != first
    with pytest.raises(UsageError, match="code of the decoder 'moody' has changed"):
        folder(first)
    (first / "code.json").unlink()
    assert folder(first) == first


def test_a_model_folder_gives_options_back_in_their_types(tiny, plugin, tmp_path):
    registry, table = Registry([plugin]), tmp_path / "table.txt"
    table.touch()
    run(tiny, "run", ["decoder={use: moody, table: table.txt, mood: wild}", *BRIEF], registry=registry)
    table.unlink()
    plugin.made.clear()
    Transcriber("run", registry=registry)
    assert plugin.made == [(table, plugin.Mood.WILD)]


def test_test_recordings_that_training_uses_are_left_out(tiny, tmp_path, caplog):
    splits = Rendered(pieces=5, validation_pieces=1, test_pieces=1, seconds=12).splits()
    for name in ("train", "validation", "test"):
        (folder := tmp_path / "pairs" / name).mkdir(parents=True)
        for pair in getattr(splits, name):
            shutil.copy(pair.audio, folder)
            shutil.copy(pair.midi, folder)
    copied, cut = splits.train[:2]
    shutil.copy(copied.audio, folder / "copy.mp3")
    shutil.copy(copied.midi, folder / "copy.mid")
    soundfile.write(folder / "cut.flac", *soundfile.read(cut.audio, 10 * 16000))
    read_midi(cut.midi).excerpt(0, 10).save(folder / "cut.mid")
    settings = [f"dataset.path={tmp_path / 'pairs'}", *BRIEF]
    assert list(run(tiny, tmp_path / "run", settings).metrics["files"]) == ["test/piece000"]
    assert "copy.mp3: is left out" in caplog.text and "cut.flac: is left out" in caplog.text
    assert "training uses them too: test/copy, test/cut" in (tmp_path / "run/report.html").read_text()

    for path in folder.glob("piece000.*"):
        path.unlink()
    with pytest.raises(InputError, match="only recordings that training uses too"):
        run(tiny, tmp_path / "again", settings)
