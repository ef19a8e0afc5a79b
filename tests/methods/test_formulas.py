"""Each method against its plain dense formula, and the traps on the way there."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

import recsys
from recsys.data.history import Histories
from recsys.methods.weighting import WEIGHTINGS, weigh
from tests.support import PLAYS, dataset, dense_scores, renamed


def weights(data, how):
    plays = data.plays.toarray().astype(float)
    relative = plays / plays.sum(axis=1, keepdims=True)
    return {"binary": np.sign(plays), "log": np.log1p(plays), "raw": plays, "relative": relative}[
        how
    ]


def item_similarity(data, method):
    x = weights(data, method.weighting)
    similarity = x.T @ x
    if method.similarity == "cosine":
        size = np.diag(similarity) + method.shrinkage * np.mean(x[x > 0] ** 2)
        similarity = similarity / np.outer(size**method.asymmetry, size ** (1 - method.asymmetry))
    np.fill_diagonal(similarity, 0)
    return similarity


def user_similarity(data, method):
    x = weights(data, method.weighting)
    if method.similarity == "cosine":
        x /= np.linalg.norm(x, axis=1, keepdims=True)
    idf = np.log(1 + len(x) / (x > 0).sum(axis=0)) / np.log(1 + len(x))
    similarity = x * idf**method.rarity @ x.T
    np.fill_diagonal(similarity, 0)
    return similarity


@pytest.mark.parametrize(("by", "expected"), [("listeners", "abcde"), ("plays", "aebcd")])
def test_popularity_puts_the_best_first_and_ties_go_by_listeners_then_id(by, expected):
    model = recsys.Popularity(by=by).fit(dataset(PLAYS))
    assert "".join(model.recommend(history=[])["song"]) == expected


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(
    "settings",
    [{}, {"asymmetry": 0.2, "shrinkage": 0, "combine": "max"}, {"similarity": "dot"}],
    ids=str,
)
def test_item_item(data, weighting, settings):
    method = recsys.ItemItem(neighbours=1000, weighting=weighting, **settings)
    similarity, played = item_similarity(data, method), data.plays.toarray() > 0
    combine = np.max if method.combine == "max" else np.sum
    expected = [combine(similarity[history], axis=0) for history in played]
    np.testing.assert_allclose(dense_scores(method.fit(data)), expected, rtol=1e-4)


def test_item_item_with_a_table_of_several_blocks():
    data, method = (
        recsys.demo(users=400, catalogue=5000, times=False),
        recsys.ItemItem(neighbours=1000),
    )
    assert len(data.songs) > 1500
    kept = method.fit(data).state["similar"].toarray()
    np.testing.assert_allclose(kept, item_similarity(data, method), rtol=1e-4)


@pytest.mark.parametrize("neighbours", [1, 5])
@pytest.mark.parametrize("settings", [{}, {"asymmetry": 1}, {"similarity": "dot"}], ids=str)
def test_item_item_keeps_the_best_neighbours_not_counting_the_song_itself(
    data, neighbours, settings
):
    """implicit counts the song itself, and ties can push a song out of its own row."""
    method = recsys.ItemItem(neighbours=neighbours, **settings)
    kept = method.fit(data).state["similar"]
    best = -np.sort(-item_similarity(data, method))[:, :neighbours]
    assert np.diff(kept.indptr).max() == neighbours
    assert not kept.diagonal().any()
    np.testing.assert_allclose(-np.sort(-kept.toarray())[:, :neighbours], best, rtol=1e-5)


@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(1, 30), (3, 40), (12, 60), (40, 15)]),
    neighbours=st.sampled_from([1, 3, 100]),
    weighting=st.sampled_from(["binary", "raw"]),
)
def test_item_item_on_long_histories_full_of_songs_with_one_listener(
    seed, shape, neighbours, weighting
):
    rng = np.random.default_rng(seed)
    plays = rng.integers(1, 4, shape) * (rng.random(shape) < rng.random(shape[1]) ** 3)
    plays[0, 0] = 1
    data, method = (
        recsys.load(csr_matrix(plays)),
        recsys.ItemItem(neighbours=neighbours, weighting=weighting),
    )
    kept, every = method.fit(data).state["similar"].toarray(), item_similarity(data, method)
    np.testing.assert_allclose(kept[kept > 0], every[kept > 0], rtol=1e-5)
    best = -np.sort(-every)
    best[:, neighbours:] = 0
    np.testing.assert_allclose(-np.sort(-kept), best, rtol=1e-5)

    few = recsys.Histories.of(data, np.array([0]))
    part = method.learn_for(data, few)["similar"].toarray()
    np.testing.assert_array_equal(part, kept * (few.plays.toarray().T > 0))


@pytest.mark.parametrize("method", [recsys.ItemItem(neighbours=5), recsys.RP3beta(neighbours=5)])
@pytest.mark.parametrize("users", [[-1], [3, 7]])
def test_a_fit_for_a_few_gives_them_the_lists_of_the_whole_fit(data, method, users):
    few = recsys.Histories.of(data, np.array(users))
    part, whole = recsys.Model(method, data, method.learn_for(data, few)), method.fit(data)
    np.testing.assert_array_equal(part.top(few, 50).songs, whole.top(few, 50).songs)
    np.testing.assert_array_equal(part.top(few, 50).scores, whole.top(few, 50).scores)


def test_plain_cosine_is_implicits_own(data):
    theirs = CosineRecommender(K=len(data.songs))
    with warnings.catch_warnings(action="ignore"):
        theirs.fit(csr_matrix(weights(data, "raw")), show_progress=False)
    expected = theirs.similarity.toarray() * (1 - np.eye(len(data.songs)))
    ours = recsys.ItemItem(neighbours=1000, shrinkage=0, asymmetry=0.5, weighting="raw").fit(data)
    np.testing.assert_allclose(ours.state["similar"].toarray(), expected, rtol=1e-5)


def test_implicits_unused_slots_padding_and_warnings_do_not_come_through():
    data = dataset([("u1", "a", 1), ("u2", "b", 70_000), ("u2", "c", 70_000), ("u3", "b", 1)])
    with warnings.catch_warnings(action="error"):
        model = recsys.ItemItem(weighting="raw", shrinkage=0).fit(data)
    assert model.state["similar"].nnz == 2
    listed = model.recommend("u3", 10)  # Not row 0's list, no played song, and no song -1.
    assert listed[["song", "source"]].to_numpy().tolist() == [["c", "model"], ["a", "fill"]]
    assert listed["score"][0] == pytest.approx(1)  # Squared counts beyond 32 bits are fine.


def test_zero_counts_never_reach_implicit():
    data = dataset([*PLAYS, ("u1", "z", 0)])
    assert np.isfinite(dense_scores(recsys.ItemItem(weighting="raw", shrinkage=0).fit(data))).all()


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(
    "settings", [{}, {"sharpness": 2.5, "rarity": 0}, {"similarity": "dot"}], ids=str
)
def test_user_user_vote(data, weighting, settings):
    method = recsys.UserUser(neighbours=1000, weighting=weighting, **settings)
    expected = user_similarity(data, method) ** method.sharpness @ weights(data, "binary")
    np.testing.assert_allclose(dense_scores(method.fit(data)), expected, rtol=1e-4)


def test_neighbours_are_the_most_similar_other_users(data):
    method = recsys.UserUser(neighbours=7, weighting="log")
    everyone = np.arange(len(data.users))
    nearest = method.nearest(method.fit(data), Histories.of(data, everyone))
    assert not (nearest.songs == everyone[:, None]).any()
    np.testing.assert_allclose(
        nearest.scores, -np.sort(-user_similarity(data, method))[:, :7], rtol=1e-5
    )


def test_a_hit_leads_to_a_seeded_sample_of_its_listeners(data):
    method, everyone = recsys.UserUser(listeners_per_song=5, neighbours=1000), len(data.users)
    whole = method.with_values({"listeners_per_song": 0}).fit(data).state["listeners"].toarray()
    for seed in (0, 1):
        draws = np.random.default_rng(seed).random(everyone, np.float32)
        expected = whole * (draws < 5 / data.listeners[:, None])
        assert 0 < np.count_nonzero(expected) < np.count_nonzero(whole)
        played = weights(data, "binary")
        similarity = played / np.linalg.norm(played, axis=1, keepdims=True) @ expected
        np.fill_diagonal(similarity, 0)
        model = method.fit(data, seed)
        np.testing.assert_allclose(dense_scores(model), similarity @ played, rtol=1e-4)


def test_lists_reasons_and_similar_listeners_rest_on_the_same_sample(data):
    model = recsys.UserUser(listeners_per_song=5, neighbours=7).fit(data)
    lists = model.recommend(list(data.users), 1).set_index("user")
    for user in data.users[:10]:
        song, score = lists.loc[user, ["song", "score"]]
        assert model.recommend(user, 1)[["song", "score"]].values.tolist() == [[song, score]]
        assert model.explain(song, user)["value"].sum() == pytest.approx(score, rel=1e-5)
        nearest = model.similar_listeners(user, 7)
        voted = [song in set(data.history(other)["song"]) for other in nearest["user"]]
        assert nearest["similarity"][voted].sum() == pytest.approx(score, rel=1e-5)


def test_user_user_walk_takes_each_neighbours_songs_by_play_count(data):
    method = recsys.UserUser(neighbours=20, combine="walk", weighting="log")
    model, plays = method.fit(data), data.plays.toarray()
    for user in range(10):
        nearest = method.nearest(model, Histories.of(data, np.array([user])))
        expected = []
        for neighbour in nearest.songs[nearest.present]:
            theirs = sorted(data.by_popularity, key=lambda song: -plays[neighbour, song])
            expected += [s for s in theirs if plays[neighbour, s] and not plays[user, s]]
        expected = data.songs[list(dict.fromkeys(expected))].tolist()
        assert model.recommend(data.users[user], len(expected))["song"].tolist() == expected


def test_same_artist(data):
    same = data.artists.to_numpy()[:, None] == data.artists.to_numpy()
    expected = weights(data, "log") @ same * data.listeners / (same @ data.listeners + 3)
    model = recsys.SameArtist(shrinkage=3, weighting="log").fit(data)
    np.testing.assert_allclose(dense_scores(model), expected, rtol=1e-5)
    assert not model.caveat


def test_songs_without_a_name_share_no_artist_and_the_method_says_so(data):
    model = recsys.SameArtist().fit(renamed(data, artists=[""] * len(data.songs)))
    assert set(model.recommend(data.users[0])["source"]) == {"fill"}
    assert "all fill" in model.caveat


def test_als_solves_its_stated_objective_and_folds_in_to_the_same_place(data):
    method = recsys.ALS(factors=4, iterations=100, confidence=5, regularization=10, weighting="log")
    model = method.fit(data)
    songs, confidence = model.state["songs"], 1 + 5 * weights(data, "log")
    expected = [
        np.linalg.solve(songs.T * c @ songs + 10 * np.eye(4), songs.T @ (c * (c > 1)))
        for c in confidence
    ]
    np.testing.assert_allclose(model.state["users"], expected, atol=5e-3)
    np.testing.assert_allclose(method.fold_in(model, method.weights(data)), expected, atol=1e-4)


def test_bpr_scores_are_implicits(data):
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    settings = {"factors": 6, "iterations": 10, "learning_rate": 0.05, "regularization": 0.02}
    theirs = BayesianPersonalizedRanking(**settings, num_threads=1, random_state=3)
    theirs.fit(weigh(data.plays, "binary"), show_progress=False)
    ours = dense_scores(recsys.BPR(popularity=0, **settings).fit(data, seed=3))
    np.testing.assert_allclose(ours, theirs.user_factors @ theirs.item_factors.T, atol=1e-5)
    assert (theirs.user_factors[:, -1] == 1).all()  # The fold-in relies on this layout.


def scores_of_all(method, data):
    scores = method.fit(data).scores(recsys.Histories.of(data, np.arange(len(data.users))))
    return (scores.left @ scores.right if hasattr(scores, "left") else scores).toarray()


def test_ease_is_a_ridge_regression_of_each_covered_song_on_the_others(data):
    played, covered = data.plays.sign().toarray(), np.sort(data.by_popularity[:60])
    expected = np.zeros(played.shape)
    for song in covered:
        others = played[:, covered[covered != song]]
        slopes = np.linalg.solve(others.T @ others + 7 * np.eye(59), others.T @ played[:, song])
        expected[:, song] = others @ slopes
    method = recsys.EASE(songs=60, regularization=7)
    np.testing.assert_allclose(scores_of_all(method, data), expected, atol=1e-5)
    assert method.fit(data).caveat.startswith("It covers the 60 most popular")


def test_rp3beta_is_a_walk_with_a_brake(data):
    played = data.plays.sign().toarray()
    to_songs, to_users = (
        (own / own.sum(axis=1, keepdims=True)) ** 0.7 for own in (played, played.T)
    )
    walk = to_users @ to_songs / played.sum(axis=0) ** 0.4
    np.fill_diagonal(walk, 0)
    method = recsys.RP3beta(neighbours=500, alpha=0.7, beta=0.4)
    np.testing.assert_allclose(scores_of_all(method, data), played @ walk, rtol=1e-4)


@pytest.mark.parametrize("method", [recsys.ALS(factors=8), recsys.HPF(factors=5), recsys.BPR()])
def test_factor_models_answer_in_the_listeners_own_songs(method, data):
    model, history = method.fit(data), list(data.songs[[3, 50, 120, 200]])
    top = model.recommend(history=history, n=1).iloc[0]
    reasons = model.explain(top["song"], history=history).set_index("reason")["value"]
    own = reasons[[data.catalogue.label(data.song_index(song)) for song in history]].sum()
    songs = model.state["songs"][data.song_index(top["song"])]
    beyond = 0
    if method.name == "bpr":
        beyond = songs[-1]
    if method.name == "hpf":
        edited = recsys.Histories.edited(data, dict.fromkeys([3, 50, 120, 200], 1))
        sides = [
            side for side, _ in method._way_of(model)._folded_in(model, edited.plays.astype("f4"))
        ]
        priors = np.hstack([side.prior / side.rate(slice(None))[0] for side in sides])
        beyond = priors @ songs / len(sides)
    assert own + beyond == pytest.approx(top["score"], rel=2e-3)
    assert reasons.sum() == pytest.approx(top["score"], rel=1e-4)


def test_user_user_answers_in_the_shared_songs():
    rows = [
        ("me", "a"),
        ("me", "b"),
        ("one", "a"),
        ("one", "b"),
        ("one", "x"),
        ("two", "a"),
        ("two", "x"),
    ]
    model = recsys.UserUser(rarity=0).fit(dataset([(*row, 1) for row in rows]))
    reasons = model.explain("x", "me")
    assert reasons["reason"].tolist() == ["a, with 2 neighbours", "b, with 1 neighbour"]
    assert reasons["value"].tolist() == pytest.approx([6**-0.5 + 1 / 2, 6**-0.5])


def test_bpr_adds_popularity_back(data):
    plain, leaning = (recsys.BPR(iterations=3, popularity=lean).fit(data) for lean in (0, 0.5))
    gain = dense_scores(leaning) - dense_scores(plain)
    np.testing.assert_allclose(gain[7], 0.5 * np.log(data.listeners), atol=1e-5)
