"""Starts the server and the browser."""

import logging
import secrets
import socket
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread

import uvicorn

from notewright.errors import UsageError
from notewright_plugins.app.library import Library, projects_folder
from notewright_plugins.app.server import application

_LOOPBACK = "127.0.0.1"
_log = logging.getLogger(__name__)


def serve(files: Sequence[Path], port: int, browser: bool) -> None:
    """Returns after Ctrl-C."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise UsageError(
            f"--port {port}: is in use, or not allowed. Give another, or leave it out."
        ) from error
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    library = Library(projects_folder())
    library.resume()
    opened = [library.add_copy(path) for path in files]
    address = f"http://{_LOOPBACK}:{port}/?token={token}" + (f"#{opened[0]}" if len(opened) == 1 else "")
    print(address, flush=True)
    _log.info("Notewright is at that address until you press Ctrl-C. Projects are in %s.", library.folder)

    # Every user of the machine can read a browser's command line, so it gets a private file that leads on.
    with NamedTemporaryFile("w", prefix="notewright-", suffix=".html", delete=False) as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
    redirect = Path(file.name)
    if browser:
        Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
    else:
        redirect.unlink()
    Thread(target=library.warm_up, daemon=True).start()
    config = uvicorn.Config(
        application(library, port, token),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    finally:
        library.close()
        redirect.unlink(missing_ok=True)
