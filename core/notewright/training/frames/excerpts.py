"""Training examples: excerpts of cached recordings, or an endless dataset's clips, through the pipeline."""

import json
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array, Rng
from notewright.components import EndlessDataset, Pair
from notewright.data import STANDARD_RMS, Audio, AudioExample, FeatureExample, Features
from notewright.inference.chunks import cut_chunks
from notewright.inference.level import standardised
from notewright.io.audio import read_audio
from notewright.io.cache import cached, digest, file_digest
from notewright.io.midi import read_midi
from notewright.networks.runtime import Network
from notewright.performance import Notes, Performance
from notewright.recipe.pipeline import Pipeline, augment, check_ranges
from notewright.registry.abilities import Abilities
from notewright.training.frames.alignment import misalignment, warn_of
from notewright.workers import cores, map_ahead, progress_bar

_CACHE_VERSION = 5
_SAMPLES, _FEATURES = "samples.f32", "features.f32"
_CHUNK_FRAMES = 2048  # a long recording's windows, all at once, would fill the memory


class CachedPair(NamedTuple):
    """A pair, with the cache's folder that holds its samples at the standard level.

    `missing` names the labels that it cannot give.
    """

    folder: Path
    performance: Performance
    sound_ends: Array
    samples: int
    missing: frozenset[str]


class Excerpt(NamedTuple):
    recording: int
    first_frame: int


