"""The review page: the app's roll and player, with their data, in one file."""

import re
from importlib.resources import files
from pathlib import PurePath

from notewright.performance import Performance
from notewright.reports.pages import data_url, render
from notewright_plugins.lib.review import look
from notewright_plugins.lib.review.piece import media_index, piece_data

_TYPES = {".jpg": "image/jpeg", ".mp3": "audio/mpeg"}


def review_page(performance: Performance, doubtful_below: float, *, sound: bool) -> str:
    def embed(name: str, content: bytes) -> str:
        return data_url(content, _TYPES[PurePath(name).suffix])

    media = media_index(performance.source, ".mp3" if sound else None, embed)
    piece = piece_data(performance, media, doubtful_below)
    static = {file.name: file.read_text("utf-8") for file in (files(__package__) / "static").iterdir()}
    # A module in a data URL has no neighbours, so each goes by its bare name in an import map.
    modules = {
        name: data_url(re.sub(r'(?<=from ")\./', "", text).encode(), "text/javascript")
        for name, text in sorted(static.items())
        if name.endswith(".js")
    }
    return render(
        "review.html",
        __package__,
        title=look.title(performance),
        facts=look.describe(performance, piece["duration"]),
        themes=look.THEMES,
        style=static["viewer.css"],
        modules={"imports": modules},
        piece=piece,
    )
