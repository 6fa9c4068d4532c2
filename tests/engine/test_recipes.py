import pickle
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from notewright import RecipeError
from notewright.recipe import load_recipe, shipped_recipes
from notewright.recipe.document import Place, read_file, read_value, to_yaml

EXTENDS = "extends: base\n"


def mistakes(load, text, *overrides):
    with pytest.raises(RecipeError) as caught:
        load(text, *overrides)
    return str(caught.value).replace("recipes/mine.yaml", "mine").splitlines()


def test_defaults_are_filled_in_and_the_result_loads_again(load):
    recipe = load(EXTENDS + "augment: {audio: [hiss]}\ndescription: '1e3'")
    assert (recipe.name, recipe.seed, recipe.runs, recipe.description) == ("mine", 0, [], "1e3")
    assert recipe.resolved["augment"]["audio"] == [
        {"use": "hiss", "snr_db": [20, 50], "colour": "white", "probability": 1}
    ]
    assert recipe.pipeline.shapes.bins == 12
    assert yaml.safe_load(recipe.to_yaml()) == recipe.resolved
    assert load(recipe.to_yaml()).to_yaml() == recipe.to_yaml()


def test_mappings_merge_but_a_new_component_and_a_list_replace(load, tmp_path):
    (tmp_path / "recipes/middle.yaml").write_text(EXTENDS + "augment: {audio: [hiss, maybe]}")
    recipe = load("extends: middle.yaml\nmodel: {use: deep}\ntrain: {batch_size: 2}\naugment.audio: [maybe]")
    assert recipe.resolved["model"] == {"use": "deep", "depth": 2}
    assert (recipe.train.epochs, recipe.train.batch_size) == (3, 2)
    assert [step.name for step in recipe.pipeline.audio_steps] == ["maybe"]
    assert load("extends: middle\naugment: {}").pipeline.audio_steps == []
    assert load(EXTENDS + "train:\n#  epochs: 9").train.epochs == 3
    assert load(EXTENDS + "model: small").pipeline.model.width == 4


@pytest.mark.parametrize(
    "overrides",
    [
        ["dataset.use=shelf", "dataset.shelf=my pairs #1", "dataset.channels=2"],
        ["dataset.channels=2", "dataset.shelf=my pairs #1", "dataset.use=shelf"],
        ["dataset={use: shelf, shelf: 'my pairs #1', channels: 2}"],
        ["dataset.channels=2", "dataset.shelf=~/my pairs #1"],
    ],
)
def test_every_way_to_set_a_users_folder(load, tmp_path, monkeypatch, overrides):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my pairs #1").mkdir()
    recipe = load(EXTENDS + "dataset: {pieces: 9}", *overrides)
    assert recipe.resolved["dataset"] == {"use": "shelf", "shelf": f"{tmp_path}/my pairs #1", "channels": 2}


def test_set_reaches_into_lists(load):
    text = EXTENDS + "augment: {audio: [{use: hiss, colour: pink}]}"
    first, second = load(text, "augment.audio.0.snr_db=7", "augment.audio.1=hiss").pipeline.audio_steps
    assert (first.augmenter.snr_db, first.augmenter.colour) == ((7, 7), "pink")
    assert second.augmenter.snr_db == (20, 50)
    assert load(EXTENDS, "augment.audio.0.use=hiss").pipeline.audio_steps[0].name == "hiss"
    assert "no such entry" in mistakes(load, text, "augment.audio.5.snr_db=7")[0]
    assert mistakes(load, text, "seed") == ["--set seed: should be KEY=VALUE."]


def test_paths_start_at_the_file_that_states_them(load, tmp_path):
    for name in ("far/études", "far/room", "recipes/2024", "here"):
        (tmp_path / name).mkdir(parents=True)
    far = "extends: ../recipes/base.yaml\ndataset: {music: {études: 2}, rooms: [room]}"
    (tmp_path / "far/far.yaml").write_text(far, encoding="utf-8")
    text = "extends: ../far/far.yaml\ndataset: {music: {2024: 1}}\ntrain: {start_from: 2024}"
    recipe = load(text, "dataset.noise=here")
    assert recipe.pipeline.dataset.music == {tmp_path / "far/études": 2, tmp_path / "recipes/2024": 1}
    assert recipe.pipeline.dataset.rooms == (tmp_path / "far/room",)
    assert recipe.pipeline.dataset.noise == tmp_path / "here"
    assert recipe.train.start_from == str(tmp_path / "recipes/2024")
    assert load(EXTENDS + "train: {start_from: toy}").train.start_from == "toy"


