"""A run's folder: who may use it, and what a finished one says."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from notewright.errors import InputError, NotewrightError, RecipeError, UsageError
from notewright.io.files import write_atomically
from notewright.io.shell import shell_word
from notewright.networks.folder import RECIPE
from notewright.recipe import Recipe, load_recipe
from notewright.registry import Registry
from notewright.reports.scoring import FRAMES, scoring_of

METRICS, REPORT, CHECKPOINT, CODE = "metrics.json", "report.html", "checkpoint.npz", "code.json"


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
        lines, tuning = [f"Report: {self.folder / REPORT}"], self.metrics.get("fine_tuning")
        models = [
            _test_sets(one) for one in ([tuning["before"], tuning["after"]] if tuning else [self.metrics])
        ]
        scoring, when = scoring_of(self.metrics), ", before -> after training" if tuning else ""
        measure = scoring.measure
        for name, scores in models[0].items():
            figures = ", ".join(
                f"{title} {' -> '.join(_percent(model[name].get(key)) for model in models)}"
                for key, title in scoring.shown.items()
            )
            origin = f" ({scores['test_audio']} audio)" if "test_audio" in scores else ""
            lines.append(f"{measure.capitalize()} on {name}{origin}{when}: {figures}")
        if tuning:
            change = "Mean {} on the validation split: {before:.1f} -> {after:.1f}.".format(
                measure, **tuning["validation"]
            )
            lines.append(
                f"{change} The {'starting' if tuning['kept'] == 'start' else 'trained'} model is kept."
            )
        command = f"engine transcribe RECORDING --model {shell_word(self.folder)}"
        if scoring is not FRAMES:
            command = f"notewright.networks.runtime.NoteModel({str(self.folder)!r}).predict(performance)"
        return "\n".join([*lines, f"To use this model: {command}"])


def _percent(score: float | None) -> str:
    return "-" if score is None else f"{score:.1f}"


def _test_sets(metrics: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {"the test split": metrics, **metrics["evaluate"]}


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
            if not used and set(folder.glob("[!.]*")) <= {stated, folder / CODE}:
                stated.unlink()
                (folder / CODE).unlink(missing_ok=True)
            raise


def _restated(path: Path, registry: Registry) -> bytes | None:
    """A stored recipe with the defaults of any options that its components have gained since."""
    try:
        return load_recipe(path, (), registry).to_yaml().encode()
    except RecipeError:
        return None
