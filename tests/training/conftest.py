import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

import notewright

TINY = {
    "dataset": {"use": "rendered", "pieces": 5, "validation_pieces": 1, "test_pieces": 1, "seconds": 4},
    "extractor": {"use": "dft"},
    "labeler": {"use": "mnpm"},
    "augment": {
        "audio": [{"use": "noise", "probability": 0.5}],
        "features": [{"use": "crop", "seconds": [0.5, 1], "probability": 0.5}],
    },
    "model": {"use": "model_b", "filters": [4, 4], "context_frames": 1, "intervals": [], "dropout": 0.1},
    "train": {"epochs": 4, "steps_per_epoch": 12, "batch_size": 4, "clip_frames": 32, "learning_rate": 0.04},
    "decoder": {"use": "threshold", "start": 0.2, "edge": 0.15, "hold": 0.1},
}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The file of a recipe that trains in a moment, and draws on every source of randomness."""
    path = tmp_path_factory.mktemp("recipes") / "tiny.yaml"
    path.write_text(yaml.safe_dump(TINY))
    return path


@pytest.fixture(scope="session")
def finished(tiny, tmp_path_factory):
    return notewright.run(tiny, tmp_path_factory.mktemp("finished") / "run")


@pytest.fixture(scope="session")
def note_plugin():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("note_plugin.py"))))


@pytest.fixture(scope="session")
def note_recipe():
    return {
        "task": "notes",
        "dataset": "pieces",
        "extractor": "played",
        "labeler": "written",
        "augment": {"notes": [{"use": "drop", "probability": 0.5}]},
        "model": "tagger",
        "train": {
            "epochs": 4,
            "steps_per_epoch": 25,
            "batch_size": 4,
            "clip_notes": 32,
            "learning_rate": 0.03,
        },
        "evaluate": {"others": {"use": "pieces", "seed": 1}},
    }


@pytest.fixture
def start_engine():
    """Starts `engine` in a process of its own, which does not outlive the test."""
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "notewright", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=os.environ | environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def weights():
    """A run's weights, as one vector."""

    def read(folder):
        with np.load(folder / "model" / "weights.npz") as archive:
            return np.concatenate([array.ravel() for array in archive.values()])

    return read
