"""Answers only the app's own page."""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src data:; img-src 'self' data:; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "This address is not Notewright's, or is out of date. Use the one that 'engine app' printed."


@dataclass(frozen=True)
class Guard:
    """Every path begins with the token. A cookie would be sent to every other server on loopback too."""

    app: ASGIApp
    port: int
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None for a request that may pass."""
        host, first = request.headers.get("host"), request.scope["path"].removeprefix("/").partition("/")[0]
        given = first or request.query_params.get("token", "")
        own_host = host in (f"127.0.0.1:{self.port}", f"localhost:{self.port}")
        own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
        if not (own_host and own_origin and compare_digest(given.encode(), self.token.encode())):
            return PlainTextResponse(_REFUSAL, 403)
        return None if first else RedirectResponse(f"/{self.token}/")
