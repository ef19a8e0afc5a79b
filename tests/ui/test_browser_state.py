"""No work is lost and no old state stays, in real Chromium."""

import re
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from recsys.formats import export
from tests import browser as drive
from tests.browser import choose, go_to, settle, slide, toggle_panel, type_in, upload, visit
from tests.support import PLAYS, triplets

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
QUICK = "v=2&methods=popularity,item-item,user-user"
CONTRAST = """(selector) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (colour) => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
            .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return [...document.querySelectorAll(selector)].map((text) => {
        const chain = [];
        for (let at = text; at; at = at.parentElement) chain.unshift(at);
        const back = chain.map((at) => paint(getComputedStyle(at).backgroundColor)).pop();
        const front = paint(getComputedStyle(text).color);
        return Math.max(back / front, front / back);
    });
}"""


def text(page):
    return settle(page).inner_text("body")


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    return settle(page)


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return Path(download.value.path()).read_text("utf-8")


def listener(page):
    return settle(page).get_by_label("Listener ID, or its start").input_value()


def uploaded_bytes(server):
    with urllib.request.urlopen(server.url + "_stcore/metrics") as reply:
        found = re.findall(r'UploadedFileManager".*} (\d+)', reply.read().decode())
    return sum(map(int, found))


def test_a_report_has_what_was_typed_just_before_the_click_and_names_nobody(
    browser, server, folder
):
    page = visit(browser, f"{server.url}report?{QUICK}&sections=listeners")
    type_in(page, "Example listeners", "demo-01")
    assert "examples=demo-010" in settle(page).url
    page.get_by_label("Your note").fill("Typed at the last moment")
    report = saved(page, "Download the report")
    assert "<blockquote>Typed at the last moment" in report
    assert "demo-0" not in report and str(folder) not in report
    settle(page).get_by_text("Show them").click()
    assert "Listener demo-010" in saved(page, "Download the report")


def test_uploads_never_fall_back_to_other_data_and_leave_no_copy(browser, server):
    page = visit(browser, f"{server.url}data?{QUICK}&view=upload&min_songs=2", height=800)
    upload(page, "Song names", "first-names.txt", "song,artist,title\na,A,One\n")
    assert "plays.txt has 300 listeners" in text(page)
    upload(page, "Plays", "good.txt", triplets(PLAYS))
    assert "Song names: first-names.txt" in text(page) and "at least 2" not in text(page)
    go_to(page, "Compare")
    go_to(settle(page), "Data")
    upload(settle(page), "Plays", "negative.txt", "u1\ta\t1\nu2\tb\t-4\n")
    assert settle(page).get_by_role("alert").first.bounding_box()["y"] < 400
    upload(page, "Plays", "better.txt", triplets(PLAYS))
    assert "better.txt has" in text(page) and "Song names: first-names.txt" in text(page)
    upload(page, "Test file", "later.txt", "u1\tc\t1\nu3\ta\t1\n")
    assert "later.txt" not in text(press(settle(page), "Remove Test file"))
    assert "better.txt has" in text(page) and uploaded_bytes(server) == 0
    assert "plays.txt has 300 listeners" in text(press(page, "Forget them"))


def test_back_and_forward_return_to_listeners_and_views(browser, server):
    page = visit(browser, f"{server.url}?{QUICK}")
    seen = [listener(page)]
    for user in ("demo-100", "demo-200"):
        type_in(page, "Listener ID, or its start", user)
        seen.append(listener(page))
    go_to(page, "Evaluate")
    settle(page).get_by_text("How sure?").click()
    assert "do better with" in text(page)
    page.go_back()
    assert "All metrics" in text(page)
    for user in reversed(seen):
        page.go_back()
        assert listener(page) == user
    page.go_forward()
    assert listener(page) == "demo-100"


def test_a_reload_keeps_pins_and_explores_choices(browser, server):
    page = visit(browser, f"{server.url}tune?{QUICK}")
    slide(page, "Similar songs kept", 0.2)
    press(settle(page), "Pin").reload()
    assert "Go back to it" in text(page)
    go_to(page, "Explore")
    first = settle(page).locator(".sl-why").first
    title = first.locator("b").inner_text()
    assert re.search(r"\d plays? both", text(page))
    first.click()
    settle(page).reload()
    assert title in settle(page).locator(".sl-lead").inner_text().split("” is “")[0]
    page.get_by_text("Similar listeners").click()
    third = settle(page).locator(".sl-why").nth(2)
    neighbour = third.inner_text()
    third.click()
    settle(page).reload()
    assert listener(press(settle(page), "Open their lists")) == neighbour


