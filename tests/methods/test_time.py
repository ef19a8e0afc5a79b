"""Methods that know time, against plain formulas."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.history import Histories
from recsys.methods.blend import network
from recsys.methods.registry import BUILT_IN
from recsys.ranking import pair_scores
from tests.logs import CUT, plays_at, rows_of_log
from tests.support import quick


@pytest.fixture(scope="module")
def plays(log):
    rows = rows_of_log(log).query("seconds_played > 30")
    age = (rows["played_at"].max() - rows["played_at"]) / pd.Timedelta(days=1)
    users, songs = log.users.get_indexer(rows["user"]), log.songs.get_indexer(rows["song_id"])
    return pd.DataFrame({"user": users, "song": songs, "age": age})


def dense(log, plays, half_life, how):
    left = (0.5 ** (plays["age"] / half_life)).groupby([plays["user"], plays["song"]]).agg(how)
    return left.unstack(fill_value=0).to_numpy()


def all_scores(method, data):
    users, songs = data.plays.shape
    scores = method.fit(data).scores(Histories.of(data, np.arange(users)))
    starts, columns = np.arange(users + 1) * songs, np.tile(np.arange(songs), users)
    return pair_scores(scores, starts, columns).reshape(users, songs)


def test_trending_and_favourites(log, plays):
    trending = dense(log, plays, 9, "max").sum(axis=0)
    np.testing.assert_allclose(all_scores(recsys.Trending(half_life=9), log)[5], trending, 1e-4)
    favourites = all_scores(recsys.Favourites(half_life=9), log)
    np.testing.assert_allclose(favourites, dense(log, plays, 9, "sum"), 1e-4)


def test_follows(log, plays):
    after = np.zeros((len(log.songs),) * 2)
    for _, own in plays.sort_values(["age", "song"], ascending=[False, True]).groupby("user"):
        songs, minutes = own["song"].tolist(), (own["age"] * 1440).tolist()
        for at, song in enumerate(songs):
            for later in range(at + 1, min(at + 4, len(songs))):
                after[song, songs[later]] += minutes[at] - minutes[later] <= 9
    size = log.listeners + 4
    follows = np.sqrt(after + 0.25 * after.T) / np.outer(size**0.5, size**0.3)
    method = recsys.Follows(window=3, minutes=9, backwards=0.25, shrinkage=4, rarity=0.3)
    expected = np.sqrt(dense(log, plays, method.half_life, "sum")) @ follows
    np.testing.assert_allclose(all_scores(method, log), expected, 1e-4)


def test_item_item_votes_fade(log, plays):
    similar = recsys.ItemItem().fit(log).state["similar"].toarray()
    expected = dense(log, plays, 30, "max") @ similar
    np.testing.assert_allclose(all_scores(recsys.ItemItem(half_life=30), log), expected, 1e-4)


@pytest.mark.parametrize("kind", [recsys.ItemItem, recsys.UserUser, recsys.HPF, recsys.ALS])
def test_with_fading_a_listener_gets_their_new_taste(kind, data):
    fans = [
        (f"{t}{u}", f"{t}-{s}", 200) for t in ("old", "new") for u in range(9) for s in range(6)
    ]
    own = [("me", f"old-{s}", 0) for s in range(4)] + [("me", "new-0", 200), ("me", "new-1", 200)]
    log = recsys.load(plays_at(*fans, *own))
    sizes = {recsys.HPF: {"factors": 2}, recsys.ALS: {"factors": 2, "regularization": 50}}
    method = kind(**sizes.get(kind, {}))
    faded = method.with_values({"half_life": 7})
    assert method.fit(log).recommend("me", 1)["song"][0].startswith("old")
    assert faded.fit(log).recommend("me", 1)["song"][0].startswith("new")
    assert faded.fit(data).recommend("demo-007").equals(method.fit(data).recommend("demo-007"))


@pytest.mark.parametrize("target", ["new", "all"])
@pytest.mark.parametrize("kind", BUILT_IN, ids=lambda method: method.name)
def test_every_method_serves_and_explains_a_log(kind, target, log):
    train = log.split(cut=CUT, target=target).train
    model, user = quick(kind).fit(train), train.users[np.argmax(train.history_lengths)]
    history = train.history(user)
    top = model.recommend(user, len(train.songs))
    assert top["song"].isin(history["song"]).sum() == len(history) * (target == "all")
    pd.testing.assert_frame_equal(model.recommend(user, len(train.songs), history), top)
    assert len(model.recommend(history=[], n=3)) == len(model.recommend(history=history, n=3)) == 3
    if top["source"][0] == "model":
        total = model.explain(top["song"][0], user)["value"].sum()
        is_log = kind is recsys.Blend and not model.caveat
        assert top["score"][0] == pytest.approx(np.exp(total) if is_log else total, rel=0.02)


def test_an_added_song_has_just_been_played_and_the_others_keep_their_age():
    log = recsys.load(plays_at(("a", "x", 0), ("a", "x", 7), ("b", "y", 14))).for_target("all")
    top = recsys.Favourites(half_life=7).fit(log).recommend("a", history={"x": 2, "y": 1})
    assert top[["song", "score"]].to_numpy().tolist() == [["y", 1], ["x", 0.75]]


def test_a_blend_that_learns_nothing_gives_its_best_parts_lists(log, monkeypatch):
    train = network.train

    def upside_down(*arguments):
        *layers, last = train(*arguments)
        return [*layers, -last]

    monkeypatch.setattr(network, "train", upside_down)
    data = log.for_target("all")
    model = recsys.Blend(splits=2, factors=4).fit(data)
    assert "Favourites" in model.caveat
    assert model.recommend("demo-007").equals(recsys.Favourites().fit(data).recommend("demo-007"))
