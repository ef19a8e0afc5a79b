"""The app asks about a file once, and keeps the answers with that file's columns."""

import pytest

import recsys
from recsys.engine import launch
from recsys.formats.tables.unpack import File
from recsys.ui.state import CompareState
from tests.browser import choose, go_to, settle, toggle_panel, upload_files
from tests.browser import visit as open_page
from tests.unclear import (
    ARTISTS_FIRST,
    NAME_COLUMNS,
    ODD,
    ODD_COLUMNS,
    SWAPPED,
    TITLES_FIRST,
    first_artist,
    workbook,
)
from tests.visit import Visit

SPOTIFY = """[
{"endTime": "2024-03-01 10:00", "artistName": "Abba", "trackName": "One", "msPlayed": 90000},
{"endTime": "2024-03-02 10:00", "artistName": "Blur", "trackName": "Two", "msPlayed": 90000}]"""


def start(**values):
    launch.configure(launch.Launch(recsys.Study(methods=["popularity"], **values), True))


def upload(visit, label, name, content):
    return visit.upload(label, name, content)


def answer(visit, **columns):
    """Sets the controls of the form that asks, and presses its button."""
    for label, column in columns.items():
        boxes = (own for own in visit.app.selectbox if "-True-" in own.key)
        next(own for own in boxes if own.label.startswith(label)).set_value(str(column))
    next(own for own in visit.app.button if "-True" in (own.key or "")).click()
    return visit.settle()


@pytest.fixture
def plays(write):
    return write("plays.csv", SWAPPED)


def test_uploads_of_one_name_have_their_own_answers_and_corrected_plays_keep_the_rest():
    start()
    visit = upload(Visit("data", view="upload"), "Plays", "plays.csv", ODD + "u3,a,x\n")
    upload(visit, "Song names", "names.csv", TITLES_FIRST)
    upload(visit, "Test file", "test.csv", "user,song\nu1,c\n")
    assert "line 6" in answer(visit, Listener=1, Song=2, Play=3).errors[0]
    upload(visit, "Plays", "corrected.csv", ODD)
    assert "names.csv" in visit.errors[0]
    assert not answer(visit, Artist=3, Title=2).errors
    assert first_artist(visit.tab.study) == "Abba" and visit.tab.study.test.name == "test.csv"
    for names in (ARTISTS_FIRST, TITLES_FIRST + "d,Four,Cher\n"):
        assert not upload(visit, "Song names", "names.csv", names).errors
        assert first_artist(visit.tab.study) == "Abba"
    assert not {"columns", "given_for"} & visit.app.query_params.keys()


def test_lists_of_one_name_have_their_own_answers(plays):
    start(plays=plays, test=plays)
    visit = upload(Visit("data"), "Lists made", "mine.csv", "was,wer,platz\nc,u1,1\n")
    assert "In the comparison: mine.csv" in answer(visit, Listener=2, Song=1, Rank=3).text
    assert "columns" not in visit.app.query_params
    assert not upload(visit, "Lists made", "mine.csv", "user,rank,song\nu1,1,c\n").errors
    assert visit.tab.study.columns == ()
    assert not upload(visit, "Lists made", "copy.csv", "was,wer,platz\nb,u2,1\n").errors
    visit.tab.change({"min_plays": 2})
    assert "columns" not in visit.settle().app.query_params
    visit.tab.change({"min_plays": 1})
    assert "In the comparison: copy.csv" in visit.settle().text and not visit.errors


def test_a_history_is_asked_about_once(plays):
    start(plays=plays, test=plays)
    visit = Visit("compare")
    visit.tab.state(CompareState).what_if = True
    upload(visit.settle(), "Or use your own", "mine.csv", "lied,mal\nc,3\n")
    assert "Matched 1 of" in answer(visit, Song=1, Play=2).text
    upload(visit, "Or use your own", "mine.csv", "plays,song\n1,a\n1,b\n1,c\n")
    assert "Matched 3 of" in visit.text
    visit.click("Remove your history")
    assert "Matched 2 of" in upload(visit, "Or use your own", "b.csv", "lied,mal\na,1\nb,1\n").text


