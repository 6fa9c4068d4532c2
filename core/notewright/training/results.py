"""A run's folder: who may use it, and what a finished one says."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from notewright.errors import InputError, NotewrightError, RecipeError, UsageError
from notewright.inference.folder import RECIPE
from notewright.io.atomic import write_atomically
from notewright.recipe import Recipe, load_recipe
from notewright.registry import Registry

METRICS, REPORT, CHECKPOINT = "metrics.json", "report.html", "checkpoint.npz"
_SHOWN = {"frame": "frame", "onset": "onset", "with_offset": "with offset", "with_velocity": "with velocity"}


@dataclass(frozen=True)
class RunResult:
    """A finished run. `metrics` is its `metrics.json`; `folder` also serves as a model."""

    folder: Path
    metrics: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "RunResult":
        try:
            return cls(folder, json.loads((folder / METRICS).read_bytes()))
        except ValueError as error:
            raise InputError(f"{folder / METRICS}: is damaged. Give another --out to train again.") from error

    def summary(self) -> str:
        lines = [f"Report: {self.folder / REPORT}"]
        for name, scores in {"the test split": self.metrics, **self.metrics["evaluate"]}.items():
            figures = ", ".join(f"{label} {scores[key]:.1f}" for key, label in _SHOWN.items())
            lines.append(f"F1 on {name} ({scores['test_audio']} audio): {figures}")
        command = f"engine transcribe RECORDING --model {shlex.quote(str(self.folder))}"
        return "\n".join([*lines, f"To use this model: {command}"])


@contextmanager
def claimed(folder: Path, recipe: Recipe, registry: Registry) -> Iterator[None]:
    """Holds `folder` for `recipe`. It must be new, empty, or this very recipe's, and in no other use."""
    stated, text = folder / RECIPE, recipe.to_yaml().encode()
    if used := stated.is_file():
        if stated.read_bytes() != text and _restated(stated, registry) != text:
            raise UsageError(f"{folder}: holds the run of a different recipe. Give another --out.")
    elif folder.is_file() or any(folder.glob("[!.]*")):
        raise UsageError(f"{folder}: exists and is not a run's folder. Give another --out.")
    else:
        write_atomically(stated, text)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise UsageError(
            f"{folder}: another run is using it. Wait for that one, or give another --out."
        ) from error
    with lock:
        try:
            yield
        except NotewrightError:
            # A run that was refused before it stored anything leaves its folder to the corrected recipe.
            if not used and list(folder.glob("[!.]*")) == [stated]:
                stated.unlink()
            raise


def _restated(path: Path, registry: Registry) -> bytes | None:
    """A stored recipe with the defaults of any options that its components have gained since."""
    try:
        return load_recipe(path, (), registry).to_yaml().encode()
    except RecipeError:
        return None
