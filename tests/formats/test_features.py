"""Files of features are read into the right values, or refused with the place of the fault."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import recsys
from recsys.formats.tables import table
from recsys.formats.tables.unpack import File
from recsys.runtime.disk import Disk
from recsys.runtime.tasks import Store

PLAYS = pd.DataFrame({"user": ["u", "u", "v", "v"], "song": ["a", "b", "b", "c"], "plays": 1})
IDS, VALUES = ["b", "z", "a"], np.array([[0.5, -1], [3, 4.25], [1.5, 2]])
WANTED = {"a": [1.5, 2], "b": [0.5, -1], "z": [3, 4.25]}
AUDIO = "song,audio_0,audio_1\nb,0.5,-1\nz,3,4.25\na,1.5,2\n"


def numbers_of(data):
    return dict(zip(data.features.songs, data.features.numbers.tolist(), strict=True))


def tags_of(data):
    features = data.features
    rows = zip(features.songs, features.tags, strict=True)
    return {song: list(features.tag_names[row.indices]) for song, row in rows if row.nnz}


def saved(save, *arguments, **named):
    stream = io.BytesIO()
    save(stream, *arguments, **named)
    return stream.getvalue()


def as_parquet(**columns):
    return saved(lambda stream: parquet.write_table(pa.table(columns), stream))


FORMS = {
    "columns": AUDIO,
    "decimal commas": "Track ID;audio 1;audio 2\nb;0,5;-1\n\nz;3;4,25\na;1,5;2\n",
    "another order": "audio_10,song,audio_9\n-1,b,0.5\n4.25,z,3\n2,a,1.5\n",
    "no header": "b\t0.5\t-1\nz\t3\t4.25\na\t1.5\t2\n",
    "pandas": pd.DataFrame(VALUES, IDS).to_csv(),
    "pandas with an index": pd.DataFrame(VALUES).assign(song=IDS).to_csv(),
    "one cell": 'song,audio\nb,"[0.5, -1]"\nz,[3. 4.25]\nc,\na,1.5;2\n',
    "joined and repeated": AUDIO + AUDIO,
    "more columns": "id,artist,artist_id,audio_0,audio_1\nb,B,7,.5,-1\nz,Z,8,3,4.25\na,A,9,1.5,2",
    "json": json.dumps([{"song": song, "audio": own} for song, own in WANTED.items()]),
    "parquet": as_parquet(song=[*IDS, "c"], audio=[*VALUES.tolist(), None]),
    "fixed": as_parquet(song=IDS, audio=pa.array(VALUES.tolist(), pa.list_(pa.float32(), 2))),
    "npz": saved(np.savez_compressed, ids=IDS, audio=VALUES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_vectors(form, write, monkeypatch):
    monkeypatch.setattr(table, "BATCH_VALUES", 4)
    data = recsys.load(PLAYS, features=write("audio.data", FORMS[form]))
    assert numbers_of(data) == WANTED and list(data.features.songs) == ["a", "b", "z"]
    assert list(data.features.number_names) == ["audio", "audio"]
    assert data.features.numbers.dtype == np.float32
    assert list(data.unplayed.songs) == ["z"]
    assert data.summary()["songs_with_features"] == 2
    assert "Features cover 2 of 3 played songs, and 1 other song" in data.notes[-1]


def test_thousands_are_told_from_decimals(write):
    path = write("f.csv", "song;tempo\na;120,5\nb;1.400\n")
    assert numbers_of(recsys.load(PLAYS, features=path)) == {"a": [120.5], "b": [1400]}


def test_frames_with_whole_numbers_for_ids():
    plays = pd.DataFrame({"user": [1, 1, 2], "song": [2, 10, 10]})
    frame = pd.DataFrame(
        {"song": [2, 10, 7], "audio": list(VALUES), "tags": [["A", "b"], [], None]}
    )
    data = recsys.load(plays, features=frame)
    assert numbers_of(data) == {"10": [3, 4.25], "2": [0.5, -1], "7": [1.5, 2]}
    assert tags_of(data) == {"2": ["a", "b"]}
    assert list(data.for_target("releases").songs) == [10, 2, 7]


def test_an_array_takes_its_ids_from_beside_it(write):
    array, ids = saved(np.save, VALUES), "b\r\nz\r\na\r\n"
    path = write("audio.npy", array)
    with pytest.raises(recsys.SonglabError, match=r"one per line, in audio\.ids\.txt"):
        recsys.load(PLAYS, features=path)
    write("audio.ids.txt", "a\nb\n")
    with pytest.raises(recsys.SonglabError, match=r"3 rows, but audio\.ids\.txt has 2 IDs"):
        recsys.load(PLAYS, features=path)
    write("audio.ids.txt", ids)
    uploads = [File("audio.ids.txt", ids.encode()), File("audio.npy", array)]
    for features in (path, uploads):
        assert numbers_of(recsys.load(PLAYS, features=features)) == WANTED


def test_objects_are_never_unpickled(write):
    path = write("audio.npz", saved(np.savez, ids=np.array(IDS, dtype=object), audio=VALUES))
    with pytest.raises(recsys.SonglabError, match="Python objects, which are never loaded"):
        recsys.load(PLAYS, features=path)


def test_several_files_and_the_tags_of_the_names_are_joined(write):
    names = write("names.csv", 'song,artist,tags\na,A,Rock; pop\nb,B,"jazz, pop"\ny,Y,\nz,Z,NULL\n')
    files = [
        write("audio.csv", AUDIO),
        write("tempo.csv", "song,tempo\na,120\nb,NA\nc,90\n"),
        write("later.csv", "song,audio_0,audio_1\nx,7,8\n"),
        write("tags.csv", "song,tag\na,live\na,rock\n"),
    ]
    data = recsys.load(PLAYS, names, features=files)
    assert list(data.features.number_names) == ["audio", "audio", "tempo"]
    gap = np.nan
    wanted = [[1.5, 2, 120], [0.5, -1, gap], [gap, gap, 90], [7, 8, gap], [3, 4.25, gap]]
    np.testing.assert_array_equal(data.features.numbers, wanted)
    assert tags_of(data) == {"a": ["live", "pop", "rock"], "b": ["jazz", "pop"]}
    assert list(data.unplayed.songs) == ["x", "y", "z"]
    assert list(data.unplayed.artists) == ["", "Y", "Z"]
    assert recsys.load(PLAYS, names, features=files[::-1]).fingerprint == data.fingerprint


def test_the_names_can_have_a_list_of_tags_under_any_heading(write):
    path = write(
        "names.parquet",
        as_parquet(song=["a", "b"], artist=["A", "B"], genre_list=[["p", "q"], None]),
    )
    assert recsys.load(PLAYS, path).features is None
    for role in ("tags", "songs:tags"):
        assert tags_of(recsys.load(PLAYS, path, columns={role: "genre_list"})) == {"a": ["p", "q"]}


def test_unclear_columns_are_asked_about(write):
    path = write("moods.csv", "ref,moods,tempo\na,calm|dark,90\nb,calm|raw,80\n")
    with pytest.raises(
        recsys.SonglabError, match="'features:song': 'ref', 'features:tags': 'moods'"
    ):
        recsys.load(PLAYS, features=path)
    columns = {"features:song": "ref", "features:tags": "moods"}
    assert tags_of(recsys.load(PLAYS, features=path, columns=columns))["b"] == ["calm", "raw"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (AUDIO + "a,9,9\n", "'a' has more than one row in f.csv, and they differ in audio"),
        ("song,tempo\n1,90\n", "f.csv has no song of this data: it has IDs such as '1'"),
        (AUDIO + "c,loud,1\n", "line 5: the audio_0 value 'loud' is not a number"),
        (AUDIO + "c,1,-inf\n", "line 5: the audio_1 value '-inf' is infinite"),
        (AUDIO + "d,1,\nc,1,inf\n", "line 6: the audio_1 value 'inf' is infinite"),
        (AUDIO + "c,1,1e60\n", "line 5: the audio_1 value '1e60' is infinite or too large"),
        (AUDIO + ",1,2\n", "line 5 has no song ID"),
        (AUDIO + "c,1\nd,1,2\n", "line 5 should have 3 fields but has 2"),
        (as_parquet(song=["a", "b"], v=[[1, 2], [1]]), "row 2: the vector v has a length of 1"),
        (as_parquet(song=["a", "b"], v=[[1, 2], [1, np.inf]]), "row 2: a value of the vector v"),
        ("song,v\na,[1 2]\nb,[3 4]\nc,[1 ...]\n", "line 4: a value of the vector v is no number"),
        ("song\na\nb\n", "no numbers, vectors or tags"),
        ("x,y\n0.5,0.25\n0.1,0.2\n", "needs a column of song IDs"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_are_named(content, message, write):
    with pytest.raises(recsys.SonglabError, match=message):
        recsys.load(PLAYS, features=write("f.csv", content))


def test_the_fingerprint_counts_the_features_of_its_own_songs(write):
    def fingerprint(content):
        return recsys.load(PLAYS, features=write("audio.csv", content)).fingerprint

    assert fingerprint(AUDIO) == fingerprint(AUDIO.replace("4.25", "5"))
    assert fingerprint(AUDIO) != fingerprint(AUDIO.replace("1.5", "5"))
    assert fingerprint(AUDIO) != recsys.load(PLAYS).fingerprint


def test_the_engine_caches_features_and_keeps_unplayed_songs_for_releases(write, tmp_path):
    plays, array = write("plays.csv", PLAYS.to_csv()), write("audio.npy", saved(np.save, VALUES))
    study = recsys.Study(plays=plays, features=array)

    def read(study):
        return recsys.Run(study, Store(disk=Disk(tmp_path / "cache"))).data

    write("audio.ids.txt", "b\nz\na\n")
    for _ in range(2):
        assert numbers_of(read(study)) == WANTED and read(study).unplayed is None
        store = Store(disk=Disk(tmp_path / "cache"))
        releases = recsys.Run(replace(study, target="releases"), store).unsplit
        assert list(releases.songs[releases.releases]) == ["z"]
    write("audio.ids.txt", "b\nnew\nc\n")
    assert list(read(study).features.songs) == ["b", "c", "new"]


@pytest.mark.parametrize(("target", "songs"), [("new", "ab"), ("releases", "abz")])
def test_a_model_file_holds_the_rows_of_its_own_songs(target, songs, write, tmp_path):
    data = recsys.load(PLAYS, features=write("audio.csv", AUDIO)).for_target(target)
    recsys.save_model(recsys.SameArtist().fit(data), tmp_path / "model")
    stored = recsys.load_model(tmp_path / "model").data
    assert numbers_of(stored) == {song: WANTED[song] for song in songs}
    assert stored.fingerprint == data.fingerprint and stored.unplayed is None


def test_the_command_line_and_a_link_name_the_files(write, songlab):
    plays = write("data/plays.csv", PLAYS.to_csv())
    files = [write("data/audio.csv", AUDIO), write("data/tempo.csv", "song,tempo\nc,90\n")]
    outcome = songlab(
        "inspect", plays, "--features", files[0], "--features", files[1], "--format", "json"
    )
    assert json.loads(outcome.out)["songs_with_features"] == 3
    study = recsys.Study(plays=plays, features=files, items="artists")
    assert recsys.from_link(recsys.to_link(study)) == study
    assert recsys.from_command(recsys.to_command(study)) == study


def test_the_demos_content_tells_its_genres_apart(log):
    rows = log.features.rows_of(log.songs)
    sound = pd.DataFrame(log.features.numbers[rows])
    centres = sound.groupby(log.catalogue.genres.to_numpy()).mean()
    nearest = ((sound.to_numpy()[:, None] - centres.to_numpy()) ** 2).sum(axis=2).argmin(axis=1)
    assert rows.min() >= 0 and np.mean(centres.index[nearest] == log.catalogue.genres) > 0.5
    demo = recsys.demo(users=100, catalogue=1000)
    assert (
        demo.features.covers(demo.unplayed.songs) == len(demo.for_target("releases").releases) == 4
    )
