"""Commands on a log with times."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import recsys
from tests.logs import CUT, rows_of_log

METHODS = ["popularity", "trending", "favourites", "follows", "item-item", "same-artist", "blend"]
CHOICE = [word for name in METHODS for word in ("--method", name)]
CHOICE += ["--set", "blend.splits=2", "--set", "blend.factors=4", "--set", "item-item.half_life=9"]


@pytest.fixture(scope="module")
def rows(log):
    return rows_of_log(log)


@pytest.fixture
def save(tmp_path):
    def save(table, name="log.parquet"):
        table.to_parquet(tmp_path / name)
        return tmp_path / name

    return save


def average_precision(songs, wanted):
    ranks = np.flatnonzero(np.isin(songs, list(wanted))) + 1
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / min(len(wanted), 50)


@pytest.mark.parametrize("target", ["new", "all"])
def test_the_map_is_that_of_lists_from_the_earlier_rows_alone(target, rows, save, songlab):
    early, plays = rows["played_at"] < CUT, rows["seconds_played"] > 30
    options = [*CHOICE, "--target", target, "--format", "json"]
    lists = songlab("recommend", save(rows[early], "early.parquet"), "--all", "-n", 50, *options)
    lists = pd.DataFrame(json.loads(lists.out)).groupby(["method", "user"])["song"].agg(list)
    scored = songlab("evaluate", save(rows), "--cut", CUT, "-k", 50, "--per-user", *options)
    past, later = (
        rows[plays & part].groupby("user")["song_id"].agg(set) for part in (early, ~early)
    )
    wanted = {u: own - past.get(u, set()) if target == "new" else own for u, own in later.items()}
    scored = pd.DataFrame(json.loads(scored.out))
    assert set(scored["user"]) == {user for user, own in wanted.items() if own}
    for row in scored.query("history > 0").itertuples():
        assert row.ap == pytest.approx(
            average_precision(lists[row.method, row.user], wanted[row.user])
        )


@pytest.mark.parametrize("target", ["new", "all"])
def test_no_row_after_the_cut_changes_a_list(target, rows, save):
    early = rows["played_at"] < CUT
    rows = rows.assign(artist=rows["artist"].mask(early & rows["song_id"].str.endswith("1"), ""))
    later = rows[~early]
    changed = later.assign(
        user=later["user"] + "x", artist="Other", song_id=later["song_id"].iloc[0]
    )
    variants = [rows, pd.concat([changed, rows[early]]), pd.concat([rows[early], later[-1:]])]
    lists = []
    for number, variant in enumerate(variants):
        study = recsys.Study(
            plays=save(variant, f"{number}.parquet"),
            cut=CUT,
            target=target,
            listeners=200,
            min_songs=3,
            min_listeners=2,
            methods=[*METHODS[:-1], recsys.Blend(splits=2, factors=4)],
        )
        train = recsys.Run(study).split.train
        lists.append([pd.concat(m.fit(train).recommend_all()) for m in study.methods])
    for own in lists[1:]:
        pd.testing.assert_frame_equal(pd.concat(own), pd.concat(lists[0]))


def test_only_a_split_by_time_says_went_on_to_play(rows, save, songlab):
    command = ["report", save(rows), "--method", "item-item", "--section", "none"]
    by_time, at_random = songlab(*command).out, songlab(*command, "--split-by", "user").out
    assert ("went on to play" in by_time, "flatters" in by_time) == (True, False)
    assert ("went on to play" in at_random, "flatters" in at_random) == (False, True)


def test_the_verdict_names_the_bars_that_were_not_asked_for(rows, save, songlab):
    command = ["evaluate", save(rows), "--method", "item-item", "--format", "json"]
    new, everything = songlab(*command), songlab(*command, "--target", "all")
    assert [row["method"] for row in json.loads(everything.out)] == ["item-item"]
    assert "Ship Same artist" in new.err and "Favourites" not in new.err
    assert "Ship Favourites." in everything.err


def test_each_window_is_an_evaluation_at_its_cut(rows, save, songlab):
    command = ["evaluate", save(rows), "--method", "trending", "--method", "item-item"]
    outcome = songlab(*command, "--windows", 3, "--format", "json")
    assert "of 3 cuts" in outcome.err
    windows = json.loads(outcome.out)[1]["windows"]
    for window in windows:
        dates = ["--cut", window["cut"], "--until", window["until"]]
        alone = json.loads(songlab(*command, *dates, "--format", "json").out)[1]
        assert (alone["map"], alone["users"]) == (window["map"], window["users"])
    table = pd.read_csv(io.StringIO(songlab(*command, "--windows", 3, "--format", "csv").out))
    assert table.iloc[1, -3:].tolist() == pytest.approx([window["map"] for window in windows])
    assert windows[2]["cut"] in songlab(*command, "--windows", 3).out
    assert "of 3 cuts" in songlab("report", *command[1:], "--windows", 3).out


def test_what_goes_by_time_is_refused_without_times(files, songlab):
    for flags in (["--windows", 2], ["--cut", CUT], ["--split-by", "time"]):
        outcome = songlab("evaluate", *files, "--method", "popularity", *flags)
        assert (outcome.code != 0, "with times" in outcome.err) == (True, True)


def test_moving_the_cut_does_not_read_the_file_again(rows, save, monkeypatch):
    run = recsys.Run(recsys.Study(plays=save(rows)))
    assert run.split.cut
    monkeypatch.setattr("recsys.formats.load.Loader.load", None)
    moved = recsys.Run(run.study.with_values({"cut": "2025-03-01"}), run.store)
    assert moved.split.cut_in_words == "1 March 2025"


def test_segments_by_novelty_and_by_loyalty(rows, log):
    split = log.split(cut=CUT, target="all")
    evaluation = recsys.evaluate(split, [recsys.Favourites()], k=100)
    plays = rows.query("seconds_played > 30")
    past = plays[plays["played_at"] < CUT]
    later = plays.drop(past.index).drop_duplicates(["user", "song_id"])

    def known(column):
        return later.set_index(["user", column]).index.isin(past.set_index(["user", column]).index)

    novelty = evaluation.by_novelty()
    sizes = [known("song_id"), known("artist") & ~known("song_id"), ~known("artist")]
    assert novelty["size"].tolist() == [flags.sum() for flags in sizes]
    assert novelty["value"][0] == 1
    days = past["played_at"].dt.date.groupby(past["user"]).nunique()
    days = days.reindex(later["user"].unique(), fill_value=0)
    expected = [(days == 0).sum(), days.between(1, 4).sum(), (days >= 5).sum()]
    assert evaluation.by_loyalty()["size"].tolist() == expected
