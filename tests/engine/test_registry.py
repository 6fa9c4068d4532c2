import json
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from notewright import PluginError, Registry, UsageError, hookimpl
from notewright.registry import KINDS

GOOD = '''
from notewright import hookimpl

def louder(gain_db: float = 6.0, *, keep: bool = False):
    """Turns it up.

    gain_db: by how much.
    """

@hookimpl
def notewright_augmenters():
    return {"louder": louder}
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a package with an entry point visible, as pip would."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(package, source):
        module = f"{package}_{tmp_path.name}"
        (tmp_path / f"{module}.py").write_text(source)
        info = tmp_path / f"{package}-1.5.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.5\n")
        (info / "entry_points.txt").write_text(f"[notewright]\nplugin = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_a_component_describes_itself(install, engine):
    install("amp", GOOD)
    (described,) = json.loads(engine("plugins", "louder", "--json").out)
    facts = [described[key] for key in ("kind", "package", "version", "summary")]
    assert facts == ["augmenter", "amp", "1.5", "Turns it up."]
    assert described["options"]["gain_db"] == {"type": "number", "required": False, "default": 6.0}
    assert "gain_db 6.0 number" in " ".join(engine("plugins", "louder").out.split())
    assert "louder amp 1.5 Turns it up." in " ".join(engine("plugins").out.split())
    unknown = engine("plugins", "loudr")
    assert unknown.status == 2 and "Did you mean 'louder'?" in unknown.err


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("raise SystemExit(3)", "cannot be loaded"),
        (GOOD.replace("return {", "return 1 / 0 or {"), "ZeroDivisionError"),
        (GOOD.replace('{"louder": louder}', "[louder]"), "must return a dict"),
        (GOOD.replace("_augmenters", "_augmentors"), "Did you mean 'notewright_augmenters'?"),
        (GOOD.replace("@hookimpl", ""), "has no @hookimpl"),
        (GOOD.replace("augmenters()", "augmenters(extra)"), "cannot be loaded"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_no_other(install, engine, source, expected):
    install("broken", source)
    install("working", GOOD)
    result = engine("plugins")
    assert result.status == 0
    assert "working 1.5" in result.out
    assert "broken" in result.err and expected in result.err and "Traceback" not in result.err


def test_one_name_in_two_packages_names_both(install, engine):
    install("first", GOOD)
    install("second", GOOD)
    with pytest.raises(PluginError, match=r"Both (first and second|second and first) provide"):
        Registry().get("augmenter", "louder")
    result = engine("plugins")
    assert result.status == 1 and "first" in result.err and "second" in result.err and "mid" in result.out


def test_only_the_hook_of_the_kind_in_use_is_called():
    calls = []
    plugin = SimpleNamespace(notewright_models=hookimpl(lambda: calls.append("models") or {}))
    registry = Registry([plugin])
    registry.components("writer")
    assert calls == []
    registry.components("model"), registry.components("model")
    assert calls == ["models"]


@pytest.mark.parametrize(
    ("hook", "written", "meant"),
    [
        ("decoders", "finnish", "finish"),
        ("augmenters", "stage", "stages"),
        ("augmenters", "keep_labels", "keeps_labels"),
        ("augmenters", "check_feature", "check_features"),
        ("extractors", "tracable", "traceable"),
        ("labelers", "labeltypes", "label_types"),
        ("writers", "need", "needs"),
    ],
)
@pytest.mark.parametrize("is_class", [True, False])
def test_a_misspelt_ability_is_reported_once(caplog, hook, written, meant, is_class):
    kind = type("Mine", (), {written: ()})
    factories = {"mine": kind if is_class else lambda: kind()}
    registry = Registry([SimpleNamespace(**{f"notewright_{hook}": hookimpl(lambda: factories)})])
    registry.components(hook[:-1])
    assert len(caplog.messages) == is_class
    registry.create(hook[:-1], "mine"), registry.create(hook[:-1], "mine")
    [warning] = caplog.messages
    assert f"'mine' of SimpleNamespace has '{written}'" in warning and f"Did you mean '{meant}'?" in warning


def test_options_helpers_and_the_built_ins_are_not_taken_for_misspellings(caplog):
    @dataclass
    class Mine:
        stage: int = 1
        check = checks = finnish = None

    registry = Registry([SimpleNamespace(notewright_augmenters=hookimpl(lambda: {"mine": Mine}))])
    registry.create("augmenter", "mine")
    assert all(registry.components(kind) for kind in KINDS if kind != "reader")
    assert caplog.messages == []


def test_create_checks_and_converts_options(registry):
    assert registry.create("augmenter", "hiss", snr_db="7").snr_db == (7.0, 7.0)
    with pytest.raises(UsageError, match=r"hiss\.snr: unknown option\. Did you mean 'snr_db'"):
        registry.create("augmenter", "hiss", snr=7)
    with pytest.raises(UsageError, match="'shelf' is missing"):
        registry.create("dataset", "shelf")
    with pytest.raises(UsageError, match="deep: depth must be even"):
        registry.create("model", "deep", depth=3)


def test_build_takes_resolved_values(registry):
    built = registry.get("augmenter", "hiss").build({"snr_db": [1.0, 2.0]})
    assert built == registry.create("augmenter", "hiss", snr_db=[1, 2])


def imported_by(*commands):
    script = f"""
import sys
from notewright.cli import main
for command in {commands!r}:
    try:
        main(command)
    except SystemExit as ending:
        assert not ending.code
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_listing_and_checking_import_no_heavy_library():
    modules = imported_by(["--help"], ["plugins"], ["plugins", "--json"], ["check", "piano_modelB"])
    assert "notewright.recipe" in modules
    assert not modules & {"keras", "jax", "scipy", "matplotlib"}


def test_plain_transcription_imports_only_what_it_uses(recordings):
    modules = imported_by(["transcribe", str(recordings / "a.wav")])
    assert "onnxruntime" in modules
    assert not modules & {"keras", "jax", "scipy", "matplotlib", "rich", "jinja2", "ray", "starlette"}
    assert "notewright.registry.validation" not in modules
