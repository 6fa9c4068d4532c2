"""Makes the files beside it. Run it from this folder, with the code of 0.1.0 (554d37b) on PYTHONPATH."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
import third_party
from notewright.training.checkpoint import Checkpoint

from notewright import Registry, Transcriber, run
from notewright.recipe import load_recipe

registry, save = Registry([third_party]), Checkpoint.save


def save_and_stop(checkpoint, path):
    save(checkpoint, path)
    if len(checkpoint.history) == 3:
        raise KeyboardInterrupt


for name in ("finished", "interrupted"):
    shutil.rmtree(name, ignore_errors=True)
summary = run("recipes/tiny.yaml", "finished", registry=registry).summary()
with patch.object(Checkpoint, "save", save_and_stop), suppress(KeyboardInterrupt):
    run("recipes/tiny.yaml", "interrupted", registry=registry)
for path in (*Path().glob("*/.lock"), Path("finished/report.html")):  # Nothing reads the large report.
    path.unlink()

[pair] = load_recipe("recipes/tiny.yaml", registry=registry).pipeline.dataset.splits().test
samples, rate = soundfile.read(pair.audio)
soundfile.write("take.flac", samples[: 3 * rate], rate, "PCM_S8")
notes = {
    runtime: np.round(
        list(Transcriber("finished", runtime=runtime).transcribe("take.flac").notes), 4
    ).tolist()
    for runtime in ("fastest", "float", "keras")
}
experiment = load_recipe("recipes/experiment.yaml", registry=registry).resolved
expected = {"summary": summary, "notes": notes, "experiment": experiment}
Path("expected.json").write_text(json.dumps(expected) + "\n")
