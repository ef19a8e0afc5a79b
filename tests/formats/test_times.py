"""Times that could be guessed wrongly are read rightly, or asked about."""

import shlex

import pandas as pd
import pytest

import recsys
from recsys.data.profile import over_time
from recsys.formats.tables.unpack import File


def text_of(times):
    return "user,song,timestamp\n" + "".join(f"ann,a,{time}\n" for time in times)


def load(*times, **answers):
    return recsys.load(File("log", text_of(times).encode()), **answers)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (["20240301", "20240315"], "2024-03-01T00:00"),
        (["2024030110", "2024031511"], "2024-03-01T10:00"),
        (["202403011005", "NULL", "202403151130"], "2024-03-01T10:05"),
        (["202403011005.0", "202403151130.0"], "2024-03-01T10:05"),
        (["20240301T1005", "20240315T1130"], "2024-03-01T10:05"),
        (["99-03-01 10:00", "00-01-15 10:00"], "1999-03-01T10:00"),
        (["2024-07-01 10:00:00 CEST", "2024-12-01 10:00:00 CET"], "2024-07-01T08:00"),
        (["2024-07-01 10:00:00 EST"], "2024-07-01T15:00"),
        (["2024-07-01 10:00:00 GMT+2"], "2024-07-01T08:00"),
        (["2024-07-01 10:00:00 Europe/London"], "2024-07-01T09:00"),
        (["07/21/2024 3:00 PM EDT"], "2024-07-21T19:00"),
    ],
)
def test_times_with_one_meaning(times, first):
    assert load(*times).summary()["first_time"] == f"{first}:00Z"


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (["24-01-01 00:08", "24-01-31 10:00", "24-05-29 23:30"], "2024-01-01T00:08"),
        (["24-Jan-02", "24-May-29"], "2024-01-02T00:00"),
        (["13.03.24", "15.03.24"], "2024-03-13T00:00"),
        (["240301", "240315"], "2024-03-01T00:00"),
        (["202403", "202404"], "2024-03-01T00:00"),
        (["2403011005", "2403151130"], "2024-03-01T10:05"),
        (["2024-07-01 10:00:00 BST", "2024-12-01 10:00:00 GMT"], "2024-07-01T09:00"),
        (["2024-12-01 10:00:00 GMT"] * 300 + ["2024-07-01 10:00:00 BST"], "2024-07-01T09:00"),
        (["01/07/2024 10:00 IST"], "2024-07-01T04:30"),
    ],
)
def test_times_with_several_meanings_are_one_question(songlab, write, times, first):
    log = write("log.csv", text_of(times))
    likely = shlex.split(songlab("inspect", log).err.partition("The likely answer is:")[2])
    assert likely[0] == "--time-format"
    assert songlab("inspect", log, *likely, "--format", "json").json["first_time"] == f"{first}:00Z"


def test_an_unknown_zone_is_refused_until_it_is_given():
    with pytest.raises(recsys.SonglabError, match="line 2: the time '2024-07-01 10:00:00 ART'"):
        load("2024-07-01 10:00:00 ART")
    given = load("Jul 1 10:00:00 ART 2024", time_format="%b %d %H:%M:%S %Z %Y ART=-03:00")
    assert given.summary()["first_time"] == "2024-07-01T13:00:00Z"


def test_numbers_that_look_like_dates_can_be_declared_seconds():
    assert not load("240301", "240315", time_format="%s").has_dates


MIDNIGHTS = pd.to_datetime(["2024-03-30", "2024-03-30", "2024-03-31", "2024-04-01"]).tz_localize(
    "Europe/Berlin"
)


@pytest.mark.parametrize(
    "times",
    [
        MIDNIGHTS[:2],
        [time.isoformat() for time in MIDNIGHTS[:2]],
        [time.isoformat() for time in MIDNIGHTS.tz_convert("UTC")],
        [int(time.timestamp()) for time in MIDNIGHTS],
    ],
    ids=["typed", "with an offset", "in UTC", "as seconds"],
)
def test_local_midnights_are_days_so_repeats_count(times):
    data = recsys.load(pd.DataFrame({"user": "ann", "song": "a", "timestamp": times}))
    assert data.plays.sum() == len(times)


@pytest.mark.parametrize(
    "times",
    [
        [*range(1, 301), 1709287200, 1709287200, 1709290800],
        [*["01 Jan 1970 00:00"] * 300, *["01 Mar 2024 10:00"] * 2, "01 Mar 2024 11:00"],
    ],
    ids=["counted", "written out"],
)
def test_undated_plays_are_separate_and_stay_out_of_the_chart(times):
    data = load(*times)
    assert (data.plays.sum(), data.summary()["last_time"]) == (302, "2024-03-01T11:00:00Z")
    periods = over_time(data.events)
    assert (periods["start"].min(), periods["plays"].sum()) == (1709287200, 2)
