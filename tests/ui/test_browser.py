"""The main paths in real Chromium."""

import io
import json
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import recsys
from tests import browser as drive
from tests.browser import (
    choose,
    go_to,
    settle,
    slide,
    titles,
    toggle_panel,
    type_in,
    upload,
    upload_files,
    visit,
)
from tests.support import MARKUP, ROOT, markup_names, rows_of, triplets

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


def download(page, button):
    with page.expect_download() as pending:
        button.click()
    return Path(pending.value.path()).read_bytes()


def test_streamlit_run_serves_a_deep_link_as_its_first_page(browser, tmp_path):
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        "--server.port={port}",
        "--server.headless=true",
    ]
    with drive.Server(command=command, cwd=ROOT) as server:
        page = visit(browser, server.url + "evaluate?methods=popularity,user-user")
        assert "Ship Same artist" in page.locator(".sl-lead").inner_text()
        assert page.get_by_text("This is made-up demo data").is_visible()
        assert page.get_by_test_id("stTopNavLink").count() == 7
        assert "127.0.0.1" in server.log and "External" not in server.log


def test_pick_a_listener_move_a_slider_and_share_the_link(browser, server, split):
    page = visit(browser, server.url)
    assert page.locator(".sl-hit").count() > 0
    assert page.evaluate(
        "[...document.querySelectorAll('.sl-list')].every(e "
        "=> e.getBoundingClientRect().right < 1280)"
    )
    type_in(page, "Listener ID, or its start", "demo-12")
    settle(page)
    expected = recsys.UserUser().fit(split.train).recommend("demo-120")["title"].tolist()
    assert titles(page, "user-user") == expected

    untouched = titles(page, "item-item")
    toggle_panel(page, "User-user")
    slide(settle(page), "Neighbours", 0)
    settle(page)
    expected = (
        recsys.UserUser(neighbours=1).fit(split.train).recommend("demo-120")["title"].tolist()
    )
    assert (titles(page, "user-user"), titles(page, "item-item")) == (expected, untouched)
    assert page.locator("[data-method=user-user] .sl-new").count() > 0
    assert page.locator("[data-method=item-item] .sl-new").count() == 0
    assert titles(visit(browser, page.url), "user-user") == expected

    go_to(page, "Evaluate")
    assert settle(page).get_by_text("exploratory").is_visible()
    assert "/evaluate?" in page.url and "user-user.neighbours=1" in page.url
    assert download(page, page.get_by_role("button", name="PNG").first).startswith(b"\x89PNG")
    page.get_by_role("button", name="Reset all settings").click()
    assert settle(page).get_by_text("exploratory").count() == 0


def test_ask_why_and_edit_the_history(browser, server):
    page = visit(browser, server.url + "?user=demo-007")
    first, played = titles(page, "item-item")[0], page.locator(".sl-chips li").count()
    page.locator("[data-method=item-item] .sl-why").first.click()
    page.get_by_role("dialog").get_by_text("The played songs that point to it").wait_for()
    page.get_by_role("button", name="Add it to the history").click()
    assert first in settle(page).locator(".sl-chips").inner_text()
    page.locator("[data-action=remove]").first.click()
    assert settle(page).locator(".sl-chips li").count() == played

    page.get_by_text("What if?").click()
    page.get_by_role("button", name="Start from an empty history").click()
    assert titles(settle(page), "item-item") == titles(page, "popularity")
    type_in(page, "Add a song", first.upper())
    settle(page).locator("[data-action=add]").first.click()
    assert titles(settle(page), "item-item") != titles(page, "popularity")


def test_tune_apply_and_download_the_report(browser, server):
    page = visit(browser, server.url + "tune")
    slide(page, "Similar songs kept", 0)
    assert "from the starting point" in settle(page).locator(".sl-lead").inner_text()
    assert "item-item.neighbours" not in page.url and "draft=" in page.url
    page.get_by_role("button", name="Apply").click()
    go_to(settle(page), "Report")
    report = download(settle(page), page.get_by_role("button", name="Download the report")).decode()
    assert "--set item-item.neighbours=1" in report


