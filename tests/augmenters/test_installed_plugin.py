import json
import os
import subprocess
import sys

import numpy as np
import soundfile
import yaml

from notewright import Notes, Performance
from notewright.instruments import pitch_to_hz
from notewright.io.midi import encode_midi

RECIPE = {
    "dataset": {"use": "folder", "path": "pairs"},
    "extractor": {"use": "dft"},
    "labeler": {"use": "mnpm"},
    "augment": {"features": [{"use": "bin_dropout", "share": 0.25}]},
    "model": {"use": "model_a"},
    "train": {"epochs": 2, "steps_per_epoch": 6, "batch_size": 2, "clip_frames": 32},
    "decoder": {"use": "threshold"},
}


def write_pairs(folder):
    folder.mkdir()
    time = np.arange(32_000) / 16_000
    for pitch in (60, 64, 67):
        tone = 0.2 * np.sin(2 * np.pi * pitch_to_hz(pitch) * time) * ((time >= 0.5) & (time < 1.5))
        soundfile.write(folder / f"{pitch}.wav", tone, 16_000)
        (folder / f"{pitch}.mid").write_bytes(encode_midi(Performance(Notes.of([(0.5, 1.5, pitch)]))))


def test_a_new_plugin_installs_passes_its_test_and_trains(tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("notewright", "new-plugin", "Bin Dropout")
    source = tmp_path / "Bin Dropout" / "src" / "notewright_bin_dropout" / "__init__.py"
    # A trace on disk shows that training really called it.
    copy = "        values = example.features.values.copy()\n"
    trace = tmp_path / "called"
    source.write_text(
        source.read_text().replace(
            copy,
            f"{copy}        with open({str(trace)!a}, 'a') as file:\n"
            "            print(self.share, file=file)\n",
        )
    )
    # Without an index, any dependency to fetch would fail the install.
    python("pip", "install", "--no-index", "--no-build-isolation", "--target", "site", "./Bin Dropout")
    assert "1 passed" in python("pytest", "Bin Dropout")
    trace.unlink()

    write_pairs(tmp_path / "pairs")
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(RECIPE))
    python("notewright", "run", "recipe.yaml", "--out", "run")
    assert set(trace.read_text().split()) == {"0.25"}
    history = json.loads((tmp_path / "run" / "metrics.json").read_text())["history"]
    assert history[1]["train_loss"] < 0.5 * history[0]["train_loss"]
