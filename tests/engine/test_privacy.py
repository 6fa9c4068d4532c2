"""Commands in processes of their own, as a new user would run them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from notewright import Registry, read_midi

RECIPE = {
    "extends": "piano_modelA",
    "dataset": {"pieces": 3, "validation_pieces": 1, "test_pieces": 1, "seconds": 2},
    "model": {"units": [8]},
    "train": {"epochs": 1, "steps_per_epoch": 1},
    "export": {"int8": True},
}
SIGNATURES = {
    "csv": b"onset,",
    "html": b"<!doctype html>",
    "json": b"{",
    "mid": b"MThd",
    "musicxml": b"<?xml",
    "pdf": b"%PDF",
    "png": b"\x89PNG",
    "svg": b"<",
}


@pytest.fixture
def foreign_files(tmp_path):
    """Runs Python with an empty home and no settings, and lists what it leaves there besides our cache."""
    home = tmp_path / "home"
    home.mkdir()

    def run(*arguments):
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "NOTEWRIGHT_CACHE": str(home / "ours")}
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)
        return [path.name for path in home.iterdir() if path.name != "ours"]

    return run


def test_every_format_is_written_with_nothing_left_in_the_home(foreign_files, recordings, tmp_path):
    formats = ",".join(Registry().components("writer"))
    assert foreign_files("-m", "notewright", "transcribe", "in/a.wav", "-o", "out", "-f", formats) == []
    assert foreign_files("-m", "notewright", "convert", "out/a.mid", "-o", "again.mid", "--hands") == []
    for suffix, signature in SIGNATURES.items():
        assert Path(tmp_path, f"out/a.{suffix}").read_bytes().startswith(signature)
    assert read_midi(tmp_path / "again.mid").notes.pitch.min() == 69


def test_python_leaves_nothing_in_the_home(foreign_files, recordings):
    assert foreign_files("-c", "import notewright; notewright.transcribe('in/a.wav').save('a.json')") == []


def test_training_leaves_nothing_in_the_home(foreign_files, tmp_path):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(RECIPE))
    assert foreign_files("-m", "notewright", "run", "tiny.yaml", "-o", "run") == []
    assert (tmp_path / "run/model/model.int8.onnx").exists()


def test_a_local_cluster_leaves_nothing_in_the_home(foreign_files, recordings):
    assert foreign_files("-m", "notewright", "transcribe", "in", "--cluster", "local") == []
    assert read_midi(recordings / "a.mid").notes.pitch.min() == 69
