"""A model leaves the program as one file, and gives the same lists elsewhere."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import recsys
from recsys.methods.registry import BUILT_IN
from tests.support import PLAYS, ROOT, dense_scores, quick

SAMPLES = Path(__file__).parents[1] / "released" / "0.2" / "models-1"
RULES = recsys.Rules(per_artist=2, without=["song-001"], without_genres=["Pop"])


def everything(model):
    songs = list(model.data.songs[:3])
    lists = [*model.recommend_all(5), model.recommend(history=songs), model.radio(songs)]
    return pd.concat(lists, ignore_index=True)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_loaded_model_gives_the_same_lists(kind, log, tmp_path):
    model = quick(kind).fit(log.split(target="all").train, seed=3).with_rules(RULES)
    recsys.save_model(model, tmp_path / "model")
    loaded = recsys.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(everything(loaded), everything(model), check_exact=True)
    pd.testing.assert_frame_equal(loaded.recommend("stranger"), model.recommend(history=[]))
    assert loaded.about["data"]["fingerprint"] == loaded.data.fingerprint == model.data.fingerprint
    assert loaded.data.events.times.max() == model.data.now  # Nothing from after the cut.


def test_whole_number_ids_stay_numbers(tmp_path):
    data = recsys.load(pd.DataFrame({"user": [1, 1, 20], "song": [7, 10, 7]}))
    recsys.save_model(recsys.Popularity().fit(data), tmp_path / "model")
    model = recsys.load_model(tmp_path / "model")
    assert model.recommend([20])[["user", "song"]].values.tolist() == [[20, 10]]
    assert model.recommend([20, 99], 1)["song"].tolist() == [10, 7]


def test_another_process_needs_no_training_files(songlab, files, tmp_path, data):
    options = ["--method", "als", "--set", "als.factors=4", "--set", "rules.per_artist=1"]
    extras = ["--similar", tmp_path / "similar", "--vectors", tmp_path / "vectors", "-n", 3]
    expected = songlab("recommend", *files, *options, "--all", "--format", "csv").out
    assert (
        "every listener's ID and history"
        in songlab("fit", *files, *options, *extras, "-o", tmp_path / "m").err
    )
    files[0].unlink()
    shutil.rmtree(tmp_path / "cache")
    words = ["recommend", "--model", tmp_path / "m", "--all", "-o", tmp_path / "lists.csv"]
    subprocess.run([sys.executable, "-m", "recsys", *words], check=True, cwd=ROOT)
    assert (tmp_path / "lists.csv").read_text("utf-8") == expected

    model = recsys.load_model(tmp_path / "m")
    (about,) = json.loads((tmp_path / "lists.csv.about.json").read_text())["models"]
    assert about["data"]["fingerprint"] == model.data.fingerprint
    assert "plays.txt" in about["study"] and about["rules"]["per_artist"] == 1
    similar = pd.read_parquet(tmp_path / "similar").groupby("song")["similar"].agg(list)
    assert similar[data.songs[5]] == model.similar_songs(data.songs[5], 3)["song"].tolist()
    vectors = pd.read_parquet(tmp_path / "vectors").groupby("kind")["vector"].agg(list)
    product = np.array(vectors["user"]) @ np.array(vectors["song"]).T
    np.testing.assert_allclose(product, dense_scores(model), atol=1e-5)
    assert b'"method": "als"' in parquet.read_schema(tmp_path / "vectors").metadata[b"songlab"]

    freed = ["recommend", "--model", tmp_path / "m", "--user=new", "--set=rules.per_artist=0"]
    rows = songlab(*freed, "--format=json").json
    assert [row["song"] for row in rows] == model.data.songs[model.data.by_popularity[:20]].tolist()
    assert "Only its rules can change" in songlab(*freed, "--set=als.factors=9").err


@given(st.integers(0, 2**20), st.integers(0, 255), st.booleans())
def test_damage_is_refused_or_changes_nothing(tmp_path, place, byte, is_cut_short):
    whole = (SAMPLES / "item-item.songlab").read_bytes()
    place %= len(whole)
    rest = b"" if is_cut_short else bytes([byte]) + whole[place + 1 :]
    (tmp_path / "model").write_bytes(whole[:place] + rest)
    try:
        found = everything(recsys.load_model(tmp_path / "model"))
    except recsys.SonglabError as error:
        assert "is damaged" in str(error)
    else:
        assert found.equals(everything(recsys.load_model(SAMPLES / "item-item.songlab")))


def test_a_newer_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("about.json", '{"format": "songlab-model", "version": 3}')
    with pytest.raises(
        recsys.SonglabError, match="of version 3; this Songlab reads versions 1 to 2"
    ):
        recsys.load_model(tmp_path / "model")


def test_what_only_a_pickle_could_hold_is_refused(data, write):
    model = recsys.Popularity().fit(data)
    model.state["odd"] = {"a": object()}
    with pytest.raises(recsys.SonglabError, match="cannot be saved"):
        recsys.save_model(model, path := write("model", "old"))
    assert path.read_text() == "old"


def test_a_kaggle_submission(songlab, tiny_file, write):
    arguments = ["recommend", tiny_file, "--method", "popularity", "--format", "kaggle"]
    assert "needs the challenge's kaggle_users.txt" in songlab(*arguments).err
    write("kaggle_users.txt", "u3\r\nnobody\r\nu1\r\n")
    songs = sorted({song for _, song, _ in PLAYS})
    write("kaggle_songs.txt", "".join(f"{song} {10 + at}\n" for at, song in enumerate(songs)))
    assert songlab(*arguments).out == "12 13 14\n10 11 12 13 14\n11 14\n"


@pytest.mark.parametrize(
    ("content", "songs"),
    [
        ("e\nb\n", "be"),
        ("Song_ID\r\n\r\ne\r\n", "e"),
        ("Artist\nthe FIRST band\n", "abc"),
        ("Blocked\n\nartist;title\nThe First Band;two\nOther;\n", "bde"),
        ("song,artist,title\nd,The First Band,One\n", "d"),
    ],
)
def test_a_file_of_songs(songlab, tiny_file, write, content, songs):
    artists = ["The First Band"] * 2 + ["The First Band feat. X", "Other", "Other"]
    rows = zip("abcde", artists, ["One", "Two", "Three", "Four", "Five"], strict=True)
    names = write(
        "names.csv", "song,artist,title\n" + "".join(f"{','.join(row)}\n" for row in rows)
    )
    usual = [
        "recommend",
        tiny_file,
        "--songs",
        names,
        "--user=u1",
        "--target=all",
        "--method=popularity",
    ]
    for flag, expected in (("--only", set(songs)), ("--without", set("abcde") - set(songs))):
        found = songlab(*usual, flag, write("set.csv", content), "--format=json").json
        assert {row["song"] for row in found} == expected
    assert "names no song of this data" in songlab(*usual, "--only", write("set.csv", "zz\n")).err


def test_rules_that_permit_no_song_are_refused_before_writing(songlab, files, data, write):
    path = write("model.songlab", "an earlier model")
    model = recsys.Popularity().fit(data).with_rules(recsys.Rules(only=[]))
    with pytest.raises(recsys.SonglabError, match="permit no song"):
        recsys.save_model(model, path)
    everything = write("all.txt", "\n".join(data.songs))
    outcome = songlab("fit", *files, "--method=popularity", "--without", everything, "-o", path)
    assert "permit no song" in outcome.err and path.read_text() == "an earlier model"
