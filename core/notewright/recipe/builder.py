"""Checks the tree of one run and builds its components, noting every mistake on the way."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast, get_args

from notewright.components import DEFAULT_TASK, Kind, Stage, TaskName
from notewright.errors import UsageError, suggest
from notewright.options import Fraction, Whole
from notewright.recipe.document import Node, to_yaml
from notewright.recipe.layers import COMPONENT_SECTIONS, as_section
from notewright.recipe.note_pipeline import NotePipeline
from notewright.recipe.pipeline import Pipeline, Step
from notewright.recipe.settings import ExportSettings, TrainSettings
from notewright.recipe.tasks import TASK_SECTIONS
from notewright.registry import Registry
from notewright.registry.abilities import Abilities
from notewright.registry.signatures import Option, options_of, plain
from notewright.registry.validation import Keys, existing_path, validate

MAX_SEED = 2**32 - 1
RUN_KEYS = ("seed", "root", *COMPONENT_SECTIONS, "augment", "train", "export", "evaluate", "description")
RECIPE_KEYS = (*RUN_KEYS, "task", "extends", "variants", "seeds")
_SECTION_ORDER = (
    "description",
    "task",
    "seed",
    "dataset",
    "extractor",
    "labeler",
    "augment",
    "model",
    "train",
)
_PROBABILITY = Option("probability", Fraction, 1.0)


@dataclass(frozen=True, eq=False)
class Recipe:
    """A valid recipe with its components built.

    `resolved` holds plain values, with every default filled in and absolute paths; it loads again.
    `evaluate` holds further test sets by name. For an experiment, `runs` has each variant's name with a
    plain recipe for each seed, and `seed`, `pipeline`, `train`, `export` and `evaluate` are the first run's.
    """

    name: str
    task: TaskName
    seed: int
    pipeline: Pipeline | NotePipeline
    train: TrainSettings
    export: ExportSettings
    resolved: dict[str, Any]
    evaluate: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    runs: list[tuple[str, "Recipe"]] = field(default_factory=list)

    def to_yaml(self) -> str:
        return to_yaml(self.resolved)


class Builder:
    """Builds one tree. What is wrong gathers in `mistakes`, a line each, with its place and key."""

    def __init__(self, tree: Node, registry: Registry) -> None:
        self.tree, self.registry = tree, registry
        self.mistakes: list[str] = []
        self.root: Path | None = None
        self._task = DEFAULT_TASK
        self._built: dict[Keys, Any] = {}
        self._resolved: dict[Keys, dict[str, Any]] = {}

    def recipe(self, name: str) -> Recipe | None:
        """None if there are mistakes."""
        self.entries((), RECIPE_KEYS)
        if not (self._find_root() and self._find_task()):
            return None
        head = self.values((), [Option("description", str | None, None), Option("seed", Whole, 0)])
        if head.get("seed", 0) > MAX_SEED:
            self.refuse(("seed",), f"should be at most {MAX_SEED}.")
        pipeline = self._pipeline()
        train, export = self._settings("train", TrainSettings), self._settings("export", ExportSettings)
        tests = {key: self._component("dataset", ("evaluate", key)) for key in self.entries(("evaluate",))}
        if all(part is not None for part in (pipeline.dataset, pipeline.extractor, pipeline.labeler)):
            self._check(pipeline)
        if self.mistakes:
            return None
        resolved = self._resolve(head, tests)
        return Recipe(
            name,
            self._task,
            head["seed"],
            pipeline,
            train,
            export,
            resolved,
            tests,
            head["description"] or "",
        )

    def node(self, keys: Keys) -> tuple[Node, bool]:
        """The node at `keys`, or else the nearest above it, and whether it is the very one."""
        node = self.tree
        for key in keys:
            if key not in node.children:
                return node, False
            node = node.children[key]
        return node, True

    def refuse(self, keys: Keys, message: str) -> None:
        self.mistakes.append(f"{self.node(keys)[0].place}: {'.'.join(map(str, keys))}: {message}")

    def entries(self, keys: Keys, allowed: Collection[str] | None = None) -> dict[str, Node]:
        """The mapping at `keys`; empty if there is none."""
        node, found = self.node(keys)
        if not found or node.value is None or node.value == []:
            return {}
        if not isinstance(node.value, dict):
            self.refuse(keys, f"should be a mapping, such as '{next(iter(allowed or ['NAME']))}: ...'.")
            return {}
        for key in node.value if allowed is not None else ():
            if allowed is not None and key not in allowed:
                self.refuse((*keys, key), f"unknown key. {suggest(key, allowed)}")
        return node.value

    def values(self, keys: Keys, options: Collection[Option]) -> dict[str, Any]:
        """The checked values of those options in the mapping at `keys`. A wrong one is left out."""
        node, found = self.node(keys)
        stated = node.children if found else {}
        given = {one.name: stated[one.name].unwrapped() for one in options if one.name in stated}

        def folder(name: str, text: str) -> Path:
            # A mapping's keys may come from several files.
            option = stated.get(name, node)
            return self._folder(option.children.get(text, option))

        values, mistakes = validate({one.name: one for one in options}, given, folder)
        for mistake in mistakes:
            # The recipe may be a shipped one, which the user cannot edit.
            key = ".".join(map(str, (*keys, mistake.missing)))
            hint = f" On the command line: --set {key}=VALUE." if mistake.missing else ""
            self.refuse((*keys, *mistake.keys), mistake.message + hint)
        return values

    def _folder(self, node: Node) -> Path:
        return (self.root or node.place.folder) if node.place.folder else Path()

    def _find_root(self) -> bool:
        """Whether paths can be followed: without their root, each of them would be one more mistake."""
        values = self.values((), [Option("root", Path | None, None)])
        self.root = values.get("root")
        if not values:
            self.mistakes[-1] += " Name the folder with --set root=FOLDER."
        return bool(values)

    def _find_task(self) -> bool:
        values = self.values((), [Option("task", TaskName, DEFAULT_TASK)])
        self._task = values.get("task", DEFAULT_TASK)
        return bool(values)

    def _pipeline(self) -> Pipeline | NotePipeline:
        own = TASK_SECTIONS[self._task]
        parts: dict[str, Any] = {kind: self._component(kind, (kind,)) for kind in own.components}
        self.entries(("augment",), get_args(Stage))
        others: list[Keys] = [(kind,) for kind in COMPONENT_SECTIONS if kind not in own.components]
        others += [("augment", stage) for stage in get_args(Stage) if stage not in own.stages]
        for keys in others:
            node, found = self.node(keys)
            if found and node.value:
                self.refuse(keys, f"has no place in a recipe whose task is '{self._task}'. Remove it.")
        if self._task == "notes":
            return NotePipeline(steps=self._steps("notes"), **parts)
        return Pipeline(audio_steps=self._steps("audio"), feature_steps=self._steps("features"), **parts)

    def _component(self, kind: Kind, keys: Keys) -> Any:
        node, found = self.node(keys)
        stated = as_section(node).value if found else None
        if not (isinstance(stated, dict) and "use" in stated and isinstance(stated["use"].value, str)):
            names = suggest("", self.registry.components(kind))
            self.refuse(keys, f"should name its {kind}, as in '{{use: NAME}}'. {names}")
            return None
        try:
            component = self.registry.get(kind, stated["use"].value)
        except UsageError as error:
            self.refuse((*keys, "use"), str(error)[0].lower() + str(error)[1:])
            return None
        extra = {_PROBABILITY.name: _PROBABILITY} if kind == "augmenter" else {}
        options = component.options | extra | component.options
        before = len(self.mistakes)
        for key in stated:
            if key != "use" and key not in options:
                self.refuse((*keys, key), f"'{component.name}' has no such option. {suggest(key, options)}")
        values = self.values(keys, options.values())
        if len(self.mistakes) > before:
            return None
        self._resolved[keys] = {"use": component.name, **plain(values)}
        try:
            built = component.call({name: values[name] for name in component.options})
        except (ValueError, UsageError) as error:
            self.refuse(keys, str(error))
            return None
        if kind != "augmenter" and (task := Abilities.of(built).for_task) != self._task:
            advice = f"Choose another {kind}, or set 'task: {task}'."
            self.refuse(keys, f"'{component.name}' is for the task '{task}', not '{self._task}'. {advice}")
            return None
        self._built[keys] = built
        return built

    def _steps(self, stage: Stage) -> list[Step]:
        node, found = self.node(("augment", stage))
        if not found or node.value is None:
            return []
        if not isinstance(node.value, list):
            self.refuse(("augment", stage), "should be a list, such as '[{use: NAME}]'.")
            return []
        steps = []
        for index in node.children:
            keys = ("augment", stage, index)
            if (augmenter := self._component("augmenter", keys)) is None:
                continue
            name, chance = self._resolved[keys]["use"], self._resolved[keys][_PROBABILITY.name]
            if stage not in (stages := Abilities.of(augmenter).stages):
                places = [one for one in stages if one in TASK_SECTIONS[self._task].stages]
                advice = f"Move it to augment.{places[0]}." if places else "Choose another augmenter."
                self.refuse(keys, f"'{name}' does not work on {stage}. {advice}")
                del self._built[keys]
            has_its_own = _PROBABILITY.name in self.registry.get("augmenter", name).options
            steps.append(Step(name, augmenter, 1.0 if has_its_own else chance))
        return steps

    def _settings(self, section: str, settings: type[Any]) -> Any:
        others = [one.clip_setting for task, one in TASK_SECTIONS.items() if task != self._task]
        options = {name: option for name, option in options_of(settings).items() if name not in others}
        self.entries((section,), options)
        values = self.values((section,), options.values())
        if values.get("start_from") is not None:
            values["start_from"] = self._model_source((section, "start_from"), values["start_from"])
        self._resolved[section,] = plain(values)
        try:
            return settings(**values)
        except ValueError as error:
            self.refuse((section,), str(error))

    def _model_source(self, keys: Keys, name: str) -> str:
        """A pretrained model's name as it is, or else the absolute path of a model folder."""
        pretrained = self.registry.components("pretrained")
        try:
            return name if name in pretrained else str(existing_path(name, self._folder(self.node(keys)[0])))
        except ValueError:
            self.refuse(keys, f"'{name}' is no pretrained model and no folder. {suggest(name, pretrained)}")
            return name

    def _check(self, pipeline: Pipeline | NotePipeline) -> None:
        try:
            shapes = pipeline.shapes
        except ValueError as error:
            self.refuse(("extractor",), str(error))
            return
        try:
            pipeline.check_labels()
        except ValueError as error:
            self.refuse(("labeler",), str(error))
            return
        for keys, part in self._built.items():
            try:
                Abilities.of(part).check_at(cast(Stage, keys[1]) if keys[0] == "augment" else None, shapes)
            except (ValueError, UsageError) as error:
                self.refuse(keys, str(error))

    def _resolve(self, head: Mapping[str, Any], tests: Collection[str]) -> dict[str, Any]:
        sections = {str(keys[0]): values for keys, values in self._resolved.items() if len(keys) == 1}
        stages = {
            stage: [values for keys, values in self._resolved.items() if keys[:2] == ("augment", stage)]
            for stage in TASK_SECTIONS[self._task].stages
        }
        evaluate = {name: self._resolved["evaluate", name] for name in tests}
        task = None if self._task == DEFAULT_TASK else self._task
        everything = {**head, "task": task, **sections, "augment": stages, "evaluate": evaluate or None}
        order = (*_SECTION_ORDER, "export", "decoder", "evaluate")
        return {key: everything[key] for key in order if everything.get(key) is not None}
