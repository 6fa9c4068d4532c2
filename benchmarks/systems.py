"""The transcribers that are compared, each as the commands that turn recordings into MIDI files."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from notewright import Registry

_ENVIRONMENTS = {
    # These settings favour Transkun: its memory is not handed back between steps.
    "transkun": {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "8000000000"},
    "musescore": {"QT_QPA_PLATFORM": "offscreen"},
}
ENGINE = Path(sys.executable).with_name("engine")
Commands = Callable[[Sequence[Path], Path], list[list[str | Path]]]


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def installed() -> dict[str, Commands]:
    """Notewright's pretrained models, and the peers whose commands are on PATH."""
    systems = {name: notewright(name) for name in Registry().components("pretrained")}
    peers: dict[str, Commands] = {
        "basic-pitch": lambda audio, out: [["basic-pitch", "--model-serialization", "onnx", out, *audio]],
        "transkun": lambda audio, out: [["transkun", path, out / f"{path.stem}.mid"] for path in audio],
    }
    return systems | {name: commands for name, commands in peers.items() if shutil.which(name)}


def notewright(model: str) -> Commands:
    return lambda audio, out: [[ENGINE, "transcribe", *audio, "--model", model, "-o", out]]


def transcribe(name: str, commands: Commands, audio: Sequence[Path], out: Path) -> Cost:
    """Runs whole processes, one after another, and leaves `STEM.mid` in `out` for each recording."""
    cost = measure(name, commands(audio, out))
    for path in out.glob("*_basic_pitch.mid"):
        path.rename(path.with_stem(path.stem.removesuffix("_basic_pitch")))
    return cost


def measure(name: str, commands: Sequence[Sequence[str | Path]]) -> Cost:
    began, peak_kib = time.perf_counter(), 0
    for command in commands:
        with TemporaryFile() as log:
            environment = os.environ | _ENVIRONMENTS.get(name, {})
            process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                log.seek(0)
                sys.exit(f"{name} failed:\n{log.read().decode()[-2000:]}")
        peak_kib = max(peak_kib, usage.ru_maxrss)
    return Cost(time.perf_counter() - began, peak_kib / 1024)
