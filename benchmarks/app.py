"""Times the app in Chromium: a drop, each kind of edit, and the frame rate. See docs/performance.md."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
EDITS = {
    "pitch": "ArrowUp",
    "start": ".",
    "length": "Shift+ArrowRight",
    "hand": "h",
    "add": "n",
    "delete": "Delete",
    "pedal": "p",
    "downbeat": "b",
    "halve": "q",
    "undo": "Control+z",
    "time": ("#time", "5/4"),
    "compound time": ("#time", "9/8"),
    "key": ("#key", "C♯ major (7♯)"),
    "sensitivity": ("#sensitivity", "0.8"),
}
PLACES = (0.1, 0.3, 0.5, 0.7, 0.9)
# Milliseconds from the next input to the roll's next drawing, and to the cursor's new line on screen.
WATCH = """() => {
  const cursor = document.getElementById("score-cursor").getBoundingClientRect();
  const lines = [...document.querySelectorAll(".line")];
  const line = lines.find((one) => one.getBoundingClientRect().bottom > cursor.top + 20);
  const before = line.dataset.revision;
  const { clearRect } = CanvasRenderingContext2D.prototype;
  let began, roll;
  for (const type of ["keydown", "input"]) addEventListener(type, () => began ??= performance.now(), true);
  CanvasRenderingContext2D.prototype.clearRect = function (...box) {
    if (began && this.canvas.id === "overview") roll ??= performance.now() - began;
    clearRect.apply(this, box);
  };
  window.watched = new Promise((resolve) => {
    const look = () => {
      const shown = line.dataset.revision !== before;
      if (!shown && !(performance.now() - began > 8000)) return requestAnimationFrame(look);
      CanvasRenderingContext2D.prototype.clearRect = clearRect;
      requestAnimationFrame(() => resolve([roll, shown ? performance.now() - began : NaN]));
    };
    look();
  });
}"""
# The milliseconds between frames for six seconds, in which `target` is scrolled by so many pixels a frame.
FRAMES = """async ([target, pixels]) => {
  const times = [];
  while (!(times.at(-1) - times[0] > 6000)) {
    times.push(await new Promise(requestAnimationFrame));
    const element = document.getElementById(target);
    const wheel = new WheelEvent("wheel", { deltaX: pixels, clientX: 400, clientY: 600 });
    if (target === "roll") element.dispatchEvent(wheel);
    else element?.scrollBy(0, pixels);
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def go_to(page: Page, share: float) -> None:
    """Selects a note that far into the piece, and waits until the exact score is shown."""
    box = page.locator("#overview").bounding_box()
    page.mouse.click(box["x"] + share * box["width"], box["y"] + 5)
    page.keyboard.press("e")
    page.wait_for_timeout(2500)


def time_edit(page: Page, how: str | tuple[str, str]) -> list[float]:
    if how == "Control+z":
        page.keyboard.press("ArrowUp")
        page.wait_for_timeout(600)
    page.evaluate(WATCH)
    if isinstance(how, str):
        page.keyboard.press(how)
    elif how[0] == "#sensitivity":
        page.locator(how[0]).fill(how[1], force=True)
    else:
        page.locator(how[0]).select_option(how[1], force=True)
    times = page.evaluate("watched")
    page.evaluate("document.activeElement.blur()")
    if how != "Control+z":
        page.keyboard.press("Control+z")
    page.wait_for_timeout(500)
    return times


def measure(page: Page, address: str, path: Path, edits: list[str]) -> None:
    drops = []
    for _ in range(3):
        page.goto(address)
        page.wait_for_timeout(2000)
        began = time.perf_counter()
        page.set_input_files("#picker", path)
        page.wait_for_function("() => document.querySelector('.line svg')", timeout=120_000)
        drops.append(time.perf_counter() - began)
    print(f"\n{path.name}: {page.locator('#facts').text_content()}")
    print("drop to score, s:", *(f"{seconds:.2f}" for seconds in drops))
    print(f"{'edit':14} roll, ms   score, ms (median and worst)")
    for name in edits:
        times = np.array([go_to(page, share) or time_edit(page, EDITS[name]) for share in PLACES], float)
        (roll, score), worst = np.nanmedian(times, axis=0), np.nanmax(times[:, 1])
        print(f"{name:14} {roll:8.0f} {score:8.0f} {worst:8.0f}", flush=True)
    for name, keys, scroll in (
        ("playback", ["Space"], ["none", 0]),
        ("half speed", ["s", *"<<<<<"], ["none", 0]),
        ("roll scroll", ["Space"], ["roll", 20]),
        ("score scroll", [], ["score-pane", 8]),
    ):
        if name == "playback":
            go_to(page, 0.4)
        for key in keys:
            page.keyboard.press(key)
        gaps = np.array(page.evaluate(FRAMES, scroll))
        print(f"{name:14} {1000 / gaps.mean():5.1f} frames a second, longest {gaps.max():.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--edits", nargs="*", choices=EDITS, default=list(EDITS))
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "notewright", "app", "--no-browser"]
        environment = os.environ | {"NOTEWRIGHT_PROJECTS": folder}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
                for path in arguments.recordings:
                    measure(
                        browser.new_page(viewport={"width": 1440, "height": 850}),
                        address,
                        path,
                        arguments.edits,
                    )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
