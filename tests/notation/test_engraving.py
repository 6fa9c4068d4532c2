import re
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from notewright import Performance, Registry, Source, UsageError

TITLE = '<script>#panic("É") & more'


def count(svg, kind):
    return len(ElementTree.fromstring(svg).findall(f".//*[@class='{kind}']"))


@pytest.fixture(scope="module")
def long_piece(play):
    notes = [(n / 2, 0.5, 64 + n * 5 % 12) for n in range(400)] + [(n * 2, 2, 48) for n in range(100)]
    return play(notes, pedal=[(n * 4 + 0.2, n * 4 + 4) for n in range(50)], source=Source(title=TITLE))


def test_an_svg_holds_the_whole_piece_and_its_title_as_text(long_piece):
    svg = Registry().create("writer", "svg")(long_piece)
    root = ElementTree.fromstring(svg)
    assert (count(svg, "notehead"), count(svg, "pedal")) == (500, 100)
    assert len(root.findall("{*}svg")) > 1
    assert TITLE in "".join(root.itertext())
    assert not root.findall(".//{*}script")
    used = {use.get("{http://www.w3.org/1999/xlink}href")[1:] for use in root.iterfind(".//{*}use")}
    assert used <= {element.get("id") for element in root.iter()}


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("letter", 612)])
def test_a_pdf_has_all_the_pages(long_piece, paper, width):
    pdf = Registry().create("writer", "pdf", paper=paper)(long_piece)
    widths = [int(points) for points in re.findall(rb"/MediaBox ?\[0 0 (\d+)", pdf)]
    assert len(widths) >= 2
    assert set(widths) == {width}


def test_a_title_too_long_for_the_page_is_cut():
    svg = Registry().create("writer", "svg", title="x" * 200)(Performance())
    assert re.findall("x+…", svg.decode()) == ["x" * 63 + "…"]


def test_an_empty_performance_is_engraved_on_any_thread():
    with ThreadPoolExecutor(2) as pool:
        svg, pdf = pool.map(lambda name: Registry().create("writer", name)(Performance()), ["svg", "pdf"])
    assert count(svg, "mRest") == 2
    assert pdf.startswith(b"%PDF")


@pytest.mark.parametrize("name", ["musicxml", "svg", "pdf"])
def test_the_same_performance_gives_the_same_file(play, name):
    writer, played = Registry().create("writer", name), play([(0, 1, 60), (1, 1, 48)])
    assert writer(played) == writer(played)


@pytest.mark.parametrize(("name", "library"), [("svg", "verovio"), ("pdf", "typst")])
def test_a_missing_library_is_reported_before_any_work(monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(UsageError, match=rf'{library}.*pip install "\.\[score\]"'):
        Registry().create("writer", name)


def test_the_staff_size_changes_the_lines_but_not_the_title_which_has_its_composer(long_piece):
    small, large = (
        Registry().create("writer", "svg", staff_mm=mm, composer="A & B")(long_piece) for mm in (5, 10)
    )
    assert count(large, "system") > 1.7 * count(small, "system")
    for svg in map(ElementTree.fromstring, (small, large)):
        title, composer = svg.find(".//*[@class='pgHead']").iterfind(".//{*}tspan[@font-size]")
        width = float(svg.find("{*}svg").get("viewBox").split()[2])
        assert (title.text, composer.text) == (TITLE, "A & B")
        assert 210 * float(title.get("font-size").removesuffix("px")) / width == pytest.approx(5.7, abs=0.1)
