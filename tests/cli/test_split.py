"""The files of `songlab split` on a log, and its windows."""

from dataclasses import replace

import pandas as pd
import pytest

import recsys
from recsys.formats.export import split_files, timed
from tests.support import events_of, quick, rows_of


@pytest.fixture
def log_file(log, tmp_path):
    with (tmp_path / "log.csv").open("wb") as stream:
        timed.write_log(log, stream)
    return tmp_path / "log.csv"


def content_of(data):
    details = data.catalogue.table().to_numpy().tolist()
    times = data.events and events_of(data)
    return rows_of(data), times, data.has_dates, details, data.skips and rows_of(data.skips)


def test_the_timed_files_give_the_same_data_and_figures(songlab, log, log_file, monkeypatch):
    monkeypatch.setattr(timed, "BLOCK_ROWS", 100)
    folder = log_file.parent / "split"
    assert "keep any times and skips" in songlab("split", log_file, "-o", folder).err
    split = log.split()
    train, test = (recsys.load(folder / name) for name in ("train.csv", "test.csv"))
    assert content_of(train) == content_of(split.train)
    assert events_of(train.skips) == events_of(split.train.skips)
    assert content_of(test) == content_of(split.test)
    train = replace(train, features=log.features)  # They stay in files of their own.
    methods = [recsys.Trending(), recsys.Follows(), recsys.ItemItem(), quick(recsys.Blend)]
    ours, theirs = (recsys.evaluate(own, methods).maps() for own in (split, train.split(test=test)))
    pd.testing.assert_frame_equal(ours, theirs)
    table = pd.read_csv(folder / "train.csv")
    assert table.sort_values(["user", "time"], kind="stable").index.is_monotonic_increasing


ROWS = {
    "user": ["=1", "=1", "a,b", "a,b", "skipper"],
    "song": ["007", "007", '5" disc', "x\ty", "007"],
    "event": ["play", "play", "play", "dislike", "skip"],
}


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"timestamp": [5, 5, 900, 7, 3]},
        {"time": ["2024-03-01"] * 2 + ["2024-03-02"] * 3, "plays": [2, 3, 4, 1, 1]},
        {"time": ["2024-03-01 10:00"] + ["2024-03-02"] * 4, "artist": "=Band", "title": ""},
    ],
)
def test_any_log_reads_back(write, more):
    data = recsys.load(pd.DataFrame(ROWS | more))
    written = split_files.content_of(lambda stream: timed.write_log(data, stream))
    assert content_of(recsys.load(write("log.csv", written))) == content_of(data)


def test_counts_get_no_timed_files_and_no_windows(songlab, files, tmp_path):
    assert "needs a split by time" in songlab("split", *files, "--windows=3", "-o", tmp_path).err
    assert songlab("split", *files, "-o", tmp_path / "split").code == 0
    names = {path.name for path in (tmp_path / "split").iterdir()}
    assert names == {"train.txt", "test.txt", "songs.txt"}


def test_lists_made_from_the_windows_score_as_their_method(songlab, log_file, tmp_path):
    assert songlab("split", log_file, "--windows=3", "-o", tmp_path / "split").code == 0
    index, tables = pd.read_csv(tmp_path / "split" / "windows.csv"), []
    everybody = set(recsys.load(log_file).users)
    for cut, until, name in index.itertuples(index=False):
        train, test = (tmp_path / "split" / name / own for own in ("train.csv", "test.csv"))
        before, after = (pd.read_csv(own, parse_dates=["time"])["time"] for own in (train, test))
        assert before.max() < pd.Timestamp(cut) <= after.min() <= after.max() < pd.Timestamp(until)
        model = recsys.Trending().fit(recsys.load(train))
        tables += [own.assign(cut=cut) for own in model.recommend_all(500)]
        for user in everybody - set(model.data.users):
            tables.append(model.recommend(history=[], n=500).assign(user=user, cut=cut))
    pd.concat(tables).to_csv(tmp_path / "mine.csv", index=False)
    command = ["evaluate", log_file, "--method=trending", "--lists", tmp_path / "mine.csv"]
    ours, mine = songlab(*command, "--windows=3", "--format=json").json
    assert mine["windows"] == ours["windows"]
    assert mine["map"] == ours["map"]
    assert [[own["cut"], own["until"]] for own in mine["windows"]] == (
        index[["cut", "until"]].to_numpy().tolist()
    )
    assert "have no rows for the cut" in songlab(*command, "--windows=2").err


def test_no_file_is_replaced_until_all_are_written(songlab, log_file, write, monkeypatch):
    old, written = write("split/train.txt", "old"), []

    def fill_the_disk(data, stream):
        written.append(data)
        if len(written) == 6:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(split_files, "write_log", fill_the_disk)
    assert "No space left" in songlab("split", log_file, "--windows=2", "-o", old.parent).err
    assert [path for path in old.parent.rglob("*") if path.is_file()] == [old]
    assert old.read_text() == "old"
