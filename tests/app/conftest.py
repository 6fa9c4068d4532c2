import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from notewright import read
from notewright_plugins.app.sample import sample_recording


class Server:
    """`engine app` in a process of its own."""

    def __init__(self, folder, *arguments, **environment):
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, "-m", "notewright", "app", *map(str, arguments)],
            env=os.environ | {"NOTEWRIGHT_PROJECTS": str(folder)} | environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        parts = urlsplit(self.address)
        self.origin, self.token = f"http://{parts.netloc}", parts.query.removeprefix("token=")
        self.root = f"{self.origin}/{self.token}/"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def send(self, method, path, body=None, **headers):
        """The status and the content. `path` may be a whole address."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = Request(path if "://" in path else self.root + path, content, headers, method=method)
        try:
            response = build_opener(ProxyHandler({})).open(request)
        except HTTPError as error:
            response = error
        with response:
            is_json = response.headers["Content-Type"] == "application/json"
            return response.status, json.load(response) if is_json else response.read()

    def ask(self, method, path, body=None):
        status, content = self.send(method, path, body)
        assert status == 200, content
        return content

    def upload(self, name, content):
        return self.ask("POST", f"projects?name={quote(name)}", content)["id"]

    def finished(self, id):
        """Its entry in the list, once its import has ended."""
        for _ in range(3000):
            [entry] = (entry for entry in self.ask("GET", "projects") if entry["id"] == id)
            if "share" not in entry or entry["error"]:
                return entry
            time.sleep(0.02)
        raise TimeoutError

    def add(self, name, content):
        return self.finished(self.upload(name, content))["id"]

    def edit(self, id, name, continued=False, **arguments):
        return self.ask(
            "POST", f"projects/{id}/edits", [{"name": name, "arguments": arguments, "continued": continued}]
        )

    def stored(self, id):
        return read(self.folder / id / "project.json")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data") / "projects", "--no-browser") as server:
        yield server


@pytest.fixture
def start(tmp_path):
    """Starts further servers, all on one folder."""
    with ExitStack() as stack:
        yield lambda *arguments, **environment: stack.enter_context(
            Server(tmp_path / "projects", *arguments, **environment)
        )


@pytest.fixture(scope="session")
def recording():
    """The sample waltz: 16 bars of 3/4 in G, of 1.56 s each from 0.5 s on."""
    return sample_recording()
