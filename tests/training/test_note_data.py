"""What the task `notes` does before it trains: recipes, clips, masks and refusals."""

import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from notewright import InputError, PluginError, RecipeError, Registry, UsageError, run
from notewright.data import Label, NoteExample
from notewright.networks.backend import keras
from notewright.performance import UNKNOWN
from notewright.recipe import load_recipe
from notewright.testing import check_augmenter
from notewright.training.frames.preview import write_preview
from notewright.training.label_scores import label_score
from notewright.training.notes.batches import NoteClips
from notewright.training.notes.losses import masked


@pytest.fixture
def load(note_recipe, note_plugin):
    return lambda *overrides: load_recipe(note_recipe, overrides, Registry([note_plugin.Hooks()]))


def test_a_recipe_has_only_its_tasks_keys_and_loads_again(load, note_plugin):
    resolved = load().resolved
    assert (resolved["task"], list(resolved["augment"])) == ("notes", ["notes"])
    assert "decoder" not in resolved and "clip_frames" not in resolved["train"]
    assert load_recipe(resolved, registry=Registry([note_plugin.Hooks()])).resolved == resolved


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("task=note", "task: should be 'frames' or 'notes', not 'note'. Did you mean 'notes'"),
        ("task=frames", "'tagger' is for the task 'notes', not 'frames'. Choose another model, or set"),
        ("extractor=dft", "'dft' is for the task 'frames', not 'notes'"),
        ("decoder=threshold", "decoder: has no place in a recipe whose task is 'notes'"),
        ("augment.audio=[noise]", "augment.audio: has no place"),
        ("augment.notes=[noise]", "'noise' does not work on notes. Choose another augmenter"),
        ("train.clip_frames=8", "train.clip_frames: unknown key. Did you mean 'clip_notes'"),
        ("variants={a: {task: frames}}", "variants.a.task: a variant cannot set this"),
    ],
)
def test_the_parts_of_another_task_are_refused(load, override, cause):
    with pytest.raises(RecipeError, match=cause):
        load(override)


def test_the_example_of_the_manual_loads_and_fits_its_labels(tmp_path, note_plugin):
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
    code, text, _ = re.findall(r"```\w+\n(.*?)```", page.partition("## Components for notes")[2], re.DOTALL)
    (tmp_path / "example.py").write_text(code)
    plugin = SimpleNamespace(**runpy.run_path(tmp_path / "example.py"))
    pipeline = load_recipe(yaml.safe_load(text), [f"dataset.path={tmp_path}"], Registry([plugin])).pipeline
    piece = note_plugin.compose(np.random.default_rng(0), 9)
    assert pipeline.labels(piece)["hand"].tolist() == piece.performance.notes.hand.tolist()
    assert np.sum(pipeline.build()(pipeline.features(piece)[None])["hand"]) == pytest.approx(9)


def test_there_is_no_preview(load, tmp_path):
    with pytest.raises(UsageError, match="this recipe trains on notes"):
        write_preview(load(), tmp_path)


def test_clean_clips_hold_each_note_once_and_padding_has_no_label(load):
    pipeline = load().pipeline
    pieces = list(pipeline.dataset.splits().validation.values())
    [(features, labels)] = NoteClips(pipeline, pieces, 32, 5).clean(100)
    real = labels["length"][..., 0] != UNKNOWN
    assert real.sum(axis=1).tolist() == [32, 32, 6, 9, 0]
    np.testing.assert_array_equal(features[real], np.vstack([pipeline.features(one) for one in pieces]))
    assert labels["length"][real, 0].tolist() == [n for one in pieces for n in one.annotations["length"]]
    assert not features[~real].any() and (labels["finger"] == UNKNOWN).all()


def test_training_clips_reach_every_note_and_differ_between_epochs(load, note_plugin):
    pipeline, rng = load("augment={}").pipeline, np.random.default_rng(0)
    pieces = [note_plugin.compose(rng, size) for size in (3, 20)]
    clips = NoteClips(pipeline, pieces, 8, 100)
    [(first, _)], [(second, _)] = (clips.augmented(0, epoch, 1) for epoch in (1, 2))
    every = {tuple(row) for piece in pieces for row in pipeline.features(piece)}
    assert {tuple(row) for row in first.reshape(-1, 3)} == every | {(0, 0, 0)}
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    "loss", ["sparse_categorical_crossentropy", keras.losses.SparseCategoricalCrossentropy()]
)
def test_a_loss_is_the_mean_over_the_known_notes(loss):
    function = masked("hand", loss, Label.categorical(2), 2)
    found = np.float32([[[0.5, 0.5], [0.01, 0.99], [0.75, 0.25]]])
    assert float(function(np.float32([[[0], [UNKNOWN], [1]]]), found)) == pytest.approx(np.log(8) / 2)
    assert float(function(np.full((1, 3, 1), UNKNOWN, np.float32), found)) == 0


