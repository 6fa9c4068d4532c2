"""Users' paths through the app in Chromium, judged by the page and by the project's file."""

import json
import re
from base64 import b64encode

import numpy as np
import pytest
from playwright.sync_api import expect

from notewright import Key, Metre, Notes, Performance
from notewright.performance import Spare

OPENING, KEYS = (0, 12), (46, 86)


@pytest.fixture
def visit(browser, server, probes):
    """Opens the app, and fails the test on any script error or any request to another server."""
    contexts, faults = [], []

    def visit(id="", beside=None, at=server, **options):
        if not beside:
            contexts.append(browser.new_context(viewport={"width": 1300, "height": 900}, **options))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.add_init_script(probes)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or faults.append(said))
        page.on("request", lambda sent: sent.url.startswith((at.origin, "data:")) or faults.append(sent))
        page.goto(f"{at.address}#{id}")
        page.wait_for_selector(".line svg" if id else "#home")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="module")
def tune(tmp_path_factory):
    """Eight bars of 4/4, 2 s each, with a bass and a tune. The tune's note at `n` s has the id `n`."""
    onsets, beats = np.arange(16.0), np.arange(33) / 2
    top = Notes.from_arrays(
        onsets, onsets + 0.98, np.resize([72, 78, 79, 84], 16), 80, np.where(onsets % 8 == 5, 0.7, 1)
    )
    bass = Notes.from_arrays(onsets[::2], onsets[::2] + 1.98, 48, 70, id=100 + np.arange(8))
    spare = Spare(Notes.of([(2.5, 3, 66, 40, 0.3)]), 0.65)
    piece = Performance(
        Notes.join([top, bass]), np.array([[6.1, 7.9]]), Metre(beats, beats[::4]), Key(1), spare=spare
    )
    return piece.save(tmp_path_factory.mktemp("tune") / "Tune.json").read_bytes()


@pytest.fixture
def id(server, tune):
    return server.add("Tune.json", tune)


@pytest.fixture
def saved(server, id):
    """The project's file, once the page has saved all its edits."""

    def saved(page):
        page.evaluate("() => new Promise(requestAnimationFrame)")
        expect(page.locator("#saved")).to_have_text("Saved")
        return server.stored(id)

    return saved


@pytest.fixture
def at(place):
    return lambda page, seconds, pitch, **options: place(page, seconds, pitch, OPENING, KEYS, **options)


def note(performance, id):
    return performance.notes[int(np.flatnonzero(performance.notes.id == id)[0])]


def head(page, id):
    return page.locator(f'.note[id^="n{id}-"]').first


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_from_the_sample_to_a_printed_score(visit, server, hear):
    page = visit()
    page.get_by_role("button", name="Try a sample").click()
    expect(page.locator(".measure")).to_have_count(16, timeout=60_000)
    page.get_by_label("Composer").first.fill("A. Nonymous")
    page.get_by_role("button", name="Export").click()
    page.get_by_label("MusicXML").check()
    expect(page.get_by_label("Paper")).to_be_hidden()
    page.get_by_label("Transpose").select_option("2 semitones up")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "A little waltz (+2).musicxml"
    score = download.value.path().read_text()
    assert ("A. Nonymous" in score, "<fifths>3</fifths>" in score) == (True, True)


def test_dropped_files_are_listed_renamed_and_deleted_and_their_names_stay_text(visit, start, tune):
    page, name = visit(at=start("--no-browser")), '<img src=x onerror="throw 1"> & 夢'
    titled = json.dumps(json.loads(tune) | {"title": name}).encode()
    files = page.evaluate_handle(
        """(files) => { const dropped = new DataTransfer();
        for (const [name, text] of files) dropped.items.add(new File([atob(text)], name));
        return dropped }""",
        [["a.json", b64encode(titled).decode()], ["notes.txt", "aGVsbG8="]],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#projects .error")).to_contain_text("notes.txt: ", timeout=20_000)
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator("#projects strong")).to_have_text([name], timeout=20_000)
    page.get_by_role("link", name=name).click()
    expect(page.locator("#title")).to_have_value(name)
    page.get_by_role("link", name="Projects").click()
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("Etude\n")
    expect(page.locator("#projects strong")).to_have_text(["Etude"])
    for answer, count in (("Cancel", 1), ("Delete", 0)):
        page.locator("#projects").get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.locator("#projects li")).to_have_count(count)


