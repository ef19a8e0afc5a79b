"""The view "Better for whom?", with a table of listeners."""

import numpy as np
import pytest

import recsys
from recsys.engine import launch
from recsys.present.findings import in_hundred
from tests.browser import choose, go_to, settle, upload, visit
from tests.visit import Visit


def table_of(data, heading="user"):
    rows = [f"{user},{'DE' if at % 3 else 'US'}\n" for at, user in enumerate(data.users)]
    return "".join([f"{heading},country\n", *rows])


@pytest.fixture
def study(files, write, data):
    listeners = write("listeners.csv", table_of(data))
    study = recsys.Study(
        plays=files[0], songs=files[2], methods=["item-item"], listener_info=listeners, by="country"
    )
    launch.configure(launch.Launch(study))
    return study


def test_the_share_beside_an_example_is_that_of_their_group(study):
    page = Visit("evaluate", view="whom")
    assert "By the listener's country" in page.text and "covers 300 of the 300" in page.text
    page.set("selectbox", "Among", "country: US").click("Listener 1")
    hits = recsys.Run(page.tab.study).evaluate().most_hits(20, "country: US")
    assert "Of the 100 listeners whose country is US, about" in page.text
    assert f"{in_hundred(np.mean(hits == 0))} in 100 have no hit" in page.text
    page.tab.change({"seed": 1})
    assert "whose country" not in page.go_to("compare").text


def test_every_breakdown_can_be_chosen_and_put_into_the_report(study):
    page = Visit("evaluate", view="whom")
    for key in ("history", "novelty", "artist-size", "popularity", "songs:artist"):
        assert "Judged by" in page.set("selectbox", "Break down by", key).text
    page.set("toggle", "In the report", True)
    assert page.tab.study.by == ("artist", "country")
    page.click("Remove")
    assert (page.tab.study.listener_info, page.tab.study.by) == (None, ("artist",))
    again = Visit("evaluate", **page.app.query_params)
    assert again.tab.study == page.tab.study and "By the song's artist" in again.text


def test_a_link_to_a_column_that_is_not_there_says_so(study):
    page = Visit("evaluate", view="whom", v="2", by="age")
    assert page.tab.study.by == () and "By length of history" in page.text
    assert "'age' is nothing to break results down by" in page.text


def test_a_table_that_has_gone_leaves_the_other_breakdowns(study, tmp_path):
    (tmp_path / "listeners.csv").unlink()
    page = Visit("evaluate", view="whom")
    assert "By length of history" in page.text and "listeners.csv" in page.errors[0]


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
def test_an_uploaded_table_is_asked_about_and_stays_in_its_tab(browser, server, data):
    page = visit(browser, f"{server.url}evaluate?methods=item-item&view=whom")
    page.get_by_text("Add what you know about your listeners").click()
    upload(page, "A table of listeners", "people.csv", table_of(data, "who"))
    assert "not clear which column" in page.get_by_role("alert").inner_text()
    choose(page, "Listener", "who")
    page.get_by_role("button", name="Use these").click()
    settle(page).get_by_text("In the report").click()
    assert "people.csv covers 300 of the 300" in settle(page).inner_text("body")
    assert "country" not in page.url and "listener" not in page.url
    go_to(page, "Data")
    settle(page).go_back()
    assert "By the listener's country" in settle(page).inner_text("body")
    assert page.get_by_label("In the report").is_checked()