def test_an_upload_stays_text_in_its_own_tab_and_off_the_disk(browser, server, folder):
    visit(browser, server.url + "?holdout=0.4").close()
    cached = set((folder / "cache").iterdir())
    page = drive.new_page(browser)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url + "data?view=upload&holdout=0.4")
    rows = [(f"u{u}", "abcdefgh"[(u + s) % 8], 1 + s) for u in range(9) for s in range(5)]
    plays = triplets(rows).replace("u1", "![u](pic.png)")
    upload(settle(page), "Plays", "*my* <b>file.txt", "Wer\tWas\tAnzahl\n" + plays)
    assert page.get_by_text("It is not clear which column").is_visible()
    for label, column in (("Listener", "Wer"), ("Song ID", "Was"), ("Play count", "Anzahl")):
        choose(page, label, column)
    page.get_by_role("button", name="Use these").click()
    upload(settle(page), "Song names", "names.txt", markup_names())
    assert "*my* <b>file.txt has 9 listeners" in page.locator(".sl-lead").inner_text()
    for artist, title in MARKUP:
        assert f"{title} · {artist}" in page.locator("body").inner_text()
    upload(
        page, "Lists made elsewhere", "![l](pic).csv", "user,rank,song\nu2,1,a\nu2,2,b\nu2,3,c\n"
    )
    for title in ("Evaluate", "Scores", "Tune", "Explore", "Report", "Compare"):
        go_to(page, title)
        assert settle(page).get_by_role("alert").count() == 0, title
    type_in(page, "Listener ID, or its start", "![u")
    text = settle(page).locator("body").inner_text()
    assert all(name in text for names in MARKUP for name in names) and "![l](pic)" in text
    assert [
        url
        for url in requests
        if "pic" in url or not url.startswith((server.url, "data:", "blob:"))
    ] == []
    assert set((folder / "cache").iterdir()) == cached
    other = visit(browser, page.url).locator("body").inner_text()
    assert "This page is without the uploaded data" in other and MARKUP[1][0] not in other


def test_a_settings_file_brings_the_whole_study_to_another_tab(browser, server):
    first = visit(browser, server.url + "tune?view=file&seed=4&holdout=0.4&k=10&methods=user-user")
    text = download(first, first.get_by_role("button", name="Download settings")).decode()
    second = visit(browser, server.url + "tune?v=3&view=file&data=demo")
    upload(second, "Apply a settings file", "settings.toml", text)
    for page in (first, second):
        go_to(page, "Evaluate")
        settle(page)
    assert second.locator(".sl-lead").inner_text() == first.locator(".sl-lead").inner_text()
    assert second.url == first.url


def test_an_export_in_several_files_is_one_history(browser, server, split):
    def spotify(*songs):
        records = [
            {"endTime": f"2024-03-01 10:0{song}", "msPlayed": 60_000}
            | {"artistName": split.train.artists[song], "trackName": split.train.titles[song]}
            for song in songs
        ]
        return [
            *records,
            {
                "endTime": "2024-03-02 10:00",
                "msPlayed": 60_000,
                "artistName": "No",
                "trackName": "Where",
            },
        ]

    files = {
        "StreamingHistory0.json": spotify(1, 2),
        "StreamingHistory1.json": spotify(2, 3),
        "StreamingHistory_podcast_0.json": [{"podcastName": "Talk", "msPlayed": 1}],
    }
    page = visit(browser, server.url)
    page.get_by_text("What if?").click()
    upload_files(
        page, "Or use your own", {name: json.dumps(own).encode() for name, own in files.items()}
    )
    assert page.get_by_text("Matched 3 of your 4 songs").is_visible()
    assert page.locator(".sl-chips li").all_inner_texts()[0].endswith("1 play\n×")
    assert page.get_by_text("The 1 song without a match").is_visible()


def test_packed_and_typed_uploads_and_a_question_about_lists(browser, server, data):
    frame = pd.DataFrame(rows_of(data), columns=["user", "song", "plays"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("rest.jsonl", frame[100:].to_json(orient="records", lines=True))
    page = visit(browser, server.url + "data?view=upload")
    upload_files(page, "Plays", {"a.parquet": frame[:100].to_parquet(), "b.zip": packed.getvalue()})
    assert "a.parquet and 1 more file has 300 listeners" in page.locator(".sl-lead").inner_text()
    upload(
        page, "Lists made elsewhere", "mine.csv", f"user,platz,song\ndemo-001,1,{data.songs[5]}\n"
    )
    assert "which column is the rank" in page.get_by_role("alert").inner_text()
    choose(page, "Rank", "platz")
    page.get_by_role("button", name="Use these").last.click()
    assert settle(page).get_by_text("In the comparison: mine.csv").is_visible()
    assert "mine" not in page.url
