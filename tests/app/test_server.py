"""The server, through HTTP."""

import json
import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
import soundfile

from notewright import Notes, Performance, Registry, analyse
from notewright.cli import main


@pytest.fixture
def waltz(server, recording):
    return server.add("Waltz.flac", recording)


def silence(seconds, rate=4000):
    soundfile.write(file := BytesIO(), np.zeros(seconds * rate, np.int16), rate, format="flac")
    return file.getvalue()


def test_only_its_own_page_is_answered(server, waltz):
    port = urlsplit(server.origin).port
    assert server.origin == f"http://127.0.0.1:{port}"
    assert server.send("GET", server.address)[0] == 200
    for path in (
        "/",
        "/?token=wrong",
        "/?token=%C3%A9",
        "/projects",
        f"/{server.token[:-1]}/projects",
        "/app/static/main.js",
    ):
        assert server.send("GET", server.origin + path)[0] == 403
    for headers in ({"Host": f"example.org:{port}"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert server.send("DELETE", f"projects/{waltz}", **headers)[0] == 403
    assert server.send("GET", f"projects/{waltz}", Origin=server.origin)[0] == 200
    assert (
        server.send("GET", "projects/%2e%2e")[0]
        == server.send("GET", "app/static/%2e%2e/server.py")[0]
        == 404
    )
    assert sys.platform == "win32" or server.folder.stat().st_mode & 0o077 == 0


def test_a_project_is_its_json_and_its_recording(server, waltz, recording):
    stored = server.stored(waltz)
    assert (stored.source.title, stored.source.audio.read_bytes()) == ("Waltz", recording)
    view = server.ask("GET", f"projects/{waltz}")
    assert [bar["start"] for bar in view["bars"]] == pytest.approx(0.5 + 1.56 * np.arange(16), abs=0.08)
    assert {(bar["signature"], bar["fifths"]) for bar in view["bars"]} == {("3/4", 1)}
    sound, rate = soundfile.read(BytesIO(server.ask("GET", view["media"]["segments"][0]["url"])))
    assert len(sound) / rate == pytest.approx(20.4)
    server.ask("DELETE", f"projects/{waltz}")
    assert (server.send("GET", f"projects/{waltz}")[0], (server.folder / waltz).exists()) == (404, False)


@pytest.mark.parametrize(
    "name", ["../../up.flac", "C:\\a\\.history", "", "é" * 300 + ".flac", 'a"<b>\n.flac']
)
def test_any_name_stays_inside_its_project(server, name):
    id = server.add(name, silence(1))
    assert server.stored(id).source.audio.parent == server.folder / id
    assert server.stored(id).source.audio.read_bytes() == silence(1)
    assert [path.name for path in server.folder.parent.iterdir()] == ["projects"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp3", b"text" * 99, "a.mp3: it is not audio"),
        ("a.mid", b"", "a.mid: "),
        ("a.json", b"[1,", "a.json: is not valid JSON"),
        ("a.flac", silence(91 * 60), "a.flac: is longer than the app's 90 minutes"),
    ],
    ids=["audio", "midi", "json", "long"],
)
def test_a_bad_file_is_named_and_leaves_nothing(server, name, content, cause):
    entry = server.finished(server.upload(name, content))
    assert entry["error"].startswith(cause)
    assert not (server.folder / entry["id"]).exists()


def test_an_oversized_file_is_refused_before_it_is_sent(server):
    status, answer = server.send("POST", "projects?name=a.mov", b"x", **{"Content-Length": str(5 << 30)})
    assert (status, answer["error"][:42]) == (400, "a.mov: is larger than the limit of 4 GiB. ")


def test_a_cancelled_import_leaves_nothing_and_the_next_goes_on(server):
    id = server.upload("long.flac", silence(80 * 60))
    server.ask("DELETE", f"projects/{id}")
    assert "facts" in server.finished(server.upload("short.flac", silence(1)))
    assert not (server.folder / id).exists()
    assert id not in [entry["id"] for entry in server.ask("GET", "projects")]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"name": "__import__"}, "There is no edit"),
        ({"name": "move_notes", "arguments": {"ids": "all"}}, "move_notes: ids: "),
        ({"name": "move_notes", "arguments": {"ids": [0], "semitones": 10**30}}, "The pitch would be"),
        ({"name": "state_downbeat", "arguments": {"time": 1e9}}, "The time in seconds would be"),
        ({"name": "cut", "arguments": {"end": 5}, "start": 2}, "A cut has just moved the music"),
    ],
)
def test_a_wrong_edit_changes_nothing_and_does_not_cost_the_next(server, edit, cause):
    id = server.add("a.json", json.dumps({"notes": [{"onset": 0, "release": 1, "pitch": 60}]}).encode())
    view = server.ask(
        "POST", f"projects/{id}/edits", [edit, {"name": "set_swing", "arguments": {"swing": True}}]
    )
    assert ([message[: len(cause)] for message in view["refused"]], view["swing"]) == ([cause], True)
    assert server.edit(id, "undo")["undo"] is None
    assert server.send("POST", f"projects/{id}/edits", [{}])[0] == 400


