"""Every rule holds in every list, and leaves the rest of the ranking as it was."""

from collections import Counter
from dataclasses import astuple
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys import Rules
from recsys.methods.registry import BUILT_IN
from recsys.ranking import Ranker, stage
from tests.support import average_precision, dataset, quick, renamed

SONGS = 90
TAILS = ["", " (Live)", " - 2009 Remaster", ""]


class Dense(recsys.Method):
    name = "dense"

    def learn(self, data, seed, progress):
        return {"scores": np.random.default_rng(0).integers(-3, 4, data.plays.shape)}

    def score(self, model, histories):
        return model.state["scores"][histories.users]


def facts(song):
    """Artist, bare title, year and genre. Every ninth song has none."""
    if song % 9 == 0:
        return "", "", 0, ""
    return (
        f"Band {song % 7}",
        f"Tune {song % 28}",
        1980 + song % 30,
        ["Rock", "Pop", "Jazz"][song % 3],
    )


@cache
def split_for(target):
    rng = np.random.default_rng(1)
    chances = 1 / np.arange(3, SONGS + 3)
    rows = [
        (f"u{user}", f"{song:02}", 1 + song % 3)
        for user in range(60)
        for song in rng.choice(SONGS, 2 + user % 9, replace=False, p=chances / chances.sum())
    ]
    data = dataset(rows)
    artists, titles, years, genres = zip(*(facts(int(song)) for song in data.songs), strict=True)
    titles = [t and t + TAILS[int(song) // 28] for t, song in zip(titles, data.songs, strict=True)]
    years = [str(year or "") for year in years]
    return renamed(data, artists=artists, titles=titles, years=years, genres=genres).split(
        target=target
    )


METHODS = [recsys.Popularity(), recsys.ItemItem(neighbours=3), quick(recsys.ALS), Dense()]
some_songs = st.lists(st.integers(0, SONGS).map("{:02}".format), max_size=60)
some_genres = st.lists(st.sampled_from(["rock", "POP"]), max_size=1)
any_rules = st.builds(
    Rules,
    per_artist=st.integers(0, 3),
    versions=st.sampled_from(["all", "one"]),
    mainstream=st.sampled_from([0, 0, -1.5, 0.75]),
    artists=st.sampled_from(["any", "new", "known"]),
    from_year=st.sampled_from([0, 0, 1985]),
    to_year=st.sampled_from([0, 0, 2004]),
    genres=some_genres,
    without_genres=st.sampled_from([(), ("Jazz",)]),
    only=st.none() | some_songs.map(lambda songs: [*songs, *(f"{s:02}" for s in range(5, 15))]),
    without=some_songs.map(lambda songs: [song for song in songs if song > "15"]),
)


@cache
def model_of(method, target):
    return method.fit(split_for(target).train)


def by_hand(model, user, rules):
    def artist(song):
        return facts(int(song))[0] or song

    def version(song):
        return facts(int(song))[:2] if facts(int(song))[0] else song

    def is_permitted(song):
        _, _, year, genre = facts(int(song))
        is_known = artist(song) in map(artist, played)
        return (
            song not in rules.without
            and (rules.only is None or song in rules.only)
            and (not rules.genres or genre.lower() in map(str.lower, rules.genres))
            and genre not in rules.without_genres
            and (
                not (rules.from_year or rules.to_year)
                or max(rules.from_year, 1) <= year <= (rules.to_year or 9999)
            )
            and {"any": True, "new": not is_known, "known": is_known}[rules.artists]
            and (
                rules.versions == "all"
                or song in played
                or version(song) not in map(version, played)
            )
        )

    played = set(model.data.history(user)["song"])
    whole = [row for row in model.recommend(user, SONGS).itertuples() if is_permitted(row.song)]

    def demerit(place):
        listeners = model.data.listeners[model.data.song_index(whole[place].song)]
        return whole[place].source == "fill", np.log(place + 10) - rules.mainstream * np.log(
            listeners
        )

    kept, artists, versions = [], Counter(), Counter()
    for row in (whole[place] for place in sorted(range(len(whole)), key=demerit)):
        is_repeat = rules.versions == "one" and versions[version(row.song)]
        if artists[artist(row.song)] < (rules.per_artist or SONGS) and not is_repeat:
            kept.append((row.song, row.source))
            artists[artist(row.song)] += 1
            versions[version(row.song)] += 1
    return kept


@given(
    any_rules,
    st.sampled_from(METHODS),
    st.sampled_from(["new", "all"]),
    st.sampled_from([1, 7, 200]),
)
def test_a_list_is_the_whole_ranking_without_what_breaks_a_rule(rules, method, target, n):
    model = model_of(method, target)
    users = list(model.data.users[::10])
    lists = model.with_rules(rules).recommend(users, n)
    for user in users:
        own = lists[lists["user"] == user]
        assert list(zip(own["song"], own["source"], strict=True)) == by_hand(model, user, rules)[:n]


@given(any_rules, st.sampled_from(METHODS), st.sampled_from([3, 50]))
def test_the_reported_map_is_that_of_the_exported_lists(rules, method, k):
    split = split_for("new")
    evaluation = recsys.evaluate(split, {"one": method}, k, rules=rules)
    lists = pd.concat(evaluation.model("one").recommend_all(k)).groupby("user")["song"].agg(list)
    aps = [
        average_precision(lists.get(user, []), set(split.test.history(user)["song"]), k)
        for user in split.test.users
    ]
    assert evaluation.ap("one") == pytest.approx(aps)


def test_a_capped_list_reaches_its_length_however_deep_that_is(monkeypatch):
    monkeypatch.setattr(stage, "DEEP_CELLS", 100)
    monkeypatch.setattr(stage, "PILOT_LISTS", 1)
    rows = [(f"u{user}", f"{song:03}", 1) for song in range(300) for user in range(30 - song // 10)]
    data = dataset([*rows, *((f"v{user}", "other", 1) for user in range(3))])
    data = renamed(data, artists=[f"Band {song // 100}" for song in range(301)])
    lists = recsys.Popularity().fit(data).with_rules(Rules(per_artist=1)).recommend(["v0", "v1"], 3)
    assert lists["song"].tolist() == ["000", "100", "200"] * 2


@given(any_rules, st.sampled_from(METHODS), st.sampled_from([1, 7, 200]), st.sampled_from([1, 7]))
def test_ranking_large_artists_apart_changes_no_list(rules, method, n, large):
    model = model_of(method, "new")
    histories = recsys.Histories.of(model.data, np.arange(-1, 60))
    scores = model.scores(histories)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "REORDERED", 5)
        expected = stage.ListStage(model.data, rules).top(scores, histories, n)
        for name, value in {"LARGE_ARTIST": 2, "MOST_LARGE_ARTISTS": large, "SPARE": 0}.items():
            patch.setattr(stage, name, value)
        patch.setattr(stage, "DEEPER", 100)  # Any list that is short at first goes that way.
        found = stage.ListStage(model.data, rules).top(scores, histories, n)
    np.testing.assert_equal(astuple(found), astuple(expected))


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@pytest.mark.parametrize("dominant", [1, 3])
def test_the_depth_ranked_does_not_grow_with_dominant_artists(method, dominant, monkeypatch):
    rows = [(f"u{(song + step) % 80}", f"{song:04}", 1) for song in range(6000) for step in (0, 1)]
    artists = [f"Band {song if song % 1000 == 999 else song % dominant}" for song in range(6000)]
    model = method.fit(renamed(dataset(rows), artists=artists))
    whole = model.recommend("u70", 6000).drop_duplicates("artist")
    depths, best = [], Ranker._best

    def noting_the_depth(self, scores, played, n):
        depths.append(min(n, self.size))
        return best(self, scores, played, n)

    monkeypatch.setattr(Ranker, "_best", noting_the_depth)
    lists = pd.concat(model.with_rules(Rules(per_artist=1)).recommend_all(20))
    assert lists["song"][lists["user"] == "u70"].tolist() == whole["song"].tolist()
    assert max(depths) < 200


def test_rules_never_refit_and_tuning_sees_them(split, monkeypatch):
    free, capped = recsys.evaluate(split, [recsys.ItemItem()]), Rules(per_artist=1)
    assert recsys.validate(split, recsys.ItemItem(), rules=capped) < recsys.validate(
        split, recsys.ItemItem()
    )
    monkeypatch.setattr(recsys.ItemItem, "learn", None)
    curve = free.tighten().set_index("per_artist")
    assert curve["map"][0] == free.ap("item-item").mean()
    assert curve["map"][1] == free.with_rules(capped).ap("item-item").mean() < curve["map"][0]
    assert curve["artists_per_list"].is_monotonic_decreasing


def test_variety_by_hand():
    rows = [("a", "1", 1), ("b", "2", 1), ("b", "3", 1), ("c", "4", 1), ("c", "5", 1)]
    data = renamed(dataset(rows), artists=[*"XXXXY"])
    found = recsys.evaluate(
        data.split(test=dataset([("a", "2", 1)])), [recsys.Popularity()]
    ).variety()
    assert found.iloc[0, 1:].to_dict() == pytest.approx(
        {
            "artists_per_list": 2,
            "largest_artist_share": 0.75,
            "crowded_share": 1,
            "new_artist_share": 0.25,
            "evenness": 0.8,
        }
    )


def test_a_rule_that_the_data_cannot_serve_is_idle_and_says_so():
    data = dataset([("a", "1", 1), ("b", "2", 1), ("b", "3", 1)])
    rules = Rules(per_artist=1, artists="known", versions="one", genres=["Rock"], to_year=1990)
    assert recsys.Popularity().fit(data).with_rules(rules).recommend("a")["song"].tolist() == [
        "2",
        "3",
    ]
    assert len(rules.served_by(data.catalogue).notes()) == 4
    with pytest.raises(recsys.SonglabError, match="permit no song"):
        recsys.Popularity().fit(data).with_rules(Rules(only=[])).recommend("a")


@pytest.mark.parametrize("target", ["new", "all", "radio"])
@pytest.mark.parametrize("kind", BUILT_IN)
def test_any_methods_radio_keeps_the_rules_and_leaves_out_its_seeds(kind, target, log):
    model, seeds = quick(kind).fit(log.for_target(target)), log.songs[log.by_popularity[:2]]
    radio = model.with_rules(Rules(per_artist=1)).radio(seeds, 10)
    assert radio["artist"].is_unique and len(radio) == 10 and not set(seeds) & set(radio["song"])
