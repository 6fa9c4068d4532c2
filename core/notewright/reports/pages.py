"""Self-contained HTML from Jinja templates. Every value is escaped."""

from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def data_url(content: bytes, media_type: str = "image/png") -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def render(template: str, *packages: str, **values: Any) -> str:
    """Fills in a file from the `templates` folders of those packages, or else of the reports."""
    return _environment(packages or ("notewright.reports",)).get_template(template).render(values)


@cache
def _environment(packages: tuple[str, ...]) -> Environment:
    environment = Environment(
        loader=ChoiceLoader(list(map(PackageLoader, packages))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = data_url
    return environment