def test_root_moves_the_paths_of_files(load, tmp_path):
    (tmp_path / "material/room").mkdir(parents=True)
    text = EXTENDS + "root: nowhere\ndataset: {rooms: [room, room]}"
    assert load(text, "root=material").pipeline.dataset.rooms == (tmp_path / "material/room",) * 2
    (only,) = mistakes(load, text)
    assert only.startswith("mine:2: root: ") and "--set root=FOLDER" in only


def test_probability_is_the_engines_unless_the_augmenter_has_its_own(load):
    recipe = load(EXTENDS + "augment.audio: [{use: hiss, probability: 0.5}, {use: maybe, probability: 0.1}]")
    hiss, maybe = recipe.pipeline.audio_steps
    assert (hiss.probability, maybe.probability, maybe.augmenter) == (0.5, 1, 0.1)


def test_all_mistakes_come_at_once_with_line_key_and_nearest_name(load, tmp_path):
    text = """\
extends: base
trian: {}
model:
  widht: 3
  activation: rellu
decoder: {use: nothin}
augment:
  audio:
    - {use: hiss, snr_db: [9, 1], probability: 2}
  features: [hiss]
train:
  epochs: true
  start_from: tov
evaluate: {real: {use: shelf}, gone: {use: shelf, shelf: gone}}
"""
    assert mistakes(load, text, "train.batch_size=0") == [
        "mine:2: trian: unknown key. Did you mean 'train'?",
        "mine:4: model.widht: 'small' has no such option. Did you mean 'width'?",
        "mine:5: model.activation: should be 'relu' or 'tanh', not 'rellu'. Did you mean 'relu'?",
        "mine:6: decoder.use: there is no decoder 'nothin'. Did you mean 'nothing'?",
        "mine:9: augment.audio.0.snr_db: should be [low, high], not [9, 1].",
        "mine:9: augment.audio.0.probability: should be less than or equal to 1, not 2.",
        "mine:10: augment.features.0: 'hiss' does not work on features. Move it to augment.audio.",
        "mine:12: train.epochs: should be a number, not true.",
        "--set: train.batch_size: should be greater than or equal to 1, not 0.",
        "mine:13: train.start_from: 'tov' is no pretrained model and no folder. Did you mean 'toy'?",
        "mine:14: evaluate.real: the option 'shelf' is missing. Add it. "
        "On the command line: --set evaluate.real.shelf=VALUE.",
        f"mine:14: evaluate.gone.shelf: {tmp_path}/recipes/gone does not exist. Correct the path.",
    ]


def test_a_components_own_refusals_get_their_place(load):
    assert mistakes(load, EXTENDS + "model: {use: deep, depth: 3}") == ["mine:2: model: depth must be even."]
    assert mistakes(load, EXTENDS + "\nmodel: {width: 13}") == ["mine:3: model: 12 bins are too few."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_as_people_type_it(load, encoding):
    text = "---\nextends: base\ntrain: {learning_rate: 1e-3, epochs: 010}\nmodel: {label: no, wide: on}\n"
    recipe = load(text.replace("\n", "\r\n").encode(encoding))
    assert (recipe.train.learning_rate, recipe.train.epochs) == (0.001, 10)
    assert (recipe.pipeline.model.label, recipe.pipeline.model.wide) == ("no", True)


def test_anchors_and_merge_keys(load):
    text = EXTENDS + "augment.audio: [&soft {use: hiss, snr_db: 40}, {<<: *soft, colour: pink}]"
    second = load(text).pipeline.audio_steps[1].augmenter
    assert (second.snr_db, second.colour) == ((40, 40), "pink")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "mine:1: the recipe is empty"),
        ("# nothing\n", "mine:1: the recipe is empty"),
        ("- a list", "mine:1: a recipe is a mapping"),
        ("seed: 1\nseed: 2", "mine:2: seed: repeated from mine:1"),
        ("train:\n\tepochs: 2", "mine:2: a tab"),
        ("seed: 1\n---\nseed: 2", "mine:3: a second recipe"),
        ("seed: [1\ntrain: 2", "mine:2: not valid YAML"),
        (b"\ndescription: caf\xe9\n", "mine:2: not plain text"),
        ("seed: !!python/name:os.getcwd", "mine:1: the tag"),
        ("seed: &loop [*loop]", "mine:1: '*loop' names no finished anchor"),
        pytest.param("seed: " + "[" * 100 + "]" * 100, "nested more than 20 deep", id="deep"),
        pytest.param(BOMB, "more than 50,000 values", id="aliases"),
        pytest.param("#" * 2**21, "at most 1 MiB", id="large"),
        ("extends: mine.yaml", "mine:1: extends: 'mine.yaml' leads back"),
        ("extends: nowhere", "mine:1: extends: nowhere: no such file"),
        (EXTENDS + "train: {learning_rate: .inf}", "mine:2: train.learning_rate: should be a finite"),
        (EXTENDS + "train: fast", "mine:2: train: should be a mapping"),
        (EXTENDS + "model: {}", "mine:2: model: should name its model"),
        (EXTENDS + "seeds: 3", "mine:2: seeds: should list the seeds"),
        ("train:\xa0\n  epochs: 1", "mine:1: a no-break space"),
        (EXTENDS + "model: SMALL", "Did you mean 'small'?"),
        (EXTENDS + "seeds: [1, 1]", "mine:2: seeds: should all differ"),
        (EXTENDS + "variants: {../up: {}}", "mine:2: variants.../up: a name must suit a folder"),
        (EXTENDS + "variants: {a: {}, A: {}}", "by case alone"),
        (EXTENDS + "variants: {a: {seeds: [1]}}", "mine:2: variants.a.seeds: a variant cannot"),
        (EXTENDS + "variants:\n  a:\n  b: {model.width: 0}", "mine:4: model.width: should be greater"),
    ],
)
def test_refusals(load, text, expected):
    (only,) = mistakes(load, text)
    assert expected in only


