"""`engine run`: one recipe, or all the variants and seeds of an experiment."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from notewright.batch.cluster import spread
from notewright.errors import NotewrightError, TrainingError
from notewright.io.cache import digest
from notewright.io.files import write_atomically
from notewright.recipe import Recipe, load_recipe
from notewright.recipe.note_pipeline import NotePipeline
from notewright.registry import Registry
from notewright.training import provenance
from notewright.training.results import METRICS, REPORT, RunResult, claimed
from notewright.workers import use_one_blas_thread

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExperimentResult:
    """`runs` has each variant's runs, one for each seed; `metrics` compares them, and `table` shows that."""

    folder: Path
    runs: dict[str, list[RunResult]]
    metrics: dict[str, Any]
    table: str

    def summary(self) -> str:
        return f"{self.table}\n\nReport: {self.folder / REPORT}"


class _Job(NamedTuple):
    """A run as plain values, which can travel to a cluster."""

    title: str
    variant: str
    resolved: dict[str, Any]
    folder: Path


def run(
    recipe: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    *,
    cluster: str | None = None,
    registry: Registry | None = None,
) -> RunResult | ExperimentResult:
    """Trains, scores and reports. Finished runs are only read, and interrupted ones resume.

    `recipe` is a path, a shipped recipe's name or a mapping; `overrides` are `KEY=VALUE`. By default the
    folder is under `runs/`, named after the resolved recipe; after a change to a component's code, it is new.
    """
    registry = registry or Registry()
    loaded = load_recipe(recipe, overrides, registry)
    folder = Path(out).expanduser() if out else _default_folder(loaded, registry)
    if not loaded.runs:
        return _run_one(loaded, folder, registry)
    with claimed(folder, loaded, registry):
        return _run_variants(loaded, folder, cluster, registry)


def _default_folder(recipe: Recipe, registry: Registry) -> Path:
    """Named after the recipe and, once a run of other code has taken that name, after the code too."""
    folder = Path("runs", f"{recipe.name}-{digest(recipe.resolved)[:8]}")
    runs = {_place(name, one): one for name, one in recipe.runs} or {Path(): recipe}
    codes = {place: provenance.component_code(one, registry) for place, one in runs.items()}
    changed = {
        name for place, code in codes.items() for name in provenance.changed_components(folder / place, code)
    }
    if not changed:
        return folder
    _log.info("%s: was made with earlier code of the %s.", folder, " and the ".join(sorted(changed)))
    return folder.with_name(f"{folder.name}-{digest(list(codes.values()))[:8]}")


def _place(variant: str, recipe: Recipe) -> Path:
    """Of a run, within its experiment's folder."""
    return Path(variant, f"seed{recipe.seed}")


def _run_one(recipe: Recipe, folder: Path, registry: Registry) -> RunResult:
    with claimed(folder, recipe, registry):
        code = provenance.component_code(recipe, registry)
        provenance.refuse_if_changed(folder, code)
        if not (folder / METRICS).exists():
            _log.info("Running in %s", folder)
            provenance.record(folder, code)
            _execute(recipe, folder, registry)
    return RunResult.read(folder)


def _execute(recipe: Recipe, folder: Path, registry: Registry) -> None:
    from notewright.training.frames.task import FrameTask
    from notewright.training.loop.run import execute
    from notewright.training.notes.task import NoteTask

    use_one_blas_thread()
    if isinstance(recipe.pipeline, NotePipeline):
        execute(recipe, NoteTask(recipe, recipe.pipeline, registry), folder, registry)
    else:
        execute(recipe, FrameTask(recipe, recipe.pipeline, registry), folder, registry)


def _run_job(registry: Registry, job: _Job) -> RunResult:
    recipe = replace(load_recipe(job.resolved, (), registry), name=job.title)
    return _run_one(recipe, job.folder, registry)


def _run_variants(recipe: Recipe, folder: Path, cluster: str | None, registry: Registry) -> ExperimentResult:
    from notewright.reports import comparison

    jobs = [
        _Job(
            f"{recipe.name}: {name}, seed {one.seed}",
            name,
            one.resolved,
            folder.absolute() / _place(name, one),
        )
        for name, one in recipe.runs
    ]
    runs: dict[str, list[RunResult]] = {}
    failed = 0
    for job, result in spread(partial(_run_job, registry), jobs, cluster):
        if isinstance(result, NotewrightError):
            _log.error("%s: %s", job.folder, result)
            failed += 1
        else:
            runs.setdefault(job.variant, []).append(result)
    if failed:
        raise TrainingError(f"{failed} of {len(jobs)} runs failed. The same command tries those again.")
    results = {name: [result.metrics for result in seeds] for name, seeds in runs.items()}
    summary = comparison.compare(results)
    write_atomically(folder / REPORT, comparison.comparison_report(recipe.name, recipe.description, results))
    write_atomically(folder / "comparison.png", comparison.comparison_figure(results))
    write_atomically(folder / METRICS, json.dumps(summary, indent=2))
    return ExperimentResult(folder, runs, summary, comparison.comparison_table(summary))
