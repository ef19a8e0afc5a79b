"""Back, Forward, a reload and Copy link, in real Chromium."""

import random
import re
import warnings

import pytest
from hypothesis import settings

import recsys
from tests.browser import go_to, settle, slide, toggle_panel, type_in, upload, visit
from tests.ui.test_browser_state import QUICK, listener, press, text

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
LOST = "This page is without"


def back(page):
    page.go_back()
    return settle(page)


def lead(page):
    return settle(page).locator(".sl-lead").inner_text()


def test_an_export_comes_back_and_a_link_says_that_it_lacks_it(browser, server, data):
    page = visit(browser, f"{server.url}?{QUICK}&user=demo-042&what_if=1")
    upload(page, "Or use your own", "mine.csv", f"song\n{data.songs[0]}\n")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    assert "The link leaves out the uploaded history." in text(press(page, "Copy link"))
    assert f"{LOST} the uploaded history" in text(visit(browser, page.url))
    go_to(page, "Explore")
    settle(page).get_by_text("Similar listeners").click()
    assert listener(press(settle(page), "Open their lists")).startswith("demo-")
    assert listener(back(page)) == "" and "nearest neighbour" in lead(page)
    assert "Matched 1 of your 1 song" in text(back(back(page)))
    assert listener(press(page, "Remove your history")) == "demo-042"


def test_back_leaves_a_search_box_that_has_text(browser, server, data):
    page = visit(browser, f"{server.url}explore?{QUICK}")
    first = lead(page)
    page.get_by_label("Search", exact=True).fill(data.titles[data.by_popularity[100]])
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("song="))
    assert lead(page) != first
    assert lead(back(page)) == first and not page.get_by_label("Search", exact=True).input_value()


def test_a_row_of_browse_can_be_clicked_again_after_another_listener(browser, server):
    page = visit(browser, f"{server.url}?{QUICK}&browse=1")

    def click_row():
        settle(page).get_by_test_id("stDataFrame").click(position={"x": 60, "y": 125})
        page.wait_for_timeout(500)
        return listener(page)

    opening, clicked = listener(page), click_row()
    type_in(page, "Listener ID, or its start", opening)
    assert listener(page) == opening != clicked == click_row()


class Walk:
    """Takes random steps on Compare, and keeps what each entry of the browser's history showed."""

    def __init__(self, page, data, start, seed):
        self.page, self.data, self.start, self.random = page, data, start, random.Random(seed)
        self.seen = {}
        toggle_panel(page, "Rules for the lists")
        toggle_panel(settle(page), "Item-item")
        self.check()

    def choose_a_listener(self):
        type_in(self.page, "Listener ID, or its start", self.random.choice(list(self.data.users)))

    def move_a_slider(self):
        slide(self.page, "Similar songs kept", self.random.random())

    def edit(self):
        for chip in self.page.locator(".sl-chips button").all()[:1]:
            chip.click()

    def upload_a_history(self):
        songs = self.random.sample(list(self.data.songs), 5)
        upload(self.page, "Or use your own", "mine.csv", "\n".join(["song", *songs]))

    def upload_a_block_list(self):
        if "block.txt" not in text(self.page):
            songs = self.data.songs[self.data.by_popularity[:5]]
            upload(self.page, "Never the songs in a file", "block.txt", "\n".join(songs))

    def go_back(self):
        if self.page.evaluate("navigation.canGoBack"):
            self.page.go_back()

    def go_forward(self):
        if self.page.evaluate("navigation.canGoForward"):
            self.page.go_forward()

    def reload(self):
        self.page.reload()
        for title in ("Rules for the lists", "Item-item"):
            toggle_panel(settle(self.page), title)

    def step(self):
        steps = [self.choose_a_listener, self.move_a_slider, self.edit, self.upload_a_history]
        steps += [self.upload_a_block_list, self.go_back, self.go_back, self.go_forward]
        self.random.choice([*steps, self.reload])()
        self.check()

    def check(self):
        page, user = self.page, listener(self.page)
        songs = page.locator(".sl-list[data-method='item-item'] .sl-why")
        shown = (user, songs.evaluate_all("all => all.map(song => song.dataset.song)"))
        assert self.seen.setdefault(page.url, shown) == shown
        if "at=" not in page.url:
            assert ("own=" in page.url) == (LOST in text(page))
            with warnings.catch_warnings(action="ignore"):
                run = recsys.Run(recsys.from_link(page.url, self.start))
            model = run.study.settings["item-item"].fit(run.split.train)
            assert shown[1] == model.recommend(user)["song"].tolist()


def test_a_random_walk_with_the_browsers_own_buttons(browser, server, data, folder):
    start = recsys.Study(plays=folder / "plays.txt", songs=folder / "names.txt")
    walk = Walk(visit(browser, f"{server.url}?{QUICK}&what_if=1"), data, start, seed=0)
    for _ in range(settings().max_examples // 3):
        walk.step()
    assert len(walk.seen) > 1
