"""A log with times, in real Chromium."""

import pandas as pd
import pytest

from tests import browser as drive
from tests.browser import choose, go_to, settle, slide, titles, toggle_panel, visit
from tests.logs import rows_of_log

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


@pytest.fixture(scope="module")
def server(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    rows_of_log(log).to_parquet(folder / "log.parquet")
    with drive.Server(folder / "log.parquet", SONGLAB_CACHE_DIR=folder / "cache") as server:
        yield server
        assert "Traceback" not in server.log


def test_the_cut_moves_on_the_chart_and_survives_a_reload(browser, server):
    address = "evaluate?v=2&view=time&windows=3&methods=popularity,item-item"
    page = visit(browser, server.url + address, height=1500)
    assert "of 3 cuts" in page.inner_text("body")
    chart = page.locator("[class*=st-key-chart-plays-over-time]").bounding_box()
    page.mouse.click(chart["x"] + chart["width"] * 0.6, chart["y"] + chart["height"] / 2)
    page.wait_for_url("**cut=2025-04-*")
    settle(page).reload()
    assert "April 2025. Held out are the new songs" in settle(page).inner_text("body")
    toggle_panel(page, "Split and scoring")
    choose(settle(page), "Hold out a share of", "Each listener's songs")
    text = settle(page).inner_text("body")
    assert "flatters" in text and "went on to play" not in text and "cut=" not in page.url


def test_the_target_and_the_cut_reach_the_lists_and_their_export(browser, server, log):
    page = visit(browser, server.url + "?v=2&methods=favourites&user=demo-007&n=5")
    assert "all fill" in page.inner_text("body")
    toggle_panel(page, "Split and scoring")
    choose(settle(page), "What is the list for?", "Everything")
    assert titles(settle(page), "favourites")[0] in set(log.history("demo-007")["title"])
    slide(page, "The cut", 0.5)
    page.wait_for_url("**cut=2025-04-*")
    assert "April 2025 on, in order" in settle(page).inner_text("body")
    go_to(page, "Report")
    settle(page).get_by_text("The model and its lists").click()
    choose(settle(page), "Method", "Favourites")
    choose(settle(page), "Take away", "as CSV")
    with settle(page).expect_download() as download:
        page.get_by_role("button", name="Download", exact=False).first.click()
    lists = pd.read_csv(download.value.path()).query("user == 'demo-007' and rank == 1")
    assert lists["song"].isin(log.history("demo-007")["song"]).tolist() == [True]
