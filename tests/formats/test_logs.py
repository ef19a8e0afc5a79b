"""Logs with a row per play: times, skips, several files, samples and sizes."""

import io
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.formats import limits
from recsys.formats.tables.unpack import File
from recsys.runtime.disk import Disk
from recsys.runtime.tasks import Store
from tests.support import events_of, rows_of

MOMENTS = [datetime(2024, 3, 2, 9, 5, tzinfo=UTC), datetime(2024, 11, 13, 22, 30, tzinfo=UTC)]
EXPECTED = [("ann", song, int(at.timestamp())) for song, at in zip("ab", MOMENTS, strict=True)]


def load(text, **answers):
    return recsys.load(File("log", text.encode() if isinstance(text, str) else text), **answers)


def log_of(times):
    return pd.DataFrame({"user": "ann", "song": ["a", "b"], "played at": times})


WRITTEN = {
    format: lambda at, format=format: at.strftime(format)
    for format in (
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%d %I:%M:%S %p",
        "%Y/%m/%d %H:%M",
        "%Y.%m.%d %H:%M",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H%M%SZ",
        "%d/%m/%Y %H:%M",
        "%d.%m.%y %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%m-%d-%Y %H:%M",
        "%d %b %Y, %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y at %I:%M%p",
        "%a, %d %b %Y %H:%M:%S GMT",
    )
} | {
    "an offset": lambda at: at.astimezone(timezone(timedelta(hours=-5))).isoformat(),
    "a spaced offset": lambda at: at.astimezone(timezone(timedelta(hours=2))).strftime("%F %T %z"),
    "seconds": lambda at: int(at.timestamp()),
    "seconds with a fraction": lambda at: at.timestamp() + 0.25,
    "grouped seconds": lambda at: f"{int(at.timestamp()):,}",
    "milliseconds": lambda at: int(at.timestamp() * 1e3),
    "nanoseconds": lambda at: int(at.timestamp()) * 10**9,
    "a spreadsheet's days": lambda at: at.timestamp() / 86_400 + 25_569,
}


@pytest.mark.parametrize("write", WRITTEN.values(), ids=WRITTEN)
def test_times_as_people_write_them(write):
    frame = log_of(list(map(write, MOMENTS)))
    assert events_of(load(frame.to_csv(index=False))) == EXPECTED
    assert events_of(recsys.load(frame)) == EXPECTED


def test_typed_times():
    aware = log_of(pd.DatetimeIndex(MOMENTS).tz_convert("Asia/Tokyo"))
    naive, workbook = log_of(pd.DatetimeIndex(MOMENTS).tz_localize(None)), io.BytesIO()
    naive.to_excel(workbook, index=False)
    for source in (aware, naive, File("p", aware.to_parquet()), File("x", workbook.getvalue())):
        assert events_of(recsys.load(source)) == EXPECTED
    days = recsys.load(log_of([at.date() for at in MOMENTS])).summary()
    assert (days["first_time"], days["last_time"]) == (
        "2024-03-02T00:00:00Z",
        "2024-11-13T00:00:00Z",
    )


def test_a_date_and_a_time_of_day_in_two_columns():
    assert (
        events_of(load("user,song,date,time\nann,a,2.3.2024,9:05\nann,b,13.11.2024,22:30\n"))
        == EXPECTED
    )


def test_day_and_month_are_settled_by_any_cell_or_else_asked_about():
    unclear = "user,song,date\n" + "ann,a,02/03/2024\n" * 300
    assert load(unclear + "ann,b,13/03/2024\n").summary()["first_time"][:10] == "2024-03-02"
    assert load(unclear + "ann,b,03/13/2024\n").summary()["first_time"][:10] == "2024-02-03"
    with pytest.raises(recsys.SonglabError, match=r"cannot be told apart.*time_format='%d/%m/%Y'$"):
        load(unclear)
    with pytest.raises(recsys.SonglabError, match="line 303: the time '03/13/2024'"):
        load(unclear + "ann,b,13/03/2024\nann,b,03/13/2024\n")
    for cell in ("02/03/2024", "2.3.24 00:00"):
        declared = load(f"user,song,date\nann,a,{cell}\n", time_format="%m/%d/%Y")
        assert declared.summary()["first_time"] == "2024-02-03T00:00:00Z"
    swapped = load("user,song,date\nann,a,2024-02-03\n", time_format="%Y-%d-%m")
    assert swapped.summary()["first_time"] == "2024-03-02T00:00:00Z"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ann,a,2024-03-01\nann,b,soon", "line 3: the time 'soon'"),
        ("ann,a,2024-03-01\nann,b,2024-02-30", "line 3"),
        ("ann,a,2024-03-01\nann,b,1899-12-30", "line 3"),
        ("ann,a,1.70929E+09\nann,b,1.70929E+09", "lost their last digits"),
        ("ann,a,2024-03-01\nann,b,\nann,c,", "Most rows have no time"),
    ],
)
def test_times_that_cannot_be_used_are_named_and_can_be_done_without(rows, message):
    with pytest.raises(recsys.SonglabError, match=f"{message}.*'time': 'none'"):
        load(f"user,song,timestamp\n{rows}\n")
    assert load(f"user,song,timestamp\n{rows}\n", columns={"time": "none"}).events is None


