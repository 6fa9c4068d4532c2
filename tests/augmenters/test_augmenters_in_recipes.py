import re
import runpy
from pathlib import Path

import pytest
import yaml

from notewright import RecipeError, Registry
from notewright.recipe import load_recipe
from notewright.testing import check_augmenter

DOCS = Path(__file__).parents[2] / "docs"
PAPER = {
    "dataset": {"use": "folder", "path": "."},
    "extractor": {"use": "dft"},
    "labeler": {"use": "mnpm"},
    "model": {"use": "model_a"},
    "decoder": {"use": "threshold"},
}
PIANO = {"labeler": {"use": "piano"}, "model": {"use": "piano"}, "decoder": {"use": "onsets"}}
LINEAR = {"extractor": {"use": "dft", "bins": "linear"}}


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(("name", "changes"), [("reverse", PIANO), ("pitch_shift", LINEAR)])
def test_what_has_no_meaning_on_features_is_allowed_on_audio(name, changes):
    recipe = load_recipe(PAPER | changes | {"augment": {"audio": [{"use": name}]}})
    assert [step.name for step in recipe.pipeline.audio_steps] == [name]
    with pytest.raises(RecipeError, match="the audio instead"):
        load_recipe(PAPER | changes | {"augment": {"features": [{"use": name}]}})


def test_elements_are_named_in_plain_yaml():
    recipe = load_recipe(PAPER, ["augment.features=[{use: dihedral, elements: [-t+f, +f-t]}]"])
    assert [one.name for one in recipe.pipeline.feature_steps[0].augmenter.chosen] == ["-t+f", "+f-t"]
    with pytest.raises(RecipeError, match="a semitone apart"):
        load_recipe(PAPER | LINEAR, ["augment.features=[{use: dihedral}]"])


def test_the_manual_names_every_augmenter_and_its_recipes_load():
    page = (DOCS / "augmenters.md").read_text(encoding="utf-8")
    assert [name for name in Registry().components("augmenter") if f"| `{name}` |" not in page] == []
    for block in code_blocks("augmenters.md", "yaml"):
        assert load_recipe(PAPER | yaml.safe_load(block)).pipeline.feature_steps


@pytest.mark.parametrize(("block", "name"), [(0, "Roll"), (1, "Saturate")])
def test_the_augmenters_of_the_tutorial_keep_the_contract(tmp_path, block, name):
    (tmp_path / "example.py").write_text(code_blocks("plugins.md", "python")[block])
    check_augmenter(runpy.run_path(tmp_path / "example.py")[name]())
