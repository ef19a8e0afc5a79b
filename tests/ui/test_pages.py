"""The pages, run without a browser."""

import re
import time
from threading import Event

import pandas as pd
import pytest

import recsys
from recsys.engine import launch
from recsys.methods.registry import METHODS, load_plugin
from recsys.ui import state
from tests.logs import plays_at
from tests.support import ODD_DATA, PLAYS, example_plugin, quick, triplets
from tests.visit import Visit

VIEWS = {
    "compare": [""],
    "evaluate": ["metrics", "sure", "whom", "beyond", "textbook", "example"],
    "scores": [""],
    "tune": ["list", "sweep", "auto", "pins", "file"],
    "explore": ["songs", "neighbours", "groups"],
    "report": ["report", "lists"],
    "data": ["given", "folder", "download", "upload"],
}


ABLE_PLUGIN = """
import numpy as np
import recsys

class Able(recsys.Popularity):
    name = "able"

    def similar_songs(self, model, song):
        return model.data.plays[:, song].T @ model.data.plays

    def similar_listeners(self, model, histories):
        return histories.plays @ model.data.plays.T

    def taste_groups(self, model):
        return np.eye(2)[np.arange(len(model.data.songs)) % 2]

    def taste_mix(self, model, histories):
        return histories.plays @ self.taste_groups(model)

    def convergence(self, model):
        return recsys.Convergence([1, 7], [0.1, 0.2], "Fit", converged=True)
"""


def start(plays, songs=None, **more):
    resting = [quick(METHODS[name]) for name in ("als", "bpr", "blend")]
    study = recsys.Study(plays=plays, songs=songs, resting=resting, **more)
    launch.configure(launch.Launch(study))


@pytest.fixture
def started(files):
    start(files[0], files[2])


@pytest.mark.parametrize("page", VIEWS)
def test_every_view_works_as_the_first_link_with_every_method_and_a_plugin(files, write, page):
    load_plugin(write("mine.py", example_plugin()))
    start(files[0], files[2], methods=tuple(METHODS))
    visit = Visit(page)
    for view in VIEWS[page]:
        assert not visit.view(view).errors
        assert "sl-lead" in visit.html and "Failed" not in visit.text
    if page in ("compare", "scores"):
        assert "Two steps" in visit.text
    if page == "tune":
        visit.set("selectbox", "Method to tune", "two-steps")
    else:
        visit.open_panel("panel-two-steps")
    assert visit.widget("select_slider", "Damping of hits").value == 0.2


@pytest.mark.parametrize(
    "name", ["one user", "one song", "one song each", "everything played", "nothing shared"]
)
def test_odd_data_on_every_page(write, name):
    start(write("plays.txt", triplets(ODD_DATA[name])), methods=tuple(METHODS))
    visit = Visit(k="1000", n="500")
    assert visit.html.count("<section") == len(METHODS) and "Failed" not in visit.text
    for page, views in VIEWS.items():
        visit.go_to(page)
        for view in views[:3] if page in ("tune", "data") else views:
            errors = visit.view(view).errors
            assert all(re.match("There is nothing to evaluate|No held-out song", e) for e in errors)


def test_with_no_method_chosen_every_page_still_draws(started):
    for page in VIEWS:
        assert not Visit(page, methods="none").errors


def test_choosing_a_listener(started, data):
    visit = Visit()
    assert visit.set("number_input", "Row", 17).tab.view.user == data.users[17]
    assert (
        visit.set("text_input", "Listener ID, or its start", "demo-29").tab.view.user == "demo-290"
    )
    assert visit.set("selectbox", "10 IDs start that way", "demo-295").tab.view.user == "demo-295"
    assert "No listener's ID" in visit.set("text_input", "Listener ID, or its start", "x").errors[0]
    assert "0 to 299" in visit.set("number_input", "Row", 300).errors[0]
    assert len({visit.click("Random").tab.view.user for _ in range(4)}) > 1


def test_browsing_by_artist_and_by_history(started, split):
    artist = split.train.artists[0]
    visit = Visit().set("toggle", "Browse", True).set("selectbox", "Sort by", "Longest history")
    table = visit.set("text_input", "Plays the artist", artist.upper()).app.dataframe[0].value
    fans = [
        user for user in split.train.users if artist in set(split.train.history(user)["artist"])
    ]
    assert sorted(table["Listener"]) == fans
    assert table["History"].is_monotonic_decreasing