def test_a_date_that_is_not_the_plays_is_ignored():
    data = load("user,song,plays,last_played,release_date\nann,a,3,2024-03-01,1999-01-01\n")
    assert data.events is None
    assert [use for _, _, use in data.columns[3:]] == ["ignored", "ignored"]


@pytest.mark.parametrize(
    ("heading", "long", "short"),
    [
        ("ms_played", "30000", "29999"),
        ("ms_played", '"200,000"', '"9,000"'),
        ("Seconds played", "30", "29.999"),
        ("seconds_played", "3:20", "0:29"),
        ("minutes_played", "0.5", "0.4"),
        ("played_ratio_pct,track_length_seconds", "15,200", "14,200"),
        ("event_type", "Listen", "SKIP"),
        ("action", "play", "thumbs_down"),
        ("skipped", "False", "True"),
        ("disliked", "", "1"),
        ("event,ms_played", "skip,30000", "play,900"),
        ("event,ms_played", "play,", "skip,NULL"),
        ("event,ms_played", "play,30000", "dislike,200000"),
        ("event,track_duration_ms", "play,200000", "skip,200000"),
    ],
)
def test_a_skip_or_a_dislike_is_no_play_and_is_not_offered(heading, long, short):
    data = load(f"user,song,{heading}\nann,a,{long}\nann,b,{short}\nbo,b,{long}\nbo,c,{long}\n")
    assert rows_of(data) == [("ann", "a", 1), ("bo", "b", 1), ("bo", "c", 1)]
    assert recsys.Popularity().fit(data).recommend("ann")["song"].tolist() == ["c"]


def test_a_song_that_was_skipped_and_also_played_can_be_a_hit():
    rows = [
        (f"u{u}", song, event) for u in range(9) for song in "abcde" for event in ("play", "skip")
    ]
    split = recsys.load(pd.DataFrame(rows, columns=["user", "song", "event"])).split()
    assert recsys.evaluate(split, recsys.Popularity()).ap("popularity").min() == 1


def test_skips_bind_a_listener_who_has_no_training_play():
    train = load("user,song,event\nann,a,play\nann,b,play\nbo,a,play\ncy,a,skip\n")
    evaluation = recsys.evaluate(
        train.split(test=load("cy\tb\t1\nbo\tb\t1\n")), recsys.Popularity()
    )
    assert evaluation.lists("cy")["song"].tolist() == ["b"]
    assert evaluation.ap("popularity").tolist() == [1, 1]


def test_an_unknown_event_is_a_question():
    text = "user,song,event\nann,a,play\nann,b,Share\nann,c,like\nann,d,7\n"
    with pytest.raises(recsys.SonglabError, match=r"'7' or 'share' is a play.*events="):
        load(text)
    data = load(text, events={"share": "play", "7": "ignore"})
    assert data.songs.tolist() == ["a", "b"]
    assert "Ignored 2 rows of events other than plays, such as likes." in data.notes


@pytest.mark.parametrize(
    ("time", "plays"), [("2024-03-01 10:00", 1), ("2024-03-01", 2), ("500", 2)]
)
def test_a_play_that_stands_twice_counts_once_if_it_has_a_clock_time(time, plays):
    assert rows_of(load("user,song,timestamp\n" + f"ann,a,{time}\n" * 2)) == [("ann", "a", plays)]


def test_details_come_from_a_songs_earliest_row_that_has_them():
    rows = ["2024-03-03,Late,LP,2001", "2024-03-01,Early,,1999.0", "2024-03-02,Between,EP,2000"]
    data = load("user,song,date,title,album,year\n" + "".join(f"ann,a,{row}\n" for row in rows))
    assert data.catalogue.table().iloc[0].tolist() == ["a", "", "Early", "EP", "1999", ""]


