"""Which parts of a recipe belong to each training task."""

from typing import NamedTuple

from notewright.components import Kind, Stage, TaskName


class TaskSections(NamedTuple):
    """Its components, its lists under `augment`, and the key under `train` that gives a clip's length."""

    components: tuple[Kind, ...]
    stages: tuple[Stage, ...]
    clip_setting: str


TASK_SECTIONS: dict[TaskName, TaskSections] = {
    "frames": TaskSections(
        ("dataset", "extractor", "labeler", "model", "decoder"), ("audio", "features"), "clip_frames"
    ),
    "notes": TaskSections(("dataset", "extractor", "labeler", "model"), ("notes",), "clip_notes"),
}
