"""Piano recordings to notes, and a plugin framework for research on doing so."""

from importlib import import_module
from typing import TYPE_CHECKING

from notewright.errors import InputError, ModelError, NotewrightError, PluginError, RecipeError, UsageError
from notewright.examples import Audio, AudioExample, FeatureExample, Features, Grid, Predictions, Shapes
from notewright.hookspecs import hookimpl
from notewright.performance import Key, Metre, Note, Notes, Performance, Source

if TYPE_CHECKING:
    from notewright.inference.transcriber import Transcriber, transcribe
    from notewright.io.audio import read_audio
    from notewright.io.midi import read_midi
    from notewright.metrics import evaluate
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
    "Transcriber",
    "UsageError",
    "evaluate",
    "hookimpl",
    "read_audio",
    "read_midi",
    "run",
    "transcribe",
]

# Imported on first use, so that a command pays only for the libraries that it needs.
_LAZY = {
    "Registry": "registry",
    "Transcriber": "inference.transcriber",
    "evaluate": "metrics",
    "read_audio": "io.audio",
    "read_midi": "io.midi",
    "run": "training.experiment",
    "transcribe": "inference.transcriber",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
