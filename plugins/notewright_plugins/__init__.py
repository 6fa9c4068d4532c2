"""The built-in components. They register as any third party's do.

Each hook imports its own kind only when it is called, so that a command loads no more than it uses.
"""

from collections.abc import Callable, Mapping

from notewright import hookimpl

Factories = Mapping[str, Callable[..., object]]


@hookimpl
def notewright_datasets() -> Factories:
    return {}


@hookimpl
def notewright_extractors() -> Factories:
    return {}


@hookimpl
def notewright_labelers() -> Factories:
    return {}


@hookimpl
def notewright_augmenters() -> Factories:
    from notewright_plugins.augmenters.crop import Crop

    return {
        "crop": Crop,
    }


@hookimpl
def notewright_models() -> Factories:
    return {}


@hookimpl
def notewright_decoders() -> Factories:
    return {}


@hookimpl
def notewright_analysers() -> Factories:
    from notewright_plugins.analysers.beats import BeatTracker
    from notewright_plugins.analysers.hands import HandSplitter
    from notewright_plugins.analysers.key import KeyFinder

    return {"beats": BeatTracker, "hands": HandSplitter, "key": KeyFinder}


@hookimpl
def notewright_writers() -> Factories:
    from notewright_plugins.writers.midi import MidiWriter

    return {"mid": MidiWriter}


@hookimpl
def notewright_pretrained() -> Factories:
    return {}
