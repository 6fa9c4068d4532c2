import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["NOTEWRIGHT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def probes():
    return Path(__file__).with_name("probes.js").read_text()


@pytest.fixture(scope="session")
def hear():
    """Waits until that pitch is the loudest that leaves a page with the probes, or for None until silence."""

    def hear(page, pitch):
        for _ in range(400):
            if (heard := page.evaluate("heard()")) == pitch:
                break
            page.wait_for_timeout(15)
        assert heard == pitch

    return hear


@pytest.fixture(scope="session")
def place():
    """Where a time and a pitch, or a lane, lie on the screen while the roll shows those seconds and keys."""

    def place(page, seconds, pitch, view, keys, lane=20):
        box, keyboard, (low, high) = page.locator("#roll").bounding_box(), 46, keys
        x = keyboard + (seconds - view[0]) / (view[1] - view[0]) * (box["width"] - keyboard)
        lanes = {"bars": lane / 2, "beats": 1.5 * lane, "pedal": box["height"] - lane / 2}
        y = lanes.get(pitch) or 2 * lane + (high + 0.5 - pitch) / (high - low + 1) * (
            box["height"] - 3 * lane
        )
        return box["x"] + x, box["y"] + y

    return place
