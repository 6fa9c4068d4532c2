"""Training examples before and after augmentation, to look at and to listen to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from notewright.arrays import Array, Rng
from notewright.components import EndlessDataset
from notewright.data import AudioExample, FeatureExample, Grid, Label
from notewright.errors import UsageError
from notewright.io.audio import encode_audio
from notewright.io.cache import digest
from notewright.io.files import write_atomically
from notewright.recipe import Recipe
from notewright.recipe.pipeline import Pipeline, Step, augment
from notewright.reports import figures
from notewright.training.frames.excerpts import ExampleSource

EXAMPLES = 4
_MOST_RESULTS = 8
_PANELS_ACROSS = 3
_OUTLINE = "#1ab8ff"
_ACTIVE = 0.3


def write_preview(recipe: Recipe, out: Path) -> list[Path]:
    """Writes a PNG for each of a few examples, and WAVs where audio augmenters touch it.

    An experiment gives a preview of each variant that augments. The names hold a digest of the recipe,
    so a changed recipe never overwrites an earlier preview.
    """
    variants: dict[str, Recipe] = {}
    for name, run in recipe.runs:
        if _pipeline(run).audio_steps or _pipeline(run).feature_steps:
            variants.setdefault(name, run)
    paths = []
    for name, variant in (variants or {recipe.name: recipe}).items():
        stem = re.sub(r"\W+", "_", name)[:40] + "-" + digest(name, variant.to_yaml())[:6]
        for number, files in enumerate(_previews(variant), 1):
            for ending, content in files.items():
                paths.append(out / f"{stem}-{number}{ending}")
                write_atomically(paths[-1], content)
    return paths


def _pipeline(recipe: Recipe) -> Pipeline:
    if not isinstance(recipe.pipeline, Pipeline):
        raise UsageError(f"{recipe.name}: a preview draws sound, and this recipe trains on {recipe.task}.")
    return recipe.pipeline


def _previews(recipe: Recipe) -> Iterator[dict[str, bytes]]:
    """For each example, the content of its files by the ending of their names."""
    pipeline, rng = _pipeline(recipe), np.random.default_rng(recipe.seed)
    pairs = [] if isinstance(pipeline.dataset, EndlessDataset) else pipeline.dataset.splits().train
    chosen = [pairs[index] for index in rng.permutation(len(pairs))[:EXAMPLES].tolist()]
    source = ExampleSource(pipeline, chosen, recipe.train.clip_frames)
    # The last excerpt of a piece is a stub, and often silent.
    whole = [one for one, then in zip(source.excerpts, source.excerpts[1:], strict=False) if then.first_frame]
    excerpts = whole or source.excerpts
    order = rng.permutation(len(excerpts))
    for turn in range(EXAMPLES):
        example = source.audio(excerpts[order[turn % len(order)]] if excerpts else None, rng)
        audio_steps = _steps_for(turn, pipeline.audio_steps, rng)
        feature_steps = _steps_for(turn, pipeline.feature_steps, rng)
        yield _preview(example, replace(pipeline, audio_steps=audio_steps, feature_steps=feature_steps), rng)


def _steps_for(turn: int, steps: Sequence[Step], rng: Rng) -> list[Step]:
    """Drawn as in training, except that the steps take turns to be certain, so that rare ones show too."""
    turns = min(len(steps), EXAMPLES)
    return [
        replace(step, probability=1)
        for index, step in enumerate(steps)
        if step.probability and (index % turns == turn % turns or rng.random() < step.probability)
    ]


def _preview(example: AudioExample, pipeline: Pipeline, rng: Rng) -> dict[str, bytes]:
    sounds = augment(example, pipeline.audio_steps, rng)
    results = [
        one for sound in sounds for one in augment(pipeline.featurise(sound), pipeline.feature_steps, rng)
    ]
    applied = ", ".join(step.name for step in (*pipeline.audio_steps, *pipeline.feature_steps))
    panels = {"Before" if applied else "Not augmented": pipeline.featurise(example)}
    for number, result in enumerate(results[:_MOST_RESULTS] if applied else [], 1):
        panels[f"After {applied}" + (f": {number} of {len(results)}" if len(results) > 1 else "")] = result
    files = {".png": figures.encode_png(_draw(panels))}
    if pipeline.audio_steps:
        files["-before.wav"] = encode_audio(example.audio, ".wav")
        for number, sound in enumerate(sounds[:_MOST_RESULTS], 1):
            files[f"-after{number if len(sounds) > 1 else ''}.wav"] = encode_audio(sound.audio, ".wav")
    return files


def _draw(panels: dict[str, FeatureExample]) -> Figure:
    """All the panels take the colours, the time axis and the label that suit the first."""
    before = next(iter(panels.values()))
    limits = figures.feature_limits(before.features)
    label = next(iter(figures.note_matrix_names(before)), None)
    # Linear bins do not line up with pitches, so there the labels get axes of their own.
    apart = label is not None and before.features.lowest_pitch is None
    across, down = min(len(panels), _PANELS_ACROSS), ceil(len(panels) / _PANELS_ACROSS)
    figure = figures.new_figure(min(13, 6.5 * across), down * (6 if apart else 4.4))
    grid = figure.subplots(down * (1 + apart), across, squeeze=False)
    tops, bottoms = grid[:: 1 + apart].ravel(), grid[int(apart) :: 1 + apart].ravel()
    longest = max(len(example.features.values) for example in panels.values())
    for axes in (*tops[len(panels) :], *bottoms[len(panels) :]):
        axes.set_visible(False)
    for (title, example), top, bottom in zip(panels.items(), tops, bottoms, strict=False):
        figures.draw_features(bottom, example.features, limits, "gray")
        figures.style(bottom, x="seconds", y="bin" if example.features.lowest_pitch is None else "")
        figures.style(top, fill(title, 50), x="" if apart else "seconds")
        if label is not None:
            (figures.draw_note_matrix if apart else _outline)(
                top, example.labels[label], example.features.grid, before.label_types[label]
            )
        for axes in (top, bottom):
            axes.set_xlim(0, before.features.grid.seconds(longest))
    if label is not None:
        caption = figures.plain_text(f"In blue: the label '{label}'")
        figure.suptitle(caption, x=0.995, ha="right", fontsize=9, color=figures.MUTED)
    return figure


def _outline(axes: Axes, matrix: Array, grid: Grid, label: Label) -> None:
    """Rings the notes, and leaves the spectrogram inside them to be seen."""
    padded, limits = np.pad(matrix, 1), axes.get_ylim()
    if padded.max() > (level := _ACTIVE * label.range[1]):
        times, pitches = np.arange(len(padded)) - 1, np.arange(padded.shape[1]) - 1
        place = grid.seconds(times), pitches + (label.lowest_pitch or 0)
        axes.contour(*place, padded.T, [level], colors=_OUTLINE, linewidths=0.8)
        axes.set_ylim(limits)
