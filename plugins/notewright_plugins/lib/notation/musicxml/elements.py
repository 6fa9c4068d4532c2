"""Short ways to make XML elements."""

from functools import lru_cache
from xml.etree.ElementTree import Element


def node(tag: str, *children: Element, **attributes: str) -> Element:
    """An underscore in an attribute's name stands for a hyphen."""
    element = Element(tag, {name.replace("_", "-"): value for name, value in attributes.items()})
    element.extend(children)
    return element


@lru_cache(maxsize=4096)
def leaf(tag: str, text: object = None, **attributes: str) -> Element:
    """One that is shared by all its uses, and so is never changed."""
    element = node(tag, **attributes)
    element.text = None if text is None else str(text)
    return element
