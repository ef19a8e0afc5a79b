"""Archives, folders, partitions, quotes and encodings give the right rows, or name the cause."""

import bz2
import gzip
import io
import lzma
import shutil
import tempfile
from compression import zstd

import pandas as pd
import pytest

import recsys
from recsys.formats import limits
from recsys.formats.load import Loader
from recsys.formats.tables.unpack import File
from tests.support import rows_of

CSV = "user,song,plays\nann,a,2\nbo,b,3\n"
ROWS = [("ann", "a", 2), ("bo", "b", 3)]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]


def load(content, **answers):
    content = content.encode() if isinstance(content, str) else content
    return recsys.load(File("file", content), **answers)


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


@pytest.fixture(params=["folder", "zip", "xztar"])
def packed(request, write, tmp_path):
    """Writes files by their names, and returns their folder or an archive of it."""

    def pack(files):
        for name, content in files.items():
            write(f"set/{name}", content)
        if request.param == "folder":
            return tmp_path / "set"
        return shutil.make_archive(tmp_path / "set", request.param, tmp_path / "set")

    return pack


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_compressed_upload_is_read_in_memory_within_the_limits(compress, monkeypatch, tmp_path):
    monkeypatch.setattr("recsys.formats.tables.unpack.SPILL_BYTES", 3)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    content = compress(CSV.encode())
    assert rows_of(load(content)) == ROWS
    for damaged in (content[:-6], content[:10] + b"\xff" * 9):
        with pytest.raises(recsys.SonglabError, match="damaged"):
            load(damaged)
    monkeypatch.setattr(limits, "MAX_IN_MEMORY_BYTES", 20)
    with pytest.raises(recsys.SonglabError, match="more than the limit"):
        load(content)


def test_text_that_starts_like_bz2_is_text():
    assert rows_of(load("BZh9\ta\t2\n")) == [("BZh9", "a", 2)]


def test_no_file_is_left_out_for_the_start_of_its_name(packed):
    names = ["licensed_plays.csv", "readme_plays.csv", "_plays.csv", ".plays.csv"]
    assert rows_of(recsys.load(packed(dict.fromkeys(names, CSV))))[0] == ("ann", "a", 8)


def test_side_files_are_named(packed):
    side = {"README": "Some plays", "_SUCCESS": "", "START": "2024-03-01 00:00:00.0\n", "N": "8"}
    side |= {".ipynb_checkpoints/plays.csv": CSV, "none.csv": "user,song,plays\n"}
    data = recsys.load(packed({"plays.csv": CSV} | side))
    assert rows_of(data) == ROWS
    assert [name for name in side if name not in " ".join(data.notes)] == []


def test_the_files_beside_a_known_one_are_counted_and_the_first_named(packed):
    others = {f"other{number:02}.txt": "x" for number in range(12)}
    [note] = recsys.load(packed({"train_triplets.txt": CSV} | others)).notes
    assert all(words in note for words in ("12 files", "other00.txt", "other09.txt and 2 more"))


@pytest.mark.parametrize("content", [bytes(range(256)) * 9, parquet(user=[1], song=[2])[:-9]])
def test_a_file_that_might_hold_plays_is_never_passed_over(packed, content):
    with pytest.raises(recsys.SonglabError, match=r"more\.bin"):
        recsys.load(packed({"a.csv": CSV, "more.bin": content}))


@pytest.mark.parametrize(
    ("content", "users", "expected"),
    [
        (parquet(song=["a"], plays=[2]), ["007", "7", "a%2Fb"], ["007", "7", "a/b"]),
        (parquet(song=["a"], plays=[2]), ["10", "7"], [7, 10]),
        ("song,plays\na,2\n", ["007", "7"], ["007", "7"]),
    ],
    ids=["text", "numbers", "csv"],
)
def test_a_partition_is_a_column(packed, content, users, expected):
    data = recsys.load(packed({f"year=2024/user={user}/part": content for user in users}))
    assert rows_of(data) == [(user, "a", 2) for user in expected]
    assert data.notes[0].startswith(f"Read {len(users)} files as one history")
    assert not data.catalogue.knows("years")


def test_a_link_to_a_folder_is_not_left_out_in_silence(write, tmp_path):
    write("set/a.csv", CSV)
    (tmp_path / "set/more").symlink_to(write("elsewhere/b.csv", CSV).parent)
    with pytest.raises(recsys.SonglabError, match="more is no plain file"):
        recsys.load(tmp_path / "set")


def test_a_files_own_column_wins_over_its_folder(packed):
    files = {"user=x/part": parquet(user=["ann"], song=["a"], plays=[2])}
    assert rows_of(recsys.load(packed(files))) == ROWS[:1]