def test_marks_are_about_the_last_change_alone(browser, server):
    page = visit(browser, f"{server.url}?{QUICK}")

    def marked():
        marks = ".sl-list:has(.sl-new, .sl-up, .sl-down)"
        return [own.get_attribute("data-method") for own in settle(page).locator(marks).all()]

    for method, label in (("item-item", "Similar songs kept"), ("user-user", "Neighbours")):
        toggle_panel(page, method.capitalize())
        slide(settle(page), label, 0.1)
        assert marked() == [method]
    press(page, "Reset all settings")
    assert marked() == []


def test_tuning_can_be_stopped_and_applied_and_does_not_count_as_flattering(browser, server):
    page = visit(browser, f"{server.url}tune?{QUICK}&view=auto", height=1200)
    page.get_by_role("button", name="Start").click()
    page.get_by_text(re.compile(r"in \d+ trials")).wait_for()
    assert "trials" in text(press(page, "Stop"))
    choose(page, "Method to tune", "User-user")
    assert "Item-item: from" not in text(page)
    slide(page, "Neighbours", 0)
    settle(page).get_by_text("Sweep", exact=True).click()
    choose(settle(page), "Parameter to sweep", "Neighbours")
    assert "highest" in text(page) and "current" in text(page)
    assert "Applied." in text(press(page, "Apply the highest"))
    slide(page, "Trust in the closest", 0.9)
    go_to(press(settle(page), "Apply"), "Evaluate")
    settle(page).reload()
    assert "exploratory" not in text(page)
    toggle_panel(page, "User-user")
    slide(settle(page), "Trust in the closest", 0.5)
    assert "exploratory" in text(page)


def test_lists_with_like_names_stand_side_by_side(browser, server, data):
    page = visit(browser, f"{server.url}data?{QUICK}")
    page.get_by_text("Compare your own model's lists").click()
    for name, song in (("mine.v1.csv", data.songs[0]), ("mine.v2.csv", data.songs[1])):
        upload(settle(page), "Lists made elsewhere", name, f"user,rank,song\ndemo-001,1,{song}\n")
    go_to(settle(page), "Compare")
    assert settle(page).locator(".sl-list h4").all_inner_texts()[-2:] == ["mine.v1", "mine.v2"]


@pytest.mark.parametrize("dark", [False, True])
def test_compare_can_be_read_and_used_by_keyboard(browser, server, dark):
    page = visit(browser, f"{server.url}?{QUICK}", dark=dark)
    assert page.locator(".sl-is-hit").count()
    texts = ".sl-marks em, .sl-found, .sl-note, .sl-rank, .sl-name span, .sl-chips small"
    assert min(page.evaluate(CONTRAST, texts)) >= 4.5
    chips = page.locator(".sl-chips button")
    before = chips.count()
    chips.first.press("Enter")
    settle(page).keyboard.press("Enter")
    assert settle(page).locator(".sl-chips button").count() == before - 2
    page.locator(".sl-why").first.press("Enter")
    assert "Number 1 for Popularity" in settle(page).get_by_role("dialog").inner_text()


def test_the_link_can_be_copied_and_charts_are_saved_under_their_methods_name(browser, server):
    page = visit(browser, f"{server.url}scores?{QUICK}")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    assert press(page, "Copy link").evaluate("navigator.clipboard.readText()") == page.url
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").nth(1).click()
    picture = Path(download.value.path()).read_text("utf-8")
    assert download.value.suggested_filename == "scores-item-item.svg"
    assert "Item-item" in picture and "Not drawn" in picture


def run_with(tmp_path, prelude):
    """The command line of an app in whose process some code has run first."""
    script = tmp_path / "start.py"
    script.write_text(f"{prelude}\nimport sys\nfrom recsys.cli import main\nmain(sys.argv[1:])")
    return [
        sys.executable,
        script,
        "--demo",
        "--method=popularity",
        "--no-browser",
        "--port={port}",
    ]


