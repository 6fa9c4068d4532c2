import runpy
import tomllib

import pytest

from notewright import NotewrightError
from notewright.cli.plugins import new_plugin
from notewright.testing import check_augmenter


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("wobble", "wobble"),
        ("My Café-Noise v2.1", "my_cafe_noise_v2_1"),
        ("class", "class"),
        ("random", "random"),
        ("notewright-wobble", "notewright_wobble"),
        ('a"b{c}', "a_b_c"),
    ],
)
def test_the_augmenter_is_named_after_the_folder_and_keeps_the_contract(tmp_path, folder, name):
    new_plugin(str(tmp_path / folder))
    assert (tmp_path / folder / f"tests/test_{name}.py").exists()
    project = tomllib.loads((tmp_path / folder / "pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["notewright"].values()
    assert module == "notewright_" + name.removeprefix("notewright_")
    assert project["dependencies"] == []
    plugin = runpy.run_path(tmp_path / folder / "src" / module / "__init__.py")
    check_augmenter(plugin["notewright_augmenters"]()[name](), seeds=2)


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("Crop", "taken"),
        ("pitch-shift", "taken"),
        ("notewright", "taken"),
        ("plugins", "taken"),
        ("3d", "Begin with a letter"),
        ("---", "Begin with a letter"),
        ("шум", "Latin letters"),
        ("x" * 300, "at most 64"),
        ("null", "YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_name_is_refused_and_nothing_is_written(tmp_path, folder, cause):
    with pytest.raises(NotewrightError, match=cause):
        new_plugin(str(tmp_path / folder))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", ["mine", "mine/README.md", "mine/README.md/inside"])
def test_nothing_is_overwritten(tmp_path, target):
    notes = tmp_path / "mine" / "README.md"
    notes.parent.mkdir()
    notes.write_text("my notes")
    with pytest.raises(NotewrightError, match=r"not an empty folder|cannot be written"):
        new_plugin(str(tmp_path / target))
    assert list(notes.parent.iterdir()) == [notes]
    assert notes.read_text() == "my notes"


def test_the_current_folder_is_filled_in_place(tmp_path, monkeypatch):
    (tmp_path / "wobble").mkdir()
    monkeypatch.chdir(tmp_path / "wobble")
    new_plugin(".")
    assert (tmp_path / "wobble/tests/test_wobble.py").exists()
    assert "engine plugins wobble" in (tmp_path / "wobble" / "README.md").read_text()