def test_undo_and_redo_go_through_every_state_of_the_file(server, waltz):
    path = server.folder / waltz / "project.json"
    states = [path.read_bytes()]
    for name, arguments in [
        ("delete_notes", {"ids": [3]}),
        ("set_pickup", {"beats": 1}),
        ("cut", {"start": 5}),
        ("set_heading", {"title": "W"}),
    ]:
        server.edit(waltz, name, **arguments)
        states.append(path.read_bytes())
    server.edit(waltz, "set_heading", continued=True, title="Wa")
    states[-1] = path.read_bytes()
    for name, expected in (("undo", [*states[-2::-1], states[0]]), ("redo", [*states[1:], states[-1]])):
        assert [server.edit(waltz, name) and path.read_bytes() for _ in expected] == expected
    server.edit(waltz, "undo")
    assert server.edit(waltz, "set_swing", swing=True)["redo"] is None


def test_two_servers_and_a_hand_edit_lose_nothing_and_neither_does_a_kill(start, recording):
    one, other = start("--no-browser"), start("--no-browser")
    id = one.add("a.flac", recording)
    count = len(one.stored(id).notes)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda note: (one, other)[note % 2].edit(id, "delete_notes", ids=[note]), range(8)))
    path = one.folder / id / "project.json"
    path.write_text(path.read_text().replace('"title": "a"', '"title": "By hand"'))
    assert len(other.edit(id, "delete_notes", ids=[8])["notes"]["id"]) == count - 9
    unfinished = one.upload("long.flac", silence(120))
    for server in (one, other):
        server.process.kill()
        server.process.wait()
    again = start("--no-browser")
    assert again.finished(unfinished)["title"] == "long"
    assert [again.edit(id, "undo")["title"] for _ in range(2)] == ["By hand", "a"]
    assert len(again.stored(id).notes) == count - 8


@pytest.mark.parametrize("format", Registry().components("writer"))
def test_an_export_is_what_the_command_line_makes_of_the_json(server, waltz, format, tmp_path):
    server.edit(waltz, "set_heading", title="Valse", composer="Anon.")
    server.edit(waltz, "set_hand", ids=[0], hand=0)
    options = {"transpose": -2} | ({"paper": "letter", "staff_mm": 8} if format == "pdf" else {})
    settings = [word for name, value in options.items() for word in ("--set", f"{name}={value}")]
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "convert",
                str(server.folder / waltz / "project.json"),
                "-o",
                str(tmp_path / f"a.{format}"),
                *settings,
            ]
        )
    exported = server.ask("POST", f"projects/{waltz}/export", {"format": format, "options": options})
    assert exported == (tmp_path / f"a.{format}").read_bytes()


def test_each_line_has_its_own_notes_as_a_draft_too(server, tmp_path):
    onsets = np.arange(2400) / 4
    scale = Notes.from_arrays(onsets, onsets + 0.24, np.resize([60, 62, 64, 65, 67, 65, 64, 62], 2400))
    id = server.add(
        "a.json", analyse(Performance(scale)).save(tmp_path / "a.json", meter="4/4", tempo=120).read_bytes()
    )
    for exact in (False, True):
        answer = server.ask(
            "POST", f"projects/{id}/lines", {"edges": [300, 304, 310], "width": 2000, "exact": exact}
        )
        ids = [sorted(map(int, re.findall(r'id="n(\d+)-', line["svg"]))) for line in answer["lines"]]
        assert (answer["draft"], ids) == (not exact, [list(range(1200, 1216)), list(range(1216, 1240))])
        assert ">153<" in answer["lines"][1]["svg"]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal, and runs a shell script")
def test_a_named_file_is_opened_in_a_browser_that_is_not_given_the_token(start, recording, tmp_path):
    (tmp_path / "take.flac").write_bytes(recording)
    (tmp_path / "take.json").write_text('{"notes": [], "recording": "take.flac"}')
    (script := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > "{tmp_path}/0" && mv "{tmp_path}/0" "{tmp_path}/asked"'
    )
    script.chmod(0o700)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = start(tmp_path / "take.json", "--port", port, BROWSER=str(script))
    id = server.finished(urlsplit(server.address).fragment)["id"]
    assert (server.origin, server.stored(id).source.audio.read_bytes()) == (
        f"http://127.0.0.1:{port}",
        recording,
    )
    for _ in range(100):
        time.sleep(0.05 * (not (tmp_path / "asked").exists()))
    asked = (tmp_path / "asked").read_text().strip()
    redirect = Path(url2pathname(urlsplit(asked).path))
    assert server.token not in asked
    assert (server.address in redirect.read_text(), redirect.stat().st_mode & 0o077) == (True, 0)
    with pytest.raises(SystemExit, match="2"):
        main(["app", "--port", str(port)])
    server.process.send_signal(signal.SIGINT)
    assert (server.process.wait(20), redirect.exists()) == (0, False)
