"""Batches of frames in one fixed shape, made on threads."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import numpy as np

from notewright.arrays import Array
from notewright.data import FeatureExample
from notewright.errors import PluginError
from notewright.training.frames.excerpts import ExampleSource, Excerpt
from notewright.training.loop.task import Batch, Batches
from notewright.workers import cores, map_ahead

_EXCERPTS_PER_JOB = 8


def threaded_batches(source: ExampleSource, batch_size: int, seed: int) -> Batches:
    def examples(epoch: int) -> Iterator[FeatureExample]:
        order = source.shuffled(np.random.default_rng([seed, epoch]))
        jobs = iter(lambda: list(islice(order, _EXCERPTS_PER_JOB)), [])

        def make(job: tuple[int, list[Excerpt | None]]) -> list[FeatureExample]:
            rng = np.random.default_rng([seed, epoch, job[0] + 1])
            made = [example for excerpt in job[1] for example in source.augmented(excerpt, rng)]
            if not any(len(example.features.values) for example in made):
                raise PluginError(
                    "The augmenters left nothing of the training examples. Check their options."
                )
            return made

        ahead = cores() + 2 * batch_size // _EXCERPTS_PER_JOB
        with (
            ThreadPoolExecutor(cores()) as pool,
            closing(map_ahead(pool, make, enumerate(jobs), ahead)) as results,
        ):
            for made in results:
                yield from made

    def batches(epoch: int, steps: int) -> Iterator[Batch]:
        return islice(pack(examples(epoch), source, batch_size), steps)

    return batches


def clean_batches(source: ExampleSource, batch_size: int, most: int) -> list[Batch]:
    """At most `most` batches of evenly spaced excerpts, with no augmenter."""
    stride = -(-len(source.excerpts) // (most * batch_size)) or 1
    return list(pack(map(source.clean, source.excerpts[::stride]), source, batch_size))


def pack(examples: Iterable[FeatureExample], source: ExampleSource, batch_size: int) -> Iterator[Batch]:
    """Lays examples of any length end to end and cuts them into clips. Silence fills the last batch."""
    shapes, total = source.pipeline.shapes, batch_size * source.clip_frames
    rows = [(shapes.bins, shapes.channels), *((columns,) for columns in shapes.labels.values())]
    fills = [source.template.silence, *[0] * len(shapes.labels)]

    def finish(arrays: list[Array]) -> Batch:
        features, *labels = (array.reshape(batch_size, -1, *array.shape[1:]) for array in arrays)
        return features, dict(zip(shapes.labels, labels, strict=True))

    filled = 0
    for example in examples:
        parts = [example.features.values, *(example.labels[name] for name in shapes.labels)]
        if [part.shape for part in parts] != [(len(parts[0]), *row) for row in rows]:
            raise PluginError(
                "An augmenter left features or labels in the wrong shape. Test it with notewright.testing."
            )
        while len(parts[0]):
            if not filled:
                arrays = [
                    np.full((total, *row), fill, np.float32) for row, fill in zip(rows, fills, strict=True)
                ]
            taken = min(len(parts[0]), total - filled)
            for array, part in zip(arrays, parts, strict=True):
                array[filled : filled + taken] = part[:taken]
            parts, filled = [part[taken:] for part in parts], (filled + taken) % total
            if not filled:
                yield finish(arrays)
    if filled:
        yield finish(arrays)
