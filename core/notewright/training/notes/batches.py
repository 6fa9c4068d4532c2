"""Clips of notes, padded to one length."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from notewright.arrays import Array, Rng
from notewright.data import NoteExample
from notewright.errors import PluginError
from notewright.performance import UNKNOWN
from notewright.recipe.note_pipeline import NotePipeline
from notewright.recipe.pipeline import augment
from notewright.registry.abilities import Abilities
from notewright.training.loop.task import Batch
from notewright.workers import cores, map_ahead

_MOST_DRAWS_PER_CLIP = 100


class NoteClips:
    """Batches of `batch_size` clips of `clip_notes`. Pieces are never joined: a short one is padded."""

    def __init__(
        self, pipeline: NotePipeline, pieces: Sequence[NoteExample], clip_notes: int, batch_size: int
    ) -> None:
        self._pipeline, self._pieces, self._notes, self._size = pipeline, pieces, clip_notes, batch_size
        self._ends = np.cumsum([len(piece) for piece in pieces])
        self.places = [(piece, first) for piece in pieces for first in range(0, len(piece), clip_notes)]

    def clean(self, most_clips: int) -> list[Batch]:
        """Of evenly spaced clips, with no augmenter."""
        places = self.places[:: -(-len(self.places) // most_clips) or 1]
        clips = [self._cut(piece, first) for piece, first in places]
        return [self._pack(clips[first : first + self._size]) for first in range(0, len(clips), self._size)]

    def augmented(self, seed: int, epoch: int, steps: int) -> Iterator[Batch]:
        def make(step: int) -> Batch:
            return self._pack(self._augmented_clips(np.random.default_rng([seed, epoch, step])))

        with (
            ThreadPoolExecutor(cores()) as pool,
            closing(map_ahead(pool, make, range(steps), cores() + 1)) as batches,
        ):
            yield from batches

    def _augmented_clips(self, rng: Rng) -> list[NoteExample]:
        clips: list[NoteExample] = []
        for _ in range(_MOST_DRAWS_PER_CLIP * self._size):
            for example in augment(self._draw(rng), self._pipeline.steps, rng):
                clips += [self._cut(example, first) for first in range(0, len(example), self._notes)]
            if len(clips) >= self._size:
                return [clips[index] for index in rng.permutation(len(clips))[: self._size]]
        raise PluginError("The dataset and the augmenters left no notes to train on. Check their options.")

    def _draw(self, rng: Rng) -> NoteExample:
        if draw := Abilities.of(self._pipeline.dataset).draw:
            if not isinstance(example := draw(rng, self._notes), NoteExample):
                raise PluginError(f"The dataset drew a {type(example).__name__}. Draw a NoteExample.")
            return example
        # Centred on a note drawn evenly from them all, so that beginnings and endings get their share.
        note = rng.integers(self._ends[-1])
        index = np.searchsorted(self._ends, note, side="right")
        piece = self._pieces[index]
        first = note - (self._ends[index] - len(piece)) - self._notes // 2
        return self._cut(piece, int(max(min(first, len(piece) - self._notes), 0)))

    def _cut(self, example: NoteExample, first: int) -> NoteExample:
        return example.select(slice(first, first + self._notes))

    def _pack(self, clips: Sequence[NoteExample]) -> Batch:
        shapes = self._pipeline.shapes
        features = np.zeros((self._size, self._notes, shapes.features), np.float32)
        labels: dict[str, Array] = {
            name: np.full((self._size, self._notes, 1), UNKNOWN, np.float32) for name in shapes.labels
        }
        for slot, clip in enumerate(clips):
            features[slot, : len(clip)] = self._pipeline.features(clip)
            for name, label in self._pipeline.labels(clip).items():
                labels[name][slot, : len(clip), 0] = label
        return features, labels