@pytest.mark.parametrize(
    ("kind", "true", "found", "expected"),
    [
        ("class", [0, 1, 1, 1], [[2, 1], [0, 1], [0, 1], [1, 0]], 75),
        ("binary", [1, 1, 1, 0], [[0.9], [0.1], [0.2], [0.8]], 40),
        ("value", [0, 0, 4, 4], [[1], [1], [3], [3]], 75),
        ("value", [0, 0, 4, 4], [[9], [9], [9], [9]], 0),
    ],
)
def test_the_score_of_each_kind_of_label(kind, true, found, expected):
    assert label_score(kind, np.array(true)[:, None], np.array(found)) == pytest.approx(expected)


def with_split(**splits):
    return lambda good: replace(good, **{name: getattr(good, other, {}) for name, other in splits.items()})


@pytest.mark.parametrize(
    ("name", "method", "change", "error", "cause"),
    [
        ("pieces", "splits", with_split(train="none"), InputError, "train split is empty"),
        ("pieces", "splits", with_split(validation="none"), InputError, "validation split is empty"),
        ("pieces", "splits", with_split(test="train"), InputError, "only pieces that training uses too"),
        ("pieces", "splits", lambda good: replace(good, test=[]), PluginError, "must give NoteSplits"),
        ("played", "__call__", lambda good: good[1:], PluginError, r"shape \(3, 3\) for 4 notes"),
        ("played", "__call__", lambda good: good * np.nan, PluginError, "not finite"),
        ("written", "__call__", lambda good: {"hands": good["hand"]}, PluginError, "not in its label_types"),
        ("written", "__call__", lambda good: {"hand": good["hand"][1:]}, PluginError, "one number for each"),
        ("written", "__call__", lambda good: {"hand": good["length"]}, PluginError, "'hand' from 0 to 2"),
        ("written", "__call__", lambda good: {"hand": good["length"] / 2}, PluginError, "whole numbers"),
        (
            "tagger",
            "losses",
            lambda good: {"hands": "mse"},
            PluginError,
            "no such label. Did you mean 'hand'",
        ),
        ("tagger", "losses", lambda good: {"finger": "mse"}, PluginError, "'finger', and no such output"),
        ("tagger", "losses", lambda good: {"touch": lambda a, b: (a - b).sum()}, PluginError, "each note"),
        ("tagger", "build", lambda good: keras.Model(good.input, good.outputs[0]), PluginError, "a dict"),
        (
            "tagger",
            "build",
            lambda good: keras.Model(good.input, good.output | {"hand": good.output["length"]}),
            PluginError,
            "gives 'hand' 3 columns. That label needs 2",
        ),
    ],
)
def test_a_faulty_component_is_named_before_any_training(
    note_recipe, note_plugin, tmp_path, name, method, change, error, cause
):
    good = getattr(note_plugin, name.title())
    faulty = type("Faulty", (good,), {method: lambda *given: change(getattr(good, method)(*given))})
    with pytest.raises(error, match=cause):
        run(note_recipe, tmp_path, registry=Registry([note_plugin.Hooks(**{name: faulty})]))
    assert not list(tmp_path.glob("[!.]*"))


def test_a_labeler_of_notes_must_state_its_labels(note_recipe, note_plugin):
    silent = type("Silent", (note_plugin.Written,), {"label_types": {}})
    with pytest.raises(RecipeError, match="labeler: it states no labels"):
        load_recipe(note_recipe, registry=Registry([note_plugin.Hooks(written=silent)]))


def test_an_augmenter_that_leaves_no_notes_is_an_error_and_no_endless_loop(load):
    pipeline = load().pipeline
    emptied = replace(pipeline, steps=[lambda example, rng: [example.select(slice(0))]])
    clips = NoteClips(emptied, list(pipeline.dataset.splits().test.values()), 8, 1)
    with pytest.raises(PluginError, match="left no notes"):
        next(clips.augmented(0, 1, 1))


@pytest.mark.parametrize(
    ("index", "cause"), [(slice(None, None, -1), "out of step"), (slice(3), "a row for each")]
)
def test_the_contract_check_finds_annotations_that_are_left_behind(note_plugin, index, cause):
    def careless(example, rng):
        return NoteExample(example.performance.select(index), example.annotations)

    careless.stages = ("notes",)
    check_augmenter(note_plugin.Drop())
    with pytest.raises(AssertionError, match=cause):
        check_augmenter(careless)