def test_a_folder_per_day_leaves_the_times_as_they_are(packed):
    content = parquet(user=["ann"], song=["a"], played_at=[pd.Timestamp("2024-03-01 10:00")])
    data = recsys.load(packed({"date=2024-03-01/part": content}))
    assert data.summary()["first_time"] == "2024-03-01T10:00:00Z"


def test_parquet_files_with_other_columns_keep_them(packed):
    files = {
        "0": parquet(user=[], song=[]),
        "1": parquet(user=["ann", "ann"], song=["a", "a"]),
        "2": parquet(user=["bo"], song=["b"], plays=[3]),
    }
    assert rows_of(recsys.load(packed(files))) == ROWS


def test_a_broken_row_among_parquet_files_is_found_in_its_own(packed):
    counts = {"ann": [1, 2], "bo": [3, -4], "cy": [5, 6]}
    files = {f"user={user}/p": parquet(song=["a", "b"], plays=own) for user, own in counts.items()}
    with pytest.raises(recsys.SonglabError, match="user=bo/p, row 2: the play count '-4'"):
        recsys.load(packed(files))


def test_the_listeners_of_a_partitioned_folder_are_counted(packed):
    source = packed({f"user={user}/p": parquet(song=["a", "b"]) for user in "xyz"})
    assert Loader().census([source])[:2] == (3, 6)


@pytest.mark.parametrize("before", [1, 12_000])
@pytest.mark.parametrize("after", ["", "\n", "\nbo,1,b\n", '\nbo,1,"b\n', '\nbo,1,"b"\n'])
@pytest.mark.parametrize("separator", [",", ", ", " "])
def test_an_unclosed_quote_gives_its_line(before, after, separator):
    text = "user,plays,song\n" + "ann,1,a\n" * before + 'ann,1,"open' + after
    if separator == ", ":
        text = text.replace("user", '"user" ')
    with pytest.raises(recsys.SonglabError, match=f"line {before + 2} has a quote that is not"):
        load(text.replace(",", separator))


@pytest.mark.parametrize(
    ("separator", "song"), [("\t", '"Open'), (",", '"Heroes" (live)'), (",", '12" mix')]
)
def test_quotes_that_are_just_characters_are_kept(separator, song):
    text = CSV.replace(",a,", f",{song},").replace(",", separator)
    assert rows_of(load(text))[0] == ("ann", song, 2)


def test_an_uneven_row_far_down_loses_and_repeats_nothing(monkeypatch):
    monkeypatch.setattr("recsys.formats.tables.delimited.PARSED_BYTES", 100)
    rows = "ann,a,1\n\n" * 50
    assert rows_of(load(f"user,song,plays\n{rows}bo,b,3,\n{rows}")) == [("ann", "a", 100), ROWS[1]]


@pytest.mark.parametrize(
    ("encoding", "artist", "title"),
    [
        ("cp1250", "Łódź Tram", "Żółty świt"),
        ("cp1253", "Νυχτερινό πλοίο", "Θάλασσα και λιμάνι"),
        ("cp949", "밤의 나룻배", "회색 바닷가"),
        ("gb18030", "夜晚的渡船", "灰色海岸"),
        ("euc-jp", "夜のフェリー", "青い月"),
        ("cp850", "Müller Söhne", "Grüße aus Köln"),
    ],
)
def test_a_guessed_encoding_is_shown_with_some_names(encoding, artist, title):
    text = "user,artist,title\n" + "bo,Oak Choir,Leaf\n" * 300 + f"ann,{artist},{title}\n"
    data = load(text.encode(encoding))
    assert data.history("ann")[["artist", "title"]].to_numpy().tolist() == [[artist, title]]
    assert data.notes[0].endswith(f"names such as '{artist}' and '{title}'.")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16"])
@pytest.mark.parametrize("named", [None, "utf-16"])
def test_utf16_needs_no_byte_order_mark(encoding, named):
    assert rows_of(load(CSV.encode(encoding), encoding=named)) == ROWS


def test_a_wrong_encoding_is_a_question_with_the_likely_one():
    with pytest.raises(recsys.SonglabError, match=r"not text in utf-8.*encoding='cp1251'$"):
        load("user,song\nann,Первый снег\n".encode("cp1251"), encoding="utf-8")


def test_several_sheets_are_a_question_that_a_page_can_ask():
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as writer:
        for title in ("May 1", "June"):
            pd.DataFrame(ROWS).to_excel(writer, sheet_name=title)
    with pytest.raises(recsys.SonglabError, match=r"sheet='May 1'$") as caught:
        load(stream.getvalue())
    assert caught.value.shell_remedy.endswith("--sheet 'May 1'")
    assert caught.value.preview.sheets == ["May 1", "June"]