def test_a_cancel_at_once_leaves_no_project_and_a_silent_file_says_so(visit, start):
    server, held = start("--no-browser"), []
    page, silence = visit(at=server), {"name": "a.json", "mimeType": "text/plain", "buffer": b'{"notes": []}'}
    page.route("**/projects?*", lambda route: held.append(route), times=1)
    page.set_input_files("#picker", silence)
    page.get_by_role("button", name="Cancel").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    assert server.ask("GET", "projects") == []
    page.set_input_files("#picker", silence)
    expect(page.locator("#notice")).to_have_text("a.json: no piano notes were found in it.", timeout=20_000)


def test_the_microphone_makes_a_project(visit, server):
    page = visit()
    page.get_by_role("button", name="Record").click()
    expect(page.locator("#recorded")).to_have_text("0:02")
    page.get_by_role("button", name="Stop and transcribe").click()
    expect(page.locator("#title")).to_have_value(re.compile(r"Recording 20\d\d-"), timeout=30_000)
    assert server.ask("GET", f"projects/{page.url.partition('#')[2]}")["duration"] > 1.2


def test_the_score_and_the_roll_share_the_selection_and_the_cursor(visit, id, at, hear):
    page = visit(id)
    head(page, 3).locator(".notehead").click(force=True)
    expect(page.locator("#status")).to_have_text("C6 at 0:03.00 · velocity 80")
    expect(page.locator("#place")).to_have_text("Bar 2 · beat 3")
    hear(page, 84)
    page.mouse.click(*at(page, 5.3, 78))
    expect(page.locator(".note.selected")).to_have_id(re.compile("n5-"))
    expect(page.locator("#doubtful")).to_have_text("1 of 2")
    box, cursor = (
        head(page, 5).locator(".notehead").bounding_box(),
        page.locator("#score-cursor").bounding_box(),
    )
    assert box["x"] < cursor["x"] < box["x"] + box["width"]
    drag(page, at(page, 0.5, 82), at(page, 2.5, 70))
    expect(page.locator(".note.selected")).to_have_count(3)


def test_notes_and_pedal_by_mouse(visit, id, at, saved, hear):
    page = visit(id)
    page.mouse.dblclick(*at(page, 4.52, 65))
    hear(page, 65)
    drag(page, at(page, 1.3, 78), at(page, 1.8, 75))
    hear(page, 75)
    drag(page, at(page, 2.96, 79), at(page, 2.5, 79))
    drag(page, at(page, 7.88, "pedal"), at(page, 7.0, "pedal"))
    drag(page, at(page, 1, "pedal"), at(page, 2, "pedal"))
    stored = saved(page)
    assert stored.notes[stored.notes.pitch == 65][0][:2] == pytest.approx((4.5, 5))
    assert (note(stored, 1)[:3], note(stored, 2)[:3]) == (
        pytest.approx((1.5, 2.48, 75)),
        pytest.approx((2, 2.5, 79)),
    )
    assert stored.pedal == pytest.approx(np.array([[1, 2], [6.1, 7.02]]), abs=0.03)
    expect(page.locator(".note")).to_have_count(25)
    page.mouse.click(*at(page, 6.5, "pedal"))
    page.get_by_role("button", name="Delete").click()
    assert len(saved(page).pedal) == 1


def test_notes_by_keyboard_and_the_way_back(visit, id, saved):
    page = visit(id)
    before = saved(page)
    press(page, "d", "k", "j")
    expect(head(page, 5)).to_have_attribute("data-pname", "g")
    press(
        page,
        "h",
        "ArrowRight",
        "ArrowRight",
        "Shift+ArrowUp",
        ".",
        "Shift+ArrowLeft",
        "d",
        "Delete",
        "n",
        "p",
    )
    stored = saved(page)
    assert (note(stored, 5).confidence, stored.notes.spelling.max(), stored.hands[stored.notes.id == 5]) == (
        1,
        -6,
        1,
    )
    assert note(stored, 6)[:3] == pytest.approx((6.125, 7, 91))
    assert (13 in stored.notes.id, len(stored.notes), len(stored.pedal)) == (False, 24, 2)
    press(page, *["Control+z"] * 9)
    assert list(saved(page).notes) == list(before.notes)
    expect(page.get_by_label("Undo")).to_be_disabled()
    press(page, *["Control+Shift+z"] * 9)
    assert list(saved(page).notes) == list(stored.notes)


