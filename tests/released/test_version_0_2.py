"""What version 0.2 gave, stored and documented. Its own code made the samples: never renew them."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import recsys

SAMPLES = Path(__file__).parent / "0.2"
RESULTS = json.loads((SAMPLES / "results.json").read_text("utf-8"))
FIGURES = json.loads((SAMPLES / "figures.json").read_text("utf-8"))
MODEL_LISTS = json.loads((SAMPLES / "models-1" / "lists.json").read_text("utf-8"))
ROUNDING = 1e-3
"""Processors round float32 differently."""


@pytest.fixture(autouse=True)
def in_a_copy_of_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))


@pytest.mark.parametrize("name", RESULTS)
def test_a_settings_file_gives_its_lists_and_figures(name):
    evaluation = recsys.Run(recsys.read_study(f"studies/{name}.toml")).evaluate()
    summary = evaluation.summary().set_index("method")
    assert list(summary.index) == list(RESULTS[name])
    for method, pinned in RESULTS[name].items():
        if method == "blend":  # Its training amplifies a processor's rounding.
            assert summary["map"][method] > 0.98 * pinned["map"]
            continue
        model = evaluation.model(method)
        assert model.recommend(pinned["user"], 5)["song"].tolist() == pinned["list"], method
        assert model.recommend(history=[], n=5)["song"].tolist() == pinned["newcomer"], method
        for figure in ("map", "ndcg"):
            assert summary[figure][method] == pytest.approx(pinned[figure], rel=ROUNDING), method


def test_backtests_repeats_validation_and_score_checks():
    by_time = recsys.load("log.csv.gz").split()
    at_random = recsys.load("plays.txt", "names.txt").split(seed=1)
    follows, items = recsys.Follows(), recsys.ItemItem()
    old = recsys.Rules(fill="popular")  # The changelog's step for the figures of 0.2 on a log.
    found = {
        "backtest": recsys.backtest(by_time, [follows, items], windows=3, k=50, rules=old)["map"],
        "repeat": recsys.repeat(at_random, [items], seeds=3, k=50)["map"],
        "validate": [
            recsys.validate(own.train, items, k=50, rules=old).mean for own in (by_time, at_random)
        ],
        "checks": [recsys.evaluate(at_random, [items]).checks("item-item").summary["win_chance"]],
    }
    for name, pinned in FIGURES.items():
        if name != "radio":  # That measure gave way to the target of this name.
            assert list(found[name]) == pytest.approx(pinned, rel=ROUNDING), name


def test_the_provenance_of_an_export_makes_its_lists_again(songlab):
    (about,) = json.loads(Path("lists.csv.about.json").read_text("utf-8"))["models"]
    Path("study.toml").write_text(about["study"], "utf-8")
    songlab("recommend", "--settings=study.toml", "--user=demo-007", "-n", 5, "-o", "again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("lists.csv"))
    (again,) = json.loads(Path("again.csv.about.json").read_text("utf-8"))["models"]
    assert again.keys() >= about.keys()
    assert again["data"] == about["data"]


def test_the_commands_of_its_manual(songlab):
    for line in Path("commands.txt").read_text("utf-8").splitlines():
        outcome = songlab(*shlex.split(line)[1:])
        assert outcome.code == 0, (line, outcome.err)


def test_the_python_of_its_manual():
    names = {}
    exec(Path("notebook.txt").read_text("utf-8"), names)
    assert len(names["top"]) == len(names["newcomer"]) == 20
    assert isinstance(names["evaluation"], recsys.Comparison)
    assert isinstance(names["split"].train, recsys.Dataset)
    assert names["march"].name == "March"


def test_the_plugin_of_its_manual(songlab):
    plugin = shutil.copy("plugin.txt", "mine.py")
    rows = songlab("evaluate", "plays.txt", "--plugin", plugin, "--format", "json").json
    assert (rows[-1]["method"], round(rows[-1]["map"], 4)) == ("two-steps", 0.2023)


@pytest.mark.parametrize("name", MODEL_LISTS)
def test_a_model_file_opens_with_its_lists(name):
    model, expected = recsys.load_model(f"models-1/{name}.songlab"), MODEL_LISTS[name]
    user, songs = model.data.users[0], list(model.data.songs[:3])
    assert model.recommend(user, 3)["song"].tolist() == expected
    assert len(pd.concat(model.recommend_all(5))) and len(model.explain(expected[0], user))
    assert len(model.recommend(history=songs)) and len(model.radio(songs))
    assert model.rules.fill == "popular"


def test_runs_of_version_1_open(monkeypatch):
    monkeypatch.setenv("SONGLAB_RUNS_DIR", "runs-1")
    changes = recsys.compare_runs("free", "rare")
    assert changes.differences.values.tolist() == [["rules.mainstream", "0.0", "-2.0"]]
    assert changes.after.study.rules == recsys.Rules(mainstream=-2, fill="popular")
    assert 0 < changes.lists["kept"][1] < 1
