"""The method `content`, and what methods do with new releases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import recsys
from recsys.data.arrays import index
from recsys.data.features import Features
from recsys.data.history import Histories
from recsys.data.unplayed import widened
from recsys.methods.blend.parts import learn_parts
from recsys.methods.blend.signals import gather
from recsys.methods.model import Model
from recsys.runtime.progress import silent
from tests.support import dataset, renamed, rows_of

SCORERS = [recsys.Content(), recsys.SameArtist()]
BLEND = recsys.Blend(splits=3, factors=8, epochs=10)
every_scorer = pytest.mark.parametrize("method", SCORERS, ids=lambda method: method.name)


@pytest.fixture(scope="module")
def described(data):
    """The demo with albums, and with tags and a vector that tell who plays a song."""
    rng, songs = np.random.default_rng(0), len(data.songs)
    _, _, tastes = np.linalg.svd(data.plays.sign().toarray() / data.listeners**0.5, False)
    numbers = (tastes[1:7].T + rng.normal(0, 0.01, (songs, 6))).astype(np.float32)
    tags = csr_matrix(tastes[1:9].T > 0.02, dtype=np.float32)
    numbers[::17] = np.nan
    names = index(["sound"] * 5 + ["tempo"]), index(list("abcdefgh"))
    features = Features(data.songs, numbers, names[0], tags, names[1])
    albums = rng.choice(["", "One", "Two"], songs).tolist()
    return replace(renamed(data, albums=albums), features=features)


@pytest.fixture(scope="module")
def releases(described):
    return described.split(target="releases")


def all_scores(model):
    users, songs = model.data.plays.shape
    everyone = Histories.of(model.data, np.arange(users))
    pairs = np.arange(users + 1) * songs, np.tile(np.arange(songs), users)
    return model.pair_scores(everyone, *pairs).reshape(users, songs)


def one_hot(texts):
    return pd.get_dummies(np.asarray(texts)).to_numpy(float)


def test_artists_and_albums_are_a_ridge_regression_on_the_played_songs(releases):
    train = releases.train
    albums = np.where(
        train.catalogue.albums == "", train.songs, train.artists + train.catalogue.albums
    )
    content = np.hstack([0.5**0.5 * one_hot(train.artists), 0.2**0.5 * one_hot(albums)])
    played = content * (train.listeners > 0)[:, None]
    plays = np.log1p(train.plays.toarray())
    tastes = np.linalg.solve(played.T @ played + np.eye(content.shape[1]), played.T @ plays.T)
    expected = (content @ tastes).T * np.maximum(train.listeners, 1) ** 0.3
    others = dict.fromkeys(["year", "genre", "tags", "numbers"], 0)
    method = recsys.Content(artist=0.5, album=0.2, popularity=0.3, weighting="log", **others)
    np.testing.assert_allclose(all_scores(method.fit(train)), expected, rtol=1e-4, atol=1e-6)


def test_tags_and_numbers_match_the_dense_formula(releases):
    train, is_played = releases.train, releases.train.listeners > 0
    rows = train.features.rows_of(train.songs)
    tags, numbers = train.features.tags[rows].toarray(), train.features.numbers[rows]
    tags = tags / np.sqrt(np.where(tags.any(axis=1), tags.sum(axis=1), np.nan))[:, None]
    numbers = numbers / np.nanstd(numbers[is_played], axis=0)
    tags, numbers = (own - np.nanmean(own[is_played], axis=0) for own in (tags, numbers))
    numbers = numbers.clip(-5, 5) / np.sqrt([5, 5, 5, 5, 5, 1])
    traits = np.nan_to_num(np.hstack([0.3**0.5 * tags, 0.1**0.5 * numbers]))
    ridge = traits[is_played].T @ traits[is_played] + np.eye(14)
    white = traits @ np.linalg.inv(np.linalg.cholesky(ridge)).T
    plays = train.plays.sign().toarray()
    together = (plays.T / plays.sum(axis=1)) @ plays
    np.fill_diagonal(together, 0)
    values, axes = np.linalg.eigh(white.T @ together @ white)
    vectors = white @ axes[:, -4:] * (values[-4:] / values[-4:].mean()) ** 0.25
    others = dict.fromkeys(["artist", "album", "year", "genre", "popularity"], 0)
    model = recsys.Content(tags=0.3, numbers=0.1, factors=4, **others).fit(train)
    np.testing.assert_allclose(all_scores(model), plays @ vectors @ vectors.T, atol=1e-4)


@pytest.mark.parametrize("target", ["new", "releases"])
@pytest.mark.parametrize("rules", [{}, {"artists": "known"}, {"per_artist": 400}])
def test_lists_hold_the_best_scores_which_the_reasons_add_up_to(described, target, rules):
    train = described.split(target=target).train
    model = recsys.Content().fit(train).with_rules(recsys.Rules(**rules))
    scores, artists = all_scores(model), train.catalogue.lead_artist_codes
    for row, user in enumerate(train.users[:10]):
        played = train.plays[row].indices
        songs = train.releases if target == "releases" else np.arange(len(train.songs))
        songs = np.setdiff1d(songs, played)
        if "artists" in rules:
            songs = songs[np.isin(artists[songs], artists[played])]
        found = model.recommend(user, 30)
        np.testing.assert_allclose(found["score"], -np.sort(-scores[row, songs])[:30], atol=1e-5)
        for pick in found[:2].itertuples():
            reasons = model.explain(pick.song, user)
            assert reasons["value"].sum() == pytest.approx(pick.score, abs=1e-5)
            assert set(reasons["reason"]) <= set(map(train.catalogue.label, played))


def test_features_help_unless_they_are_shuffled(releases):
    def quality(features):
        questions = replace(releases.questions, train=replace(releases.train, features=features))
        method = recsys.Content(artist=0, album=0, year=0, genre=0)
        return (
            recsys.evaluate(replace(releases, questions=questions), [method]).ap("content").mean()
        )

    real = releases.train.features
    order = np.random.default_rng(0).permutation(len(real.songs))
    shuffled = replace(real, numbers=real.numbers[order], tags=real.tags[order])
    assert quality(real) > 1.5 * quality(shuffled)


@every_scorer
def test_songs_that_come_after_a_fit_score_as_if_they_had_been_there(method, releases):
    train = releases.train
    early, late = np.array_split(train.releases, 2)
    before = widened(train.compacted(), train.catalogue.take(early))
    old = method.fit(before)
    own = train.features
    # The later file has its tags in another order.
    after = widened(before, train.catalogue.take(late))
    after = replace(
        after, features=replace(own, tags=own.tags[:, ::-1], tag_names=own.tag_names[::-1])
    )
    grown = Model(method, after, method.with_songs(old, after))
    np.testing.assert_allclose(all_scores(grown), all_scores(method.fit(train)), atol=1e-5)
    assert all_scores(grown)[:, late].any()


def test_same_artist_gives_a_release_the_mean_share_of_its_artists_played_songs(releases):
    train = releases.train
    scores = all_scores(recsys.SameArtist().fit(train))
    for song in train.releases:
        others = (train.artists == train.artists[song]) & (train.listeners > 0)
        expected = scores[:, others].mean(axis=1) if others.any() else 0
        np.testing.assert_allclose(scores[:, song], expected, rtol=1e-5)


def test_similar_songs_start_with_the_same_artist_and_agree_with_their_table(described):
    model = recsys.Content().for_similar_songs().fit(described)
    song = described.by_popularity[0]
    found = model.similar_songs(described.songs[song], 5)
    assert found["artist"][0] == described.artists[song]
    table = pd.concat(model.similar_table(5))
    assert table[table["song"] == described.songs[song]]["similar"].tolist() == list(found["song"])


def test_content_is_offered_only_where_there_is_some(described):
    bare = dataset([("u", "a", 1), ("u", "b", 1), ("v", "a", 1)])
    assert recsys.Content.suits(described)
    assert not recsys.Content.suits(bare)
    assert "all fill" in recsys.Content().fit(bare).caveat


@pytest.fixture(scope="module")
def blend(releases):
    return BLEND.fit(releases.train)


def test_the_blend_ranks_new_releases_and_its_reasons_add_up(blend, releases):
    train = releases.train
    for user in train.users[:5]:
        found = blend.recommend(user, 500)
        assert set(found["song"]) == set(train.songs[train.releases])
        for pick in found.iloc[[0, 1, -1]].itertuples():
            total = blend.explain(pick.song, user)["value"].sum()
            assert total == pytest.approx(np.log(pick.score), abs=0.01)
    maps = recsys.evaluate(releases, [BLEND, recsys.SameArtist()]).maps()["map"]
    assert maps[0] > maps[1]


def test_the_blend_takes_later_songs_as_if_they_had_been_there(blend, releases):
    train = releases.train
    early, late = np.array_split(train.releases, 2)
    before = widened(train.compacted(), train.catalogue.take(early))
    after = widened(before, train.catalogue.take(late))
    old = BLEND.fit(before)
    state_before = dict(old.state)
    grown = Model(BLEND, after, BLEND.with_songs(old, after))
    assert all(old.state[name] is own for name, own in state_before.items())
    np.testing.assert_allclose(all_scores(grown), all_scores(blend), rtol=0.02)


def test_the_blend_weighs_content_for_played_songs_only_if_there_are_features(described):
    def groups(data):
        parts = learn_parts(data, 4, 0, silent)
        return {group for group, _ in gather(parts, Histories.of(data, np.arange(3)), 50)[1]}

    assert groups(described) - groups(replace(described, features=None)) == {"content"}
    with pytest.raises(recsys.SonglabError, match="fitted for new releases"):
        BLEND.with_songs(Model(BLEND, described, {}), described)


@pytest.mark.parametrize("method", [*SCORERS, BLEND], ids=lambda method: method.name)
def test_releases_without_any_content_still_get_lists(method, data):
    bare = dataset(rows_of(data)[:600]).split(target="releases").train
    assert len(method.fit(bare).recommend(bare.users[0], 5)) == 5


@pytest.mark.parametrize("method", [*SCORERS, recsys.ItemItem()], ids=lambda method: method.name)
def test_an_audience_is_the_best_scores_among_those_who_have_not_played_it(method, described):
    model, song = method.fit(described), described.by_popularity[3]
    scores = pd.Series(all_scores(model)[:, song], described.users)
    scores = scores[(described.plays[:, [song]].toarray().ravel() == 0) & (scores != 0)]
    expected = scores.sort_values(ascending=False, kind="stable")[:25]
    found = model.audience(described.songs[song], 25)
    assert found["user"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(found["score"], expected, rtol=1e-5)


def test_the_blend_weighs_only_the_listeners_whom_content_finds_likeliest(blend, monkeypatch):
    monkeypatch.setattr("recsys.methods.model.SCREENED_USERS", 30)
    song = blend.data.releases[0]
    name = blend.data.songs[song]
    likeliest = recsys.Content().fit(blend.data).audience(name, 30)["user"]
    scores = pd.Series(all_scores(blend)[:, song], blend.data.users)[likeliest]
    assert blend.audience(name, 5)["user"].tolist() == scores.nlargest(5).index.tolist()
