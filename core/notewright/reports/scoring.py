"""What the scores of each training task are called, in `metrics.json` and in print."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from notewright.components import DEFAULT_TASK, TaskName


@dataclass(frozen=True)
class Scoring:
    """All the scores are percentages, and higher is better.

    titles: of every score, by its key.
    shown: short titles of those in a run's summary.
    compared: the keys of those in an experiment's summary.
    measure: what they are, in a word, and `curve_title` that of the score of each epoch.
    """

    task: TaskName
    titles: Mapping[str, str]
    shown: Mapping[str, str]
    compared: tuple[str, ...]
    measure: str
    curve_title: str

    @property
    def curve(self) -> str:
        """The key of the validation score in each row of the history."""
        return f"validation_{self.measure.lower()}"

    @property
    def target(self) -> str:
        """The key of the validation score that an experiment counts the steps to."""
        return f"target_{self.measure.lower()}"

    def marks(self, titles: Mapping[str, str]) -> dict[str, Any]:
        """The entries by which `scoring_of` knows results. The default task needs none."""
        return {} if self.task == DEFAULT_TASK else {"task": self.task, "score_titles": dict(titles)}


FRAMES = Scoring(
    "frames",
    {
        "frame": "Frame F1",
        "onset": "Onset F1",
        "with_offset": "With offset",
        "with_velocity": "With velocity",
        "pedal": "Pedal F1",
    },
    {"frame": "frame", "onset": "onset", "with_offset": "with offset", "with_velocity": "with velocity"},
    ("frame", "onset"),
    "F1",
    "frame F1",
)
NOTES = Scoring("notes", {}, {}, (), "score", "mean score")


def scoring_of(*results: Mapping[str, Any]) -> Scoring:
    """From the `metrics.json` of runs of one task, or of an experiment."""
    if results[0].get("task", DEFAULT_TASK) == FRAMES.task:
        return FRAMES
    titles = {key: title for metrics in results for key, title in metrics["score_titles"].items()}
    return replace(NOTES, titles=titles, shown=titles, compared=tuple(titles))
