"""Cutting a log by time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.dates import to_seconds
from recsys.splits.at_random import FLATTERS
from tests.logs import CUT, plays_at
from tests.support import rows_of

rows = st.tuples(st.sampled_from("abc"), st.sampled_from("wxyz"), st.integers(0, 9))
logs = st.lists(rows, min_size=2, max_size=25).filter(lambda own: len({r[2] for r in own}) > 1)


def counted(plays):
    counts = pd.Series([row[:2] for row in plays], dtype=object).value_counts()
    return sorted((*pair, times) for pair, times in counts.items())


@given(logs, st.integers(1, 10), st.integers(1, 5), st.sampled_from(["new", "all"]))
def test_a_cut_is_what_plain_filtering_gives(plays, cut, length, target):
    cut += min(row[2] for row in plays)
    dates = {"cut": f"2024-01-{cut + 1:02}", "until": f"2024-01-{cut + length + 1:02}"}
    split = recsys.load(plays_at(*plays)).split(**dates, target=target)
    past = [row for row in plays if row[2] < cut]
    known = {row[:2] for row in past} if target == "new" else set()
    later = [row for row in plays if cut <= row[2] < cut + length and row[:2] not in known]
    assert sorted(rows_of(split.train)) == counted(past)
    assert sorted(rows_of(split.test)) == counted(later)


@given(logs, st.floats(0.01, 0.99))
def test_without_a_cut_the_last_share_of_plays_is_held_out(plays, share):
    days = sorted(row[2] for row in plays)
    split = recsys.load(plays_at(*plays)).split(share)
    first_held_out = max(days[int((1 - share) * len(days))], days[0] + 0.5)
    assert split.train.plays.sum() == sum(day < first_held_out for day in days)


def test_times_decide_the_default_and_a_random_split_says_that_it_flatters(data, log):
    assert (log.split().cut is not None, log.split().notes) == (True, ())
    assert log.split(by="user").notes == (FLATTERS,)
    assert rows_of(log.split(by="user").test) == rows_of(data.split().test)
    assert (data.split().cut, data.split().notes) == (None, ())
    assert recsys.load(plays_at(("a", "x", 0), ("a", "y", 0))).split().is_random


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cut": "1/2/2025"}, "must be a date"),
        ({"cut": "2020-01-01"}, "No play is before the cut, 1 January 2020: they run from"),
        ({"cut": CUT, "until": CUT}, "must lie after the cut"),
        ({"cut": CUT, "by": "user"}, "go with a split by time"),
        ({"target": "old"}, "target"),
    ],
)
def test_a_split_that_cannot_be_names_the_cause(log, options, cause):
    with pytest.raises(recsys.SonglabError, match=cause):
        log.split(**options)


def test_data_without_times_cannot_be_cut_and_a_late_cut_leaves_nothing(data, log):
    with pytest.raises(recsys.SonglabError, match="needs a log with times"):
        data.split(cut=CUT)
    with pytest.raises(recsys.SonglabError, match="Cut earlier than 1 January 2030"):
        recsys.evaluate(log.split(cut="2030-01-01"), [recsys.Trending()])


def test_filters_count_only_plays_before_the_cut():
    plays = [("a", "x", 0), ("a", "y", 1), ("b", "x", 0), ("b", "y", 5), ("a", "z", 6)]
    plays += [("new", "x", 7)]
    split = recsys.load(plays_at(*plays)).filter(min_songs=2).split(cut="2024-01-04")
    assert (list(split.train.users), list(split.test.users)) == (["a"], ["a", "new"])


def test_a_name_that_only_a_later_row_gives_is_unknown_before():
    table = plays_at(("a", "x", 0), ("a", "y", 1), ("a", "x", 5))
    table = table.rename(columns={"song": "song_id"}).assign(artist=["", "Early", "Late"])
    data = recsys.load(table)
    assert list(data.artists) == ["Late", "Early"]
    assert list(data.split(cut="2024-01-04").train.artists) == ["", "Early"]
    names = pd.DataFrame({"song": ["x"], "artist": ["Listed"], "title": ["X"]})
    assert recsys.load(table, names).split(cut="2024-01-04").train.artists[0] == "Listed"


def test_the_target_all_without_times_hides_single_plays(data):
    split = data.split(target="all")
    assert split.train.plays.sum() + split.test.plays.sum() == data.plays.sum()
    assert split.test.shared_with(split.train).any()
    assert len(split.train.users) == len(data.users)


def test_a_test_file_keeps_its_repeats_for_the_target_all():
    train, test = (
        recsys.load(plays_at(("a", "x", d), ("a", s, d))) for d, s in ((0, "y"), (1, "z"))
    )
    assert list(train.split(test=test).test.songs) == ["z"]
    assert list(train.split(test=test, target="all").test.songs) == ["x", "z"]


def test_inner_splits_go_back_in_time_and_windows_forward(log):
    split = log.split(cut=CUT)
    first, second = (split.train.inner_split(0.2, number, 0) for number in range(2))
    assert second.cut < second.test.now < first.cut < first.test.now < to_seconds(CUT, "cut")
    windows = split.windows(3)
    assert [w.until for w in windows] == [windows[1].cut, windows[2].cut, None]
    sizes = [log.between(w.cut, w.until).plays.sum() for w in windows]
    assert windows[0].cut == split.cut and np.ptp(sizes) <= 2


def test_the_demo_has_the_plays_of_its_plain_form(data, log):
    assert log.plays_fingerprint == data.plays_fingerprint
    assert log.events.plays().tolist() == log.plays.data.tolist()
    assert not log.skips.shared_with(log).any()
    assert (log.catalogue.genres != "").all() and (log.catalogue.albums != "").all()
