"""The routes. All answer with JSON or a file, and a failure with `{"error": message}`."""

import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Annotated, Any

from annotated_types import Interval, Len
from pydantic import FiniteFloat, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from notewright import NotewrightError, UsageError
from notewright.errors import unexpected
from notewright.io.files import staged, write_atomically
from notewright.reports.pages import render
from notewright_plugins.app import importing
from notewright_plugins.app.guard import Guard
from notewright_plugins.app.library import Library, NoSuchProject
from notewright_plugins.app.project import Edit, Project
from notewright_plugins.lib.notation.engraving import STAFF_MM
from notewright_plugins.lib.notation.toolkit import music_font_css
from notewright_plugins.lib.review import look

_PACKAGES = {"app": "notewright_plugins.app", "lib/review": "notewright_plugins.lib.review"}
_MOST_BODY_BYTES = 1 << 20
_log = logging.getLogger(__name__)


@dataclass
class _Lines:
    edges: Annotated[list[FiniteFloat], Len(2, 20)]
    width: Annotated[int, Interval(ge=500, le=20_000)]
    exact: bool = False


@dataclass
class _Export:
    format: str
    options: dict[str, Any] = field(default_factory=dict)


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, since a title may hold what UTF-8 cannot."""
        return json.dumps(content, separators=(",", ":")).encode()


def application(library: Library, port: int, token: str) -> Starlette:
    routes = [
        _route("GET", "/", _page),
        _route("GET", "/music.css", _music_font),
        _route("GET", "/projects", _listing),
        _route("POST", "/projects", _upload),
        _route("POST", "/sample", _sample),
        _route("GET", "/projects/{id}", _view),
        _route("DELETE", "/projects/{id}", _delete),
        _route("POST", "/projects/{id}/edits", _edits),
        _route("POST", "/projects/{id}/lines", _lines),
        _route("POST", "/projects/{id}/export", _export),
        _route("GET", "/projects/{id}/media/{number:int}.{suffix}", _media),
        # The paths are those of the source, so that the modules' relative imports hold.
        *(Mount(f"/{path}/static", _Static(packages=[(name, "static")])) for path, name in _PACKAGES.items()),
    ]
    app = Starlette(routes=[Mount(f"/{token}", routes=routes)], middleware=[Middleware(Guard, port, token)])
    app.state.library = library
    return app


class _Static(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        """Windows's registry often calls JavaScript plain text, which browsers then refuse to run."""
        response = super().file_response(full_path, *arguments, **options)
        if str(full_path).endswith(".js"):
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _route(method: str, path: str, handler: Callable[[Library, Request], Awaitable[Any]]) -> Route:
    async def answer(request: Request) -> Response:
        library: Library = request.app.state.library
        try:
            result = await handler(library, request)
        except NotewrightError as error:
            return _Json({"error": library.plain(error)}, 404 if isinstance(error, NoSuchProject) else 400)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            _log.debug("The error's traceback:", exc_info=error)
            return _Json({"error": library.plain(unexpected(error, "That "))}, 500)
        return result if isinstance(result, Response) else _Json(result)

    return Route(path, answer, methods=[method])


async def _body[Body](request: Request, kind: type[Body]) -> Body:
    content = bytearray()
    async for block in request.stream():
        content += block
        if len(content) > _MOST_BODY_BYTES:
            raise UsageError("The request is too large.")
    try:
        return TypeAdapter(kind).validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"The request is wrong: {' '.join(map(str, first['loc']))}: {first['msg']}."
        ) from error


def _project(library: Library, request: Request) -> Project:
    return library.project(request.path_params["id"])


async def _page(library: Library, request: Request) -> Response:
    page = render(
        "app.html",
        *_PACKAGES.values(),
        themes=look.THEMES,
        writers=library.registry.components("writer"),
        staff_mm=STAFF_MM,
        gibibytes=importing.MOST_GIBIBYTES,
        minutes=importing.LONGEST_MINUTES,
    )
    return HTMLResponse(page)


async def _music_font(library: Library, request: Request) -> Response:
    return Response(music_font_css() if find_spec("verovio") else "", media_type="text/css")


async def _listing(library: Library, request: Request) -> Any:
    return await run_in_threadpool(library.listing)


async def _upload(library: Library, request: Request) -> Any:
    """The body is the file."""
    name = request.query_params.get("name", "")
    importing.check_size(name, int(request.headers.get("content-length", 0)))
    path = library.reserve(name)
    try:
        with staged(path) as draft, draft.open("wb") as file:
            async for block in request.stream():
                importing.check_size(name, file.tell() + len(block))
                file.write(block)
    except BaseException:
        library.delete(path.parent.parent.name)
        raise
    return {"id": library.start(path)}


async def _sample(library: Library, request: Request) -> Any:
    from notewright_plugins.app.sample import NAME, sample_recording

    content = await run_in_threadpool(sample_recording)
    write_atomically(path := library.reserve(NAME), content)
    return {"id": library.start(path)}


async def _view(library: Library, request: Request) -> Any:
    return await run_in_threadpool(_project(library, request).view)


async def _delete(library: Library, request: Request) -> Any:
    await run_in_threadpool(library.delete, request.path_params["id"])


async def _edits(library: Library, request: Request) -> Any:
    return await run_in_threadpool(_project(library, request).apply, await _body(request, list[Edit]))


async def _lines(library: Library, request: Request) -> Any:
    asked = await _body(request, _Lines)
    return await run_in_threadpool(
        _project(library, request).lines, sorted(asked.edges), asked.width, asked.exact
    )


async def _export(library: Library, request: Request) -> Response:
    asked = await _body(request, _Export)
    suffix, content = await run_in_threadpool(_project(library, request).export, asked.format, asked.options)
    return Response(content, media_type="application/octet-stream", headers={"X-Suffix": suffix})


async def _media(library: Library, request: Request) -> Response:
    path = _project(library, request).media.folder / "{number}.{suffix}".format(**request.path_params)
    if not request.path_params["suffix"].isalnum() or not path.is_file():
        raise NoSuchProject("That part of the recording is not there.")
    return FileResponse(path)
