"""What a labeler states of its labels counts, whatever their names and widths suggest."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from notewright import (
    Audio,
    AudioExample,
    Notes,
    Performance,
    PluginError,
    RecipeError,
    Registry,
    hookimpl,
    run,
)
from notewright.data import Label
from notewright.networks.folder import ModelFolder
from notewright.recipe import load_recipe
from notewright.recipe.pipeline import augment
from notewright.training.frames.excerpts import ExampleSource
from notewright_plugins.models.paper import ModelB

ROLL = Label("binary", lowest_pitch=0)
MNPM = Registry().create("labeler", "mnpm")


def with_label(name, label, columns=slice(None), scale=1):
    """A registry whose labeler `mine` gives the piano roll, and those columns of it under `name`."""

    def labeler(performance, grid, frames):
        roll = MNPM(performance, grid, frames)["mnpm"]
        return {"mnpm": roll, name: scale * roll[:, columns]}

    labeler.label_types = {"mnpm": ROLL} | (label if isinstance(label, dict) else {name: label})
    labelers, models = hookimpl(lambda: {"mine": lambda: labeler}), hookimpl(lambda: {"partial": Partial})
    return Registry([SimpleNamespace(notewright_labelers=labelers, notewright_models=models)])


def load(tiny, registry, features="[]"):
    return load_recipe(tiny, ["labeler=mine", f"augment.features={features}"], registry)


def test_instants_are_known_by_the_statement_and_not_by_the_name(tiny):
    assert load(tiny, with_label("since_onset", ROLL), "[reverse]").pipeline.feature_steps
    with pytest.raises(RecipeError, match="'attack', which marks instants"):
        load(tiny, with_label("attack", Label("binary", lowest_pitch=0, instants=True)), "[reverse]")


@pytest.mark.parametrize("step", ["pitch_shift", "rotate", "{use: dihedral, elements: flips}"])
def test_128_columns_need_not_be_pitches(tiny, step):
    with pytest.raises(RecipeError, match="'programs'"):
        load(tiny, with_label("programs", Label("binary")), f"[{step}]")


def test_a_label_of_any_compass_is_transposed_even_after_another_augmenter(tiny):
    registry = with_label("guitar", Label("binary", lowest_pitch=40), slice(40, 89))
    pipeline = load(tiny, registry, "[reverse, {use: pitch_shift, semitones: 2}]").pipeline
    heard = AudioExample(Audio(np.zeros((512, 1), np.float32), 16000), Performance(Notes.of([(0, 1, 45)])))
    [moved] = augment(pipeline.featurise(heard), pipeline.feature_steps, np.random.default_rng(0))
    assert [np.flatnonzero(label).tolist() for label in moved.labels.values()] == [[47], [7]]


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ({"levle": ROLL}, "labeler: it states 'levle', which it does not give. Did you mean 'level'"),
        (Label.categorical(3), "labeler: 'level' is of classes"),
        (Label("value", (1, 2)), "labeler: the range of 'level' must include 0"),
        (Label("value", (0, 127)), "model: its outputs run from 0 to 1, and the label 'level' from 0 to 127"),
    ],
)
def test_a_statement_that_does_not_suit_the_recipe_is_refused(tiny, label, cause):
    with pytest.raises(RecipeError, match=cause):
        load(tiny, with_label("level", label))


def test_labels_outside_their_range_are_refused(tiny):
    pipeline = load(tiny, with_label("level", Label("value"), scale=127)).pipeline
    source = ExampleSource(pipeline, pipeline.dataset.splits().validation, 32)
    with pytest.raises(PluginError, match="'level' from 0 to 127, but states values from 0 to 1"):
        source.clean(source.excerpts[0])


@pytest.mark.parametrize("arguments", [("event",), ("class",), ("value", (1, 1)), ("binary", (0, 2))])
def test_a_label_that_contradicts_itself_is_refused(arguments):
    with pytest.raises(ValueError, match="a label"):
        Label(*arguments)


@dataclass(frozen=True)
class Partial(ModelB):
    predicts: str = "mnpm"

    def build(self, shapes):
        return super().build(replace(shapes, labels={self.predicts: shapes.labels[self.predicts]}))

    def losses(self, shapes):
        return {self.predicts: "binary_crossentropy"}


def test_a_model_may_leave_out_labels_that_its_decoder_does_not_need(tiny, finished, tmp_path, weights):
    registry = with_label("copy", ROLL)
    settings = [
        "labeler=mine",
        "model={use: partial, filters: [4, 4], context_frames: 1, intervals: [], dropout: 0.1}",
    ]
    with pytest.raises(RecipeError, match="decoder: the model predicts only copy, and it needs the label"):
        run(tiny, tmp_path, [*settings, "model.predicts=copy"], registry=registry)
    run(tiny, tmp_path, settings, registry=registry)
    np.testing.assert_array_equal(weights(tmp_path), weights(finished.folder))
    assert ModelFolder.open(tmp_path, registry).shapes.stated == {"mnpm": ROLL, "copy": ROLL}
