"""What Report saves and downloads is what was asked for, or the page says that it is not."""

import shutil
from threading import Event

import pytest

import recsys
from recsys.engine import launch
from recsys.saved import runs as saved
from recsys.ui.state import ReportState
from tests.support import ROOT
from tests.visit import Visit

CUT = "2024-03-01"


def start(**options):
    launch.configure(launch.Launch(recsys.Study(methods=["popularity"], **options)))


def labels(visit):
    return [button.label for button in visit.app.button]


def press(visit, label):
    visit.widget("button", label).click()
    visit.run_once()


def turn_to(visit, page, section=""):
    visit.app.switch_page(f"pages/{page}.py")
    visit.run_once()
    visit.tab.look(section=section)
    visit.run_once()


@pytest.fixture
def started(files):
    start(plays=files[0], songs=files[2])


@pytest.fixture
def gate(monkeypatch):
    """Holds back every fit of Popularity while it is cleared."""
    gate, learn = Event(), recsys.Popularity.learn

    def held(*arguments, **keywords):
        assert gate.wait(60)
        return learn(*arguments, **keywords)

    gate.set()
    monkeypatch.setattr(recsys.Popularity, "learn", held)
    yield gate
    gate.set()


@pytest.fixture
def log_file(write):
    times = ("2024-01-01", "2024-02-01", "2024-03-05", "2024-04-01")
    rows = [f"u{u},s{(u + at * 3) % 20},{day}" for u in range(60) for at, day in enumerate(times)]
    return write("log.csv", "\n".join(["user,song,timestamp", *rows]))


def test_save_keeps_the_settings_of_the_click_wherever_the_visitor_goes(started, gate):
    visit = Visit("report", view="runs").set("text_input", "Name", "मार्च")
    gate.clear()
    visit.tab.change({"seed": 5})
    press(visit, "Save")
    assert "Saving…" in labels(visit)
    turn_to(visit, "data")
    visit.tab.change({"rules.per_artist": 1, "seed": 6})
    visit.run_once()
    gate.set()
    visit.until(saved.names)
    study = recsys.load_run("मार्च").study
    assert (study.seed, study.rules.per_artist) == (5, 0)
    assert "Save" in labels(visit.go_to("report").view("runs")) and not visit.errors


def test_a_download_lapses_aloud_if_the_settings_change(started, gate):
    visit = Visit("report")
    gate.clear()
    visit.tab.change({"seed": 5})
    press(visit, "Download the report")
    assert "Making the report…" in labels(visit)
    turn_to(visit, "data")
    visit.tab.change({"rules.per_artist": 1})
    turn_to(visit, "report")
    assert "The report was not downloaded" in visit.text
    assert visit.tab.state(ReportState).download is None


def test_no_button_stays_busy_after_an_error_and_no_model_is_offered(started, data, write):
    visit = Visit("report")
    visit.tab.change({"without": write("all.txt", "\n".join(data.songs))})
    assert "Download the report" in labels(visit.settle().click("Download the report"))
    assert "permit no song" in visit.view("lists").errors[-1]
    assert not visit.app.get("download_button")
    assert "A run's name" in visit.view("runs").click("Save").errors[0]
    visit.set("text_input", "Name", "March").click("Save")
    assert "The run was not saved. The rules permit no song" in visit.errors[0]
    assert "Save" in labels(visit) and not saved.names()


def test_rerun_takes_the_cut_on_its_own_data_and_else_says_so(log_file, files):
    study = recsys.Study(plays=log_file, methods=["popularity"], cut=CUT, k=10)
    recsys.save_run(recsys.Run(study).evaluate(), "March")
    start(plays=log_file, split_by="user")
    visit = Visit("report", view="runs").click("Rerun on the open data")
    assert visit.tab.study == study and "are in use" in visit.app.toast[0].value
    start(plays=files[0])
    visit = Visit("report", view="runs").click("Rerun on the open data")
    assert "except for the date of the cut" in visit.text and not visit.app.toast
    assert (visit.tab.study.k, visit.tab.study.cut) == (10, "")


@pytest.mark.parametrize("file", sorted(saved.FILES))
def test_a_damaged_run_hides_no_other_and_is_deleted_once_confirmed(started, file):
    folder = shutil.copytree(ROOT / "tests/released/0.2/runs-1", saved.runs_folder())
    (shutil.copytree(folder / "free", folder / "broken") / file).write_text("[")
    visit = Visit("report", view="runs")
    assert "'broken' is damaged" in visit.text and "What differs" in visit.text
    assert "Rename" not in labels(visit)

    def in_panel(kind, label, value=True):
        visit.widget(kind, label).set_value(value)
        visit.open_panel("panel-runs")

    visit.open_panel("panel-runs")
    in_panel("selectbox", "Which run", "free")
    in_panel("text_input", "New name", "RARE")
    in_panel("button", "Rename")
    assert "There is a saved run 'rare' already" in visit.errors[-1]
    in_panel("button", "Delete…")
    in_panel("selectbox", "Which run", "broken")
    assert "Yes, delete it" not in labels(visit)
    in_panel("button", "Delete…")
    assert len(saved.names()) == 3
    in_panel("button", "Yes, delete it")
    assert sorted(saved.names()) == ["free", "rare"]
