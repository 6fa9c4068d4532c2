"""An experiment's variants side by side, with confidence intervals over seeds: as data, table and page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite, sqrt
from statistics import fmean, stdev
from typing import Any, TypeAlias

from scipy.special import stdtrit

from notewright.reports import comparison_plots, figures
from notewright.reports.comparison_plots import Metrics, Results
from notewright.reports.pages import SCORE_TITLES, render

Summary: TypeAlias = dict[str, Any]
CONFIDENCE = 0.95
_TARGET_SHARE = 0.95
_MAIN_SCORES = ("frame", "onset")


def estimate(values: Iterable[float | None]) -> dict[str, Any] | None:
    """The `mean`, and the `margin` on each side of it that makes a 95% interval by Student's t.

    One value has no margin. Missing values are left out, and none at all give None.
    """
    known = [float(value) for value in values if value is not None and isfinite(value)]
    if not known:
        return None
    count, margin = len(known), None
    if count > 1:
        margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * stdev(known) / sqrt(count)
    return {"mean": fmean(known), "margin": margin, "values": known}


def compare(results: Results, target_f1: float | None = None) -> Summary:
    """Summarises each variant's runs, one `metrics.json` for each seed. Every figure is an `estimate`.

    `steps_to_target` counts until validation frame F1 first reaches `target_f1`, by default 95% of the first
    variant's best. It is None unless every seed got there, since a mean of the lucky ones would flatter;
    `reached_target` says how many did. `overfitting_gap` is validation minus training loss at the end.
    """
    if target_f1 is None:
        best = estimate(max(_validations(run).values(), default=None) for run in next(iter(results.values())))
        target_f1 = None if best is None else _TARGET_SHARE * best["mean"]
    variants = {name: _summarise(runs, target_f1) for name, runs in results.items()}
    return {"confidence": CONFIDENCE, "target_f1": target_f1, "variants": variants}


def comparison_table(summary: Summary) -> str:
    """The result of `compare` in Markdown that lines up in a terminal: scores, training and a caption."""
    tables = _score_cells(summary, _MAIN_SCORES), _training_cells(summary)
    return "\n\n".join([*map(_markdown_table, tables), _caption(summary)])


def comparison_figure(results: Results) -> bytes:
    """One small PNG: each variant's learning curve, and the final scores with their intervals."""
    summary = compare(results)
    columns = _score_columns(summary, _MAIN_SCORES)
    return figures.encode_png(comparison_plots.overview(results, columns, summary["target_f1"]), compact=True)


def comparison_report(title: str, description: str, results: Results) -> str:
    """One self-contained HTML file with the table, the figure and each variant's losses."""
    summary = compare(results)
    return render(
        "comparison.html",
        title=title,
        description=description,
        scores=_score_cells(summary, tuple(SCORE_TITLES)),
        training=_training_cells(summary),
        caption=_caption(summary),
        overview=comparison_figure(results),
        losses=figures.encode_png(comparison_plots.losses(results), compact=True),
    )


def _validations(run: Metrics) -> dict[int, float]:
    history = run["history"]
    return {
        epoch["step"]: epoch["validation_f1"] for epoch in history if epoch.get("validation_f1") is not None
    }


def _steps_to(run: Metrics, target_f1: float | None) -> float | None:
    """Interpolated between validations, or seeds that cross in one epoch would seem to agree exactly."""
    earlier: tuple[int, float] | None = None
    for step, f1 in _validations(run).items():
        if target_f1 is not None and f1 >= target_f1:
            return step - (step - earlier[0]) * (f1 - target_f1) / (f1 - earlier[1]) if earlier else step
        earlier = step, f1
    return None


def _overfitting_gap(run: Metrics) -> float | None:
    last = run["history"][-1] if run["history"] else {}
    validation, train = last.get("validation_loss"), last.get("train_loss")
    return None if validation is None or train is None else validation - train


def _per_step(run: Metrics, key: str) -> float | None:
    return run["training"][key] / run["training"]["steps"] if run["training"]["steps"] else None


