"""A trained model on disk. Opening one runs no code from it: it holds plain values, arrays and graphs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from notewright.arrays import Array
from notewright.components import DEFAULT_TASK, KerasModel, Kind, TaskName
from notewright.data import Grid, Label, NoteShapes, Shapes
from notewright.errors import ModelError, NotewrightError, UsageError, suggest
from notewright.io.files import staged
from notewright.registry import Registry
from notewright.registry.abilities import Abilities
from notewright.registry.signatures import tupled

FORMATS: dict[TaskName, int] = {"frames": 1, "notes": 2}
"""The newest format of each task's folders. Each is the first that could hold them."""

MOST_BYTES = 1 << 30
DESCRIPTION, RECIPE, WEIGHTS = "model.json", "recipe.yaml", "weights.npz"
GRAPH, INT8_GRAPH = "model.onnx", "model.int8.onnx"
IN_RUN = "model"
_MOST_DESCRIPTION_BYTES = 1 << 20
_NEEDED: dict[TaskName, tuple[Kind, ...]] = {
    "frames": ("extractor", "model", "decoder"),
    "notes": ("extractor", "model"),
}


def describe(resolved: dict[str, Any], shapes: Shapes | NoteShapes, reach: int | None) -> str:
    """The content of `DESCRIPTION`: the part of a resolved recipe that running the model needs."""
    task, sizes = resolved.get("task", DEFAULT_TASK), asdict(shapes)
    # Format 1 has no place for the labels' types within the shapes.
    types = sizes.pop("stated" if isinstance(shapes, Shapes) else "label_types")
    components: dict[str, Any] = {kind: resolved[kind] for kind in _NEEDED[task]}
    head = {"format": FORMATS[task], "task": resolved.get("task"), "reach": reach, "shapes": sizes}
    description = {**head, **components, "label_types": types or None}
    return json.dumps({key: part for key, part in description.items() if part is not None}, indent=2) + "\n"


@dataclass(frozen=True)
class ModelFolder:
    """`shapes` are `Shapes` or `NoteShapes`. `reach` is how many frames on each side the network sees."""

    path: Path
    shapes: Any
    reach: int
    components: dict[Kind, dict[str, Any]]
    registry: Registry

    @classmethod
    def open(
        cls,
        model: str | PathLike[str],
        registry: Registry,
        *,
        task: TaskName = DEFAULT_TASK,
        network: str | None = None,
    ) -> Self:
        """`model` is a pretrained model's name, a model folder or a run's folder.

        `network` names a model folder within it. One that was trained for another task is refused.
        """
        path = _locate(model, registry, network)
        with damage_reported(path / DESCRIPTION):
            _check_size(path / DESCRIPTION, (path / DESCRIPTION).stat().st_size, _MOST_DESCRIPTION_BYTES)
            stored = json.loads((path / DESCRIPTION).read_bytes())
            trained_for = stored.get("task", DEFAULT_TASK)
            if stored["format"] > (newest := FORMATS.get(trained_for, max(FORMATS.values()))):
                raise ModelError(
                    f"{path}: its format, {stored['format']}, is newer than {newest}. Upgrade Notewright."
                )
            if trained_for != task:
                raise UsageError(
                    f"{model}: is a model of {trained_for}. Give one that was trained on {task}."
                )
            components = {kind: stored[kind] for kind in _NEEDED[task]}
            types = {name: Label(**tupled(one)) for name, one in stored.get("label_types", {}).items()}
            if task == "notes":
                return cls(path, NoteShapes(**stored["shapes"], label_types=types), 0, components, registry)
            shapes = Shapes(**stored["shapes"] | {"grid": Grid(**stored["shapes"]["grid"])}, stated=types)
            return cls(path, shapes, int(stored["reach"]), components, registry)

    def component(self, kind: Kind) -> Any:
        with damage_reported(self.path / DESCRIPTION):
            options = dict(self.components[kind])
            name = options.pop("use")
            if name not in self.registry.components(kind):
                raise ModelError(
                    f"{self.path}: needs the {kind} '{name}'. Install the plugin that provides it."
                )
            component = self.registry.get(kind, name).build(options)
            Abilities.of(component).check(self.shapes)
            return component

    def read(self, name: str) -> bytes:
        _check_size(self.path / name, (self.path / name).stat().st_size, MOST_BYTES)
        return (self.path / name).read_bytes()

    def copy_to(self, path: Path) -> None:
        with staged(path) as draft:
            draft.mkdir()
            for name in (DESCRIPTION, RECIPE, WEIGHTS, GRAPH, INT8_GRAPH):
                if (self.path / name).exists():
                    (draft / name).write_bytes(self.read(name))

    def weights(self) -> list[Array]:
        with (
            damage_reported(self.path / WEIGHTS),
            np.load(self.path / WEIGHTS, allow_pickle=False) as archive,
        ):
            _check_size(
                self.path / WEIGHTS, sum(part.file_size for part in archive.zip.infolist()), MOST_BYTES
            )
            return list(archive.values())

    def keras_model(self) -> KerasModel:
        import notewright.networks.backend  # noqa: F401  Chooses the back end before a plugin imports Keras.

        weights = self.weights()
        with damage_reported(self.path / WEIGHTS):
            network = self.component("model").build(self.shapes)
            set_weights(network, weights)
        return network


def set_weights(network: KerasModel, weights: Sequence[Array]) -> None:
    """Raises `ValueError`, with a short message, if the shapes differ."""
    if [tuple(weight.shape) for weight in network.weights] != [weight.shape for weight in weights]:
        raise ValueError("the weights do not fit the network")
    network.set_weights(weights)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Zip, JSON and ONNX readers share no error class, so anything that goes wrong here counts as damage."""
    try:
        yield
    except NotewrightError:
        raise
    except Exception as error:
        cause = (
            "it is missing" if isinstance(error, FileNotFoundError) else f"{type(error).__name__}: {error}"
        )
        raise ModelError(
            f"{path}: the model is damaged ({cause.splitlines()[0][:200]}). Copy or train it again."
        ) from error


def _locate(model: str | PathLike[str], registry: Registry, network: str | None) -> Path:
    pretrained = registry.components("pretrained")
    if isinstance(model, str) and model in pretrained:
        path = Path(pretrained[model].build({}))
    elif not (path := Path(model).expanduser()).is_dir():
        raise UsageError(f"{model}: is no pretrained model and no folder. {suggest(str(model), pretrained)}")
    elif (path / IN_RUN).is_dir():
        path /= IN_RUN
    if network is not None:
        if network not in (networks := [file.parent.name for file in path.glob(f"*/{DESCRIPTION}")]):
            raise UsageError(f"{path}: holds no network '{network}'. {suggest(network, networks)}")
        return path / network
    if not (path / DESCRIPTION).exists():
        raise ModelError(f"{path}: has no {DESCRIPTION}. Give a model's folder, or that of a finished run.")
    return path


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise ModelError(f"{path}: holds more than the limit of {limit >> 20} MiB. Use a smaller model.")