def test_a_slow_refit_holds_nothing_up_and_keeps_the_old_list_marked(started, monkeypatch):
    visit, learn, go = Visit().open_panel("panel-hpf"), recsys.HPF.learn, Event()

    def slow(self, data, seed, progress):
        assert go.wait(120)
        return learn(self, data, seed, progress)

    monkeypatch.setattr(recsys.HPF, "learn", slow)
    monkeypatch.setattr(recsys.ItemItem, "learn", None)
    visit.widget("select_slider", "Factors").set_value(3)
    waiting = visit.run_once()
    assert (waiting.count("sl-stale"), waiting.count('"sl-rank"')) == (1, 80)
    assert "Out of date" in waiting
    go.set()
    assert "sl-stale" not in visit.settle().html


def test_evaluate_shows_the_librarys_figures_and_jumps_to_examples(started, split):
    visit = Visit("evaluate", methods="popularity,item-item", k="10")
    expected = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()], k=10)
    assert f"next best, Item-item ({expected.ap('item-item').mean():.4f})" in visit.text
    visit.view("sure").set("selectbox", "Method", "item-item")
    visit.set("selectbox", "Against", "popularity")
    assert (
        f"{expected.difference('item-item', 'popularity').wins} listeners do better"
        in visit.view("sure").text
    )
    visit.tab.state(state.EvaluateState).seeds = 3
    assert "highest MAP with 3 of 3 seeds" in visit.settle().text
    visit.app.button(key="example-1-1").click()
    gap = expected.ap("item-item") - expected.ap("popularity")
    assert visit.settle().tab.view.user == split.test.users[gap.argmax()]


def test_presets_and_reset(started):
    visit = Visit("evaluate").set("selectbox", "Settings", "textbook")
    assert visit.tab.study == visit.tab.start.with_preset("textbook")
    assert "exploratory" not in visit.text
    assert visit.click("Reset all settings").tab.study == visit.tab.start


def test_tuning_is_a_draft_until_applied_and_pins_join_the_comparison(started):
    visit = Visit("tune").set("select_slider", "Similar songs kept", 1)
    assert "clearly worse" in visit.text
    assert visit.tab.study.settings["item-item"].neighbours == 200
    visit.click("Pin").set("toggle", "On Compare and Evaluate", True).click("Undo")
    assert visit.widget("select_slider", "Similar songs kept").value == 200
    visit.click("Go back to it").view("sweep").set("selectbox", "Parameter to sweep", "asymmetry")
    assert len(visit.app.get("vega_lite_chart")) == 1
    assert visit.click("Apply").tab.study.settings["item-item"].neighbours == 1
    assert "Item-item, pin 1" in Visit(**visit.app.query_params).text


def test_auto_tune_can_be_stopped_and_its_best_applied(started):
    visit = Visit("tune", view="auto", **{"item-item.neighbours": "1"})
    visit.widget("button", "Start").click()
    deadline = time.monotonic() + 25
    while visit.run_once() and len(visit.tab.state(state.TuneState).search.trials) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    visit.click("Stop").click("Apply the best")
    assert visit.tab.study.settings["item-item"].neighbours > 1
    assert not visit.tab.search


def test_a_link_restores_everything(started):
    url = {
        "data": "given",
        "user": "demo-042",
        "methods": "hpf,als",
        "n": "5",
        "seed": "3",
        "min_songs": "2",
    }
    url |= {"hpf.factors": "7", "user-user.combine": "walk", "view": "whom"}
    visit = Visit("evaluate", **url)
    assert (visit.tab.study.settings["hpf"].factors, visit.tab.study.seed, visit.tab.view.n) == (
        7,
        3,
        5,
    )
    assert url.items() <= visit.app.query_params.items()


@pytest.mark.parametrize(
    "url",
    [
        {"hpf.factors": "-1", "n": "1e99", "k": "999999", "seed": "x", "holdout": "nan"},
        {"methods": "<b>,", "pin1": "hpf,:", "x.y": "z", ".": "", "pin²": "hpf"},
        {"user": "\x00nobody", "view": "?"},
        {"data": "folder", "plays": "../plays.txt"},
        {"data": "upload"},
        {"data": "files", "plays": "pyproject.toml", "als.factors": "512"},
    ],
    ids=lambda url: next(iter(url.values())),
)
def test_nonsense_in_a_link_is_named_and_the_page_works(started, write, url):
    write("data/other.txt", triplets(PLAYS))
    visit = Visit(**url)
    assert visit.errors
    assert visit.html.count('"sl-rank"') == 80


