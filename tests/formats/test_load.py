"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import io
import json
import tarfile
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.data.arrays import arrow
from recsys.data.interactions import MAX_COUNT
from recsys.formats import limits
from recsys.formats.tables.numbers import parse_numbers
from recsys.formats.tables.unpack import File
from tests.support import PLAYS, rows_of, triplets

CLEAN = triplets(PLAYS)
CSV = "user,song,plays\n" + CLEAN.replace("\t", ",")
FRAME = pd.DataFrame(PLAYS, columns=["user_id", "song_id", "listen_count"])


def load(content, **options):
    return recsys.load(
        File("file", content.encode() if isinstance(content, str) else content), **options
    )


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(**members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in members.items():
            raw, member = (
                content.encode() if isinstance(content, str) else content,
                tarfile.TarInfo(name),
            )
            member.size = len(raw)
            archive.addfile(member, io.BytesIO(raw))
    return stream.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return stream.getvalue()


def each(template, header=""):
    return header + "".join(template.format(*row) for row in PLAYS)


SAME = {
    "tabs": CLEAN,
    "commas": CSV,
    "semicolons": CSV.replace(",", ";"),
    "pipes": CSV.replace(",", "|"),
    "spaces": CLEAN.replace("\t", "  "),
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CSV.encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252 title": ("Écoutes, été\n\n" + CSV).encode("cp1252"),
    "title without a header": "My export\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CSV.replace(",", ";"),
    "empty rows": CSV.replace("\nu1", "\n\n,,\n  \nu1") + "\n\n",
    "stray spaces": each(" {} , {} , {} \n", " User , Song , Plays\n"),
    "all quoted": each('"{}","{}","{}"\n', '"user","song","plays"\n'),
    "quoted with tabs": each('"{}"\t"{}"\t{}\n'),
    "quoted with spaces": each('"{}", "{}", {}\n'),
    "other names and order": each("{2};{1};{0}\n", "PLAY COUNT;Track-ID;Listener\n"),
    "extra columns": each('x,{},{},"a,\nb",{},1999\n', "shop,user,song,comment,plays,year\n"),
    "trailing separators": each("{},{},{},\n", "user,song,plays\n"),
    "a repeated header": CSV.replace("\nu2,b", "\nuser,song,plays\nu2,b"),
    "a pandas index": FRAME.to_csv(),
    "floats": each("{}\t{}\t{}.0\n"),
    "decimal commas": each("{};{};{},00\n"),
    "three decimals": each("{}\t{}\t{}.000\n"),
    "thousands commas": CSV.replace("1500", '"1,500"'),
    "thousands points": CSV.replace(",", ";").replace("1500", "1.500"),
    "thousands spaces": CLEAN.replace("1500", "1\u202f500"),
    "scientific": CLEAN.replace("1500", "1.5E+03"),
    "repeated pairs": CLEAN.replace("1500", "1000") + "u3\ta\t500\n",
    "zero counts": CLEAN + "u9\tz\t0\n",
    "a row per play": "user,played_at,song\n"
    + "".join(f"{u},2020-01-01,{s}\n" * n for u, s, n in PLAYS),
    "a row per play, no header": "".join(f"{u}\t{s}\n" * n for u, s, n in PLAYS),
    "a total": CSV + "Total,,1518\n",
    "a numbered header": pd.DataFrame(PLAYS).to_csv(index=False),
    "a typed header": each("{}\t{}\t{}\n", "user_id:token\titem_id:token\tweight:float\n"),
    "two files in a zip": zipped(one=triplets(PLAYS[:3]), two=triplets(PLAYS[3:])),
    "zips in a zip": zipped(
        **{
            "kaggle_visible_evaluation_triplets.zip": zipped(**{"any.txt": CLEAN}),
            "kaggle_users.txt": "u1\n",
            "unique_tracks.zip": zipped(**{"unique_tracks.txt": "T<SEP>a<SEP>Band<SEP>Tune\n"}),
        }
    ),
    "tar.gz": tarred(**{"set/README": "x", "set/plays.csv.gz": gzip.compress(CSV.encode())}),
    "a json list with a bom": "\ufeff" + FRAME.to_json(orient="records", indent=1),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"x/plays.csv": CSV, "__MACOSX/._plays.csv": "x", "README.txt": "x"}),
    "parquet": FRAME.to_parquet(),
    "excel": workbook(plays=FRAME),
    "json lines": FRAME.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_same_as_the_clean_file(content):
    data = load(content)
    assert rows_of(data) == sorted(PLAYS)
    assert data.users[data.in_file_order].tolist() == ["u3", "u1", "u2"]


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.astype({"song_id": "category"}), FRAME.set_index("user_id"), pd.DataFrame(PLAYS)],
)
def test_dataframes(frame):
    assert rows_of(recsys.load(frame)) == sorted(PLAYS)


