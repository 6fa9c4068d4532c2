from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import FeatureExample, Features, Grid, Shapes
from notewright_plugins.augmenters.dihedral import Dihedral
from notewright_plugins.augmenters.symmetry import symmetries

GRID = Grid(16_000, 512)
PAPER = Shapes(GRID, bins=128, channels=1, lowest_pitch=0, audio_channels=1, labels={"mnpm": 128})
LINEAR = replace(PAPER, bins=1025, lowest_pitch=None)
STEREO = replace(PAPER, channels=2, audio_channels=2)
PIANO = replace(PAPER, bins=88, lowest_pitch=21, labels={"onset": 88, "frame": 88, "pedal": 1})
RNG = np.random.default_rng(0)


def numbered(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


def example_of(values, silence=0.0):
    return FeatureExample(Features(values, GRID, 0, silence), {"mnpm": values[..., 0].copy()})


@st.composite
def tilings(draw):
    """Dimensions, a side, and an array that need not fill its last tiles and may have a further axis."""
    dimensions, side = draw(st.integers(1, 3)), draw(st.integers(2, 4))
    shape = [draw(st.integers(side, 3 * side)) for _ in range(dimensions)]
    return dimensions, side, numbered(*shape, *draw(st.lists(st.integers(1, 3), max_size=1)))


@given(tilings())
def test_elements_are_distinct_and_lose_no_value(tiling):
    dimensions, side, array = tiling
    results = [symmetry.apply(array, side) for symmetry in symmetries(dimensions)]
    assert len({result.tobytes() for result in results}) == {1: 2, 2: 8, 3: 48}[dimensions]
    assert all(np.array_equal(np.sort(result, axis=None), array.ravel()) for result in results)


@given(tilings(), st.data())
def test_elements_are_invertible_and_closed_under_composition(tiling, data):
    dimensions, side, array = tiling
    group = symmetries(dimensions)
    moved = data.draw(st.sampled_from(group)).apply(array, side)
    composed = {symmetry.apply(moved, side).tobytes() for symmetry in group}
    assert array.tobytes() in composed
    assert composed == {symmetry.apply(array, side).tobytes() for symmetry in group}


@pytest.mark.parametrize(
    ("name", "destination"),
    [
        ("+t+f", (10, 60)),
        ("-t+f", (117, 60)),
        ("+t-f", (10, 67)),
        ("-t-f", (117, 67)),
        ("+f+t", (60, 10)),
        ("-f+t", (67, 10)),
        ("+f-t", (60, 117)),
        ("-f-t", (67, 117)),
    ],
)
def test_where_each_element_takes_a_cell_and_its_label(name, destination):
    values = np.zeros((128, 128, 2), np.float32)
    values[10, 60] = 1, 2
    result = Dihedral(elements=(name,))(example_of(values), RNG)
    assert result.features.values[destination].tolist() == [1, 2]
    assert np.argwhere(result.labels["mnpm"]).tolist() == [list(destination)]


@given(st.integers(1, 300))
def test_frames_that_do_not_fill_a_tile_are_padded_with_silence(frames):
    values = numbered(frames, 128, 1)
    results = Dihedral(draw="all")(example_of(values, silence=-5), RNG)
    assert len(results) == 8
    for result in results:
        moved = result.features.values
        assert len(moved) == -(-frames // 128) * 128
        assert np.array_equal(np.sort(moved[moved != -5]), values.ravel())
        assert np.array_equal(result.labels["mnpm"], moved[..., 0].clip(min=0))


def test_each_tile_stays_in_its_place():
    values = numbered(256, 128, 1)
    result = Dihedral(elements=("+f+t",))(example_of(values), RNG).labels["mnpm"]
    assert np.array_equal(result, np.concatenate([values[:128, :, 0].T, values[128:, :, 0].T]))


def test_flips_need_no_square():
    values, label = numbered(7, 33, 1), numbered(7, 128)
    example = FeatureExample(Features(values, GRID), {"mnpm": label})
    results = Dihedral(elements="flips", draw="all")(example, RNG)
    for result, axes in zip(results, [(), 1, 0, (0, 1)], strict=True):
        assert np.array_equal(result.features.values, np.flip(values, axes))
        assert np.array_equal(result.labels["mnpm"], np.flip(label, axes))


def test_rotations_are_the_quarter_turns():
    values = numbered(128, 128, 1)
    results = Dihedral(elements="rotations", draw="all")(example_of(values), RNG)
    assert {one.features.values.tobytes() for one in results} == {
        np.rot90(values, turns).tobytes() for turns in range(4)
    }
    assert len(Dihedral(dimensions=3, elements="rotations").chosen) == 24


@pytest.mark.parametrize("channels", [2, 4, 6])
def test_3d_turns_small_cubes_without_padding_and_keeps_the_labels(channels):
    example = example_of(numbered(13, 17, channels))
    results = Dihedral(dimensions=3, draw="all")(example, RNG)
    assert len({result.features.values.tobytes() for result in results}) == 48
    assert all(np.array_equal(result.labels["mnpm"], example.labels["mnpm"]) for result in results)
    turned = Dihedral(dimensions=3, elements=("+c+f-t",))(example, RNG).features.values
    cube = np.s_[channels : 2 * channels, :channels]
    assert np.array_equal(turned[cube], example.features.values[cube].transpose(2, 1, 0)[..., ::-1])
    assert np.array_equal(turned[12], example.features.values[12])


def test_random_draws_reach_every_chosen_element_and_no_other():
    example, dihedral = example_of(numbered(2, 2, 1)), Dihedral(elements=("-t+f", "+f+t"), labels="keep")
    results = [dihedral(example, RNG) for _ in range(30)]
    assert {tuple(result.features.values.ravel()) for result in results} == {(3, 4, 1, 2), (1, 3, 2, 4)}
    assert {tuple(result.labels["mnpm"].ravel()) for result in results} == {(1, 2, 3, 4)}


@pytest.mark.parametrize(
    ("options", "shapes", "cause"),
    [
        ({}, LINEAR, "a semitone apart"),
        ({"labels": "keep"}, LINEAR, "a semitone apart"),
        ({}, replace(PAPER, bins=88, lowest_pitch=21), "column for each bin"),
        ({"elements": "flips"}, replace(PAPER, bins=88, lowest_pitch=21), "middle pitches"),
        ({"dimensions": 1}, PIANO, "'onset'"),
        ({"dimensions": 3}, PAPER, "two or more audio channels"),
        ({"dimensions": 3}, replace(PAPER, channels=2), "two or more audio channels"),
        ({"dimensions": 3}, replace(PAPER, audio_channels=2), "two or more audio channels"),
        ({"dimensions": 3, "labels": "follow"}, STEREO, "cannot follow"),
        ({"elements": ()}, PAPER, "empty"),
        ({"elements": ("-t+f+c",)}, PAPER, r"no element in 2-D. Did you mean '-t\+f'"),
    ],
)
def test_what_has_no_meaning_is_refused(options, shapes, cause):
    with pytest.raises(ValueError, match=cause):
        Dihedral(**options).check(shapes)


def test_what_has_a_meaning_is_accepted():
    cases = [
        *product([Dihedral(), Dihedral(labels="keep")], [PAPER, STEREO]),
        *product([Dihedral(elements="flips"), Dihedral(dimensions=1)], [PAPER, LINEAR]),
        *product([Dihedral(elements=("+t-f",)), Dihedral(labels="keep")], [PIANO]),
        (Dihedral(dimensions=3), replace(STEREO, bins=1025, lowest_pitch=None)),
    ]
    assert all(dihedral.check(shapes) is None for dihedral, shapes in cases)
