"""Damaged input of every kind that Songlab parses is understood or refused, and never crashes."""

import io
import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recsys
from recsys.formats.tables.unpack import File
from recsys.study import link
from tests.support import PLAYS, triplets

SAMPLES = Path(__file__).parent
LOG = [
    {"user": "u1", "song": "a", "played_at": "2024-03-01T10:00:05Z", "ms_played": 200000},
    {"user": "u1", "song": "b", "played_at": "2024-03-13T11:00:00+01:00", "ms_played": 3000},
    {"user": "u2", "song": "a", "played_at": "2024-04-02T09:30:00Z", "ms_played": 95000},
]
PIECES = [
    *(b'"', b"\n", b"\t", b",", b";", b"\0", b"[", b"]", b"{", b"}", b"=", b"&", b":", b".", b"%"),
    *(b"-", b"null", b"nan", b"1e999", b"9" * 25, b"true", b"[]", b"{}", b"\xff", b"'", b" "),
]
edits = st.lists(
    st.tuples(
        st.integers(0, 10**4), st.integers(0, 8), st.sampled_from(PIECES) | st.binary(max_size=3)
    ),
    min_size=1,
    max_size=3,
)


def damaged(content, edits):
    for where, length, insert in edits:
        at = where * 7919 % len(content)
        content = content[:at] + insert + content[at + length :] or b" "
    return content


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("log.txt"), content)
    return stream.getvalue()


def as_log(content):
    data = recsys.load(File("log", content))
    assert data.plays.data.min() > 0
    data.split()


def as_only(content):
    study = recsys.Study(plays=File("plays", triplets(PLAYS).encode()), only=File("only", content))
    assert recsys.Run(study).rules.only


def as_text(read):
    return lambda content: read(content.decode(errors="replace"))


def as_visitor(text):
    link.from_query(dict(parse_qs(text.partition("?")[2])), recsys.Study())


def sample(name):
    return (SAMPLES / name).read_bytes().strip()


READERS = {
    "dates": (
        as_log,
        b"user;song;time;event\nu1;a;13/03/2024 10:00;play\nu2;b;14/03/2024 9:05;skip\n",
    ),
    "epochs": (as_log, b"user,song,timestamp,seconds\nu1,a,1709287205,95.5\nu2,b,1709387205,40\n"),
    "json": (as_log, json.dumps(LOG).encode()),
    "json lines": (as_log, "\n".join(map(json.dumps, LOG)).encode()),
    "zip": (as_log, zipped(triplets(PLAYS))),
    "lists": (lambda own: recsys.read_lists(File("l", own)), b"user,rank,song\nu1,1,a\nu1,2,b\n"),
    "songs": (as_only, b"song\na\nb\nc\n"),
    "settings 1": (
        lambda own: recsys.read_study(File("s", own)),
        sample("released/0.1/settings-1.toml"),
    ),
    "settings 2": (
        lambda own: recsys.read_study(File("s", own)),
        sample("released/0.2/settings-2.toml"),
    ),
    "link 1": (as_text(recsys.from_link), sample("released/0.1/link-1.txt")),
    "link 2": (as_text(recsys.from_link), sample("released/0.2/link-2.txt")),
    "a visitor's link": (as_text(as_visitor), sample("released/0.2/link-2.txt")),
    "command": (
        as_text(recsys.from_command),
        b"songlab evaluate p --set hpf.factors=5 --pin item-item,neighbours:50 --cut 2024-03-01",
    ),
}


@pytest.mark.parametrize("kind", READERS)
@settings(max_examples=settings.default.max_examples // 3, deadline=60_000)
@given(edits=edits)
def test_damage_is_understood_or_refused(kind, edits):
    read, content = READERS[kind]
    with suppress(recsys.SonglabError):
        read(damaged(content, edits))


@pytest.mark.parametrize("name", ["run.json", "study.toml", "listeners.parquet"])
@settings(max_examples=settings.default.max_examples // 3, deadline=60_000)
@given(edits=edits)
def test_a_damaged_saved_run_takes_no_other_with_it(tmp_path, name, edits):
    runs = shutil.copytree(SAMPLES / "released/0.2/runs-1", tmp_path / "runs", dirs_exist_ok=True)
    (runs / "rare" / name).write_bytes(damaged(sample(f"released/0.2/runs-1/rare/{name}"), edits))
    assert "free" in recsys.saved_runs()["name"].tolist()
    with suppress(recsys.SonglabError):
        recsys.compare_runs("free", "rare")
