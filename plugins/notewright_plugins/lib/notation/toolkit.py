"""Verovio, set up in the house style."""

import locale
import sys
from importlib.resources import files
from typing import Any
from xml.etree import ElementTree

from notewright.errors import OutputError

STAFF_UNITS = 72
"""The height of a staff, in the units of Verovio's pages."""
_FONT = "Leipzig"


def new_toolkit(**options: Any) -> Any:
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
    style = {
        "inputFrom": "musicxml",
        "font": _FONT,
        "footer": "none",
        "minLastJustification": 0.5,
        "spacingSystem": 6,
        "spacingLinear": 0.3,
        "spacingNonLinear": 0.55,
        "svgViewBox": True,
        "svgFormatRaw": True,
        "xmlIdSeed": 1,
    }
    toolkit.setOptions(style | options)
    return toolkit


def load(toolkit: Any, root: ElementTree.Element) -> None:
    if not toolkit.loadData(ElementTree.tostring(root, encoding="unicode")):
        raise OutputError(
            "Verovio cannot engrave this score. Write MusicXML, and open that in a score editor."
        )


def music_font_css() -> str:
    """The note in a tempo mark is text, in this web font."""
    return (files("verovio") / "data" / f"{_FONT}.css").read_text(encoding="utf-8")