def test_lists_made_elsewhere_sit_out_while_the_split_is_another(files, write, split):
    made = pd.concat(recsys.ItemItem().fit(split.train).recommend_all(50))
    start(files[0], lists=[write("mine.csv", made.to_csv())], methods=["popularity"])
    visit = Visit("evaluate").open_panel("panel-split")
    assert "mine wins" in visit.text
    visit.tab.state(state.EvaluateState).seeds = 3
    assert "so this leaves out mine" in visit.view("sure").text
    visit.tab.change({"seed": 1})
    assert "mine.csv were made for another split" in visit.run_once()
    assert "Only Popularity was measured" in visit.settle().text
    reloaded = Visit("evaluate", **visit.app.query_params)
    assert "Only Popularity was measured" in reloaded.text
    reloaded.tab.change({"seed": 0})
    assert "mine wins" in reloaded.settle().text
    files[0].write_text(files[0].read_text() + "someone\tsomething\t1\n")
    assert "Only Popularity was measured" in reloaded.settle().text


def test_a_plugin_gets_the_views_that_it_can_fill(files, write):
    load_plugin(write("mine.py", ABLE_PLUGIN))
    start(files[0], files[2], methods=["able"])
    visit = Visit("explore")
    assert "For able, the song most like" in visit.text
    assert "Under the settings of able" in visit.view("neighbours").text
    assert "able's 2 taste groups" in visit.view("groups").text
    assert "able converged in 7 sweeps" in visit.go_to("scores").text


def test_the_data_folder_and_filters(started, write):
    write("data/sub/mine.txt", triplets(PLAYS))
    visit = Visit("data", view="folder").set("selectbox", "Plays", "sub/mine.txt")
    assert "mine.txt has 3 listeners, 5 songs and 1,518 plays" in visit.text
    assert (
        "removed 0 users, 2 songs and 2 rows"
        in visit.set("select_slider", "Listeners per song", 2).text
    )
    assert "remove every row" in visit.set("select_slider", "Listeners per song", 5).errors[0]
    assert not visit.set("select_slider", "Listeners per song", 1).errors


def test_a_file_that_changes_breaks_or_vanishes_under_the_app(tiny_file):
    start(tiny_file)
    visit = Visit("data")
    tiny_file.write_text(triplets([*PLAYS, ("u4", "a", 1)]))
    assert "has 4 listeners" in visit.settle().text
    tiny_file.write_text(triplets([*PLAYS, ("u4", "a", -1)]))
    assert "line 9" in visit.go_to("compare").errors[0]
    tiny_file.unlink()
    assert "There is no file" in visit.settle().errors[0]


def test_an_unclear_test_file_is_named_on_the_data_page(tiny_file, write):
    start(tiny_file, test=write("t.txt", "1\tu\ta\n"))
    assert "t.txt: It is not clear" in Visit("data").errors[0]


def test_a_download_goes_on_through_a_reload_and_a_failure_says_what_to_fetch(started, monkeypatch):
    go = Event()

    def refuse(url, draft, progress, meter):
        meter.file, meter.done, meter.total = "set.zip", 10**6, 4 * 10**6
        while not go.wait(0.01):
            progress(0.25)
        raise recsys.SonglabError("the connection broke off.")

    monkeypatch.setattr("recsys.formats.downloads.fetch", refuse)
    Visit("data", view="download").click("Download")
    reloaded = Visit("data", view="download")
    assert "set.zip: 1.0 of 4.0 MB." in reloaded.text
    go.set()
    deadline = time.monotonic() + 20
    while not reloaded.settle().errors:
        assert time.monotonic() < deadline
    assert "by hand" in reloaded.errors[0]


