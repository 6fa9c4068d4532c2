"""The review page in a real browser, judged by its pixels and by the sound that leaves it."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from notewright import Metre, Notes, Performance, Source
from notewright_plugins.lib.review.look import COLOURS
from notewright_plugins.writers.html import HtmlWriter

OPENING, DUET_KEYS = (0, 12), (46, 86)


@pytest.fixture
def show(browser, probes, tmp_path):
    """Opens a performance's page offline, and fails the test on any script error or request."""
    size, faults, path = {"width": 1200, "height": 800}, [], tmp_path / "review.html"
    page = browser.new_page(viewport=size, offline=True, color_scheme="dark")
    page.add_init_script(probes)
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


@pytest.fixture
def at(place):
    return lambda page, seconds, pitch, view=OPENING: place(page, seconds, pitch, view, DUET_KEYS)


@pytest.fixture
def colours(at):
    def colours(page, *points, view=OPENING):
        settle(page)
        screen = Image.open(BytesIO(page.screenshot())).convert("RGB")
        return [screen.getpixel(at(page, *point, view)) for point in points]

    return colours


def settle(page):
    page.evaluate("async () => { for (const _ of [1, 2, 3, 4]) await new Promise(requestAnimationFrame) }")


def like(name):
    return pytest.approx(ImageColor.getrgb(COLOURS[name]), abs=25)


def seconds(page):
    minutes, rest = page.locator("#clock").text_content().split(":")
    return 60 * int(minutes) + float(rest)


def test_notes_pedal_and_bars_lie_over_the_spectrogram(show, duet, colours):
    page = show(duet)
    points = (2.2, 48), (5.2, 72), (10.2, 60), (11.7, 60), (3.2, "pedal"), (6.2, "pedal")
    assert colours(page, *points) == list(map(like, ["left", "right", "doubtful", "roll", "pedal", "panel"]))
    assert colours(page, (11.7, 81))[0][2] > 150
    bar_line = colours(page, *((1.5 + offset, 55) for offset in (-0.01, 0, 0.01)))
    assert max(red for red, _, _ in bar_line) > 60

    page.get_by_label("Show the spectrogram alone").click()
    assert colours(page, (5.2, 72)) == [like("roll")]
    page.keyboard.press("0")
    tone, after_it = colours(page, (12.7, 81), (13.3, 81), view=(0, 30))
    assert (tone[2] > 150, after_it) == (True, like("roll"))


def test_zooming_dragging_and_clicking(show, duet, at, colours):
    page = show(duet)
    page.mouse.click(*at(page, 8, 55))
    expect(page.locator("#clock")).to_have_text("0:08.0")
    expect(page.locator("#place")).to_have_text("Bar 5 · beat 2")
    page.get_by_label("Zoom in").click()
    assert colours(page, (7.8, 72), (8.2, 72), view=(3, 10.5)) == [like("right"), like("roll")]

    page.mouse.move(*at(page, 11, 55))
    page.mouse.down()
    page.mouse.move(*at(page, 3, 55))
    page.mouse.up()
    assert colours(page, (10.2, 60), view=(8, 15.5)) == [like("doubtful")]
    expect(page.locator("#clock")).to_have_text("0:08.0")

    page.get_by_label("Show the whole piece").click()
    page.mouse.click(*at(page, 24.5, 84, view=(0, 30)))
    expect(page.locator("#status")).to_have_text("C6 at 0:24.00 · velocity 80 · confidence 20%")
    page.mouse.click(*at(page, 2, 48, view=(0, 30)))
    expect(page.locator("#status")).to_have_text("C3 at 0:01.00 · velocity 127")


def test_the_bar_number_shows_with_no_bar_line_in_view(show, duet, at):
    page = show(duet)
    page.evaluate(
        "written = []; void (CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text))"
    )
    page.mouse.click(*at(page, 8.2, 55))
    for _ in range(8):
        page.keyboard.press("+")
    settle(page)
    page.evaluate("written = []")
    page.keyboard.press("g")
    settle(page)
    assert page.evaluate("written")[0] == "5"


def test_two_fingers_zoom_and_one_picks_a_note(show, duet, at, colours):
    page = show(duet)
    fingers = page.context.new_cdp_session(page)

    def touch(kind, *times, pitch=55, view=OPENING):
        points = [
            dict(zip("xy", at(page, time, pitch, view), strict=True), id=id) for id, time in enumerate(times)
        ]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch("touchStart", 4, 6)
    touch("touchMove", 4, 8)
    touch("touchEnd")
    assert colours(page, (3.7, 72), (4.2, 72), (7.8, 72), view=(2, 8)) == list(
        map(like, ["roll", "right", "right"])
    )
    touch("touchStart", 5, pitch=72, view=(2, 8))
    touch("touchEnd")
    expect(page.locator("#status")).to_contain_text("C5 at 0:04.00")


def test_doubtful_notes_are_visited_in_turn_from_wherever_the_cursor_went(show, duet):
    page = show(duet)
    for key, note, count in [("d", "C4", 1), ("d", "C6", 2), ("d", "C4", 1), ("Shift+D", "C6", 2)]:
        page.keyboard.press(key)
        expect(page.locator("#status")).to_contain_text(note)
        expect(page.locator("#doubtful")).to_have_text(f"{count} of 2")
    expect(page.locator("#clock")).to_have_text("0:23.0")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("d")
    expect(page.locator("#status")).to_contain_text("C6")


