"""With artists as the items, all that is known of songs is pooled by lead artist."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.artists import by_artist

PLAYS = "user,song,plays\nu,1,2\nu,2,3\nu,5,9\nv,2,1\nv,3,4\nw,5,1\nx,4,1\nx,1,1\n"
NAMES = """song,artist,title,tags
1,Eminem,One,rap
2,Eminem feat. Dido,Two,pop
3,Bob Marley & The Wailers,Three,
4,2,Four,
6,Nobody Yet,Six,new
7,Bob Marley,Seven,reggae
"""


@pytest.fixture
def study(write):
    files = {"plays": write("plays.csv", PLAYS), "songs": write("names.csv", NAMES)}
    return recsys.Study(**files, items="artists", methods=["popularity"])


def test_plays_and_features_are_pooled(study, write):
    features = write("tempo.csv", "song,tempo,key\n1,100,\n2,120,4\n5,60,1\n")
    data = recsys.load(study.plays, study.songs, features=features, items="artists")
    assert list(data.songs) == ["2", "bob marley", "eminem"]
    assert list(data.artists) == ["2", "Bob Marley", "Eminem"]
    assert list(data.users) == ["u", "v", "x"]
    assert data.plays.toarray().tolist() == [[0, 0, 5], [0, 4, 1], [1, 0, 1]]
    assert "Left out 1 song without an artist, with 10 plays." in data.notes
    assert list(data.unplayed.artists) == ["Nobody Yet"]
    assert list(data.features.songs) == ["bob marley", "eminem", "nobody yet"]
    np.testing.assert_array_equal(data.features.numbers[:2], [[np.nan, np.nan], [4, 110]])
    assert list(data.features.tag_names[data.features.tags[1].indices]) == ["pop", "rap"]


def test_times_and_skips_are_pooled(log):
    def events(data):
        users, songs, times = data.in_order()
        return Counter(zip(data.users[users], data.artists[songs], times, strict=True))

    pooled = by_artist(log)
    assert events(pooled) == events(log) and events(pooled.skips) == events(log.skips)
    assert np.array_equal(pooled.events.plays(), pooled.plays.data)
    cut = log.split().cut
    assert events(pooled.split().train) == events(log.between(None, cut))


def test_data_without_artists_is_refused(study):
    with pytest.raises(recsys.SonglabError, match="no played song has one"):
        recsys.load(study.plays, items="artists")


def test_a_test_file_a_history_and_a_model_file_follow(study, write, tmp_path):
    test = write("test.csv", "user,song,plays\nu,3,1\nu,7,2\n")
    run = recsys.Run(study.with_values({"test": test}))
    for split in (run.split, run.data.split(test=recsys.load(test))):
        assert split.test.history("u")[["artist", "plays"]].to_numpy().tolist() == [
            ["Bob Marley", 3]
        ]
    recsys.save_model(run.model(recsys.Popularity()), tmp_path / "model")
    model = recsys.load_model(tmp_path / "model")
    own = pd.DataFrame(
        {"user": "me", "artist": ["EMINEM ft. Nate Dogg"], "title": ["Other"], "plays": 1}
    )
    for history in (["1", "2"], ["Eminem"], recsys.load(own)):
        assert set(model.recommend(history=history)["song"]) == {"2", "bob marley"}


@pytest.mark.parametrize("content", ["1\n2\n", "artist\nEminem\n", "artist,title\nEminem,One\n"])
def test_a_rules_file_names_artists_by_their_songs(content, study, write):
    run = recsys.Run(study.with_values({"without": write("without.csv", content)}))
    assert list(run.rules.without) == ["eminem"]


@pytest.mark.parametrize("listed", [("1", "2", "7"), ("Eminem", "eminem", "bob marley")])
def test_lists_made_elsewhere_may_name_songs_or_artists(listed, study, write):
    rows = "".join(f"x,{rank},{song}\n" for rank, song in enumerate(listed, start=1))
    lists = recsys.read_lists(write("lists.csv", f"user,rank,song\n{rows}"))
    model = lists.fit(recsys.Run(study).data)
    assert model.recommend("x")[["song", "score"]].to_numpy().tolist() == [
        ["bob marley", pytest.approx(1 / 3)]
    ]