@pytest.mark.parametrize("weights", [[1.125, 2.0], [1.125, "2"]])
def test_a_typed_fraction_is_never_taken_for_thousands(weights):
    frame = pd.DataFrame({"user": "ann", "song": ["a", "b"], "weight": weights})
    with pytest.raises(recsys.SonglabError, match=r"row 1: the play count '1.125.*not a whole"):
        recsys.load(frame)


def test_several_files_are_one_history_and_each_has_its_own_layout(write, tmp_path):
    write("log/month=01/a.csv", "user,song,ts\nann,a,2024-03-02 09:05\n")
    write(
        "log/month=02/b.csv",
        "when;track_id;listener\n2.3.2024 9:05;a;ann\n13.11.2024 22:30;b;ann\n",
    )
    write("log/empty.csv", "user,song,ts\n")
    write("log/_SUCCESS", "")
    assert events_of(recsys.load(tmp_path / "log")) == EXPECTED
    odd = write("odd.csv", "wer,was,ts\nann,b,2024-11-13 22:30\n")
    with pytest.raises(recsys.SonglabError, match=r"'odd\.csv:user': 'wer'"):
        recsys.load([tmp_path / "log/month=01", odd])
    answers = {"odd.csv:user": "wer", "odd.csv:song": "was"}
    assert events_of(recsys.load([tmp_path / "log/month=01", odd], columns=answers)) == EXPECTED
    with pytest.raises(recsys.SonglabError, match="only one has times"):
        recsys.load([tmp_path / "log", write("counts.txt", "ann\ta\t1\n")])


def test_answers_go_to_a_test_file_or_a_history_only_if_it_has_the_same_columns(songlab, write):
    plays = write("plays.csv", "what,who\na,ann\nb,ann\nb,bo\nc,bo\n")
    answers = [
        "--header",
        "yes",
        "--column",
        "user=2",
        "--column",
        "song=1",
        "--method",
        "popularity",
    ]
    for text in ("what,who\nc,ann\n", "user,song\nann,c\n"):
        other = write("other.csv", text)
        assert (
            songlab("evaluate", plays, *answers, "--test", other, "--format", "json").json[0]["map"]
            == 1
        )
        assert "Matched 1 of" in songlab("recommend", plays, *answers, "--history", other).err
    own = ["--history", write("mine.csv", "lied,mal\nc,3\n"), "--column", "history:song=lied"]
    assert "history:plays=mal" in songlab("recommend", plays, *answers, *own).err
    assert songlab("recommend", plays, *answers, *own, "--column", "history:plays=mal").code == 0


def test_a_sheet_can_be_chosen_and_a_stray_space_far_away_changes_nothing():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        for row in (("user", "song", "plays"), ("ann", title, 2)):
            sheet.append(row)
    sheet["XFD1048576"] = " "
    book.save(stream)
    assert rows_of(load(stream.getvalue(), sheet="june")) == [("ann", "June", 2)]
    with pytest.raises(recsys.SonglabError, match=r"May, June.*sheet='May'"):
        load(stream.getvalue())


def test_lack_of_memory_is_not_reported_as_damage(monkeypatch):
    def exhausted(*_, **__):
        raise pa.ArrowMemoryError("malloc failed")

    monkeypatch.setattr("pyarrow.parquet.ParquetFile.iter_batches", exhausted)
    with pytest.raises(MemoryError):
        load(log_of(MOMENTS).to_parquet())


def test_any_arrow_stream():
    frame = log_of(MOMENTS)
    coded = polars.from_pandas(frame).with_columns(polars.col("song").cast(polars.Categorical))
    for stream in (pa.table(frame), coded, duckdb.sql("SELECT * FROM frame")):
        assert events_of(recsys.load(stream)) == EXPECTED


rows = st.tuples(
    st.sampled_from([1, 2, 30, 2**40]),
    st.sampled_from([5, 6, 70, 2**40]),
    st.integers(1_700_000_001, 1_700_000_004),
    st.sampled_from([900, 200_000]),
)


@pytest.fixture
def in_small_steps(monkeypatch):
    for name in (
        "tables.opening.BATCH_ROWS",
        "plays.tally.BATCH_ROWS",
        "plays.tally.SPILL_BYTES",
        "plays.counting.SPILL_ROWS",
        "tables.records.BATCH_ROWS",
    ):
        monkeypatch.setattr(f"recsys.formats.{name}", 3)
    monkeypatch.setattr("recsys.formats.tables.delimited.PARSED_BYTES", 100)