def _scores(runs: Sequence[Metrics]) -> Summary:
    scores = {key: estimate(run.get(key) for run in runs) for key in SCORE_TITLES}
    return {"test_audio": runs[0]["test_audio"], **scores}


def _summarise(runs: Sequence[Metrics], target_f1: float | None) -> Summary:
    steps = [_steps_to(run, target_f1) for run in runs]
    other_sets = runs[0].get("evaluate", {})
    return {
        "seeds": len(runs),
        **_scores(runs),
        "evaluate": {name: _scores([run["evaluate"][name] for run in runs]) for name in other_sets},
        "overfitting_gap": estimate(map(_overfitting_gap, runs)),
        "seconds_per_step": estimate(_per_step(run, "seconds") for run in runs),
        "data_wait_per_step": estimate(_per_step(run, "data_wait_seconds") for run in runs),
        "steps_to_target": None if None in steps else estimate(steps),
        "reached_target": len(steps) - steps.count(None),
    }


def _score_columns(summary: Summary, keys: Sequence[str]) -> dict[str, list[Any]]:
    """By title, each variant's estimate of those scores, and of frame and onset F1 on the other sets."""
    variants = summary["variants"].values()
    columns = {SCORE_TITLES[key]: [variant[key] for variant in variants] for key in keys}
    for name in dict.fromkeys(name for variant in variants for name in variant["evaluate"]):
        for key in _MAIN_SCORES:
            found = [variant["evaluate"].get(name, {}).get(key) for variant in variants]
            columns[f"{name}: {key}"] = found
    return {title: column for title, column in columns.items() if any(column)}


def _cells(summary: Summary, columns: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """A table's heading, then a row for each variant."""
    return [["Variant", *columns], *map(list, zip(summary["variants"], *columns.values(), strict=True))]


def _score_cells(summary: Summary, keys: Sequence[str]) -> list[list[str]]:
    columns = _score_columns(summary, keys)
    return _cells(summary, {title: map(_format, column) for title, column in columns.items()})


def _training_cells(summary: Summary) -> list[list[str]]:
    variants = summary["variants"].values()
    columns = {}
    if summary["target_f1"] is not None:
        columns[f"Steps to F1 {summary['target_f1']:.1f}"] = [_format_steps(variant) for variant in variants]
    for title, key, digits, scale in (
        ("Overfitting gap", "overfitting_gap", 4, 1),
        ("ms a step", "seconds_per_step", 0, 1000),
        ("ms waiting", "data_wait_per_step", 1, 1000),
    ):
        if any(variant[key] for variant in variants):
            columns[title] = [_format(variant[key], digits, scale) for variant in variants]
    return _cells(summary, columns)


def _format(figure: Mapping[str, Any] | None, digits: int = 1, scale: float = 1) -> str:
    if figure is None:
        return "-"
    parts = (figure["mean"], figure["margin"])
    return " ± ".join(f"{part * scale:.{digits}f}" for part in parts if part is not None)


def _format_steps(variant: Summary) -> str:
    if variant["steps_to_target"]:
        return _format(variant["steps_to_target"], digits=0)
    return (
        f"{variant['reached_target']} of {variant['seeds']} seeds" if variant["reached_target"] else "never"
    )


def _caption(summary: Summary) -> str:
    variants = summary["variants"].values()
    seeds = " or ".join(map(str, sorted({variant["seeds"] for variant in variants})))
    spread = f"Means over {seeds} seeds, ± a 95% confidence interval."
    origins = [f"Test audio: {' and '.join(sorted({variant['test_audio'] for variant in variants}))}"]
    others = {name: scores["test_audio"] for one in variants for name, scores in one["evaluate"].items()}
    origins += [f"{name}: {origin}" for name, origin in others.items()]
    return f"{'One seed, so no confidence intervals.' if seeds == '1' else spread} {'; '.join(origins)}."


def _markdown_table(cells: Sequence[Sequence[str]]) -> str:
    rows = [list(map(_as_markdown, row)) for row in cells]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _as_markdown(text: str) -> str:
    """A name can neither break the table nor, through control characters, steer the terminal."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"[\\|<`*\[]", r"\\\g<0>", printable)
