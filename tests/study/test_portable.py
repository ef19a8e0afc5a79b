"""What is passed on names files, but not the author's folders."""

import json
import tomllib
import zipfile

import pyarrow.parquet as pq
import pytest

import recsys
from recsys.study.portable import short_names, without_folders
from tests.support import PLAYS, triplets

NUMBERED = ["folder-1/p.csv", "folder-2/p.csv"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/a/p.csv", "/b/q.csv", "/a/../a/p.csv"], ["p.csv", "q.csv"]),
        (["/x/a/p.csv", "/x/b/P.csv"], ["a/p.csv", "b/P.csv"]),
        (["/x/a/log/p.csv", "/x/b/log/p.csv"], ["a/log/p.csv", "b/log/p.csv"]),
        (["C:\\Users\\bo\\a\\p.csv", "C:\\Users\\bo\\b\\p.csv"], ["a/p.csv", "b/p.csv"]),
        (["~/p.csv", "~/old/p.csv"], NUMBERED),
        (["/scratch/ann/log/p.csv", "/x/log/p.csv"], NUMBERED),
        (["/home/bo/p.csv", "/x/p.csv"], NUMBERED),
        (["/x/user=1/p.csv", "/x/user=2/p.csv"], NUMBERED),
        (["/p.csv", "/x/p.csv"], NUMBERED),
        (["/x/a/p.csv", "/x/b/p.csv", "/y/a"], [*NUMBERED, "a"]),
    ],
)
def test_files_keep_only_the_folders_that_tell_them_apart(paths, expected, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, "/people/ann")
    assert list(short_names(paths).values()) == expected
    assert list(short_names(expected).values()) == expected


def test_answers_name_no_folder_above_the_files_and_no_partition(write, tmp_path):
    for name in ("real/may/a.csv", "real/user=ann/a.csv"):
        write(name, triplets(PLAYS))
    (tmp_path / "log").symlink_to(tmp_path / "real")
    targets = ["plays", "real/may/a.csv", "real/user_ann/a.csv", "/home/bo/a.csv"]
    study = recsys.Study(plays=tmp_path / "log", header=[f"{own}:no" for own in targets])
    assert without_folders(study).header == ("no", "log/may/a.csv:no")


def test_exports_and_model_files_name_no_folder(songlab, files, tmp_path):
    given = [*files, "--method=item-item"]
    model, similar = tmp_path / "m.songlab", tmp_path / "similar.parquet"
    assert songlab("fit", *given, "-o", model, "--similar", similar).code == 0
    assert songlab("recommend", *given, "--all", "-o", tmp_path / "lists.csv").code == 0
    with zipfile.ZipFile(model) as archive:
        texts = [archive.read("about.json").decode()]
    texts.append(pq.read_schema(similar).metadata[b"songlab"].decode())
    texts.append((tmp_path / "lists.csv.about.json").read_text("utf-8"))
    for text in texts:
        assert "plays.txt" in text and tmp_path.name not in text


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ('version = 2\n[study]\nplays = ["/home/bo/p.csv"]\nsongs = ""', ["p.csv"]),
        ("[study]\nplays = 3", None),
        ("/home/bo", None),
    ],
)
def test_an_older_model_file_passes_on_no_folder(songlab, data, tmp_path, stored, expected):
    new, old = tmp_path / "new.songlab", tmp_path / "old.songlab"
    recsys.save_model(recsys.Popularity().fit(data), new)
    with zipfile.ZipFile(new) as source, zipfile.ZipFile(old, "w") as target:
        target.comment = source.comment
        for name in source.namelist():
            content = source.read(name)
            if name == "about.json":
                content = json.dumps(json.loads(content) | {"study": stored})
            target.writestr(name, content)
    assert songlab("recommend", "--model", old, "--all", "-o", tmp_path / "lists.csv").code == 0
    (about,) = json.loads((tmp_path / "lists.csv.about.json").read_text("utf-8"))["models"]
    assert tomllib.loads(about["study"]).get("study", {}).get("plays") == expected