def test_another_sites_page_is_refused_without_a_look_up(tmp_path):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    prelude = """from streamlit import net_util
net_util.get_internal_ip = lambda: "127.0.0.1"
net_util._make_blocking_http_get = lambda *_, **__: print("LOOKED UP", flush=True)"""
    with drive.Server(command=run_with(tmp_path, prelude)) as server:
        address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        with pytest.raises(InvalidStatus):
            connect(address, origin="http://elsewhere.invalid", proxy=None)
        assert "LOOKED UP" not in server.log


def test_a_closed_tabs_upload_is_freed(browser, tmp_path):
    prelude = """import weakref
from recsys.ui import server, widgets
def watched(upload):
    file = server.take_over(upload)
    weakref.finalize(file, print, "FREED", flush=True)
    return file
widgets.take_over = watched"""
    options = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": 8}
    with drive.Server(command=run_with(tmp_path, prelude), **options) as server:
        page = visit(browser, server.url + "data?view=upload")
        upload(page, "Plays", "mine.txt", triplets(PLAYS))
        assert "mine.txt has" in text(page) and "FREED" not in server.log
        page.context.close()
        deadline = time.monotonic() + 20
        while "FREED" not in server.log:
            assert time.monotonic() < deadline
            time.sleep(0.2)


def test_an_estimate_comes_first_and_a_sample_can_be_widened_to_all(browser, tmp_path):
    gate = tmp_path / "estimate seen"
    prelude = f"""import os, time
from recsys.engine import scoring as tasks
from recsys.evaluation import scoring
from recsys.ui import page
scoring.LARGE_ROWS, scoring.QUICK_USERS_IF_LARGE, page.LARGE_SAMPLE = 10, 50, 500
measure = tasks.measure
def held_back(model, scoring, *more):
    while len(scoring.users) == 500 and not os.path.exists({str(gate)!r}):
        time.sleep(0.05)
    return measure(model, scoring, *more)
tasks.measure = held_back"""
    with drive.Server(command=run_with(tmp_path, prelude)) as server:
        page = drive.new_page(browser)
        page.goto(server.url + "evaluate")
        page.get_by_text("estimate on a sample").first.wait_for(state="attached")
        gate.touch()
        assert "a random 500 of the" in text(page)
        page.get_by_text("Score all").click()
        assert "Scored on all" in text(page)


def test_answers_about_columns_return_with_their_file(browser, server):
    page = visit(browser, f"{server.url}data?{QUICK}&columns=plays%3Dnone")
    assert "as one play each" in text(page)
    page.get_by_text("Demo", exact=True).click()
    assert "columns=" not in settle(page).url
    page.get_by_text("Opened at start").click()
    assert "as one play each" in text(page)


def test_unusable_lists_leave_the_report_whole(browser, folder):
    (folder / "strange.csv").write_text("user,rank,song\nnobody,1,nothing\n")
    arguments = [folder / "plays.txt", "--method=popularity", "--lists", folder / "strange.csv"]
    with drive.Server(*arguments) as server:
        page = visit(browser, server.url + "report?v=2&sections=none")
        assert "The report leaves out strange.csv" in text(page)
        assert "Which recommender wins?" in saved(page, "Download the report")


def test_an_own_history_can_be_removed(browser, server, data):
    page = visit(browser, f"{server.url}?{QUICK}")
    page.get_by_text("What if?").click()
    own = f"artist,title\n{data.artists[0]},{data.titles[0]}\n"
    upload(settle(page), "Or use your own", "mine.csv", own)
    assert "Matched 1 of your 1 song" in text(page) and "a new listener" in text(page)
    press(page, "Remove your history")
    assert "Matched" not in text(page) and listener(page).startswith("demo-")


def test_back_keeps_an_upload_and_an_example_says_why_it_is_shown(browser, server, data):
    page = visit(browser, f"{server.url}data?{QUICK}&view=upload")
    upload(page, "Plays", "mine.txt", export.triplets(data).decode())
    go_to(settle(page), "Evaluate")
    settle(page).get_by_text("Better for whom?").click()
    assert "Shown as an example. Typical." in text(press(settle(page), "Listener 1"))
    page.go_back()
    assert "By length of history" in text(page) and "mine.txt: 300 listeners" in text(page)
    assert not page.get_by_role("alert").count()
