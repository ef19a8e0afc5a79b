"""What a tab holds comes back after Back or a reload, or else is named on the page."""

import gc
import weakref

import pytest

import recsys
from recsys.engine import launch
from recsys.formats import export
from recsys.formats.tables.unpack import File
from recsys.methods import registry
from recsys.study import link
from recsys.study.sources import DATA_FILES
from recsys.ui import state, trail
from tests.logs import plays_at
from tests.visit import Visit

METHODS = ["popularity", "item-item", "user-user"]


@pytest.fixture(autouse=True)
def started(files):
    launch.configure(launch.Launch(recsys.Study(plays=files[0], songs=files[2], methods=METHODS)))


def listener(visit):
    return visit.widget("text_input", "Listener ID, or its start").value


def with_export(data):
    visit = Visit(user="demo-042", what_if="1")
    return visit.upload("Or use", "secret.csv", f"song\n{data.songs[0]}\n{data.songs[1]}\n")


def lists_file(data):
    return "user,rank,song\n" + "".join(f"{user},1,{data.songs[0]}\n" for user in data.users)


def test_no_choice_takes_a_name_that_links_use_otherwise():
    keys = [choice.key for choice in state.CHOICES.values() if choice.key]
    view = ["v", "data", "view", "n", "score", "read", "radio", "runs", "at", link.OWN, *link.IDS]
    taken = {*recsys.Study.options(), *DATA_FILES, *view}
    assert len(set(keys)) == len(keys) and not taken.intersection(keys)
    assert not any("." in key for key in keys)


def test_back_returns_to_an_export_and_removing_it_returns_to_the_listener(data):
    visit = with_export(data).go_to("explore").view("neighbours")
    address, text = visit.address, visit.text
    visit.click("Open their lists")
    assert visit.back_to(address).text == text and listener(visit) == ""
    assert "Matched 2 of your 2 songs" in visit.go_to("compare").text
    assert listener(visit.click("Remove your history")) == "demo-042"
    assert listener(visit.click("Start from an empty history").click("Undo edits")) == "demo-042"


def test_a_reload_names_a_lost_export_until_another_listener_is_chosen(data):
    visit = with_export(data)
    assert "secret" not in str(visit.address) and data.songs[0] not in str(visit.address)
    again = visit.reloaded()
    assert "without the uploaded history" in again.reloaded().text
    assert "without the uploaded" not in again.set("number_input", "Row", 3).text


def test_downloads_wait_until_a_lost_block_list_is_back_or_given_up(data):
    visit = Visit("report", view="lists").open_panel("panel-rules")
    again = visit.upload("Never the songs", "secret.txt", f"{data.songs[0]}\n").reloaded()
    for tab in (again, third := again.reloaded()):
        assert "without the uploaded file of excluded songs" in tab.text
        assert not tab.app.get("download_button")
    assert again.click("Go on without").app.get("download_button")
    assert link.OWN not in again.app.query_params
    third.open_panel("panel-rules").upload("Never the songs", "new.txt", f"{data.songs[0]}\n")
    assert third.app.get("download_button") and "This page is without" not in third.text
    with pytest.warns(UserWarning, match="block-list"):
        recsys.from_link("http://localhost/?v=3&own=block-list")


def test_uploaded_lists_are_named_when_lost_and_their_name_is_never_in_the_address(data):
    visit = Visit("data").upload("Lists made elsewhere", "secret.csv", lists_file(data))
    visit.go_to("evaluate").view("sure").set("selectbox", "What runs today", "secret")
    address = visit.set("selectbox", "Method", "secret").address
    assert "the uploaded lists and the choice of what runs today" in visit.reloaded().text
    visit.tab.change({"seed": 1})
    assert "secret" not in str([address, visit.tab.address()])
    assert "“secret” is not here" in visit.run_once()
    assert visit.back_to(address).widget("selectbox", "What runs today").value == "secret"


def test_a_table_of_listeners_is_named_when_lost_and_its_columns_stay_in_the_tab(data):
    table = "user,secret\n" + "".join(f"{u},{'ab'[n % 2]}\n" for n, u in enumerate(data.users))
    visit = Visit("evaluate", view="whom").upload("A table of listeners", "table.csv", table)
    assert "By the listener's secret" in visit.text and "secret" not in str(visit.address)
    assert "without the uploaded table of listeners" in visit.reloaded().text
    visit.go_to("compare").tab.change({"listener_info": None})
    assert "secret" not in str(visit.settle().address)


