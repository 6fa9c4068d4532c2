"""A new plugin package, for `engine new-plugin`."""

import re
import unicodedata
from os import PathLike
from pathlib import Path

import yaml

from notewright.errors import OutputError, UsageError
from notewright.registry.discovery import Registry

_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "{package}"
version = "0.1.0"
description = "The {name} augmenter for Notewright"
readme = "README.md"
requires-python = ">=3.14"
# Notewright is not on PyPI: naming it here would make pip fetch whatever has that name there.
dependencies = []

[project.entry-points.notewright]
{module} = "{module}"

[tool.hatch.build.targets.wheel]
packages = ["src/{module}"]

[tool.pytest.ini_options]
pythonpath = ["src"]
"""

_MODULE = '''\
from dataclasses import dataclass, replace

from notewright import FeatureExample, hookimpl
from notewright.arrays import Rng
from notewright.options import Fraction


@dataclass(frozen=True)
class {factory}:
    """Silences a few bins at random. The notes stay where they were, and so do the labels.

    share: the chance that a bin is silenced.
    """

    share: Fraction = 0.02

    stages = ("features",)
    keeps_labels = True

    def __call__(self, example: FeatureExample, rng: Rng) -> FeatureExample:
        values = example.features.values.copy()
        values[:, rng.random(values.shape[1]) < self.share] = example.features.silence
        return replace(example, features=replace(example.features, values=values))


@hookimpl
def notewright_augmenters():
    return {{"{name}": {factory}}}
'''

_TEST = """\
from notewright.testing import check_augmenter

from {module} import {factory}


def test_it_keeps_the_augmenter_contract():
    check_augmenter({factory}())
"""

_README = """\
# {package}

The `{name}` augmenter for Notewright. In this folder, and in the environment that has Notewright:

    pip install -e . pytest
    pytest
    engine plugins {name}

Use it in a recipe:

    augment:
      features: [{{use: {name}, share: 0.05, probability: 0.5}}]

The augmenter is in `src/{module}/__init__.py`. Its fields are its options, and its docstring is its help.
If you make it move notes, move the labels with them and delete `keeps_labels`: the test then checks that
they stay in step. Notewright's `docs/plugins.md` has the rest.
"""


def new_plugin(folder: str | PathLike[str]) -> tuple[str, dict[Path, str]]:
    """The name of the augmenter, and the files of its package, for a new or empty folder."""
    path = Path(folder).expanduser().resolve()
    name = _name_after(path)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise OutputError(f"{folder}: exists and is not an empty folder. Choose a new name.")
    # The prefix keeps a folder called `random` or `class` from shadowing a module or being a keyword.
    module = "notewright_" + name.removeprefix("notewright_")
    if name == "notewright" or module == "notewright_plugins" or name in Registry().components("augmenter"):
        raise UsageError(f"{folder}: the name '{name}' is taken. Give the folder another name.")
    words = {
        "name": name,
        "module": module,
        "package": module.replace("_", "-"),
        "factory": name.title().replace("_", "") + "Augmenter",
    }
    files = {
        "pyproject.toml": _PYPROJECT,
        "README.md": _README,
        f"src/{module}/__init__.py": _MODULE,
        f"tests/test_{name}.py": _TEST,
    }
    return name, {path / relative: template.format_map(words) for relative, template in files.items()}


def _name_after(folder: Path) -> str:
    """`My Café-Noise` gives `my_cafe_noise`."""
    letters = (char for char in unicodedata.normalize("NFKD", folder.name) if not unicodedata.combining(char))
    name = "_".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise UsageError(
            f"{folder}: an augmenter cannot be named after this folder."
            " Begin with a letter, and use at most 64 Latin letters, digits and dashes."
        )
    if yaml.safe_load(name) != name:
        raise UsageError(f"{folder}: YAML does not read '{name}' as a name. Give the folder another name.")
    return name
