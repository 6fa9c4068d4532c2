"""MusicXML drawn by Verovio, as SVG or, with Typst to bind the pages, as PDF."""

import base64
import io
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, TypeAlias
from xml.etree import ElementTree

from annotated_types import Interval

from notewright_plugins.lib.notation.musicxml.elements import leaf, node
from notewright_plugins.lib.notation.toolkit import STAFF_UNITS, load, music_font_css, new_toolkit

Paper: TypeAlias = Literal["a4", "letter"]
StaffSize: TypeAlias = Annotated[float, Interval(ge=4, le=12)]
STAFF_MM = 6.8
"""As in printed piano music."""

_PAPER_MM = {"a4": (210, 297), "letter": (216, 279)}
_MARGIN_MM = 14
_TITLE_CHARACTERS, _TITLE_MM = 64, 5.7
_TITLE_SIZE = re.compile(r'(class="pgHead"><text[^>]*><tspan[^>]*"middle"><tspan[^>]*><tspan font-size=")\d+')
_SHARING_LINES, _FULL_ENOUGH = 4, 0.7
_SVG = "http://www.w3.org/2000/svg"


def engrave_svg(musicxml: bytes, staff_mm: float) -> bytes:
    """One picture with all the systems below one another."""
    whole = ElementTree.Element(f"{{{_SVG}}}svg")
    ElementTree.SubElement(whole, f"{{{_SVG}}}rect", width="100%", height="100%", fill="white")
    glyphs = ElementTree.SubElement(whole, f"{{{_SVG}}}defs")
    shared: dict[str | None, ElementTree.Element] = {}
    width = height = 0.0
    for drawing in _pages(musicxml, "a4", staff_mm, adjustPageHeight=True):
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


def engrave_pdf(musicxml: bytes, paper: Paper, staff_mm: float) -> bytes:
    import typst

    width, height = _PAPER_MM[paper]
    source = ["#set document(date: none)", f"#set page(width: {width}mm, height: {height}mm, margin: 0mm)"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        _save_music_font(folder / "music.ttf")
        for number, page in enumerate(
            _pages(musicxml, paper, staff_mm, justifyVertically=True, smuflTextFont="none")
        ):
            page = page.replace('font-family="Times, serif"', 'font-family="Libertinus Serif"')
            (folder / f"{number}.svg").write_text(page, encoding="utf-8")
            folio = f"place(top + center, dy: {_MARGIN_MM / 2}mm)[{number + 1}]" if number else "none"
            source.append(f'#page(image("{number}.svg", width: 100%, height: 100%), foreground: {folio})')
        return typst.compile("\n".join(source).encode(), root=folder, font_paths=[folder], pdf_tags=False)  # type: ignore


def _pages(musicxml: bytes, paper: Paper, staff_mm: float, **options: Any) -> Iterator[str]:
    scale = STAFF_UNITS / staff_mm
    width, height = (round(mm * scale) for mm in _PAPER_MM[paper])
    margins = {f"pageMargin{side}": round(_MARGIN_MM * scale) for side in ("Top", "Bottom", "Left", "Right")}
    toolkit = new_toolkit(header="encoded", pageWidth=width, pageHeight=height, **margins, **options)
    root = _for_print(musicxml)
    load(toolkit, root)
    last_pages = range(max(toolkit.getPageCount() - 1, 1), toolkit.getPageCount() + 1)
    if _even_out([line for page in last_pages for line in _lines(toolkit.renderToSVG(page))], root):
        toolkit.setOptions({"breaks": "smart", "breaksSmartSb": 0})
        load(toolkit, root)
    for number in range(toolkit.getPageCount()):
        page = toolkit.renderToSVG(number + 1)
        # It ignores a credit's size, and draws in tenths of its units.
        yield page if number else _TITLE_SIZE.sub(rf"\g<1>{round(10 * _TITLE_MM * scale)}", page, count=1)


def _for_print(musicxml: bytes) -> ElementTree.Element:
    """With a title that fits: Verovio lets a long one run off both sides of the page."""
    root = ElementTree.fromstring(musicxml)
    # Verovio prints a composer only among the credits.
    for path, side, level in (
        ("work/work-title", "center", "top"),
        ("identification/creator", "right", "bottom"),
    ):
        if text := (root.findtext(path) or "").strip():
            text = text if len(text) <= _TITLE_CHARACTERS else text[: _TITLE_CHARACTERS - 1] + "…"
            root.append(node("credit", leaf("credit-words", text, justify=side, valign=level), page="1"))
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
    """Typst cannot read a web font."""
    from fontTools.ttLib import woff2

    woff2.decompress(
        io.BytesIO(base64.b64decode(re.findall(r"base64,([^)]+)", music_font_css())[0])), str(path)
    )