@pytest.mark.parametrize(
    ("page", "view", "kind", "label", "value"),
    [
        ("tune", "list", "select_slider", "Similar songs kept", 5),
        ("tune", "auto", "selectbox", "Search for", 60),
        ("scores", "", "button_group", "Compare with", True),
        ("evaluate", "sure", "selectbox", "Method", "popularity"),
        ("explore", "songs", "select_slider", "Similar songs", 50),
        ("report", "lists", "selectbox", "Take away", "csv"),
    ],
)
def test_a_reload_keeps_a_pages_choice(page, view, kind, label, value):
    visit = Visit(page, view=view).set(kind, label, value)
    again = visit.reloaded()
    assert again.widget(kind, label).value == value and again.lead == visit.lead


def test_a_search_outlives_back_and_is_named_after_a_reload():
    visit = Visit("tune", view="auto")
    address = visit.address
    visit.widget("button", "Start").click()
    visit.until(lambda: visit.tab.state(state.TuneState).search.trials).click("Stop")
    assert "trial" in visit.back_to(address).text
    assert "without the auto-tune search" in visit.reloaded().text


@pytest.mark.parametrize(
    ("page", "url", "said"),
    [
        ("explore", {"view": "radio", "radio": "nothing"}, "Nobody plays “nothing”"),
        ("explore", {"view": "radio", "song": "nothing"}, "Nobody plays “nothing”"),
        ("explore", {"song": "nothing"}, "Nobody plays “nothing”"),
        ("explore", {"view": "neighbours", "neighbour": "nobody"}, "'nobody' is not among"),
        ("explore", {"length": "7"}, "choice for “Similar songs” is not on offer"),
        ("explore", {"length": "²"}, "is not a number"),
        ("evaluate", {"view": "time"}, "is not on offer here"),
        ("evaluate", {"view": "sure", "first": "bpr"}, "choice for “Method” is not on offer"),
        ("tune", {"tune": "nothing"}, "choice for “Method to tune” is not on offer"),
        ("tune", {"draft": "als,factors:9999"}, "als.factors must be"),
        ("compare", {"user": "nobody"}, "no listener 'nobody'"),
    ],
)
def test_what_a_link_asks_for_in_vain_is_named(page, url, said):
    visit = Visit(page, **url)
    assert said in " ".join(visit.drawn)


def test_radio_keeps_its_song_while_the_cut_is_before_its_first_play(write):
    rows = [(user, song, day) for user in "ab" for day, song in enumerate("uvwxyz")]
    plays = write("log.csv", plays_at(*rows).to_csv(index=False))
    launch.configure(launch.Launch(recsys.Study(plays=plays, methods=["popularity"])))
    visit = Visit("explore", view="radio", radio="x", holdout="0.7")
    assert "Nobody plays “x” before" in visit.lead and "sl-rank" not in visit.html
    visit.tab.change({"holdout": 0.2})
    assert "would play after “x”" in visit.settle().lead


def test_other_data_says_what_it_leaves_behind_and_back_brings_it_back(data):
    visit = with_export(data)
    address = visit.address
    visit.tab.open({})
    assert "the uploaded history stayed behind" in visit.run_once()
    assert "Matched 2 of" in visit.back_to(address).text


def test_forgotten_data_is_freed_and_back_names_it(data):
    visit = Visit("data", view="upload").upload("Plays", "mine.txt", export.triplets(data))
    address = visit.address
    assert "without the uploaded data" in visit.click("Forget them").back_to(address).text


def test_earlier_uploads_are_let_go_once_they_are_too_large(monkeypatch):
    monkeypatch.setattr(trail, "MOST_BYTES", 25)
    tab, files, addresses = Visit().tab, [], []
    for _ in range(4):
        tab.change({"without": File("block.txt", b"0123456789")})
        files.append(weakref.ref(tab.study.without))
        addresses.append(tab.address())
    gc.collect()
    assert [file() is not None for file in files] == [False, True, True, True]
    tab.return_to(addresses[0])
    assert tab.lost == {"block-list"}


def test_no_headline_waits_for_methods_that_have_failed(monkeypatch):
    def fail(*_):
        raise recsys.SonglabError("It broke.")

    for method in registry.METHODS.values():
        monkeypatch.setattr(method, "learn", fail)
        monkeypatch.setattr(method, "score", fail)
    for page in ("evaluate", "compare", "scores"):
        text = Visit(page).text
        assert "It broke." in text and "…" not in text and "on their way" not in text