class ExampleSource:
    """Cuts `pairs` into excerpts of `clip_frames`. They are read from disk, so any amount fits in memory.

    The outputs of `teacher` take the place of labels that a pair cannot give. Merely left out of the loss,
    those outputs would drift as the layers below them are trained.
    """

    def __init__(
        self, pipeline: Pipeline, pairs: Sequence[Pair], clip_frames: int, teacher: Network | None = None
    ) -> None:
        self.pipeline, self.clip_frames, self._grid = pipeline, clip_frames, pipeline.extractor.grid
        self._channels, self._teacher = pipeline.dataset.channels, teacher
        self._recordings: list[CachedPair] = []
        self._feature_folders: dict[int, Path] = {}
        with ThreadPoolExecutor(cores()) as pool, progress_bar("Reading", len(pairs)) as advance:
            for recording in map_ahead(pool, self._prepare, pairs, cores()):
                self._recordings.append(recording)
                advance(1)
        self.excerpts = [
            Excerpt(index, first)
            for index, recording in enumerate(self._recordings)
            for first in range(0, self._grid.count(recording.samples), clip_frames)
        ]

    def audio(self, excerpt: Excerpt | None, rng: Rng) -> AudioExample:
        """An excerpt before any augmenter; for None, a new clip from an endless dataset."""
        hop, rate = self._grid.hop, self._grid.rate
        if excerpt is None:
            assert isinstance(self.pipeline.dataset, EndlessDataset)
            return self.pipeline.dataset.draw(rng, self.clip_frames * hop, rate)
        folder, performance, sound_ends, *_ = self._recordings[excerpt.recording]
        first = excerpt.first_frame * hop
        audio = Audio(_read_rows(folder / _SAMPLES, first, self.clip_frames * hop, self._channels), rate)
        start, end = first / rate, first / rate + audio.duration
        # Picking the notes first saves working through the whole piece for each excerpt of it.
        heard = performance.notes[(performance.notes.onset < end) & (sound_ends > start)]
        return AudioExample(audio, Performance(heard, performance.pedal).excerpt(start, end))

    def clean(self, excerpt: Excerpt) -> FeatureExample:
        """An excerpt's features and labels with no augmenter, from the cache."""
        if excerpt.recording not in self._feature_folders:
            self._feature_folders[excerpt.recording] = self._featurise(self._recordings[excerpt.recording])
        folder, first = self._feature_folders[excerpt.recording], excerpt.first_frame
        shapes = self.pipeline.shapes
        values = _read_rows(folder / _FEATURES, first, self.clip_frames, shapes.bins, shapes.channels)
        labels = {
            name: _read_rows(folder / f"label{index}.f32", first, self.clip_frames, columns)
            for index, (name, columns) in enumerate(shapes.labels.items())
        }
        example = FeatureExample(replace(self.template, values=values), labels, shapes.stated)
        return self._completed(example, excerpt)

    def augmented(self, excerpt: Excerpt | None, rng: Rng) -> list[FeatureExample]:
        """What training sees of an excerpt, or of a new clip."""
        pipeline = self.pipeline
        if excerpt is not None and not pipeline.audio_steps:
            examples = [self.clean(excerpt)]
        else:
            original = self.audio(excerpt, rng)
            # Where no audio augmenter was drawn for an excerpt, its features are in the cache.
            examples = [
                self.clean(excerpt)
                if excerpt is not None and heard is original
                else self._completed(pipeline.featurise(heard), excerpt)
                for heard in augment(original, pipeline.audio_steps, rng)
            ]
        return [result for example in examples for result in augment(example, pipeline.feature_steps, rng)]

    def shuffled(self, rng: Rng) -> Iterator[Excerpt | None]:
        """Pass after pass over the excerpts, or None for ever where there are none."""
        while True:
            order = rng.permutation(len(self.excerpts)).tolist()
            yield from (self.excerpts[index] for index in order) if order else (None,)

    @property
    def template(self) -> Features:
        """Features of the pipeline's kind, whose values mean nothing."""
        return self._probe.features

    @property
    def missing(self) -> list[frozenset[str]]:
        """For each pair, the labels that it takes from the teacher."""
        return [recording.missing for recording in self._recordings]

    def _completed(self, example: FeatureExample, excerpt: Excerpt | None) -> FeatureExample:
        missing = () if excerpt is None else self._recordings[excerpt.recording].missing
        if self._teacher is None or not missing or not len(example.features.values):
            return example
        outputs = self._teacher(example.features.values)
        taught = {name: outputs[name] for name in missing if name in outputs}
        return replace(example, labels={**example.labels, **taught})

    @cached_property
    def _probe(self) -> FeatureExample:
        noise = np.random.default_rng(0).normal(0, STANDARD_RMS, (self._grid.rate, self._channels))
        played = Performance(Notes.of([(0.1, 0.3, 60, 90), (0.5, 0.6, 41, 30)]), np.array([[0.2, 0.8]]))
        return self.pipeline.featurise(AudioExample(Audio(noise.astype(np.float32), self._grid.rate), played))

    @cached_property
    def _fingerprint(self) -> str:
        """Of the options and of what they do to a probe, so that editing a plugin's code renews the cache."""
        parts = [
            part if is_dataclass(part) else type(part)
            for part in (self.pipeline.extractor, self.pipeline.labeler)
        ]
        return digest(
            parts, [array.tobytes() for array in (self.template.values, *self._probe.labels.values())]
        )

    def _prepare(self, pair: Pair) -> CachedPair:
        performance, channels = read_midi(pair.midi), self._channels

        def fill(folder: Path) -> None:
            audio = standardised(read_audio(pair.audio, self._grid.rate, channels))
            _write_rows(folder / _SAMPLES, audio.samples)
            facts = {"samples": len(audio.samples), "fault": misalignment(audio, performance)}
            (folder / "facts.json").write_text(json.dumps(facts))

        key = digest(
            _CACHE_VERSION, file_digest(pair.audio), file_digest(pair.midi), self._grid.rate, channels
        )
        folder = cached("audio", key, fill)
        facts = json.loads((folder / "facts.json").read_text())
        warn_of(pair, facts["fault"])
        missing = frozenset(Abilities.of(self.pipeline.labeler).missing(performance) if self._teacher else ())
        return CachedPair(folder, performance, performance.sound_ends(), facts["samples"], missing)

    def _featurise(self, recording: CachedPair) -> Path:
        def fill(folder: Path) -> None:
            extractor, grid = self.pipeline.extractor, self._grid
            samples = _read_rows(recording.folder / _SAMPLES, 0, recording.samples, self._channels)
            chunks = cut_chunks([samples], grid.hop, _CHUNK_FRAMES, extractor.reach)
            values = np.concatenate(
                [extractor(Audio(sound, grid.rate)).values[keep] for sound, keep in chunks]
            )
            labels = self.pipeline.labeler(recording.performance, grid, len(values))
            check_ranges(labels, self.pipeline.shapes.stated)
            _write_rows(folder / _FEATURES, values)
            for index, name in enumerate(self.pipeline.shapes.labels):
                _write_rows(folder / f"label{index}.f32", labels[name])

        return cached("features", digest(recording.folder.name, self._fingerprint), fill)


def _write_rows(path: Path, rows: Array) -> None:
    """As bare values, so that any rows can be read without a header."""
    rows.astype(np.float32, copy=False).tofile(path)


def _read_rows(path: Path, first: int, count: int, *shape: int) -> Array:
    """At most `count` rows of that shape."""
    size = math.prod(shape)
    return np.fromfile(path, np.float32, count * size, offset=4 * first * size).reshape(-1, *shape)