def test_a_file_that_is_rewritten_keeps_only_the_answers_that_hold(plays, write):
    start(plays=plays, songs=write("names.csv", TITLES_FIRST), columns=NAME_COLUMNS)
    visit = Visit("data")
    address = dict(visit.app.query_params)
    write("names.csv", "song,artist,title\n" + ARTISTS_FIRST)
    for own in (visit.settle(), Visit("data"), Visit("data", **address)):
        assert first_artist(own.tab.study) == "Abba" and "is laid out otherwise" in own.text
    write("names.csv", TITLES_FIRST + "d,Four,Cher\n")
    assert visit.settle().tab.study.columns == tuple(NAME_COLUMNS)


def test_back_returns_to_a_files_answers_and_keeps_those_about_uploads(write):
    start(plays=write("data/odd.csv", ODD), columns=ODD_COLUMNS)
    tab = Visit("data").tab
    tab.change({"only": File("only.csv", ODD.encode())})
    tab.choose(tab.study.with_values({"columns": [*tab.study.columns, "only:song=2"]}))
    earlier, query = tab.study, tab.address()
    assert not any("only" in word for words in query.values() for word in words)
    tab.change({"test": write("data/test.csv", SWAPPED)})
    tab.choose(tab.study.with_values({"columns": [*tab.study.columns, "test:plays=none"]}))
    tab.return_to(query)
    assert tab.study == earlier and not tab.errors


@pytest.mark.parametrize("content", [SWAPPED, SPOTIFY], ids=["table", "known layout"])
def test_confirming_the_columns_unchanged_changes_nothing(write, content):
    start(plays=write("plays", content))
    visit = Visit("data")
    visit.tab.look_at("u2", {"a": 1})
    before = (visit.tab.study, visit.settle().text, dict(visit.app.query_params))
    visit.click("Use these")
    assert (visit.tab.study, visit.text, dict(visit.app.query_params)) == before
    assert visit.tab.state(CompareState).edits == {"a": 1}


def test_one_click_accepts_the_likely_answers_to_all_questions(write):
    log = "user,song,date,event\nu,a,02/03/2024,play\nu,b,03/04/2024,share"
    start(plays=write("log.xlsx", workbook(Log=log, Old=ODD)))
    visit = Visit("data")
    assert visit.widget("selectbox", "Sheet").value == "Log"
    asked = visit.click("Use these").errors[0]
    assert "the type 'share'" in asked and "day and month" in asked
    shown = [visit.widget("selectbox", own).value for own in ("Dates", "The event share is")]
    assert shown == ["%d/%m/%Y", "ignore"]
    study = visit.click("Use these").tab.study
    assert (study.sheet, study.time_format) == (("Log",), ("%d/%m/%Y",))
    assert study.events == ("share=ignore",) and "has 1 listener" in visit.text


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
def test_a_file_of_songs_is_asked_about_and_keeps_its_answers(browser, server, data):
    page = open_page(browser, f"{server.url}?methods=popularity")
    toggle_panel(page, "Rules for the lists")
    table = f"nr,werk\n1,{data.songs[0]}\n2,{data.songs[1]}\n".encode()
    upload_files(settle(page), "Never the songs", {"first.csv": table})
    choose(page, "Song ID", "nr")
    page.get_by_role("button", name="Use these").click()
    assert "names no song" in settle(page).get_by_role("alert").inner_text()
    choose(page, "Song ID", "werk")
    page.get_by_role("button", name="Use these").click()
    go_to(settle(page), "Data")
    settle(page).go_back()
    toggle_panel(settle(page), "Rules for the lists")
    assert "Never the songs in a file: first.csv" in settle(page).inner_text("body")
    assert "columns" not in page.url and not page.get_by_role("alert").count()
    page.get_by_role("button", name="Remove").click()
    upload_files(settle(page), "Never the songs", {"copy.csv": table})
    assert "Never the songs in a file: copy.csv" in page.inner_text("body")
