import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.dates import DAY
from recsys.formats.load import Loader
from tests.logs import plays_at, rows_of_log

NOTE = "Left out {} dated in the future or long after all the others."


@pytest.fixture(scope="module")
def rows(log):
    """The demo's log, moved back to 2015."""
    table = rows_of_log(log)
    return table.assign(played_at=table["played_at"] - pd.DateOffset(years=10))


def with_strays(rows, *dates, **changes):
    strays = rows.tail(len(dates)).assign(played_at=list(map(pd.Timestamp, dates)), **changes)
    return pd.concat([rows, strays], ignore_index=True)


def left_out(data):
    return [note for note in data.notes if note.startswith("Left out")]


def daily(first_day, days, plays_a_day=1):
    times = first_day + np.arange(days * plays_a_day) / plays_a_day
    return plays_at(*(("me", f"song {n % 50}", time) for n, time in enumerate(times)))


@pytest.mark.parametrize(
    "dates",
    [["2099-01-01"], ["2021-03-04"], ["2016-05-01"], ["2019-01-01", "2021-03-04", "2099-01-01"]],
    ids=" ".join,
)
@pytest.mark.parametrize(
    "changes",
    [{"seconds_played": 200}, {"seconds_played": 3}, {"user": "new", "song_id": "new"}],
    ids=["plays", "skips", "of a new listener and song"],
)
def test_stray_rows_change_nothing_but_a_note(rows, dates, changes):
    clean, data = recsys.load(rows), recsys.load(with_strays(rows, *dates, **changes))
    assert (data.fingerprint, data.now) == (clean.fingerprint, clean.now)
    assert data.skips.fingerprint == clean.skips.fingerprint
    assert data.split().cut == clean.split().cut
    assert set(data.notes) - set(clean.notes) == {
        NOTE.format("1 row" if len(dates) == 1 else "3 rows")
    }


def test_any_number_of_future_rows_is_left_out_while_they_are_the_minority(rows):
    data = recsys.load(with_strays(rows, *["2099-01-01"] * 500, seconds_played=200))
    assert data.fingerprint == recsys.load(rows).fingerprint
    assert left_out(data) == [NOTE.format("500 rows")]


@pytest.mark.parametrize("date", ["2099-01-01", "2021-03-04"])
def test_a_listener_with_only_stray_plays_takes_no_place_in_a_sample(rows, date):
    dirty = with_strays(rows, *[date] * 8, user=list("abcdefgh"), seconds_played=200)
    clean, data = (recsys.load(own, listeners=150) for own in (rows, dirty))
    assert data.fingerprint == clean.fingerprint and left_out(data)


def test_a_test_file_loses_its_own_strays_and_may_lie_years_later():
    test = with_strays(daily(0, 3), "2099-01-01")
    data, held_out = Loader().load([daily(-3000, 300)], test=test)
    assert not left_out(data) and left_out(held_out) == [NOTE.format("1 row")]
    assert held_out.plays.sum() == 3


def test_a_stray_time_of_day_does_not_merge_the_repeats_of_a_log_of_days():
    days = pd.concat([daily(0, 30)] * 2)
    assert recsys.load(with_strays(days, "2099-12-31 23:59:59")).plays.sum() == 60


@pytest.mark.parametrize(
    ("times", "stray"),
    [
        (np.arange(200) * 600, 2000 * DAY),
        (np.arange(200) * 600, 4e9),
        (44_000 + np.r_[:200], 72_686),
    ],
    ids=["seconds from a start", "a date among those", "a spreadsheet's days"],
)
def test_a_stray_first_row_does_not_change_what_numbers_mean(times, stray):
    clean, data = (
        recsys.load(pd.DataFrame({"user": "me", "song": "a", "timestamp": own.astype(int)}))
        for own in (times, np.append(stray, times))
    )
    assert (data.now, data.has_dates) == (clean.now, clean.has_dates) and left_out(data)


@pytest.mark.parametrize(
    "parts",
    [
        [(-3000, 700, 20), (-100, 1, 15)],
        [(-3000, 5), (0, 1)],
        [(0, 1)],
        [(27_000, 100)],
        [(0, 1), (27_000, 100)],
        [(-19_723, 1), (0, 100)],
    ],
    ids=["a day after a pause", "tiny", "one row", "future", "mostly future", "one from 1970"],
)
def test_logs_that_lose_nothing(parts):
    table = pd.concat([daily(*part) for part in parts])
    data = recsys.load(table)
    assert data.plays.sum() == len(table) and not left_out(data)


def test_a_log_whose_only_play_is_stray_is_empty():
    skips = daily(0, 30).assign(seconds_played=3)
    with pytest.raises(recsys.SonglabError, match=r"no plays.*Left out 1 row"):
        recsys.load(with_strays(skips, "2099-01-01", seconds_played=200))


def test_a_play_from_1970_is_history_and_sets_neither_clock_nor_cut(rows):
    clean, data = recsys.load(rows), recsys.load(with_strays(rows, "1970-01-01", seconds_played=99))
    split = data.split()
    assert data.now == clean.now and abs(split.cut - clean.split().cut) < DAY
    assert split.train.events.span[0] == 0
    assert recsys.evaluate(split, [recsys.Trending()]).ap("trending").mean() > 0


@pytest.mark.parametrize("date", ["2099-01-01", "2013-09-29"])
def test_a_real_log_keeps_its_trending_lists(real, date):
    rows = pd.read_parquet(real / "data/lastfm-1k/plays.parquet")
    stray = rows.head(1).assign(time=pd.Timestamp(date, tz="UTC"))
    clean, data = recsys.load(rows), recsys.load(pd.concat([stray, rows]))
    assert not left_out(clean) and left_out(data) == [NOTE.format("1 row")]
    assert data.fingerprint == clean.fingerprint
    lists = [recsys.Trending().fit(own).recommend(clean.users[0]) for own in (clean, data)]
    assert lists[0].equals(lists[1])