def test_every_question_about_a_file_can_be_answered_on_the_page(write):
    rows = "ann,a,02/03/2024,play\nann,b,03/04/2024,share\nbo,a,01/05/2024,play\n"
    start(
        write("log.csv", "user,song,date,event\n" + rows), write("n.csv", "a,T,X\nb,U,Y\nc,V,X\n")
    )
    visit = Visit("data")
    assert "cannot be told apart" in visit.errors[0] and "--" not in visit.text
    assert "'share' is a play" in visit.errors[0]
    assert "'share' is a play" in visit.set("selectbox", "Dates", "%d/%m/%Y").errors[0]
    visit.widget("selectbox", "The event share is").set_value("skip")
    assert "which column is the artist" in visit.click("Use these").errors[0]
    assert [visit.widget("selectbox", own).value for own in ("Artist", "Title")] == ["3", "2"]
    assert not visit.click("Use these").errors
    assert "2 plays, from 2 March 2024 to 1 May 2024" in visit.text
    assert "T · X" in visit.text and "Plays over time" in visit.text
    assert Visit("data", **visit.app.query_params).text == visit.text


def test_a_huge_log_opens_on_a_sample_and_says_so(write, monkeypatch):
    monkeypatch.setattr("recsys.engine.loading.MOST_EVENTS", 100)
    monkeypatch.setattr("recsys.engine.loading.SAMPLE_ROWS", 50)
    rows = [(f"u{u}", f"s{(u + s) % 9}", 1_700_000_000 + s) for u in range(40) for s in range(5)]
    start(write("log.txt", triplets(rows)))
    visit = Visit("data")
    assert "a random sample of 10 listeners" in visit.text
    assert "The sample of log.txt has 10 listeners" in visit.text
    assert "log.txt has 40 listeners" in visit.set("select_slider", "Listeners read", 0).text
    assert "too large" not in Visit(**visit.app.query_params).text


ODD_LOGS = {
    "one listener": [("a", "x", 0), ("a", "y", 1), ("a", "x", 2), ("a", "z", 3)],
    "only newcomers later": [("a", "x", 0), ("a", "y", 0), ("b", "x", 9), ("c", "z", 9)],
    "only repeats later": [("a", "x", 0), ("b", "y", 0), ("a", "x", 9), ("b", "y", 9)],
    "two plays": [("a", "x", 0), ("a", "y", 0.001)],
}


@pytest.mark.parametrize("target", ["new", "all"])
@pytest.mark.parametrize("name", ODD_LOGS)
def test_odd_logs_on_every_page(name, target, write):
    file = write("log.csv", plays_at(*ODD_LOGS[name]).to_csv(index=False))
    methods = ["popularity", "trending", "favourites", "follows", recsys.Blend(splits=2, factors=2)]
    launch.configure(launch.Launch(recsys.Study(plays=file, target=target, methods=methods)))
    visit = Visit()
    for page, views in VIEWS.items():
        visit.go_to(page)
        for view in ["time", *views] if page == "evaluate" else views:
            assert visit.view(view).text
            assert not re.search(r"\bnan\b|Failed|\wError", visit.text), visit.text


def test_during_a_slow_fit_the_old_list_stays_and_is_marked(monkeypatch):
    learn, go = recsys.HPF.learn, Event()
    visit = Visit(methods="hpf", v="2", **{"hpf.factors": "4"})
    old = re.findall(r"<b>(.*?)</b>", re.search(r"<ol>.*?</ol>", visit.html, re.DOTALL)[0])
    monkeypatch.setattr(recsys.HPF, "learn", lambda *all_: go.wait(120) and learn(*all_))
    visit.tab.change({"hpf.factors": 5})
    visit.until(lambda: "Out of date" in visit.text)
    shown = re.search(r"<ol>.*?</ol>", visit.html, re.DOTALL)[0]
    assert len(old) == 20 and re.findall(r"<b>(.*?)</b>", shown) == old
    assert "sl-progress" in visit.html and "The lists are on their way" in visit.text
    go.set()
    assert "Out of date" not in visit.settle().text and visit.html.count('"sl-rank"') == 20


def test_item_items_list_is_exact_while_its_fit_still_runs(monkeypatch):
    learn, go = recsys.ItemItem.learn, Event()
    monkeypatch.setattr(recsys.ItemItem, "learn", lambda *all_: go.wait(120) and learn(*all_))
    visit = Visit(methods="popularity", v="2", **{"item-item.neighbours": "7"})
    visit.tab.show_methods(["item-item"])
    visit.until(lambda: visit.html.count('"sl-rank"') == 20)
    early = re.findall(r'data-song="(.*?)"', visit.html)
    assert "sl-progress" in visit.html and "sl-stale" not in visit.html
    go.set()
    assert len(early) >= 20 and re.findall(r'data-song="(.*?)"', visit.settle().html) == early
