"""A small plugin with components of each kind, and fixtures for commands."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
import soundfile

from notewright import Features, Grid, Key, Notes, Performance, Registry, hookimpl
from notewright.cli import main
from notewright.options import Count, Fraction, Positive, Range
from notewright.recipe import load_recipe

BASE = """\
dataset: {use: made}
extractor: {use: flat, bins: 12}
labeler: {use: roll}
model: {use: small, width: 4}
decoder: {use: nothing}
train:
  epochs: 3
"""


@dataclass(frozen=True)
class Made:
    """Made-up pieces."""

    pieces: Count = 5
    channels: Count = 1
    music: Mapping[Path, Positive] = field(default_factory=dict)
    rooms: tuple[Path, ...] = ()
    noise: Path | None = None


@dataclass(frozen=True)
class Shelf:
    """Pieces on a shelf."""

    shelf: Path
    channels: Count = 1


@dataclass(frozen=True)
class Flat:
    bins: Count = 8
    grid = Grid(100, 10)

    def __call__(self, audio):
        return Features(np.zeros((1, self.bins, audio.samples.shape[1]), np.float32), self.grid)


def roll():
    return lambda performance, grid, frames: {"roll": np.zeros((frames, 128))}


@dataclass(frozen=True)
class Small:
    width: Count = 2
    activation: Literal["relu", "tanh"] = "relu"
    label: str = ""
    wide: bool = False

    def check(self, shapes):
        if shapes.bins < self.width:
            raise ValueError(f"{shapes.bins} bins are too few.")


@dataclass(frozen=True)
class Deep:
    depth: Count = 2

    def __post_init__(self):
        if self.depth % 2:
            raise ValueError("depth must be even.")


@dataclass(frozen=True)
class Hiss:
    snr_db: Range[float] = (20, 50)
    colour: Literal["white", "pink"] | Path = "white"
    stages = ("audio",)


def maybe(probability: Fraction = 0.25):
    return probability


@dataclass(frozen=True)
class Signature:
    """Counts its own runs in the key signature."""

    sharps: int = 1

    def __call__(self, performance):
        return replace(performance, key=Key((performance.key or Key()).fifths + self.sharps))


@dataclass(frozen=True)
class Tally:
    signed: bool = False
    suffixes = (".tally", ".tly")

    @property
    def needs(self):
        return ("signature",) if self.signed else ()

    def __call__(self, performance):
        return json.dumps([len(performance.notes), performance.key and performance.key.fifths]).encode()


class Sheet:
    suffixes = (".sheet",)
    needs = ("signature",)
    __call__ = Tally.__call__


class Toys:
    @hookimpl
    def notewright_datasets(self):
        return {"made": Made, "shelf": Shelf}

    @hookimpl
    def notewright_extractors(self):
        return {"flat": Flat}

    @hookimpl
    def notewright_labelers(self):
        return {"roll": roll}

    @hookimpl
    def notewright_augmenters(self):
        return {"hiss": Hiss, "maybe": maybe}

    @hookimpl
    def notewright_models(self):
        return {"small": Small, "deep": Deep}

    @hookimpl
    def notewright_decoders(self):
        return {"nothing": lambda: print}

    @hookimpl
    def notewright_analysers(self):
        return {"signature": Signature}

    @hookimpl
    def notewright_writers(self):
        return {"tally": Tally, "sheet": Sheet}

    @hookimpl
    def notewright_pretrained(self):
        return {"toy": lambda: Path()}


@pytest.fixture(scope="session")
def registry():
    return Registry([Toys()])


@pytest.fixture
def load(tmp_path, monkeypatch, registry):
    """Loads text as `recipes/mine.yaml`, beside a valid `base.yaml`, from the folder above."""
    folder = tmp_path / "recipes"
    folder.mkdir()
    (folder / "base.yaml").write_text(BASE)
    monkeypatch.chdir(tmp_path)

    def load(text="extends: base", *overrides):
        (folder / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe("recipes/mine.yaml", overrides, registry)

    return load


@pytest.fixture
def engine(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return run


@pytest.fixture
def scale():
    return Performance(Notes.of((step / 2, step / 2 + 0.4, 60 + step) for step in range(12)))


@pytest.fixture
def recordings(tmp_path):
    """A folder with a struck A in `a.wav`, a struck C in `more/c.wav`, and silence in `quiet.wav`."""
    time = np.arange(16_000) / 16_000
    (tmp_path / "in/more").mkdir(parents=True)
    for name, hertz in (("a", 440), ("more/c", 261.63), ("quiet", 0)):
        partials = (np.sin(2 * np.pi * hertz * n * time) * np.exp(-2 * n * time) / n for n in range(1, 9))
        soundfile.write(tmp_path / f"in/{name}.wav", np.pad(0.2 * sum(partials), 8000), 16_000)
    return tmp_path / "in"
