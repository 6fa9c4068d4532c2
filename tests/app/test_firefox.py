"""Playback in Firefox, which plays only where it has a sound server."""

import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
import soundfile
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(
    not (FIREFOX and shutil.which("pulseaudio")), reason="needs firefox and pulseaudio"
)


@pytest.fixture
def firefox(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name, value in {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{home}/sound"}.items():
        monkeypatch.setenv(name, str(value))
    modules = [
        "-L",
        "module-null-sink",
        "-L",
        f"module-native-protocol-unix socket={home}/sound auth-anonymous=1",
    ]
    with subprocess.Popen(["pulseaudio", "-n", "--exit-idle-time=-1", *modules]) as sound:
        try:
            driver = Marionette(bin=FIREFOX, headless=True, port=0, gecko_log=str(home / "gecko.log"))
            driver.start_session()
            yield driver
            driver.cleanup()
        finally:
            sound.terminate()


def test_the_recording_slowed_and_the_transcription_are_heard(firefox, server, probes):
    soundfile.write(
        file := BytesIO(), 0.2 * np.sin(2 * np.pi * 880 * np.arange(480_000) / 16_000), 16_000, format="flac"
    )
    id = server.add("tone.flac", file.getvalue())
    server.edit(id, "delete_notes", ids=server.stored(id).notes.id.tolist())
    for second in range(20):
        server.edit(id, "add_note", onset=second, release=second + 1, pitch=72, velocity=110)
    firefox.set_window_rect(width=1400, height=900)
    firefox.navigate(f"{server.address}#{id}")

    def until(condition):
        Wait(firefox, 20, 0.03).until(
            lambda _: firefox.execute_script(f"return {condition}", sandbox=None), message=condition
        )

    def click(command):
        firefox.find_element(By.CSS_SELECTOR, f"[data-command={command}]").click()

    until("document.querySelector('.line .note') !== null")
    firefox.execute_script(probes, sandbox=None)
    for command in ("play", *["slower"] * 5):
        click(command)
    until("heard() === 81 && document.getElementById('clock').textContent >= '0:01'")
    click("transcription")
    until("heard() === 72")
    click("play")
    until("heard() === null")