@given(st.lists(rows, min_size=1, max_size=25), st.sampled_from(["frame", "csv", "ragged", "json"]))
def test_batches_and_spills_give_what_plain_counting_gives(in_small_steps, rows, kind):
    rows = [*rows, (1, 5, 1_700_000_001, 200_000)]
    frame = pd.DataFrame(rows, columns=["user", "song", "ts", "ms_played"])
    text = (
        frame.to_json(orient="records", lines=True) if kind == "json" else frame.to_csv(index=False)
    )
    text = text.replace("900\n", "900,\n") if kind == "ragged" else text
    data = recsys.load(frame) if kind == "frame" else load(text)
    plays = {(str(user), str(song), time) for user, song, time, length in rows if length > 900}
    assert events_of(data) == sorted(plays)
    assert {(str(u), str(s)): n for u, s, n in rows_of(data)} == Counter(play[:2] for play in plays)
    skips = {(str(user), str(song), time) for user, song, time, length in rows if length == 900}
    assert (events_of(data.skips) if data.skips else []) == sorted(skips)
    first_seen = dict.fromkeys(str(user) for user, _, _, length in rows if length > 900)
    assert list(map(str, data.users[data.in_file_order])) == list(first_seen)


def test_a_sample_is_whole_listeners_whatever_the_order_of_the_rows(in_small_steps):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"user": rng.integers(0, 30, 150), "song": rng.integers(0, 9, 150)})
    frame["event"] = np.where(frame["user"] < 10, "skip", "play")
    whole, sample = recsys.load(frame), recsys.load(frame, listeners=5)
    assert len(sample.users) == 5
    assert rows_of(sample) == [row for row in rows_of(whole) if row[0] in sample.users]
    assert recsys.load(frame[::-1].astype(str), listeners=5).fingerprint == sample.fingerprint
    assert set(recsys.load(frame, listeners=5, seed=1).users) != set(sample.users)
    assert rows_of(recsys.load(frame, listeners=1000)) == rows_of(whole)


def test_a_test_file_is_read_for_the_sampled_listeners(write):
    plays, test = (
        write(name, "".join(f"u{u}\t{songs[u % 2]}\t1\n" for u in range(40)))
        for name, songs in (("plays.txt", "ab"), ("test.txt", "ba"))
    )
    split = recsys.Run(recsys.Study(plays=plays, test=test, listeners=9)).split
    assert split.test.users.tolist() == split.train.users.tolist()


def test_an_upload_never_spills_to_the_disk(in_small_steps, monkeypatch, tmp_path):
    text = log_of(MOMENTS).to_csv(index=False).encode("utf-16")
    monkeypatch.setattr("recsys.formats.tables.unpack.SPILL_BYTES", 3)
    (tmp_path / "log.csv").write_bytes(text)
    assert events_of(recsys.load(tmp_path / "log.csv")) == EXPECTED
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    assert events_of(load(text)) == EXPECTED
    with pytest.raises(OSError, match="no such folder"):
        recsys.load(tmp_path / "log.csv")


def test_too_many_rows_are_refused_before_reading_unless_they_are_sampled(write, monkeypatch):
    frame = pd.DataFrame({"user": np.arange(10), "song": 1})
    for name in "ab":
        folder = write(f"log/{name}.parquet", frame.assign(**{name: ""}).to_parquet()).parent
    monkeypatch.setattr(limits, "MAX_ROWS", 15)
    assert len(recsys.load(folder, listeners=2).users) == 2
    monkeypatch.setattr("recsys.formats.load.readings", None)
    with pytest.raises(recsys.SonglabError, match=r"limit of 15 rows.*listeners="):
        recsys.load(folder)


def test_the_cache_keeps_times_skips_and_details(write, monkeypatch):
    rows = "ann,a,2024-03-01 10:00,play,LP\nann,b,2024-03-01 11:00,skip,\nbo,b,2024-03-02,play,\n"
    study = recsys.Study(plays=write("log.csv", "user,song,ts,event,album\n" + rows))
    direct = recsys.load(study.plays)
    assert recsys.Run(study, Store(disk=Disk())).data.fingerprint == direct.fingerprint
    monkeypatch.setattr("recsys.formats.load.readings", None)
    cached = recsys.Run(study, Store(disk=Disk())).data
    assert (cached.fingerprint, cached.summary()) == (direct.fingerprint, direct.summary())
    assert events_of(cached.skips) == events_of(direct.skips)
