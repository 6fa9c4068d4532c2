import random
from dataclasses import replace

import numpy as np
import pytest

from notewright import Audio, Performance, Registry
from notewright.testing import check_augmenter

REGISTRY = Registry()
VARIANTS = [
    ("compressor", {"ceiling": (1, 3)}),
    ("crop", {"seconds": (0.01, 3)}),
    ("dihedral", {"draw": "all"}),
    ("dihedral", {"labels": "keep"}),
    ("dihedral", {"dimensions": 1}),
    ("dihedral", {"dimensions": 3}),
    ("equaliser", {"low_cut_hz": 200, "high_cut_hz": 3400}),
    *(("noise", {"colour": colour, "snr_db": 10}) for colour in ("white", "pink", "brown")),
    ("noise", {"alone": True}),
    ("pitch_shift", {"semitones": (-12, 12)}),
    ("reverse", {"labels": "keep"}),
    ("rotate", {"degrees": (-180, 180)}),
    ("scale", {"factor": (0.5, 2)}),
    ("stretch", {"factor": (0.5, 2)}),
]


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in REGISTRY.components("augmenter")), *VARIANTS]
)
def test_built_ins_keep_the_contract(name, options):
    check_augmenter(REGISTRY.create("augmenter", name, **options), seeds=4)


def declared(function, stage, **attributes):
    def augmenter(example, rng):
        return function(example)

    vars(augmenter).update(stages=(stage,), **attributes)
    return augmenter


def on_values(change):
    return lambda one: replace(one, features=replace(one.features, values=change(one.features.values)))


def on_label(change):
    return lambda one: replace(one, labels={"mnpm": change(one.labels["mnpm"])})


def on_samples(change):
    return lambda one: replace(one, audio=replace(one.audio, samples=change(one.audio.samples)))


def on_notes(change):
    return lambda one: replace(one, performance=Performance(change(one.performance.notes)))


@pytest.mark.parametrize(
    ("stage", "function", "cause"),
    [
        ("features", on_values(lambda values: values * random.uniform(1, 2)), "one seed gave two"),
        ("features", on_values(lambda values: np.multiply(values, 2, out=values)), "changed its input"),
        ("features", lambda one: one.labels.clear() or one, "changed its input"),
        ("features", on_values(lambda values: values.astype(float)), "float64"),
        ("features", on_values(lambda values: values * np.nan), "finite"),
        ("features", on_values(lambda values: values[1:]), "differ in length"),
        ("features", on_values(lambda values: values[:, 1:]), "changed shape"),
        ("features", on_values(lambda values: values[::-1]), "out of step"),
        ("features", on_values(lambda values: np.roll(values, 1, axis=0)), "out of step"),
        ("features", on_values(lambda values: np.roll(values, 1, axis=1)), "out of step"),
        ("features", on_values(np.zeros_like), "have no sound"),
        ("features", on_label(np.zeros_like), "has no label"),
        ("features", on_label(lambda label: 2 * label), "from 0 to 1"),
        ("features", lambda one: replace(one, labels={}), "dropped a label"),
        ("features", lambda one: [one, on_label(np.flipud)(one)], "out of step"),
        ("features", lambda one: one.features, "returned Features"),
        ("features", lambda one: [], "empty list"),
        ("audio", on_samples(lambda samples: samples[::-1]), "out of step"),
        ("audio", on_samples(lambda samples: samples[1600:]), "out of step"),
        ("audio", on_samples(lambda samples: np.roll(samples, 1600, axis=0)), "out of step"),
        ("audio", on_samples(lambda samples: samples[::2]), "out of step"),
        ("audio", on_notes(lambda notes: replace(notes, pitch=notes.pitch + 1)), "out of step"),
        ("audio", on_notes(lambda notes: notes[::2]), "has no label"),
        ("audio", lambda one: one.performance.notes.onset.fill(0) or one, "changed its input"),
        ("audio", lambda one: replace(one, audio=Audio(one.audio.samples, 8000)), "sample rate"),
        ("spectrogram", lambda one: one, "not a stage"),
    ],
)
def test_a_broken_augmenter_is_caught(stage, function, cause):
    with pytest.raises(AssertionError, match=cause):
        check_augmenter(declared(function, stage))


def test_keeping_the_labels_must_be_true_where_it_is_declared():
    check_augmenter(declared(on_values(np.flipud), "features", keeps_labels=True))
    with pytest.raises(AssertionError, match="changed the labels"):
        check_augmenter(declared(on_label(np.flipud), "features", keeps_labels=True))


def test_a_misspelt_ability_fails_the_check():
    with pytest.raises(AssertionError, match="Did you mean 'keeps_labels'"):
        check_augmenter(declared(lambda one: one, "features", keep_labels=True))


def test_an_augmenter_that_refuses_every_example_does_not_pass():
    def refuse(shapes):
        raise ValueError("needs six channels")

    with pytest.raises(AssertionError, match="needs six channels"):
        check_augmenter(declared(lambda one: one, "audio", check=refuse))
