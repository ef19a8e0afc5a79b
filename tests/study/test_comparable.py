"""Saved runs claim a change only where their figures measure the same thing."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import recsys
from recsys.present.changes import summary
from recsys.saved.runs import runs_folder
from tests.logs import CUT, rows_of_log
from tests.visit import Visit

OLD_RUNS = Path(__file__).parents[1] / "released" / "0.2" / "runs-1"


@pytest.fixture
def save(log, tmp_path):
    def save(name, rows=None, **options):
        path = tmp_path / f"{name}.parquet"
        (rows_of_log(log) if rows is None else rows).to_parquet(path)
        study = recsys.Study(plays=path, **{"methods": ["popularity"]} | options)
        return recsys.save_run(recsys.Run(study).evaluate(), name)

    return save


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": "all"}, "only new songs"),
        ({"k": 10}, "different depths"),
        ({"score_on": "repeats"}, "more than once"),
        ({"split_by": "user"}, "chosen in different ways"),
        ({"holdout": 0.5}, "different shares"),
        ({"min_listeners": 10}, "filtered differently"),
    ],
)
def test_other_questions_get_no_claim(songlab, save, options, reason):
    save("a"), save("b", **options)
    changes, said = recsys.compare_runs("a", "b"), songlab("runs", "a", "b")
    assert changes.figures[["change", "low", "paired_low"]].isna().all(axis=None)
    assert reason in said.err and "clear" not in said.err and "Change" not in said.out
    assert reason in songlab("runs", "a", "b", "--format=json").json["not_comparable"][0]


@pytest.mark.parametrize("columns", [["song_id"], ["title"]])
def test_unrelated_data_gets_no_claim_even_with_the_same_ids(save, log, columns):
    rows = rows_of_log(log)
    rows[columns] = "other " + rows[columns]
    save("a"), save("b", rows)
    changes = recsys.compare_runs("a", "b")
    assert "few of their most popular songs" in summary(changes)
    assert not changes.lists["users"].any()
    text = Visit("report", v="3", methods="popularity", view="runs").text
    assert "not comparable" in text and "MAP@500" in text


def test_the_same_service_later_compares_even_with_other_listeners(save, log):
    rows = rows_of_log(log)
    save("May", rows[rows["played_at"] < pd.Timestamp(CUT)])
    save("June", rows.assign(user="new " + rows["user"]), split_by="time", cut=CUT)
    changes = recsys.compare_runs("May", "June")
    assert not changes.not_comparable and "clear" in summary(changes)


def test_the_headline_and_the_list_go_by_the_chosen_metric(save):
    methods = ["popularity", "item-item", "user-user"]
    run = save("a", methods=methods, metric="recall", k=5)
    save("b", methods=methods, metric="recall", k=5, seed=1), save("c", methods=methods, k=5)
    assert "the recall of" in summary(recsys.compare_runs("a", "b"))
    assert "the MAP of" in summary(recsys.compare_runs("a", "c"))
    row, best = recsys.saved_runs().set_index("name").loc["a"], run.figures["recall"].idxmax()
    assert row[["best", "metric"]].tolist() == [run.figures["label"][best], "Recall@5"]
    assert row["value"] == run.figures["recall"].max()


def test_a_run_of_0_2_shows_its_fill_and_is_told_from_other_data(save):
    shutil.copytree(OLD_RUNS, runs_folder())
    save("new")
    changes = recsys.compare_runs("free", "new")
    assert ["rules.fill", "popular", "trending"] in changes.differences.values.tolist()
    assert "few of their most popular songs" in summary(changes)
