"""From the winner to a decision, in real Chromium."""

from pathlib import Path

import pytest

import recsys
from tests import browser as drive
from tests.browser import choose, go_to, settle, titles, toggle_panel, type_in, upload, visit
from tests.ui.test_browser_state import QUICK, press, saved, text

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


def save_as(page, name):
    go_to(page, "Report")
    settle(page).get_by_text("Saved runs", exact=True).first.click()
    settle(page).get_by_label("Name", exact=True).fill(name)
    return text(press(page, "Save"))


def test_cap_artists_see_the_cost_take_the_model_and_compare_runs(browser, folder, tmp_path):
    with drive.Server(folder / "plays.txt", "--songs", folder / "names.txt") as server:
        page = visit(browser, f"{server.url}?{QUICK}")
        free = titles(page, "item-item")
        assert "Saved (UTC)" in save_as(page, "Free") and "already" in save_as(page, "free")

        go_to(page, "Evaluate")
        settle(page).get_by_text("What rules cost").click()
        assert "one version of a song, the MAP of Same artist would" in text(page)
        page.locator("g.mark-symbol.role-mark > path").first.click(force=True)
        assert "at most one song per artist" in text(page) and "rules.per_artist=1" in page.url
        go_to(page, "Compare")
        capped = titles(settle(page), "item-item")
        assert capped != free and page.locator(".sl-new").count()

        go_to(page, "Report")
        assert "at most one song per artist" in saved(settle(page), "Download the report")
        page.get_by_text("The model and its lists").click()
        choose(settle(page), "Method", "Item-item")
        assert "every listener's ID and history" in text(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").first.click()
        model = recsys.load_model(Path(download.value.path()))
        assert model.recommend("stranger")["artist"].is_unique

        compared = save_as(page, "Capped")
        assert "From “Free” to “Capped”" in compared and "rules.per_artist" in compared
        choose(page, "Run", "Free")
        assert "rules.per_artist" not in press(settle(page), "Rerun on the open data").url
        assert "Traceback" not in server.log


def test_a_radio_keeps_to_an_uploaded_file_of_songs_and_survives_a_reload(browser, server, data):
    page = visit(browser, f"{server.url}explore?{QUICK}&view=radio")
    type_in(page, "Add a song to start from", data.songs[7])
    settle(page).get_by_title("Start from it too").first.click()
    settle(page).reload()
    assert data.titles[7] in text(page).split("Similar songs")[0]
    toggle_panel(page, "Rules for the lists")
    upload(settle(page), "Only the songs", "mine.txt", "nothing\n")
    assert "names no song of this data" in text(page)
    upload(page, "Only the songs", "mine.txt", "\n".join(data.songs[data.by_popularity[5:8]]))
    assert sorted(titles(page, "item-item")) == sorted(data.titles[data.by_popularity[5:8]])
    assert len(titles(press(page, "No rules"), "item-item")) == 20


def test_a_run_is_saved_as_at_the_click_then_renamed_and_deleted(browser, folder):
    with drive.Server(folder / "plays.txt", "--songs", folder / "names.txt") as server:
        page = visit(browser, f"{server.url}report?{QUICK}&view=runs")
        page.get_by_label("Name", exact=True).fill("मार्च")
        page.get_by_test_id("stSidebar").get_by_text("HPF", exact=True).click()
        page.get_by_role("button", name="Save", exact=True).click()
        go_to(page, "Data")
        toggle_panel(settle(page), "Rules for the lists")
        press(settle(page), "Set for shipping")
        assert "rules.per_artist" in save_as(page, "มีนาคมนี้")
        study = recsys.load_run("मार्च").study
        assert "hpf" in study.method_names and not study.rules

        page.get_by_text("Rename or delete a run").click()
        choose(settle(page), "Which run", "मार्च")
        settle(page).get_by_label("New name").fill("March")
        page.get_by_role("button", name="Rename", exact=True).click()
        assert "From “March” to “มีนาคมนี้”" in text(page)
        assert "Delete “March” for every visitor?" in text(press(page, "Delete…"))
        assert len(recsys.saved_runs()) == 2
        press(page, "Yes, delete it")
        assert recsys.saved_runs()["name"].tolist() == ["มีนาคมนี้"]
        assert "Traceback" not in server.log
