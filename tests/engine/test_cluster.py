import ipaddress
import logging
import os
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from notewright import InputError, UsageError
from notewright.batch.cluster import connected, spread


@pytest.fixture(scope="module")
def ray():
    """A real Ray with two workers. Its sockets' paths must be short, and the folder is its home too."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("HOME", folder)
        with connected("local", workers=2) as ray:
            yield ray


@pytest.mark.parametrize(("cluster", "threads"), [(None, 1), (None, 3), ("local", 1)])
def test_results_errors_and_warnings_are_the_same_everywhere(request, caplog, cluster, threads):
    def invert(number):
        if number < 0:
            logging.getLogger("notewright.test").warning("below %s", "zero")
            raise InputError("negative")
        return 1 / number

    if cluster:
        request.getfixturevalue("ray")
    results = dict(spread(invert, [4, -1, 0, 2], cluster, threads=threads))
    assert list(results) == [4, -1, 0, 2]
    assert (results[4], results[2]) == (0.25, 0.5)
    assert (type(results[-1]), str(results[-1])) == (InputError, "negative")
    assert "ZeroDivisionError" in str(results[0])
    assert "below zero" in caplog.messages


def test_two_workers_share_the_work_and_a_killed_ones_item_is_done_again(ray, tmp_path, capsys):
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

    workers = dict(spread(meet, ["lucky", "unlucky"], "local"))
    assert (tmp_path / "died").exists()
    assert len({*workers.values(), os.getpid(), None}) == 4
    assert capsys.readouterr().out == ""


def test_a_local_ray_keeps_to_loopback_and_has_no_api_server(ray):
    processes = psutil.Process().children(recursive=True)
    ours = [one for one in processes if one.status() != psutil.STATUS_ZOMBIE]
    sockets = [found for one in ours for found in one.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for found in sockets for end in (found.laddr, found.raddr) if end}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert not any("dashboard.py" in " ".join(one.cmdline()) for one in ours)


def test_transcribing_on_ray_gives_the_same_files(ray, engine, recordings):
    (recordings / "bad.wav").write_text("not audio")
    here = engine("transcribe", "in", "-o", "here")
    there = engine("transcribe", "in", "-o", "there", "--cluster", "local")
    assert (here.status, there.status, there.err.count("error:")) == (1, 1, 1)
    written = [[Path(line).read_bytes() for line in result.out.splitlines()] for result in (here, there)]
    assert len(written[0]) == 3 and written[0] == written[1]
    again = engine("transcribe", "in", "-o", "there", "--cluster", "local")
    assert (again.out, again.err.count("skipped")) == ("", 3)


def test_an_address_where_nothing_listens_is_refused(monkeypatch):
    import ray

    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "loacl"):
            with pytest.raises(UsageError, match="Ray cannot be reached"):
                list(spread(str, [1], address))


def test_without_ray_the_error_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[cluster\]"'):
        list(spread(str, [1], "local"))
