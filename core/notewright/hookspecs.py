"""The hooks: one for each kind of component, for discovery only. Each returns factories by name."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pluggy

from notewright.components import (
    Analyser,
    Augmenter,
    Dataset,
    Decoder,
    Extractor,
    Labeler,
    Model,
    NoteDataset,
    NoteExtractor,
    NoteLabeler,
    NoteNetwork,
    Reader,
    Writer,
)

PROJECT = "notewright"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def notewright_datasets() -> Mapping[str, Callable[..., Dataset | NoteDataset]]:
    """Recordings with their true performances, or pieces of notes."""
    raise NotImplementedError


@hookspec
def notewright_extractors() -> Mapping[str, Callable[..., Extractor | NoteExtractor]]:
    """Audio or notes to features."""
    raise NotImplementedError


@hookspec
def notewright_labelers() -> Mapping[str, Callable[..., Labeler | NoteLabeler]]:
    """Performances to training targets."""
    raise NotImplementedError


@hookspec
def notewright_augmenters() -> Mapping[str, Callable[..., Augmenter]]:
    """Training examples to new training examples."""
    raise NotImplementedError


@hookspec
def notewright_models() -> Mapping[str, Callable[..., Model | NoteNetwork]]:
    """Keras networks."""
    raise NotImplementedError


@hookspec
def notewright_decoders() -> Mapping[str, Callable[..., Decoder]]:
    """Predictions to performances."""
    raise NotImplementedError


@hookspec
def notewright_readers() -> Mapping[str, Callable[..., Reader]]:
    """File formats that hold notes."""
    raise NotImplementedError


@hookspec
def notewright_analysers() -> Mapping[str, Callable[..., Analyser]]:
    """Finders of beats, keys, hands and the like."""
    raise NotImplementedError


@hookspec
def notewright_writers() -> Mapping[str, Callable[..., Writer]]:
    """File formats."""
    raise NotImplementedError


@hookspec
def notewright_pretrained() -> Mapping[str, Callable[..., Path]]:
    """Trained models: each factory returns a model folder."""
    raise NotImplementedError


@hookspec
def notewright_commands() -> Mapping[str, Callable[..., None]]:
    """Further commands of `engine`: functions whose signatures Typer reads."""
    raise NotImplementedError