REFUSED = {
    "empty": ("", "is empty"),
    "blank": (" \n\r\n", "is empty"),
    "only a header": ("user,song,plays\n", "is empty"),
    "only zeros": ("u\ts\t0\n", "no plays"),
    "negative": (CLEAN.replace("\t4", "\t-4"), "line 4: the play count '-4' is negative"),
    "fraction": (CLEAN.replace("\t4", "\t4.5"), "line 4.*not a whole number"),
    "word": ("Title\n\n" + CSV.replace(",4", ",four"), "line 7.*'four' is not a number"),
    "first count broken": (CLEAN.replace("\t2\n", "\ttwo\n"), "line 1.*'two'"),
    "missing count": (CLEAN.replace("\t4", "\t"), "line 4: the play count is missing"),
    "missing user": (CSV.replace("u1,c", ",c"), "line 5 has no user"),
    "cut off": (CLEAN + "u2\tf", "line 9.*cut off"),
    "a field too many": (CSV.replace("1500", "1,500"), "line 3 should have 3 fields but has 4"),
    "after a ragged row": (CSV.replace("u3,b,2", "u3,b,2,").replace(",4", ",x"), "line 5"),
    "after a quoted line end": ('user,song,plays\nu,"a\nb",1\nu,c,x\n', "line 4"),
    "unclosed quote": ('user,song,plays\n"u","a",1\nu,"b,1\nu,c,1\n', "line 3.*quote"),
    "too large": (CLEAN.replace("1500", "3000000000"), "line 2.*above the limit"),
    "adds up too far": ("u\ts\t2000000000\n" * 2, "add up to more"),
    "decimal or thousands": ("u\ta\t1.250\nu\tb\t2.500\n", "line 1.*decimal mark or a thousands"),
    "names": ("T<SEP>a<SEP>Band<SEP>Tune\n", "songs="),
    "names with a header": ("song_id,title,release,artist_name,year\na,T,R,B,1999\n", "songs="),
    "web page": ("<!DOCTYPE html><html>Not found</html>", "web page"),
    "binary": (bytes(range(256)) * 9, "not text"),
    "cut-off gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    "cut-off zip": (zipped(a=CLEAN)[:-30], "damaged"),
    "cut-off parquet": (FRAME.to_parquet()[:-30], "damaged"),
    "cut-off json": ('[{"user": "u",\n"song"', "not valid JSON"),
    "half a character": ('[{"user": "\\ud800", "song": "a"}]', "not valid JSON"),
    "zip with a hole": (zipped(a=CLEAN)[:40] + zipped(a=CLEAN)[41:], "damaged"),
    "two sheets": (workbook(May=FRAME, June=FRAME), "May, June"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_is_refused_with_its_cause(content, message):
    with pytest.raises(recsys.SonglabError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("content", "choices", "columns"),
    [
        (
            each("{},{},{}\n", "Wer,Was,Mal\n"),
            "could be Wer or Was",
            {"user": "wer", "song": "Was", "plays": 3},
        ),
        (
            each("{},{},{}\n", "md5,tune,plays_24\n"),
            "could be md5",
            {"user": 1, "song": 2, "plays": 3},
        ),
        (
            each("{},x,{},{}\n", "user,track_id,song_id,plays\n"),
            "track_id or song_id",
            {"song": "song_id"},
        ),
        (each("{},{},{}\n", "user,song,spins\n"), "could be spins", {"plays": "spins"}),
        (each("{}\t{}\t7\t{}\n"), "could be 4 or 3", {"user": 1, "song": 2, "plays": 4}),
        (each("{2}\t{0}\t{1}\n"), "could be 2 or 3", {"plays": 1, "user": 2, "song": 3}),
    ],
)
def test_unclear_columns_are_asked_about_and_can_be_settled(content, choices, columns):
    with pytest.raises(recsys.SonglabError, match=f"{choices}.*columns="):
        load(content)
    assert rows_of(load(content, columns=columns)) == sorted(PLAYS)


def test_ids_are_text():
    rows = [("010", "1.0", 1), ("10", "1", 2), ("NA", "None", 3)]
    assert rows_of(load(triplets(rows))) == rows


def test_what_is_merged_or_dropped_is_counted():
    assert load("Title\n" + CLEAN + "\nu3\ta\t1\nu3\tz\t0\n").notes == (
        "Skipped 1 line above the table.",
        "Skipped 1 row with no song.",
        "Dropped 1 row with zero plays.",
        "Added up 1 repeated pair of a user and a song.",
    )


MBID = "0a1b2c3d-0000-4000-8000-0123456789ab"
HEARD = [("Sigur Þrá", '7" "Cut'), ("Sigur Þrá", '7" "Cut'), ('"Open', "NA")]
SPOTIFY = [
    {"endTime": f"2020-09-13 12:0{i}", "artistName": a, "trackName": t, "msPlayed": 30_000}
    for i, (a, t) in enumerate(HEARD)
]
EXTENDED = [
    {
        "ts": f"2020-09-13T12:0{i}:00Z",
        "ms_played": 30_000,
        "ip_addr": "192.0.2.7",
        "master_metadata_album_artist_name": a,
        "master_metadata_track_name": t,
    }
    for i, (a, t) in enumerate([*HEARD, (None, None)])
]
HISTORIES = {
    "last.fm 1k": "".join(
        f"u\t2009-05-04T23:0{i}:57Z\t{MBID * (i == 0)}\t{a}\t\t{t}\n"
        for i, (a, t) in enumerate(HEARD)
    ),
    "artist and title": pd.DataFrame([("u", *h) for h in HEARD], columns=["User", "Artist", "Song"])
    .to_csv(index=False)
    .encode("cp1252"),
    "spotify": json.dumps(SPOTIFY),
    "spotify, in parts": zipped(
        **{
            "StreamingHistory0.json": json.dumps(SPOTIFY[:1]),
            "StreamingHistory1.json": json.dumps(SPOTIFY[1:]),
            "Userdata.json": "{}",
        }
    ),
    "spotify extended": json.dumps(EXTENDED),
    "scrobbles": pd.DataFrame(
        [
            (1600000000 + i, "13 Sep 2020, 12:26", a, "", "LP", "", t, "")
            for i, (a, t) in enumerate(HEARD)
        ],
        columns=[
            "uts",
            "utc_time",
            "artist",
            "artist_mbid",
            "album",
            "album_mbid",
            "track",
            "track_mbid",
        ],
    ).to_csv(index=False),
    "listenbrainz": "\n".join(
        json.dumps(
            {"listened_at": 1600000000 + i, "track_metadata": {"artist_name": a, "track_name": t}}
        )
        for i, (a, t) in enumerate(HEARD)
    ),
    "scrobbles without a header": pd.DataFrame(
        [
            ("Now", "", "Playing", ""),
            *((a, "LP", t, f"13 Sep 2020 12:0{i}") for i, (a, t) in enumerate(HEARD)),
        ]
    ).to_csv(index=False, header=False),
    "last.fm's pages": json.dumps(
        [
            {"track": [{"name": t, "artist": {"#text": a}, "date": {"uts": f"160000000{i}"}}]}
            for i, (a, t) in enumerate(HEARD)
        ]
    ),
}


@pytest.mark.parametrize("content", HISTORIES.values(), ids=HISTORIES)
def test_a_row_per_play_with_names_for_ids(content):
    data = load(content)
    assert data.history(data.users[0])[["artist", "title", "plays"]].to_numpy().tolist() == [
        [*HEARD[0], 2],
        [*HEARD[2], 1],
    ]
    has_times = content is not HISTORIES["artist and title"]
    assert (data.summary()["first_time"] is not None) == has_times
    shown = recsys.preview(File("file", content.encode() if isinstance(content, str) else content))
    assert "192.0.2.7" not in str(vars(data)) + str(shown.layout.sample)


def test_lastfm_360k_has_artists_for_items():
    data = load(
        f"u\t{MBID}\tband one\t12\nu\t\tband two\t3\nv\t{MBID}\tband one\t1\nv\t{MBID}\t\t5\n"
    )
    assert rows_of(data) == [
        ("u", "band one", 12),
        ("u", "band two", 3),
        ("v", MBID, 5),
        ("v", "band one", 1),
    ]


def test_spellings_of_one_name_are_one_song_whatever_their_order():
    spellings = ["Café,It's On", "CAFÉ,it\u2019s\u00a0on", "Cafe\u0301,It's  On"]
    one, two = (
        load("user,artist,title\n" + "".join(f"u,{s}\n" for s in rows))
        for rows in (spellings, spellings[::-1])
    )
    assert rows_of(one) == rows_of(two)
    assert (one.plays.data.tolist(), one.notes[0]) == ([3], "Merged 2 other spellings of a name.")


@given(st.text(st.characters(categories=["Lo", "Ll", "So"]), min_size=1, max_size=5))
def test_utf8_is_never_taken_for_windows_1252(name):
    assert (
        f"zoé{name}" in load(f"user_id,song_id,play_count\nzoé{name},SA1,1200\nmax,SB2,3\n").users
    )


def test_a_quoted_line_end_in_a_tab_separated_file():
    assert load('"a\nb"\ts\t1\nc\ts\t2\n').users.tolist() == ["a\nb", "c"]


def test_a_dash_in_a_name_does_not_merge_two_songs():
    assert len(load("user,artist,title\nu,A — B,C\nu,A,B — C\n").songs) == 2


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("MAX_ROWS", 5, CLEAN, "limit of 5 rows"),
        ("MAX_ROWS", 5, FRAME.to_parquet(), "limit of 5 rows"),
        ("MAX_LINE_BYTES", 50, CLEAN + "x" * 60 + "\n", "line 9 is longer"),
        ("MAX_FILE_BYTES", 50, gzip.compress(CLEAN.encode()), "more than the limit"),
        ("MAX_FILE_BYTES", 50, zipped(a=CLEAN), "more than the limit"),
    ],
    ids=["rows", "parquet rows", "line", "gzip", "zip"],
)
def test_limits(monkeypatch, limit, value, content, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(recsys.SonglabError, match=message):
        load(content)


def test_an_archive_that_unpacks_out_of_all_proportion_is_refused():
    with pytest.raises(recsys.SonglabError, match="times its size"):
        load(gzip.compress(bytes(2**24)) * 10)


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(recsys.SonglabError, match=r"no file .*gone\.txt"):
        recsys.load(tmp_path / "gone.txt")
    with pytest.raises(recsys.SonglabError, match="holds no data file"):
        recsys.load(tmp_path)


ids = (
    st.text(st.sampled_from("abXY019 ,;\"'é青Ł$"), min_size=1, max_size=6)
    .map(str.strip)
    .filter(bool)
)


@given(
    rows=st.dictionaries(st.tuples(ids, ids), st.integers(1, 10**6), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    order=st.permutations(["user", "song", "plays"]),
)
def test_whatever_a_csv_writer_wrote_comes_back(rows, separator, encoding, line_end, order):
    expected = [(*pair, plays) for pair, plays in rows.items()]
    frame = pd.DataFrame(expected, columns=["user", "song", "plays"])[order]
    text = frame.to_csv(sep=separator, index=False, lineterminator=line_end)
    assert rows_of(load(text.encode(encoding))) == sorted(expected)


SEEDS = [c.encode() if isinstance(c, str) else c for c in (*SAME.values(), *HISTORIES.values())]
damage = st.tuples(
    st.floats(0, 1),
    st.integers(0, 9),
    st.binary(max_size=3)
    | st.sampled_from([b'"', b"\n", b"\t", b",", b"\r", b"<SEP>", b"[", b"{"]),
)


@given(
    seed=st.sampled_from(range(len(SEEDS))),
    edits=st.lists(damage, min_size=1, max_size=4),
    as_names=st.booleans(),
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(seed, edits, as_names):
    content = SEEDS[seed]
    for where, length, insert in edits:
        at = int(where * len(content))
        content = content[:at] + insert + content[at + length :]
    try:
        data = load(CLEAN, songs=File("file", content)) if as_names else load(content)
    except recsys.SonglabError as error:
        assert "file" in str(error)
    else:
        assert data.plays.data.min() > 0
        assert data.users.is_unique and data.songs.is_monotonic_increasing


@given(
    st.integers(0, MAX_COUNT),
    st.sampled_from([",", ".", " ", "'", "\u00a0", ""]),
    st.booleans(),
)
def test_counts_in_any_locale(number, thousands, decimals):
    tail = (",00" if thousands == "." else ".00") * decimals
    assert parse_numbers(arrow([f"{number:,}".replace(",", thousands) + tail, "7" + tail]))[
        0
    ].tolist() == [number, 7]
