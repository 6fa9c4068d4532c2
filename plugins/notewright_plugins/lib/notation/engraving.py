"""MusicXML drawn by Verovio, as SVG or, with Typst to bind the pages, as PDF."""

import base64
import io
import locale
import re
import sys
from collections.abc import Iterator
from importlib.resources import files
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias
from xml.etree import ElementTree

from notewright.errors import OutputError

Paper: TypeAlias = Literal["a4", "letter"]

_PAPER_MM = {"a4": (210, 297), "letter": (216, 279)}
_MARGIN_MM = 14
_UNITS_PER_MM = 10.6
"""Verovio's staff is 72 units high, so this makes it 6.8 mm, as in printed piano music."""
_TITLE_CHARACTERS = 64
_SHARING_LINES, _FULL_ENOUGH = 4, 0.7
_FONT = "Leipzig"
_SVG = "http://www.w3.org/2000/svg"


def engrave_svg(musicxml: bytes) -> bytes:
    """One picture with all the systems below one another."""
    whole = ElementTree.Element(f"{{{_SVG}}}svg")
    ElementTree.SubElement(whole, f"{{{_SVG}}}rect", width="100%", height="100%", fill="white")
    glyphs = ElementTree.SubElement(whole, f"{{{_SVG}}}defs")
    shared: dict[str | None, ElementTree.Element] = {}
    width = height = 0.0
    for drawing in _pages(musicxml, "a4", adjustPageHeight=True, justifyVertically=False):
        page = ElementTree.fromstring(drawing)
        width, page_height = map(float, page.attrib["viewBox"].split()[2:])
        whole.set("id", page.attrib["id"])
        for element in page:
            if element.tag == f"{{{_SVG}}}svg":
                element.attrib.update(y=f"{height:g}", width=f"{width:g}", height=f"{page_height:g}")
                whole.append(element)
            elif element.tag == f"{{{_SVG}}}defs":
                shared |= {glyph.get("id"): glyph for glyph in element}
            else:
                shared[element.text] = element
        height += page_height
    glyphs.extend(shared.values())
    whole.attrib.update(viewBox=f"0 0 {width:g} {height:g}", width=f"{width / 2:g}", height=f"{height / 2:g}")
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    return bytes(ElementTree.tostring(whole, encoding="utf-8", xml_declaration=True))


def engrave_pdf(musicxml: bytes, paper: Paper) -> bytes:
    import typst

    width, height = _PAPER_MM[paper]
    source = ["#set document(date: none)", f"#set page(width: {width}mm, height: {height}mm, margin: 0mm)"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        _save_music_font(folder / "music.ttf")
        for number, page in enumerate(_pages(musicxml, paper, smuflTextFont="none")):
            page = page.replace('font-family="Times, serif"', 'font-family="Libertinus Serif"')
            (folder / f"{number}.svg").write_text(page, encoding="utf-8")
            source.append(f'#page(image("{number}.svg", width: 100%, height: 100%))')
        return typst.compile("\n".join(source).encode(), root=folder, font_paths=[folder], pdf_tags=False)  # type: ignore


def _pages(musicxml: bytes, paper: Paper, **options: Any) -> Iterator[str]:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    # The default path of the fonts holds only in the thread that imported Verovio.
    toolkit = verovio.toolkit(False)
    fonts = str(files("verovio") / "data")
    if sys.platform == "win32" and not fonts.isascii():
        # Verovio opens files by their UTF-8 names, which Windows's C library reads so in this locale only.
        locale.setlocale(locale.LC_CTYPE, ".UTF8")
    if not toolkit.setResourcePath(fonts):  # type: ignore[func-returns-value]  # Its stub is wrong.
        raise OutputError(f"Verovio cannot load its fonts from {fonts}. Install it again, or write MusicXML.")
    width, height = (round(mm * _UNITS_PER_MM) for mm in _PAPER_MM[paper])
    margins = {
        f"pageMargin{side}": round(_MARGIN_MM * _UNITS_PER_MM) for side in ("Top", "Bottom", "Left", "Right")
    }
    toolkit.setOptions(
        {
            "inputFrom": "musicxml",
            "font": _FONT,
            "pageWidth": width,
            "pageHeight": height,
            "footer": "none",
            "minLastJustification": 0.5,
            "justifyVertically": True,
            "spacingSystem": 6,
            "spacingLinear": 0.3,
            "spacingNonLinear": 0.55,
            "svgViewBox": True,
            "svgFormatRaw": True,
            "xmlIdSeed": 1,
        }
        | margins
        | options
    )
    root = _for_print(musicxml)
    _load(toolkit, root)
    last_pages = range(max(toolkit.getPageCount() - 1, 1), toolkit.getPageCount() + 1)
    if _even_out([line for page in last_pages for line in _lines(toolkit.renderToSVG(page))], root):
        toolkit.setOptions({"breaks": "smart", "breaksSmartSb": 0})
        _load(toolkit, root)
    for number in range(toolkit.getPageCount()):
        yield toolkit.renderToSVG(number + 1)


def _load(toolkit: Any, root: ElementTree.Element) -> None:
    if not toolkit.loadData(ElementTree.tostring(root, encoding="unicode")):
        raise OutputError(
            "Verovio cannot engrave this score. Write MusicXML, and open that in a score editor."
        )


def _for_print(musicxml: bytes) -> ElementTree.Element:
    """With a title that fits: Verovio lets a long one run off both sides of the page."""
    root = ElementTree.fromstring(musicxml)
    for title in root.iterfind("work/work-title"):
        if title.text and len(title.text) > _TITLE_CHARACTERS:
            title.text = title.text[: _TITLE_CHARACTERS - 1] + "…"
    for index, measure in enumerate(root.iter("measure")):
        measure.set("id", f"bar{index}")
    return root


def _lines(page: str) -> list[list[int]]:
    """The indices of the bars in each system."""
    systems = ElementTree.fromstring(page).iterfind(".//*[@class='system']")
    return [
        [int(bar.attrib["id"][3:]) for bar in system.iterfind("*[@class='measure']")] for system in systems
    ]


def _even_out(lines: list[list[int]], root: ElementTree.Element) -> bool:
    """Whether the last line is short. If so, it marks breaks that share out the bars of the last few."""
    lines = lines[-_SHARING_LINES:]
    bars = [bar for line in lines for bar in line]
    if len(lines) < 2 or len(lines[-1]) >= _FULL_ENOUGH * len(lines[-2]):
        return False
    measures, sizes = list(root.iter("measure")), [len(line) for line in lines]
    # No line gets more bars than it had, but the last, so that each still fits.
    while sizes[-1] + 1 < max(sizes[:-1]):
        sizes[max(range(len(sizes) - 1), key=lambda line: (sizes[line], line))] -= 1
        sizes[-1] += 1
    for first in accumulate(sizes[:-1]):
        measures[bars[first]].insert(0, ElementTree.Element("print", {"new-system": "yes"}))
    return True


def _save_music_font(path: Path) -> None:
    """The note in a tempo mark is text. Verovio has it in a web font only, which Typst cannot read."""
    from fontTools.ttLib import woff2

    css = (files("verovio") / "data" / f"{_FONT}.css").read_text(encoding="utf-8")
    woff2.decompress(io.BytesIO(base64.b64decode(re.findall(r"base64,([^)]+)", css)[0])), str(path))
