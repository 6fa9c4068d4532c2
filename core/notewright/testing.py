"""A contract check for augmenters, to call from a plugin's tests."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from notewright.arrays import Array
from notewright.components import Augmenter, Stage
from notewright.data import Audio, AudioExample, FeatureExample, Features, Grid, Label, NoteExample, Shapes
from notewright.errors import PluginError
from notewright.hookspecs import PROJECT
from notewright.instruments import PITCHES, pitch_to_hz
from notewright.performance import Notes, Performance
from notewright.registry import Registry
from notewright.registry.abilities import Abilities, misspellings

_Example: TypeAlias = AudioExample | FeatureExample

_GRID = Grid(rate=16_000, hop=512)
_FRAMES = 128
_ROLL = Label("binary", lowest_pitch=0)
_WINDOW = 1024
# High enough for the window to tell neighbouring semitones apart, and low enough for a telephone.
_PLANTED_PITCHES = (84, 77, 95, 80, 89, 74, 98, 92)


def check_augmenter(augmenter: Augmenter, *, seeds: int = 8, tolerance: float = 0.15) -> None:
    """Raises `AssertionError`, with the cause, unless the augmenter keeps its contract.

    It runs at each of its stages, in mono and in stereo where its checks allow, on planted notes: pure
    tones, or lines in 128 semitone bins labelled by a piano roll. One seed must give one result, the input
    must stay as it was, arrays must be finite float32, and the notes must be found where the new labels say.
    `tolerance` is the share of them that may be missing or unlabelled. An augmenter with
    `keeps_labels = True` must return its labels unchanged instead. At the stage `notes`, each note must
    keep its annotations.
    """
    for text in misspellings("augmenter", augmenter, _field_names(augmenter)):
        raise AssertionError(f"{augmenter!r} {text}")
    for stage in Abilities.of(augmenter).stages:
        _require(stage in get_args(Stage), f"{augmenter!r}: {stage!r} in `stages` is not a stage")
        for title, example in _planted_examples(augmenter, stage).items():
            for seed in range(seeds):
                try:
                    _check_once(augmenter, deepcopy(example), seed, tolerance)
                except (AssertionError, PluginError) as error:
                    raise AssertionError(f"{augmenter!r} on {title}, seed {seed}: {error}") from error


def _require(condition: Any, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


@cache
def _roll_name() -> str:
    """What the built-in labelers call a piano roll, since an augmenter may look it up by that name."""
    built_in = [one for one in Registry().components("labeler").values() if one.package == PROJECT]
    stated = [
        types for one in built_in if isinstance(types := Abilities.of(one.factory).label_types, Mapping)
    ]
    return next((name for types in stated for name in types if types[name] == _ROLL), "roll")


def _planted_examples(augmenter: Augmenter, stage: Stage) -> dict[str, Any]:
    if stage == "notes":
        performance = _planted_notes(3)
        return {stage: NoteExample(performance, {"id": np.array(performance.notes.id)})}
    return {
        f"{one}-channel {stage}": _planted_example(stage, one) for one in _accepted_channels(augmenter, stage)
    }


def _accepted_channels(augmenter: Augmenter, stage: Stage) -> list[int]:
    accepted, refusal, name = [], None, _roll_name()
    for channels in (1, 2):
        try:
            shapes = Shapes(_GRID, PITCHES, channels, 0, channels, {name: PITCHES}, {name: _ROLL})
            Abilities.of(augmenter).check_at(stage, shapes)
            accepted.append(channels)
        except ValueError as error:
            refusal = error
    _require(accepted, f"{augmenter!r} refuses the planted {stage}: {refusal}")
    return accepted


def _check_once(augmenter: Augmenter, example: Any, seed: int, tolerance: float) -> None:
    original = deepcopy(example)
    result = deepcopy(augmenter(example, np.random.default_rng(seed)))
    _require(_same(example, original), "it changed its input. Return new arrays.")
    again = augmenter(example, np.random.default_rng(seed))
    _require(_same(result, again), "one seed gave two results. Draw from `rng` only, and keep no state.")
    results = result if isinstance(result, list) else [result]
    _require(results, "it returned an empty list.")
    for one in results:
        _require(type(one) is type(example), f"it returned {type(one).__name__}, not the kind that it took.")
        if isinstance(one, NoteExample):
            _check_annotations(one, original)
            continue
        _check_form(one, original)
        if Abilities.of(augmenter).keeps_labels:
            _require(_labels_kept(one, original), "it declares `keeps_labels`, but changed the labels.")
        else:
            _check_in_step(one, tolerance)


def _check_annotations(result: NoteExample, original: NoteExample) -> None:
    _require(result.annotations.keys() == original.annotations.keys(), "it added or dropped an annotation.")
    ids = np.asarray(result.performance.notes.id)
    kept = np.isin(ids, original.annotations["id"])
    _require(
        np.array_equal(result.annotations["id"][kept], ids[kept]),
        "the annotations are out of step. Drop or reorder notes with `NoteExample.select`.",
    )


def _field_names(value: Any) -> list[str]:
    return [field.name for field in fields(value)] if is_dataclass(value) else []


def _leaves(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        value = [getattr(value, name) for name in _field_names(value)]
    if isinstance(value, Mapping | list):
        for part in value.items() if isinstance(value, Mapping) else value:
            yield from _leaves(list(part) if isinstance(part, tuple) else part)
    else:
        yield value


def _same(first: Any, second: Any) -> bool:
    def content(value: Any) -> list[Any]:
        return [
            (leaf.shape, leaf.tobytes()) if isinstance(leaf, np.ndarray) else leaf for leaf in _leaves(value)
        ]

    return content(first) == content(second)


def _arrays(example: _Example) -> dict[str, Array]:
    if isinstance(example, AudioExample):
        return {"the samples": example.audio.samples}
    labels = {f"the labels '{name}'": label for name, label in example.labels.items()}
    return {"the features": example.features.values, **labels}


def _clock(example: _Example) -> int | Grid:
    return example.audio.rate if isinstance(example, AudioExample) else example.features.grid


def _check_form(result: _Example, original: _Example) -> None:
    arrays, before = _arrays(result), _arrays(original)
    _require(arrays.keys() == before.keys(), "it added or dropped a label.")
    for name, array in arrays.items():
        _require(array.dtype == np.float32, f"{name} are {array.dtype}, not float32.")
        _require(np.isfinite(array).all(), f"{name} are not all finite.")
        _require(array.shape[1:] == before[name].shape[1:], f"{name} changed shape in more than length.")
        _require(len(array), f"{name} are empty.")
    _require(len({len(array) for array in arrays.values()}) == 1, "features and labels differ in length.")
    _require(_clock(result) == _clock(original), "it changed the sample rate or the grid.")
    if isinstance(result, FeatureExample):
        _require(_ROLL.holds(result.labels[_roll_name()]), "the labels left the range from 0 to 1.")


def _labels_kept(result: Any, original: Any) -> bool:
    if isinstance(result, AudioExample):
        return _same(result.performance, original.performance)
    return np.array_equal(
        np.argwhere(result.labels[_roll_name()]), np.argwhere(original.labels[_roll_name()])
    )


def _planted_notes(shortest_frames: int) -> Performance:
    """At uneven times and pitches, so that no symmetry maps them onto themselves."""
    order = np.arange(len(_PLANTED_PITCHES))
    first, frames = 5 + 13 * order + order**2 % 5, shortest_frames + order % 4
    onset, release = _GRID.seconds(first - 0.5), _GRID.seconds(first + frames - 0.5)
    return Performance(Notes.from_arrays(onset, release, _PLANTED_PITCHES))


def _planted_example(stage: Stage, channels: int) -> _Example:
    # Lines in features are exact, so they can be short enough to show a slip of one frame.
    performance = _planted_notes(9 if stage == "audio" else 3)
    balance = np.linspace(1, 0.8, channels, dtype=np.float32)
    if stage == "features":
        label = _roll(performance, _FRAMES).astype(np.float32)
        features = Features(label[..., None] * balance + 0.01, _GRID, lowest_pitch=0)
        return FeatureExample(features, {_roll_name(): label}, {_roll_name(): _ROLL})
    time = np.arange(_FRAMES * _GRID.hop) / _GRID.rate
    samples = np.zeros(len(time), np.float32)
    for note in performance.notes:
        held = slice(*np.searchsorted(time, (note.onset, note.release)))
        samples[held] += 0.2 * np.sin(2 * np.pi * pitch_to_hz(note.pitch) * time[held])
    return AudioExample(Audio(samples[:, None] * balance, _GRID.rate), performance)


def _roll(performance: Performance, frames: int) -> Array:
    """`[frames, 128]`: true where a note sounds."""
    time = _GRID.seconds(np.arange(frames))
    roll = np.zeros((frames, PITCHES), bool)
    for note, end in zip(performance.notes, performance.sound_ends(), strict=True):
        _require(0 <= note.pitch < PITCHES, f"{note.pitch} is not a MIDI pitch.")
        roll[:, note.pitch] |= (note.onset <= time) & (time < end) & (note.velocity > 0)
    return roll


def _tones(samples: Array) -> Array:
    """`[frames, 128]`: the magnitude at each pitch."""
    windows = sliding_window_view(np.pad(samples, ((_WINDOW // 2,) * 2, (0, 0))), _WINDOW, axis=0)
    spectra = np.fft.rfft(windows[: -1 : _GRID.hop] * np.hanning(_WINDOW).astype(np.float32), 2 * _WINDOW)
    edges = np.ceil(pitch_to_hz(np.arange(PITCHES) - 0.5) * 2 * _WINDOW / _GRID.rate).clip(max=_WINDOW)
    return np.maximum.reduceat(np.abs(spectra).max(axis=1), edges.astype(int), axis=1)


def _on_ridge(strength: Array) -> Array:
    return np.asarray(strength >= np.maximum(np.roll(strength, 1, axis=1), np.roll(strength, -1, axis=1)))


def _widened(cells: Array, earlier: int, later: int) -> Array:
    """Also true for so many frames before and after each true cell."""
    padded = np.pad(cells, ((later, earlier), (0, 0)))
    return np.asarray(sliding_window_view(padded, earlier + later + 1, axis=0).any(axis=-1))


def _audible(strength: Array) -> Array:
    """Cells that may hold a note. Each pitch has its own scale, as a filter may have changed its level."""
    strength = strength - np.median(strength)
    peak = strength.max(axis=0)
    return np.asarray((strength > 0.2 * peak) & (peak > 0.02 * peak.max()))


def _prominent(strength: Array) -> Array:
    """Cells that surely hold a note: near the peak of a pitch that stands well clear of its own noise."""
    excess = strength - np.median(strength, axis=0)
    peak, noise = excess.max(axis=0), np.median(np.abs(excess), axis=0) + 1e-6
    clear = (peak > 12 * noise) & (peak > 0.4 * (strength.max() - np.median(strength)))
    return np.asarray((excess > 0.75 * peak) & clear & _on_ridge(strength))


def _check_in_step(example: _Example, tolerance: float) -> None:
    if isinstance(example, AudioExample):
        strength = _tones(example.audio.samples)
        labelled = _roll(example.performance, len(strength))
        # The window blurs a tone into the next semitones and frames, and a room makes it ring on.
        present, allowed = _audible(strength) & _on_ridge(strength), _widened(labelled, 1, 4)
    else:
        strength, label = example.features.values.max(axis=-1), example.labels[_roll_name()]
        labelled, present, allowed = label > 0.5, _audible(strength), label > 0.1
    loud = _prominent(strength)
    for stray, cells, fault in (
        (labelled & ~present, labelled, "labelled notes have no sound"),
        (loud & ~allowed, loud, "sound has no label"),
    ):
        share = stray.sum() / max(cells.sum(), 1)
        _require(
            share <= tolerance,
            f"the labels are out of step: {share:.0%} of the {fault}."
            " Move them with the data, or declare `keeps_labels = True`.",
        )
