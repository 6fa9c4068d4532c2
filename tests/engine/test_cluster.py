import ipaddress
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from notewright import InputError, UsageError
from notewright.batch.cluster import spread

# Without the first of these, Ray listens on the machine's network address, even if told to use loopback.
LOOPBACK_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
}
# Ray starts its API server even with no dashboard, and the server asks the clouds' metadata addresses where
# it is even with usage reporting off. Looking for a TPU asks them too.
RAY_HEAD = """
import sys
from unittest.mock import patch
import ray

with patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
    with patch("ray._private.node.Node.start_api_server"):
        ray.init("local", num_cpus=2, resources={"TPU": 0}, include_dashboard=False, log_to_driver=False)
        print(ray.get_runtime_context().gcs_address, flush=True)
        sys.stdin.read()
        ray.shutdown()
"""
# It has no `if __name__ == "__main__"`, as a user's script need not.
SLOW_SCRIPT = """
import os, pathlib, time
from notewright.batch.cluster import spread

def wait(_):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(600)

try:
    list(spread(wait, range(50), "local"))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(scope="module")
def ray_head():
    """A real Ray with two workers. Its sockets' paths must be short, and the folder is its home too."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        private = {"RAY_TMPDIR": folder, "HOME": folder, "RAY_AUTH_TOKEN": os.urandom(32).hex()}
        for name, value in (LOOPBACK_ENVIRONMENT | private).items():
            patch.setenv(name, value)
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", RAY_HEAD], **pipes) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield SimpleNamespace(address=address, process=psutil.Process(head.pid))
            head.communicate()


@pytest.fixture
def cluster(request, monkeypatch):
    """What to give as `--cluster`. Both kinds have two workers, and `local` has to do without Ray."""
    if request.param == "ray":
        return request.getfixturevalue("ray_head").address
    monkeypatch.setattr("notewright.batch.processes.cores", lambda: 2)
    monkeypatch.setitem(sys.modules, "ray", None)
    return request.param


on_both = pytest.mark.parametrize("cluster", ["local", "ray"], indirect=True)
on_local = pytest.mark.parametrize("cluster", ["local"], indirect=True)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("cluster", "threads"), [(None, 1), (None, 3), ("local", 1), ("ray", 1)], indirect=["cluster"]
)
def test_results_errors_and_warnings_are_the_same_everywhere(caplog, cluster, threads):
    def invert(number):
        if number < 0:
            logging.getLogger("notewright.test").warning("below %s", "zero")
            raise InputError("negative")
        return 1 / number

    results = dict(spread(invert, [4, -1, 0, 2], cluster, threads=threads))
    assert list(results) == [4, -1, 0, 2]
    assert (results[4], results[2]) == (0.25, 0.5)
    assert (type(results[-1]), str(results[-1])) == (InputError, "negative")
    assert "ZeroDivisionError" in str(results[0])
    assert "below zero" in caplog.messages


@on_both
def test_two_workers_share_the_work_and_a_killed_ones_item_is_done_again(cluster, tmp_path, capsys):
    def meet(name):
        if name == "unlucky" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        (tmp_path / f"{name}.here").touch()
        for _ in range(6000):
            if len(list(tmp_path.glob("*.here"))) == 2:
                return os.getpid()
            time.sleep(0.01)
        return None

    workers = dict(spread(meet, ["lucky", "unlucky"], cluster))
    assert (tmp_path / "died").exists()
    assert len({*workers.values(), os.getpid(), None}) == 4
    assert capsys.readouterr().out == ""


@on_both
def test_an_item_that_kills_four_workers_fails_alone(cluster, tmp_path, capsys):
    def double(number):
        with (tmp_path / str(number)).open("a") as tries:
            tries.write("x")
        return 2 * number or os._exit(1)

    results = dict(spread(double, [1, 0, 2, 3], cluster))
    assert "its worker died 4 times" in str(results.pop(0))
    assert results == {1: 2, 2: 4, 3: 6}
    assert [len((tmp_path / name).read_text()) for name in "0123"] == [4, 1, 1, 1]
    assert capsys.readouterr().out == ""


@on_local
def test_a_worker_may_print_read_and_warn(cluster, capfd, caplog):
    def chatter(number):
        print("chatter", flush=True)
        warnings.warn("take care", stacklevel=1)
        return number, sys.stdin.read()

    assert dict(spread(chatter, [1], cluster)) == {1: (1, "")}
    assert capfd.readouterr() == ("", "")
    assert "take care" in caplog.text


@on_local
def test_an_item_or_a_result_that_does_not_pickle_fails_alone(cluster):
    items = [threading.Lock(), "lock", "plain"]
    results = dict(spread(lambda item: threading.Lock() if item == "lock" else item, items, cluster))
    assert results.pop("plain") == "plain"
    assert ["cannot pickle" in str(error) for error in results.values()] == [True, True]


@on_local
def test_workers_are_reused_and_end_with_the_work(cluster):
    pids = {pid for _, pid in spread(lambda _: os.getpid(), range(9), cluster)}
    assert len(pids) == 2 and not any(map(psutil.pid_exists, pids))


@pytest.mark.parametrize(
    ("send", "number", "said"),
    [("killpg", "SIGINT", b"interrupted\n"), ("kill", "SIGINT", b"interrupted\n"), ("kill", "SIGKILL", b"")],
)
def test_no_worker_outlives_its_caller(tmp_path, send, number, said):
    (tmp_path / "script.py").write_text(SLOW_SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    caller = subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, start_new_session=True, **pipes)
    try:
        eventually(lambda: any(tmp_path.glob("*.pid")))
        pids = {child.pid for child in psutil.Process(caller.pid).children()}
        getattr(os, send)(caller.pid, getattr(signal, number))
        assert caller.communicate(timeout=60)[0] == said
        pids |= {int(path.stem) for path in tmp_path.glob("*.pid")}
        eventually(lambda: not any(map(is_running, pids)))
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(caller.pid, signal.SIGKILL)


def test_the_ray_of_these_tests_keeps_to_loopback_and_has_no_api_server(ray_head):
    ours = [one for one in ray_head.process.children(recursive=True) if is_running(one.pid)]
    sockets = [found for one in ours for found in one.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for found in sockets for end in (found.laddr, found.raddr) if end}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert not any("dashboard.py" in " ".join(one.cmdline()) for one in ours)


@on_both
def test_transcribing_on_a_cluster_gives_the_same_files(cluster, engine, recordings):
    (recordings / "bad.wav").write_text("not audio")
    here = engine("transcribe", "in", "-o", "here")
    there = engine("transcribe", "in", "-o", "there", "--cluster", cluster)
    assert (here.status, there.status, there.err.count("error:")) == (1, 1, 1)
    written = [[Path(line).read_bytes() for line in result.out.splitlines()] for result in (here, there)]
    assert len(written[0]) == 3 and written[0] == written[1]
    again = engine("transcribe", "in", "-o", "there", "--cluster", cluster)
    assert (again.out, again.err.count("skipped")) == ("", 3)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "loacl"):
            with pytest.raises(UsageError, match="Ray cannot be reached"):
                list(spread(str, [1], address))


def test_without_ray_the_error_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[cluster\]"'):
        list(spread(str, [1], "auto"))