def test_the_keys_work_after_tab_and_a_held_space_plays_on(show, duet):
    page = show(duet)
    for key in ("Tab", "Tab", "]", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#clock")).to_have_text("0:01.5")
    for _ in range(4):
        page.keyboard.down(" ")
    page.keyboard.up(" ")
    page.wait_for_function("() => document.getElementById('clock').textContent >= '0:02.0'")
    expect(page.locator("#doubtful")).to_have_text("2 doubtful")


def test_playback_switches_between_the_recording_and_the_transcription(show, duet, at, hear):
    page = show(duet)
    page.evaluate("navigator.audioSession = {}")
    page.mouse.click(*at(page, 4, 55))
    page.get_by_label("Play or pause").click()
    hear(page, 81)
    assert page.evaluate("navigator.audioSession.type") == "playback"
    page.get_by_role("button", name="Transcription", exact=True).click()
    hear(page, 72)
    page.keyboard.press("s")
    hear(page, 81)
    page.locator("#overview").click()
    hear(page, 88)
    page.keyboard.press(" ")
    hear(page, None)


def test_half_speed_keeps_the_pitch_and_the_level(show, duet, hear):
    page, levels = show(duet), []
    page.keyboard.press(" ")
    peak = "() => { const x = new Float32Array(256); ear.getFloatTimeDomainData(x); return Math.max(...x) }"
    for slower in (0, 5):
        for _ in range(slower):
            page.keyboard.press("<")
        page.wait_for_timeout(500)
        hear(page, 81)
        began = seconds(page), page.evaluate("ear.context.currentTime")
        levels.append([page.wait_for_timeout(30) or page.evaluate(peak) for _ in range(30)])
    speed = (seconds(page) - began[0]) / (page.evaluate("ear.context.currentTime") - began[1])
    assert speed == pytest.approx(0.5, abs=0.15)
    # Grains that were out of phase would cancel.
    assert np.quantile(levels[1], 0.2) == pytest.approx(np.median(levels[0]), rel=0.05)


def test_a_loop_one_hand_and_the_metronome(show, at, hear):
    notes = Notes.of([(0, 0.9, 60, 100), (0, 2, 76, 127), (1, 2, 64, 100), (2, 12, 86, 127), (11, 12, 48)])
    beats = np.arange(0, 12.1, 0.25)
    page = show(Performance(notes, metre=Metre(beats, beats[::4]), hands=np.array([1, 0, 1, 0, 1])))
    page.mouse.move(*at(page, 0.3, "bars"))
    page.mouse.down()
    page.mouse.move(*at(page, 1.5, "bars"))
    page.mouse.up()
    page.get_by_role("button", name="Left only").click()
    page.keyboard.press(" ")
    for pitch in (60, 64, 60):
        hear(page, pitch)
    page.keyboard.press("2")
    hear(page, 76)
    assert seconds(page) <= 2
    for key in "1l]]]]m":
        page.keyboard.press(key)
    for pitch in (93, 86):  # The clicks of a downbeat and of another beat.
        hear(page, pitch)


def test_playback_crosses_segments_and_stops_at_the_end(show, record, at, hear):
    page = show(Performance(source=Source("Seam", record([(0, 20, 69), (20, 21, 76)], 21))))
    page.keyboard.press("0")
    page.mouse.click(*at(page, 19.2, 55, view=(0, 21)))
    page.keyboard.press(" ")
    hear(page, 69)
    hear(page, 76)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#clock")).to_have_text("0:21.0")


def test_bare_notes_are_played_and_their_name_stays_text(show, hear):
    name = '</title></script><img src="x"> & "Träumerei" 夢'
    page = show(Performance(Notes.of([(0, 3, 64, 100)]), source=Source(name)))
    assert page.title() == page.locator("h1").text_content() == name
    expect(page.get_by_role("button", name="Recording")).to_be_disabled()
    page.keyboard.press(" ")
    hear(page, 64)


def test_a_page_without_its_recording_keeps_the_spectrogram(show, duet, colours):
    page = show(replace(duet, metre=None, hands=None), recording=False)
    note, tone = colours(page, (2.2, 48), (11.7, 81))
    assert note == like("right")
    assert tone[2] > 150
    expect(page.get_by_role("button", name="Recording")).to_be_disabled()


def test_twenty_minutes_cost_no_more_to_draw_than_what_is_in_view(show):
    onsets, beats = np.arange(0, 1200, 0.05), np.arange(0, 1200, 0.5)
    notes = Notes.from_arrays(onsets, onsets + 0.2, 30 + np.arange(len(onsets)) * 7 % 60)
    page = show(Performance(notes, metre=Metre(beats, beats[::4])))
    page.evaluate("fills = 0")
    page.locator("#overview").click()
    expect(page.locator("#clock")).to_have_text("10:00.1")
    assert 240 < page.evaluate("fills") < 1000
    page.evaluate("fills = 0")
    page.keyboard.press(" ")
    expect(page.locator("#clock")).not_to_have_text("10:00.1")
    assert page.evaluate("fills") == 0
