"""Sentences and examples say only what is so."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.search import by_artist
from recsys.evaluation.listener import Listener
from recsys.present import findings
from recsys.present.listener import no_song


@pytest.fixture(scope="module")
def evaluation(split):
    methods = [recsys.Popularity(), recsys.ItemItem(), recsys.UserUser(), recsys.SameArtist()]
    return recsys.evaluate(split, methods, k=100)


def test_examples_for_a_group_of_songs_are_chosen_by_those_songs(evaluation, split):
    group = next(name for name in evaluation.groups()[::-1] if name.startswith("A held-out"))
    least = int(group.split()[4])
    found = evaluation.examples("user-user", "item-item", group, n=20).query("winner != ''")
    assert len(found) > 20
    for winner, user in found.itertuples(index=False):
        songs = evaluation.held_out(user).set_index("song")
        listeners = pd.Series(split.train.listeners, split.train.songs).reindex(songs.index)
        ranks = songs.loc[listeners >= least, ["user-user", "item-item"]].astype(float)
        assert (1 / ranks).sum().idxmax() == winner


def test_listeners_with_no_held_out_song_are_counted(data):
    split = data.split(repeats_only=True)
    left_out = len(data.users) - len(split.test.users)
    sentence = findings.who_is_scored(recsys.evaluate(split, [recsys.Popularity()]))
    assert left_out > 0 and sentence.endswith(f"have none: {left_out} listeners.")


def test_a_held_out_song_that_joins_the_history_is_no_longer_held_out(split):
    listener = Listener.of(split, "demo-007")
    songs = split.test.songs[listener.held_out]
    edited = Listener.of(split, "demo-007", [songs[0]])
    assert list(split.test.songs[edited.held_out]) == list(songs[1:])


@pytest.mark.parametrize(
    ("query", "song"),
    [("jay z", "so1"), ("JAY-Z", "so1"), ("simon and garfunkel", "so2"), ("ac-dc", "so3")],
)
def test_names_are_found_as_people_type_them(query, song):
    names = {"song_id": ["so1", "so2", "so3"], "artist": ["Jay-Z", "Simon & Garfunkel", "AC/DC"]}
    data = recsys.load(pd.DataFrame({"user": "u", "song": names["song_id"]}), pd.DataFrame(names))
    assert recsys.search_songs(data, query)["song"].tolist() == [song]
    assert list(data.songs[by_artist(data, query)]) == [song]
    assert recsys.search_songs(data, song.upper())["song"].tolist() == [song]


def test_a_song_whose_plays_are_all_held_out_is_said_to_be(data):
    split = data.split(holdout=0.8)
    song = split.test.songs[np.flatnonzero(split.questions.train_songs < 0)[0]]
    assert "has only held-out plays" in no_song(split, song)


def test_same_artist_counts_listeners():
    plays = pd.DataFrame({"user": list("aabbc"), "song": list("xyxyx")})
    data = recsys.load(plays, pd.DataFrame({"song_id": ["x", "y"], "artist": "Band"}))
    assert "2 of their 3 listeners" in recsys.SameArtist().fit(data).explain("y", "c")["reason"][0]


def test_tuned_settings_are_not_called_exploratory(songlab, files, tmp_path):
    settings, method = tmp_path / "tuned.toml", ["--method", "user-user"]
    songlab(
        "tune", *files, *method, "--set=user-user.neighbours=90", "--seconds=0.01", "-o", settings
    )
    report = ["report", "--settings", settings, *method, "--section", "none"]
    assert "neighbours=90" in songlab(*report).out and "exploratory" not in songlab(*report).out
    assert "exploratory" in songlab(*report, "--set=user-user.neighbours=7").out
