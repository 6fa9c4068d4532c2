"""All that a component may have beyond its protocol, declared once so that a misspelt name is found."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Annotated, Any, Self, get_args

from notewright.components import DEFAULT_TASK, Kind, Stage, TaskName
from notewright.data import Label
from notewright.performance import Performance

_SIMILARITY = 0.8


def _accept(shapes: Any) -> None:
    pass


@dataclass(frozen=True)
class Abilities:
    """A component's optional attributes, each with the kinds that may have it and its default.

    for_task: the training task whose data it gives or takes.
    check: raises `ValueError` if the component cannot work with those shapes.
    check_audio, check_features: the same, only where an augmenter stands at that stage.
    traceable: it keeps to fixed shapes and to `arrays.namespace`, so that JAX can compile it.
    draw: makes up a training clip.
    label_types: what each label holds.
    missing: names the labels that a pair with this performance cannot give.
    stages: the lists under `augment` in which it may stand.
    keeps_labels: it moves or hides notes, and leaves the labels on purpose.
    finish: sees a whole recording's result; a stream has none.
    threshold: the confidence that it asks of a note at the usual sensitivity.
    needs: the analysers to run first.
    runs_last: it changes the music, so the other analysers come before it.
    """

    for_task: Annotated[TaskName, "dataset", "extractor", "labeler", "model"] = DEFAULT_TASK
    check: Annotated[
        Callable[[Any], None], "dataset", "extractor", "labeler", "augmenter", "model", "decoder"
    ] = _accept
    check_audio: Annotated[Callable[[Any], None], "augmenter"] = _accept
    check_features: Annotated[Callable[[Any], None], "augmenter"] = _accept
    traceable: Annotated[bool, "dataset", "extractor", "labeler", "augmenter"] = False
    draw: Annotated[Callable[..., Any] | None, "dataset"] = None
    label_types: Annotated[Mapping[str, Label] | None, "labeler"] = None
    missing: Annotated[Callable[[Performance], Collection[str]], "labeler"] = lambda performance: ()
    stages: Annotated[tuple[Stage, ...], "augmenter"] = ("audio", "features")
    keeps_labels: Annotated[bool, "augmenter"] = False
    finish: Annotated[Callable[[Performance], Performance], "decoder"] = lambda performance: performance
    needs: Annotated[tuple[str, ...], "analyser", "writer"] = ()
    threshold: Annotated[float, "decoder"] = 0.5
    runs_last: Annotated[bool, "analyser"] = False

    @classmethod
    def of(cls, component: object) -> Self:
        return cls(
            **{one.name: getattr(component, one.name) for one in fields(cls) if hasattr(component, one.name)}
        )

    def check_at(self, stage: Stage | None, shapes: Any) -> None:
        """Runs `check`, and the check of an augmenter's `stage`."""
        self.check(shapes)
        if stage == "audio":
            self.check_audio(shapes)
        elif stage == "features":
            self.check_features(shapes)


def misspellings(kind: Kind, component: object, options: Collection[str] = ()) -> list[str]:
    """A sentence for each attribute, other than `options`, that is named almost like an ability it lacks."""
    declared = {one.name: get_args(one.type)[1:] for one in fields(Abilities)}
    names = [name for name in dir(component) if not name.startswith("_")]
    lacking = [name for name, kinds in declared.items() if kind in kinds and name not in names]
    return [
        f"has '{name}', which Notewright does not use. Did you mean '{meant}'? If not, call it '_{name}'."
        for name in names
        if name not in declared and name not in options
        for meant in get_close_matches(name.lower(), lacking, 1, _SIMILARITY)
    ]