EXPERIMENT = """\
extends: base
description: Depth
seeds: [3, 4]
variants:
  plain:
  deep 0.5: {model.depth: 4, model.use: deep, train: {batch_size: 1}}
"""


def test_an_experiment_runs_every_variant_with_every_seed(load):
    recipe = load(EXPERIMENT, "train.epochs=7")
    found = [
        (name, run.seed, run.resolved["model"]["use"], run.train.batch_size) for name, run in recipe.runs
    ]
    assert found == [
        ("plain", 3, "small", 16),
        ("plain", 4, "small", 16),
        ("deep 0.5", 3, "deep", 1),
        ("deep 0.5", 4, "deep", 1),
    ]
    assert recipe.runs[3][1].pipeline.model.depth == 4
    assert {(run.train.epochs, run.resolved["seed"] == run.seed) for _, run in recipe.runs} == {(7, True)}
    assert load(recipe.runs[3][1].to_yaml()).runs == []
    again = load(recipe.to_yaml())
    assert again.resolved == recipe.resolved
    assert [run.resolved for _, run in again.runs] == [run.resolved for _, run in recipe.runs]


def test_set_seed_stands_for_the_seeds(load):
    assert [run.seed for _, run in load(EXPERIMENT, "seed=9").runs] == [9, 9]


def test_a_mapping_with_python_values(load, registry, tmp_path):
    source = {"extends": "recipes/base", "evaluate": {"real": {"use": "shelf", "shelf": Path("recipes")}}}
    recipe = load_recipe(source, {"train.epochs": 2}, registry)
    assert (recipe.evaluate["real"].shelf, recipe.train.epochs) == (tmp_path / "recipes", 2)


def test_a_shipped_recipe_is_found_by_name_and_can_be_sent_to_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "piano_modelB").mkdir()
    recipe = load_recipe("piano_modelB")
    assert recipe.resolved == load_recipe(shipped_recipes()["piano_modelB"]).resolved
    assert pickle.loads(pickle.dumps(recipe)).pipeline.shapes == recipe.pipeline.shapes
    assert load_recipe("piano_modelB", [f"dataset.path={tmp_path}"]).resolved["dataset"]["use"] == "folder"
    with pytest.raises(RecipeError, match="Did you mean 'piano_modelB'"):
        load_recipe("pianomodelB")


SCALARS = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e30, 1e30)
TEXT = st.sampled_from(["1e3", "no", "010", "~", "NULL", "tRue", ""]) | st.text()
KEYS = st.text(min_size=1).filter(lambda key: key != "<<")


@given(st.dictionaries(KEYS, st.recursive(SCALARS | TEXT, st.lists, max_leaves=6), min_size=1))
def test_written_values_read_back(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "values.yaml"
    path.write_text(to_yaml(values), encoding="utf-8")
    assert read_file(path).unwrapped() == values


def test_a_value_on_the_command_line_is_yaml_only_in_brackets_or_quotes():
    values = [read_value(text, Place("--set")).unwrapped() for text in ("a: b #c", "[1, 2e0]", "'3'", "~")]
    assert values == ["a: b #c", [1, 2.0], "3", "~"]
