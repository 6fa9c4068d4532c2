"""Piano recordings to notes, and a plugin framework for research on doing so."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

# For a program that imports Keras itself. Keras's own default is TensorFlow, which is not installed with it.
if not find_spec("tensorflow"):
    os.environ.setdefault("KERAS_BACKEND", "jax")

if TYPE_CHECKING:
    from notewright.data import Audio, AudioExample, FeatureExample, Features, Grid, Predictions, Shapes
    from notewright.errors import (
        InputError,
        ModelError,
        NotewrightError,
        PluginError,
        RecipeError,
        UsageError,
    )
    from notewright.hookspecs import hookimpl
    from notewright.inference.transcriber import Transcriber, transcribe
    from notewright.io.audio import read_audio
    from notewright.io.formats import analyse, read
    from notewright.io.midi import read_midi
    from notewright.metrics import evaluate
    from notewright.performance import Key, Metre, Note, Notes, Performance, Source, TimeSignature
    from notewright.registry import Registry
    from notewright.training.experiment import run

__all__ = [
    "Audio",
    "AudioExample",
    "FeatureExample",
    "Features",
    "Grid",
    "InputError",
    "Key",
    "Metre",
    "ModelError",
    "Note",
    "Notes",
    "NotewrightError",
    "Performance",
    "PluginError",
    "Predictions",
    "RecipeError",
    "Registry",
    "Shapes",
    "Source",
    "TimeSignature",
    "Transcriber",
    "UsageError",
    "analyse",
    "evaluate",
    "hookimpl",
    "read",
    "read_audio",
    "read_midi",
    "run",
    "transcribe",
]

# Imported on first use, so that a command pays only for the libraries that it needs.
_MODULES = {
    "errors": ("InputError", "ModelError", "NotewrightError", "PluginError", "RecipeError", "UsageError"),
    "data": ("Audio", "AudioExample", "FeatureExample", "Features", "Grid", "Predictions", "Shapes"),
    "hookspecs": ("hookimpl",),
    "inference.transcriber": ("Transcriber", "transcribe"),
    "io.audio": ("read_audio",),
    "io.formats": ("analyse", "read"),
    "io.midi": ("read_midi",),
    "metrics": ("evaluate",),
    "performance": ("Key", "Metre", "Note", "Notes", "Performance", "Source", "TimeSignature"),
    "registry": ("Registry",),
    "training.experiment": ("run",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
