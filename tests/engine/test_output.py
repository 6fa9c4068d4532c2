import json
from dataclasses import replace
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import PluginError, Registry, Source, UsageError, hookimpl
from notewright.batch.destinations import Destination, plan
from notewright.errors import OutputError
from notewright.io.formats import Formats


def test_the_suffix_picks_the_writer(scale, registry, tmp_path):
    assert scale.save(tmp_path / "new/a.TLY", registry=registry).read_text() == "[12, null]"
    with pytest.raises(UsageError, match=r"Did you mean '\.tally'"):
        scale.save(tmp_path / "a.tallly", registry=registry)


def test_an_existing_file_needs_force_and_the_recording_is_never_replaced(scale, registry, tmp_path):
    path = tmp_path / "a.tally"
    path.write_text("mine")
    with pytest.raises(OutputError, match="exists already"):
        scale.save(path, registry=registry)
    with pytest.raises(OutputError, match="recording itself"):
        replace(scale, source=Source(audio=path)).save(path, force=True, registry=registry)
    assert path.read_text() == "mine"
    assert scale.save(path, force=True, registry=registry).read_text() == "[12, null]"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("names", "options", "fifths"),
    [
        (["tally"], {}, None),
        (["tally"], {"signed": True}, 1),
        (["tally"], {"sharps": 3}, 3),
        (["tally", "sheet"], {}, 1),
        (["tally", "sheet"], {"signed": True, "sharps": 2}, 2),
    ],
)
def test_an_analyser_runs_once_where_it_is_needed_or_has_an_option(scale, registry, names, options, fifths):
    formats = Formats(names, options, registry, defaults={"unknown": 1})
    assert json.loads(formats.writers["tally"](formats.analyse(scale))) == [12, fifths]


def analysers(**needs):
    """A registry of analysers that add their names to the title, and a writer of it that needs all."""

    def analyser(name):
        class Named:
            def __call__(self, performance):
                return replace(performance, source=Source(performance.source.title + name))

        Named.needs = needs[name]
        return Named

    plugin = ModuleType("plugin")
    writer = SimpleNamespace(suffixes=(".title",), needs=tuple(needs))
    plugin.notewright_analysers = hookimpl(lambda: {name: analyser(name) for name in needs})
    plugin.notewright_writers = hookimpl(lambda: {"title": lambda: writer})
    return Formats(["title"], {}, Registry([plugin]))


def test_analysers_run_in_the_order_of_their_needs(scale):
    assert analysers(a=("c",), b=(), c=("d",), d=("b",)).analyse(scale).source.title == "bdca"
    with pytest.raises(PluginError, match="a needs b needs a"):
        analysers(a=("b",), b=("a",))


def test_an_option_that_nothing_takes_is_refused(registry):
    with pytest.raises(UsageError, match=r"'signed' does not apply to sheet\. It is for tally"):
        Formats(["sheet"], {"signed": True}, registry)
    with pytest.raises(UsageError, match="Did you mean 'sharps'"):
        Formats(["sheet"], {"sharp": 1}, registry)


def targets(root, names, registry):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    destination, formats = Destination(("tally",), folder=root / "out"), Formats(["tally"], {}, registry)
    tasks = plan([root / name for name in names], list, destination, formats, force=False).requests
    return {task.source.relative_to(root).as_posix(): task.targets["tally"].name for task in tasks}


def test_inputs_with_one_stem_get_longer_names(tmp_path, registry):
    assert targets(tmp_path, ["x.wav", "x.mp3", "a/y.wav", "b/y.wav", "op.9.wav", "x.wav"], registry) == {
        "x.wav": "x.wav.tally",
        "x.mp3": "x.mp3.tally",
        "a/y.wav": "a-y.tally",
        "b/y.wav": "b-y.tally",
        "op.9.wav": "op.9.tally",
    }


PARTS = (["", "a/", "b/", "a/b/"], ["x", "X", "a-x", "x.wav", "x-1"], [".wav", ".mp3"])
NAMES = st.lists(st.tuples(*map(st.sampled_from, PARTS)).map("".join), unique=True)


@given(NAMES, st.randoms())
def test_outputs_never_collide_and_do_not_depend_on_the_order(tmp_path_factory, registry, names, random):
    root = Path(tmp_path_factory.mktemp("stems"))
    first = targets(root, names, registry)
    assert len({name.casefold() for name in first.values()}) == len(names)
    assert targets(root, random.sample(names, len(names)), registry) == first