def test_a_finger_scrolls_over_a_note_until_it_is_picked(visit, id, at, saved):
    page = visit(id, has_touch=True)
    fingers = page.context.new_cdp_session(page)
    start, end = (dict(zip("xy", at(page, 2.4, pitch, lane=28), strict=True)) for pitch in (79, 74))
    for pitch in (79, 74):
        for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert note(saved(page), 2).pitch == pitch
        page.reload()
        page.wait_for_selector(".line svg")
        page.touchscreen.tap(**start)


def test_sensitivity_is_one_step_to_undo(visit, id, saved, at):
    page = visit(id)
    box = page.get_by_label("Sensitivity").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    page.mouse.down()
    for share, count in ((1, "25 notes"), (0, "22 notes")):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + 10, steps=4)
        expect(page.locator("#count")).to_have_text(count)
    page.mouse.up()
    saved(page)
    press(page, "Control+z")
    assert (len(saved(page).notes), saved(page).spare.sensitivity) == (24, 0.5)


def test_bars_beats_signatures_and_a_cut(visit, id, at, saved):
    page = visit(id)
    page.get_by_role("button", name="Bars", exact=True).click()
    page.get_by_label("Pickup").select_option("2 beats")
    assert saved(page).metre.downbeats[:3].tolist() == [1, 3, 5]
    expect(page.locator("#place")).to_have_text("Pickup · beat 3")
    page.mouse.click(*at(page, 8.3, 72))
    page.get_by_role("button", name="A bar starts here").click()
    assert saved(page).metre.downbeats[:7].tolist() == [1, 3, 5, 7, 8, 10, 12]
    page.locator("#time").select_option("2/4")
    page.locator("#key").select_option("D minor (1♭)")
    page.get_by_label("Swing").select_option("Swung")
    drag(page, at(page, 2.5, "beats"), at(page, 2.65, "beats"))
    stored = saved(page)
    assert ([(time, str(one)) for time, one in stored.metre.changes], stored.key_changes) == (
        [(8, "2/4")],
        ((8, Key(-1, True)),),
    )
    assert stored.metre.beats[5] == pytest.approx(2.65, abs=0.02)
    expect(page.locator("#lines")).to_contain_text("Swing")
    page.get_by_role("button", name="Double").click()
    assert saved(page).metre.beats[1] == 0.25
    page.get_by_role("button", name="Piece", exact=True).click()
    page.get_by_role("button", name="Cut all before here").click()
    assert saved(page).notes.id.min() == 8
    press(page, "Escape", "c")
    assert saved(page).notes.id.min() == 8
    expect(page.locator(".measure").first.locator('.note[id^="n8-"]')).to_have_count(1)


def test_beats_are_tapped_while_it_plays(visit, id, saved):
    page = visit(id)
    press(page, "t")
    for second in (1, 2, 3):
        page.wait_for_function(f"() => document.getElementById('clock').textContent >= '0:0{second}.0'")
        press(page, "t")
    page.get_by_role("link", name="Projects").click()
    expect(page.locator("#home")).to_be_visible()
    assert saved(page).metre.stated_beats == pytest.approx([1, 2, 3], abs=0.3)


def test_a_second_tab_follows_and_a_reload_at_once_loses_nothing(visit, id, saved):
    page = visit(id)
    other = visit(id, beside=page)
    press(page, "d", "Delete")
    expect(other.locator(".note")).to_have_count(23)
    press(other, "d", *["ArrowUp"] * 5)
    other.reload()
    expect(other.locator("#doubtful")).to_have_text("0 doubtful")
    assert note(saved(other), 13).pitch == 83


def test_an_edit_that_cannot_be_saved_is_taken_back_and_says_so(visit, start, tune):
    server = start("--no-browser")
    page = visit(server.add("a.json", tune), at=server)
    server.process.kill()
    server.process.wait()
    press(page, "d", "Delete")
    expect(page.locator("#messages")).to_contain_text("Notewright has stopped")
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(page.locator("#count")).to_have_text("24 notes")
