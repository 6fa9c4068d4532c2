import json
import re
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

from notewright import FeatureExample, Features, Grid, Predictions
from notewright.data import Label
from notewright.reports.comparison import (
    compare,
    comparison_figure,
    comparison_report,
    comparison_table,
    estimate,
)
from notewright.reports.figures import draw_note_matrix
from notewright.reports.frame_labels import draw_frame_labels
from notewright.reports.run import run_report

GRID = Grid(16000, 320)
AWKWARD_NAME = "<b>$a_{$ | é\x1b[2J"


def run_metrics(frame=80.0, curve=(40, 70, 80), **changes):
    history = [
        {"epoch": n, "step": 100 * n, "loss": 0.3, "train_loss": 0.2 / n, "validation_loss": 0.25}
        | {"validation_f1": f1}
        for n, f1 in enumerate(curve, 1)
    ]
    training = {"steps": 300, "seconds": 30, "data_wait_seconds": 3, "parameters": 12345, "kept_epoch": 1}
    return {
        "frame": frame,
        "onset": 71.26,
        "pedal": None,
        "test_audio": "rendered",
        "files": {"etude": {"frame": 12.34}},
        "evaluate": {"hall": {"test_audio": "real", "frame": frame - 30, "onset": 45.0}},
        "training": training | {"device": "cpu"},
        "history": history,
    } | changes


def report(metrics, title="run", recipe="seed: 0", columns=128):
    matrix = np.zeros((50, columns), np.float32)
    matrix[10:30, columns // 2] = 1
    example = FeatureExample(Features(np.ones((50, 40, 2), np.float32), GRID), {"frame": matrix})
    return run_report(
        title, recipe, metrics, draw_frame_labels(example, Predictions({"frame": matrix}, GRID))
    )


def pictures(page):
    return [Image.open(BytesIO(b64decode(data))) for data in re.findall(r'src="data:[^,]+,([^"]+)', page)]


def test_a_run_report_holds_its_scores_and_pictures_and_keeps_names_as_text():
    page = report(run_metrics(files={AWKWARD_NAME: {"frame": 12.34}}), AWKWARD_NAME, "path: </pre><b>")
    for text in ("<dd>80.0</dd>", "<dd>71.3</dd>", "<td>12.3</td>", "<td>50.0</td>", "12,345 weights"):
        assert text in page
    assert "The test audio was rendered" in page
    assert page.count("&lt;b&gt;") == 4
    assert len(pictures(page)) == page.count("src=") == 2


def test_a_run_report_on_real_audio_without_note_matrices_or_history():
    page = report(run_metrics(test_audio="real", history=[]), columns=1)
    assert "The test audio was real" in page
    assert "was rendered" not in page
    assert len(pictures(page)) == 1


@pytest.mark.parametrize(("columns", "pitches"), [(88, (20.5, 108.5)), (128, (-0.5, 127.5))])
def test_a_note_matrix_is_drawn_at_its_pitches_and_frame_times(columns, pitches):
    axes = Figure().subplots()
    draw_note_matrix(axes, np.zeros((50, columns)), GRID, Label.assumed(columns))
    assert axes.images[0].get_extent() == pytest.approx((-0.01, 0.99, *pitches))


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=8, unique=True))
def test_intervals_are_students(values):
    found = estimate(values)
    interval = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert (found["mean"] - found["margin"], found["mean"] + found["margin"]) == pytest.approx(interval)


def test_compare_gives_means_and_is_honest_about_targets_never_reached():
    results = {
        "plain": [run_metrics(79, (40, 80, 80)), run_metrics(80), run_metrics(81)],
        "patchy": [run_metrics(curve=(76, 10, 10)), run_metrics(curve=(10, 10, 75))],
        "hopeless": [run_metrics(20, (5, 10))],
    }
    summary = json.loads(json.dumps(compare(results), allow_nan=False))
    plain, patchy, hopeless = summary["variants"].values()
    assert summary["target_f1"] == 76
    assert plain["frame"] == {"mean": 80, "margin": pytest.approx(2.4841, abs=1e-4), "values": [79, 80, 81]}
    assert plain["evaluate"]["hall"]["frame"]["mean"] == 50
    assert plain["steps_to_target"]["values"] == [190, 260, 260]
    assert plain["overfitting_gap"]["mean"] == pytest.approx(0.25 - 0.2 / 3)
    assert plain["seconds_per_step"]["mean"] == pytest.approx(0.1)
    assert plain["data_wait_per_step"]["mean"] == pytest.approx(0.01)
    assert plain["pedal"] is None
    assert (patchy["steps_to_target"], patchy["reached_target"]) == (None, 1)
    assert hopeless["frame"]["margin"] is None
    assert compare(results, target=10)["variants"]["hopeless"]["steps_to_target"]["mean"] == 200

    table = comparison_table(summary)
    for text in ("80.0 ± 2.5", "237 ± 100", "1 of 2 seeds", "never", "Test audio: rendered; hall: real"):
        assert text in table


def test_names_stay_text_in_a_comparison_of_single_seeds_on_endless_data():
    endless = run_metrics()
    for epoch in endless["history"]:
        del epoch["train_loss"]
    results = {AWKWARD_NAME: [endless], "other": [endless]}
    table = comparison_table(compare(results))
    assert r"\<b>$a_{$ \| é \[2J" in table
    assert "One seed" in table
    assert "Overfitting" not in table
    page = comparison_report(AWKWARD_NAME, AWKWARD_NAME, results)
    assert page.count("&lt;b&gt;") == 5
    assert len(pictures(page)) == 2


def test_the_figure_of_twelve_variants_with_uneven_histories_is_small():
    rng = np.random.default_rng(0)
    seeds = [[run_metrics(80 + rng.normal(), rng.uniform(50, 90, n)) for n in (8, 10, 9)] for _ in range(12)]
    picture = comparison_figure({f"variant {n}": runs for n, runs in enumerate(seeds)})
    assert Image.open(BytesIO(picture)).width == 1100
    assert len(picture) < 100_000
