"""A rule that the data cannot serve is named as having no effect, and never as being in force."""

import json

import pytest

import recsys
from recsys import Rules
from recsys.formats import export
from tests.support import renamed
from tests.visit import Visit

CAP, NO_EFFECT = "songs per artist", "The rule about artists has no effect"
FLAGS = ["--method=item-item", "--set=rules.per_artist=2"]


@pytest.fixture
def plays(write, data):
    return write("data/plays.txt", export.triplets(data))


def test_the_commands_and_the_report(songlab, plays):
    said = songlab("evaluate", plays, *FLAGS).err
    assert NO_EFFECT in said and CAP not in said
    report = songlab("report", plays, *FLAGS, "--section=none").out
    assert NO_EFFECT in report and CAP not in report and "with the rules" not in report
    report = songlab("report", plays, *FLAGS, "--set=rules.mainstream=-1", "--section=none").out
    assert NO_EFFECT in report and CAP not in report and "With less mainstream (-1), " in report


@pytest.mark.parametrize(("page", "view"), [("evaluate", "rules"), ("report", "lists")])
def test_the_app(plays, page, view):
    link = {"v": "3", "data": "folder", "plays": "plays.txt", "methods": "item-item"}
    visit = Visit(page, **link, view=view, **{"rules.per_artist": "2"})
    assert not visit.errors and NO_EFFECT in visit.text and CAP not in visit.text


def test_models_and_exports(songlab, plays, tmp_path):
    songlab("fit", plays, *FLAGS, "-o", tmp_path / "model")
    songlab("recommend", plays, *FLAGS, "--all", "-o", tmp_path / "lists.csv")
    (of_lists,) = json.loads((tmp_path / "lists.csv.about.json").read_text())["models"]
    for about in (recsys.load_model(tmp_path / "model").about, of_lists):
        assert (about["rules"]["per_artist"], about["idle_rules"]) == (0, ["per_artist"])


def test_saved_runs(songlab, plays):
    songlab("evaluate", plays, "--method=item-item", "--save=free")
    songlab("evaluate", plays, *FLAGS, "--genre=Rock", "--save=ruled")
    assert recsys.compare_runs("free", "ruled").differences.values.tolist() == [
        ["genres", "none", "Rock (no effect on this data)"],
        ["rules.per_artist", "0", "2 (no effect on this data)"],
    ]


def test_versions_need_artists_as_well_as_titles(data):
    split = renamed(data, artists=[""] * len(data.songs), titles=data.titles).split()
    evaluation = recsys.evaluate(split, [recsys.Popularity()], rules=Rules().for_shipping())
    assert not evaluation.rules and evaluation.rules.idle == ("per_artist", "versions")
    with pytest.raises(recsys.SonglabError, match="no effect"):
        evaluation.tighten("per_artist")
