"""An experiment's variants side by side, with confidence intervals over seeds: as data, table and page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite, sqrt
from statistics import fmean, stdev
from typing import Any, TypeAlias

from scipy.special import stdtrit

from notewright.reports import comparison_plots, figures
from notewright.reports.comparison_plots import Metrics, Results
from notewright.reports.pages import render
from notewright.reports.scoring import Scoring, scoring_of

Summary: TypeAlias = dict[str, Any]
CONFIDENCE = 0.95
_TARGET_SHARE = 0.95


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


def compare(results: Results, target: float | None = None) -> Summary:
    """Summarises each variant's runs, one `metrics.json` for each seed. Every figure is an `estimate`.

    `steps_to_target` counts until the validation score first reaches `target`, by default 95% of the first
    variant's best. It is None unless every seed got there, since a mean of the lucky ones would flatter;
    `reached_target` says how many did. `overfitting_gap` is validation minus training loss at the end.
    """
    scoring = scoring_of(*(run for runs in results.values() for run in runs))
    if target is None:
        best = estimate(max(_validations(run).values(), default=None) for run in next(iter(results.values())))
        target = None if best is None else _TARGET_SHARE * best["mean"]
    variants = {name: _summarise(runs, target, scoring) for name, runs in results.items()}
    return {
        **scoring.marks(scoring.titles),
        "confidence": CONFIDENCE,
        scoring.target: target,
        "variants": variants,
    }


def comparison_table(summary: Summary) -> str:
    """The result of `compare` in Markdown that lines up in a terminal: scores, training and a caption."""
    tables = _score_cells(summary, scoring_of(summary).compared), _training_cells(summary)
    return "\n\n".join([*map(_markdown_table, tables), _caption(summary)])


def comparison_figure(results: Results) -> bytes:
    """One small PNG: each variant's learning curve, and the final scores with their intervals."""
    summary = compare(results)
    scoring = scoring_of(summary)
    columns = _score_columns(summary, scoring.compared)
    figure = comparison_plots.overview(results, columns, summary[scoring.target], scoring)
    return figures.encode_png(figure, compact=True)


def comparison_report(title: str, description: str, results: Results) -> str:
    """One self-contained HTML file with the table, the figure and each variant's losses."""
    summary = compare(results)
    return render(
        "comparison.html",
        title=title,
        description=description,
        scoring=scoring_of(summary),
        scores=_score_cells(summary, tuple(scoring_of(summary).titles)),
        training=_training_cells(summary),
        caption=_caption(summary),
        overview=comparison_figure(results),
        losses=figures.encode_png(comparison_plots.losses(results), compact=True),
    )


def _validations(run: Metrics) -> dict[int, float]:
    curve = scoring_of(run).curve
    return {epoch["step"]: epoch[curve] for epoch in run["history"] if epoch.get(curve) is not None}


def _steps_to(run: Metrics, target: float | None) -> float | None:
    """Interpolated between validations, or seeds that cross in one epoch would seem to agree exactly."""
    earlier: tuple[int, float] | None = None
    for step, score in _validations(run).items():
        if target is not None and score >= target:
            return step - (step - earlier[0]) * (score - target) / (score - earlier[1]) if earlier else step
        earlier = step, score
    return None


def _overfitting_gap(run: Metrics) -> float | None:
    last = run["history"][-1] if run["history"] else {}
    validation, train = last.get("validation_loss"), last.get("train_loss")
    return None if validation is None or train is None else validation - train


def _per_step(run: Metrics, key: str) -> float | None:
    return run["training"][key] / run["training"]["steps"] if run["training"]["steps"] else None


def _scores(runs: Sequence[Metrics], scoring: Scoring) -> Summary:
    origin = {"test_audio": runs[0]["test_audio"]} if "test_audio" in runs[0] else {}
    return origin | {key: estimate(run.get(key) for run in runs) for key in scoring.titles}


def _summarise(runs: Sequence[Metrics], target: float | None, scoring: Scoring) -> Summary:
    steps = [_steps_to(run, target) for run in runs]
    other_sets = runs[0].get("evaluate", {})
    return {
        "seeds": len(runs),
        **_scores(runs, scoring),
        "evaluate": {name: _scores([run["evaluate"][name] for run in runs], scoring) for name in other_sets},
        "overfitting_gap": estimate(map(_overfitting_gap, runs)),
        "seconds_per_step": estimate(_per_step(run, "seconds") for run in runs),
        "data_wait_per_step": estimate(_per_step(run, "data_wait_seconds") for run in runs),
        "steps_to_target": None if None in steps else estimate(steps),
        "reached_target": len(steps) - steps.count(None),
    }


def _score_columns(summary: Summary, keys: Sequence[str]) -> dict[str, list[Any]]:
    """By title, each variant's estimate of those scores, and of the main ones on the other sets."""
    variants, scoring = summary["variants"].values(), scoring_of(summary)
    columns = {scoring.titles[key]: [variant[key] for variant in variants] for key in keys}
    for name in dict.fromkeys(name for variant in variants for name in variant["evaluate"]):
        for key in scoring.compared:
            found = [variant["evaluate"].get(name, {}).get(key) for variant in variants]
            columns[f"{name}: {scoring.shown[key]}"] = found
    return {title: column for title, column in columns.items() if any(column)}


def _cells(summary: Summary, columns: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """A table's heading, then a row for each variant."""
    return [["Variant", *columns], *map(list, zip(summary["variants"], *columns.values(), strict=True))]


def _score_cells(summary: Summary, keys: Sequence[str]) -> list[list[str]]:
    columns = _score_columns(summary, keys)
    return _cells(summary, {title: map(_format, column) for title, column in columns.items()})


def _training_cells(summary: Summary) -> list[list[str]]:
    variants = summary["variants"].values()
    columns, scoring = {}, scoring_of(summary)
    if (target := summary[scoring.target]) is not None:
        columns[f"Steps to {scoring.measure} {target:.1f}"] = list(map(_format_steps, variants))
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
    spread = "One seed, so no confidence intervals." if seeds == "1" else spread
    if not all("test_audio" in variant for variant in variants):
        return spread
    origins = [f"Test audio: {' and '.join(sorted({variant['test_audio'] for variant in variants}))}"]
    others = {name: scores["test_audio"] for one in variants for name, scores in one["evaluate"].items()}
    origins += [f"{name}: {origin}" for name, origin in others.items()]
    return f"{spread} {'; '.join(origins)}."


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
