"""Tune's sliders follow the settings, and only what was tuned is called so."""

import tomllib

import pytest

import recsys
from recsys.engine import launch
from recsys.formats.tables.unpack import File
from recsys.study.file import to_toml
from recsys.ui.tune import keep
from recsys.ui.waiting import Waiter
from tests.visit import Visit

KEPT = "Similar songs kept"
BESIDE = "On Compare and Evaluate"


@pytest.fixture(autouse=True)
def started(isolated, files):
    study = recsys.Study(plays=files[0], songs=files[2], methods=["item-item"])
    launch.configure(launch.Launch(study))


def is_warned(visit):
    return "exploratory" in visit.go_to("evaluate").text


@pytest.mark.parametrize(
    "change",
    [
        lambda visit: visit.click("Reset all settings"),
        lambda visit: visit.set("selectbox", "Settings", "textbook"),
        lambda visit: visit.tab.change({"item-item.neighbours": 50}),
    ],
)
def test_moved_sliders_give_way_to_new_settings(change):
    visit = Visit("tune").set("select_slider", KEPT, 1)
    change(visit)
    shown = visit.settle().widget("select_slider", KEPT).value
    assert shown == visit.tab.study.settings["item-item"].neighbours != 1


def test_the_settings_file_has_the_moved_sliders_of_every_method(monkeypatch):
    offered = []
    monkeypatch.setattr(keep, "download_button", lambda _, text, __: offered.append(text))
    visit = Visit("tune", view="file").set("select_slider", KEPT, 1)
    visit.set("selectbox", "Method to tune", "user-user").set("select_slider", "Neighbours", 2)
    tables = tomllib.loads(offered[-1])
    assert (tables["item-item"]["neighbours"], tables["user-user"]["neighbours"]) == (1, 2)
    assert len(tables["study"]["tuned"]) == 2


def test_only_a_finished_sweep_has_a_highest_value(monkeypatch):
    def is_offered():
        return any(own.label.startswith("Apply the highest") for own in visit.app.button)

    visit = Visit("tune", view="sweep", **{"item-item.neighbours": "2"})
    visit.set("selectbox", "Parameter to sweep", "neighbours")
    assert is_offered()
    in_turn = Waiter.in_turn
    monkeypatch.setattr(Waiter, "in_turn", lambda page, tasks: in_turn(page, tasks)[:1])
    visit.settle()
    assert visit.app.get("vega_lite_chart") and not is_offered()


def test_values_set_by_hand_stay_exploratory():
    visit = Visit("tune", **{"item-item.neighbours": "7"})
    assert is_warned(visit.click("Pin").set("toggle", BESIDE, True))
    assert is_warned(visit.click("Reset all settings"))
    assert is_warned(visit.go_to("tune").view("pins").click("Go back to it").click("Apply"))
    other = recsys.ItemItem.params()["asymmetry"]
    visit.go_to("tune").set("select_slider", other.label, other.stops()[1])
    assert is_warned(visit.click("Apply"))


def test_values_moved_on_tune_are_not_exploratory():
    visit = Visit("tune", **{"item-item.neighbours": "7"}).set("select_slider", KEPT, 2)
    visit.click("Pin").click("Reset all settings").set("toggle", BESIDE, True)
    assert not is_warned(visit) and "pin 1" in visit.text


def test_a_settings_file_brings_its_cut_and_is_not_called_applied_without_its_data(monkeypatch):
    toasts, tab = [], Visit("tune").tab
    monkeypatch.setattr(keep.st, "toast", toasts.append)

    def apply(**options):
        keep._apply_file(tab, File("my.toml", to_toml(recsys.Study(**options)).encode()))

    apply(plays="elsewhere.csv", cut="2024-03-01", k=10)
    assert "elsewhere.csv is neither open" in tab.errors[0] and not toasts
    assert "already open" in tab.notices[0] and (tab.study.k, tab.study.cut) == (10, "")
    apply(cut="2024-03-01")
    assert tab.study == recsys.Study(cut="2024-03-01") and len(toasts) == 1
