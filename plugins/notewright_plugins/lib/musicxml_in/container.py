"""A plain or compressed MusicXML file as a tree of elements."""

import zlib
from collections import defaultdict
from io import BytesIO
from pathlib import Path
from typing import IO, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from notewright.io.files import open_input
from notewright_plugins.lib.musicxml_in.values import ScoreError, check_limit

MOST_MEBIBYTES = 32
MOST_TAGS = 2_000_000

_INDEX = "META-INF/container.xml"


def open_score(path: Path) -> Element:
    """The root element. The content decides whether the file is compressed, whatever its suffix."""
    with open_input(path) as file:
        content = _read(file)
    root = _parse(_unzip(content) if content.startswith(b"PK") else content)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise ScoreError(
            f"is not a MusicXML score: its root is <{root.tag[:40]}>. Export the score as MusicXML."
        )
    return root


def measures_by_part(root: Element) -> dict[str, list[Element]]:
    """By each part's id, the elements that hold its music, one for each measure."""
    found: dict[str, list[Element]] = defaultdict(list)
    for part in root.iterfind("part"):
        if part.get("id", "") in found:
            raise ScoreError("has two parts with one id. Export it again.")
        found[part.get("id", "")] = part.findall("measure")
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            found[part.get("id", "")].append(part)
            part.attrib = measure.attrib
    if not any(found.values()):
        raise ScoreError("has no measures. Export it again.")
    return found


def _read(file: IO[bytes]) -> bytes:
    content = file.read((MOST_MEBIBYTES << 20) + 1)
    check_limit(len(content) / (1 << 20), MOST_MEBIBYTES, "MiB")
    return content


def _unzip(content: bytes) -> bytes:
    try:
        with ZipFile(BytesIO(content)) as archive:
            return _member(archive, _score_name(archive))
    except (BadZipFile, EOFError, RuntimeError, ValueError, OverflowError, zlib.error) as error:
        raise ScoreError(f"is a damaged or locked zip file ({error}). Copy or export it again.") from error


def _score_name(archive: ZipFile) -> str:
    """The one that the index names or, in an archive made by hand, the only one."""
    names = archive.namelist()
    if _INDEX in names:
        for entry in _parse(_member(archive, _INDEX)).iter("rootfile"):
            if (name := entry.get("full-path", "")) in names:
                return name
    scores = [
        name
        for name in names
        if name.lower().endswith((".xml", ".musicxml")) and not name.startswith(("META-INF/", "__MACOSX/"))
    ]
    if len(scores) != 1:
        raise ScoreError("is a zip file that does not hold one MusicXML score. Export the score as MusicXML.")
    return scores[0]


def _member(archive: ZipFile, name: str) -> bytes:
    # The other methods are no part of the format, and zipfile inflates them without a bound.
    if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ScoreError("is a zip file that is not compressed with DEFLATE. Export it again.")
    with archive.open(name) as file:
        return _read(file)


def _parse(content: bytes) -> Element:
    """Expat is called directly because ElementTree's parser cannot be told to refuse declarations."""
    check_limit(content.count(b"<"), MOST_TAGS, "XML tags")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ScoreError(f"is not valid XML ({error}). Export the score as MusicXML.") from error
    return builder.close()


def _refuse_declaration(*_: object) -> NoReturn:
    raise ScoreError("declares XML entities or attributes, which can expand without bound. Export it again.")
