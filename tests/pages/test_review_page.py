"""The review page in a real browser, judged by its pixels and by the sound that leaves it."""

import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect, sync_playwright

from notewright import Metre, Notes, Performance, Source
from notewright_plugins.lib.review.look import COLOURS
from notewright_plugins.writers.html import HtmlWriter

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Puts an analyser in front of the loudspeaker, and counts what is drawn.
PROBES = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    window.ear = new AnalyserNode(this.context, { fftSize: 4096, smoothingTimeConstant: 0 });
    connect.call(this, ear);
  }
  return connect.call(this, target);
};
window.heard = () => {
  if (!window.ear) return null;
  const levels = new Float32Array(ear.frequencyBinCount);
  ear.getFloatFrequencyData(levels);
  const loudest = Math.max(...levels);
  const hertz = (levels.indexOf(loudest) * ear.context.sampleRate) / ear.fftSize;
  return loudest < -70 ? null : Math.round(69 + 12 * Math.log2(hertz / 440));
};
window.fills = 0;
const fillRect = CanvasRenderingContext2D.prototype.fillRect;
CanvasRenderingContext2D.prototype.fillRect = function (...box) { fills++; fillRect.apply(this, box); };
"""
KEYBOARD, ABOVE, BELOW = 44, 22, 42

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a performance's page offline, and fails the test on any script error or request."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True), []
    path = tmp_path / "review.html"
    page.add_init_script(PROBES)
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda sent: sent.url.startswith(("data:", path.as_uri())) or faults.append(sent))

    def open_page(performance, **options):
        path.write_bytes(HtmlWriter(**options)(performance))
        page.goto(path.as_uri())
        settle(page)
        return page

    yield open_page
    page.close()
    assert not faults


def settle(page):
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def place(page, seconds, pitch, view=(0, 15)):
    """Where a time and a pitch lie on the screen, while the roll shows the seconds `view`."""
    box = page.locator("#roll").bounding_box()
    x = KEYBOARD + (seconds - view[0]) / (view[1] - view[0]) * (box["width"] - KEYBOARD)
    y = ABOVE + (108.5 - pitch) / 88 * (box["height"] - ABOVE - BELOW)
    return box["x"] + x, box["y"] + y


def colours(page, *points, view=(0, 15)):
    settle(page)
    screen = Image.open(BytesIO(page.screenshot())).convert("RGB")
    return [screen.getpixel(place(page, *point, view)) for point in points]


def like(name):
    return pytest.approx(ImageColor.getrgb(COLOURS[name]), abs=25)


def hear(page, pitch):
    for _ in range(200):
        if (heard := page.evaluate("heard()")) == pitch:
            break
        page.wait_for_timeout(25)
    assert heard == pitch


def test_notes_pedal_and_bars_lie_over_the_spectrogram(show, duet):
    page = show(duet)
    points = (2.2, 48), (5.2, 72), (10.2, 60), (12.2, 60), (3.2, 19.1), (6.2, 19.1)
    assert colours(page, *points) == list(map(like, ["left", "right", "doubtful", "roll", "pedal", "page"]))
    tone, after_it, next_tone = colours(page, (12.2, 81), (13.3, 81), (13.3, 88))
    assert after_it == like("roll")
    assert min(tone[2], next_tone[2]) > 150
    bar_line = colours(page, *((1.5 + offset, 30) for offset in (-0.01, 0, 0.01)))
    assert max(red for red, _, _ in bar_line) > 60

    page.get_by_label("Notes").uncheck()
    assert colours(page, (5.2, 72)) == [like("roll")]


def test_zooming_dragging_and_clicking(show, duet):
    page = show(duet)
    page.mouse.click(*place(page, 7.5, 40))
    expect(page.locator("#clock")).to_have_text("0:07.5")
    page.get_by_role("button", name="Zoom in").click()
    assert colours(page, (7.8, 72), (8.2, 72), view=(2.8125, 12.1875)) == [like("right"), like("roll")]

    page.mouse.move(*place(page, 12, 40))
    page.mouse.down()
    page.mouse.move(*place(page, 4, 40))
    page.mouse.up()
    assert colours(page, (10.2, 60), view=(7.8125, 17.1875)) == [like("doubtful")]
    expect(page.locator("#clock")).to_have_text("0:07.5")

    page.get_by_role("button", name="All").click()
    page.mouse.click(*place(page, 24.5, 84, view=(0, 30)))
    expect(page.locator("#clock")).to_have_text("0:24.5")
    expect(page.locator("#status")).to_have_text("C6 at 0:24.00 · velocity 80 · confidence 20%")


def test_doubtful_notes_are_visited_in_turn(show, duet):
    page = show(duet)
    for key, note in [("d", "C4 at 0:10"), ("d", "C6 at 0:24"), ("d", "C4"), ("Shift+D", "C6")]:
        page.keyboard.press(key)
        expect(page.locator("#status")).to_contain_text(note)
    expect(page.locator("#clock")).to_have_text("0:23.0")


def test_playback_switches_between_the_recording_and_the_transcription(show, duet):
    page = show(duet)
    page.mouse.click(*place(page, 4, 40))
    page.get_by_role("button", name="Play").click()
    hear(page, 81)
    page.get_by_text("Transcription", exact=True).click()
    hear(page, 72)
    page.keyboard.press("s")
    hear(page, 81)
    page.mouse.click(*place(page, 13.5, 40))
    hear(page, 88)
    page.keyboard.press(" ")
    hear(page, None)


def test_playback_crosses_segments_and_stops_at_the_end(show, record):
    page = show(Performance(source=Source("Seam", record([(0, 20, 69), (20, 21, 76)], 21))))
    page.keyboard.press("0")
    page.mouse.click(*place(page, 19.2, 40, view=(0, 21)))
    page.keyboard.press(" ")
    hear(page, 69)
    hear(page, 76)
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#clock")).to_have_text("0:21.0")


def test_bare_notes_are_played_and_their_name_stays_text(show):
    name = '</title></script><img src="x"> & "Träumerei" 夢'
    page = show(Performance(Notes.of([(0, 3, 64, 100)]), source=Source(name)))
    assert page.title() == page.locator("h1").text_content() == name
    assert page.get_by_role("radio").count() == 0
    page.keyboard.press(" ")
    hear(page, 64)


def test_a_page_without_its_recording_keeps_the_spectrogram(show, duet):
    page = show(replace(duet, metre=None, hands=None), recording=False)
    note, tone = colours(page, (2.2, 48), (12.2, 81))
    assert note == like("right")
    assert tone[2] > 150
    assert page.get_by_role("radio").count() == 0


def test_twenty_minutes_cost_no_more_to_draw_than_what_is_in_view(show):
    onsets, beats = np.arange(0, 1200, 0.05), np.arange(0, 1200, 0.5)
    notes = Notes.from_arrays(onsets, onsets + 0.2, 30 + np.arange(len(onsets)) * 7 % 60)
    page = show(Performance(notes, metre=Metre(beats, beats[::4])))
    page.evaluate("fills = 0")
    page.locator("#overview").click()
    expect(page.locator("#clock")).to_have_text("10:00.1")
    assert 300 < page.evaluate("fills") < 1000
    page.evaluate("fills = 0")
    page.keyboard.press(" ")
    expect(page.locator("#clock")).not_to_have_text("10:00.1")
    assert page.evaluate("fills") == 0
