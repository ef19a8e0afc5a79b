from copy import copy

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.history import Histories
from recsys.methods import vectors
from recsys.methods.hpf import levels, means, sampling, sparse
from tests.support import dataset, dense_scores, renamed

PRIORS = {
    "user_shape": 0.3,
    "song_shape": 0.4,
    "activity_shape": 0.5,
    "activity_mean": 2,
    "popularity_shape": 0.7,
    "popularity_mean": 1.5,
}
FACTORS, SWEEPS, RESTARTS = 5, 3, 2


def sampled(**values):
    return recsys.HPF(inference="sampling", **values)


class DenseSide:
    """Holds one side's levels and totals, which it updates from a full matrix of counts."""

    def __init__(self, shape, level_shape, level_mean, rows, total):
        self.prior, self.level_shape, self.level_rate = shape, level_shape, level_shape / level_mean
        self.level, self.total = np.full(rows, float(level_mean)), total

    def update(self, counts, their_total):
        mean = (self.prior + counts) / (self.level[:, None] + their_total)
        self.total = mean.sum(axis=0)
        self.level = (self.level_shape + FACTORS * self.prior) / (
            self.level_rate + mean.sum(axis=1)
        )


class DenseSampler:
    """Goes pair by pair, with the model's weights in full and the same random numbers."""

    def __init__(self, y, anchors):
        self.shape, self.anchors = y.shape, list(anchors)
        self.pairs = list(zip(*np.nonzero(y), strict=True))

    def counts(self, drawn, side):
        counts = np.zeros((self.shape[side], FACTORS))
        for pair, factor in drawn.items():
            counts[pair[side], factor] += 1
        return counts

    def start(self, rng):
        fallback, drawn = rng.integers(FACTORS, size=self.shape[0], dtype=np.uint16), {}
        for user, song in self.pairs:
            own = [s for u, s in self.pairs if u == user and s in self.anchors]
            others, pick = [s for s in own if s != song] or own, rng.random()
            drawn[user, song] = (
                self.anchors.index(others[int(pick * len(others))]) if own else fallback[user]
            )
        return drawn

    def half_sweep(self, drawn, side, sides, rng):
        own, other, counts, new = sides[side], sides[1 - side], self.counts(drawn, side), {}
        for pair in sorted(self.pairs, key=lambda pair: pair[side]):
            pick, any_factor, accept = rng.random(3, dtype=np.float32)
            siblings = [p for p in self.pairs if p[1 - side] == pair[1 - side] and p != pair]
            pick = int(pick * (len(siblings) + other.prior * FACTORS))
            proposed = drawn[siblings[pick]] if pick < len(siblings) else int(any_factor * FACTORS)
            weights = own.prior + counts[pair[side]] - np.eye(FACTORS)[drawn[pair]]
            weights /= own.level[pair[side]] + other.total
            weights /= other.level[pair[1 - side]] + own.total
            is_accepted = accept < weights[proposed] / weights[drawn[pair]]
            new[pair] = proposed if is_accepted else drawn[pair]
        own.update(self.counts(new, side), other.total)
        return new


def dense_fit(y, anchors, seed):
    """Returns the songs' mean weighted counts, and both sides with their mean levels and totals."""
    a, c, a1, b1, c1, d1 = PRIORS.values()
    sampler = DenseSampler(y, anchors)
    first, *generators = np.random.default_rng(seed).spawn(1 + RESTARTS)
    drawn = sampler.start(first)
    scale = np.sqrt(sampler.counts(drawn, 0).sum(axis=0) + 1)
    users, songs = DenseSide(a, a1, b1, len(y), scale), DenseSide(c, c1, d1, y.shape[1], scale)
    for _ in range(sampling.SETTLING_STEPS):
        songs.update(sampler.counts(drawn, 1), users.total)
        users.update(sampler.counts(drawn, 0), songs.total)
    counts, ends = np.zeros((y.shape[1], FACTORS)), []
    for rng in generators:
        drawn, sides = sampler.start(rng), (copy(users), copy(songs))
        for sweep in range(SWEEPS):
            if sweep:
                drawn = sampler.half_sweep(drawn, 0, sides, rng)
            drawn = sampler.half_sweep(drawn, 1, sides, rng)
            for pair, factor in drawn.items():
                counts[pair[1], factor] += y[pair] / y[y > 0].mean() / (SWEEPS * RESTARTS)
        ends.append(sides)
    for side, own in zip((users, songs), zip(*ends, strict=True), strict=True):
        side.level = np.mean([end.level for end in own], axis=0)
        side.total = np.mean([end.total for end in own], axis=0)
    return counts, users, songs


@pytest.mark.parametrize("block", [7, 10_000])
def test_equals_a_dense_sampler(block, monkeypatch):
    monkeypatch.setattr(levels, "BINS", 100)
    monkeypatch.setattr(sampling, "BLOCK_PAIRS", block)
    monkeypatch.setattr(sampling, "TABLE_CELLS", block * FACTORS)
    monkeypatch.setattr(means, "BLOCK_DRAWS", 10 * block)
    rng = np.random.default_rng(0)
    pairs = {(u, int(s)) for u in range(25) for s in 30 * rng.random(1 + u % 7) ** 2}
    data = dataset([(f"u{u}", f"s{s}", 1 + (u + s) % 3) for u, s in sorted(pairs)])
    sizes = {"factors": FACTORS, "iterations": SWEEPS, "restarts": RESTARTS}
    model = sampled(weighting="raw", artist_weight=0, **sizes, **PRIORS).fit(data, seed=5)

    y = data.plays.toarray()
    counts, users, songs = dense_fit(y, data.by_popularity[:FACTORS], seed=5)
    beta = counts / (songs.level[:, None] + users.total)
    unknown = 1 / (users.level.mean() + songs.total)
    shares = beta * unknown / (beta @ unknown)[:, None]
    shares *= (counts.sum(axis=1) / (counts.sum(axis=1) + means.SONG_CAUTION))[:, None]
    users.level = np.full(len(y), float(PRIORS["activity_mean"]))
    for _ in range(sparse.FOLD_IN_STEPS):
        users.update(y @ shares, songs.total)
    rates = users.level[:, None] + songs.total
    of_prior = np.outer((users.prior / rates).sum(axis=1), beta @ unknown / unknown.sum())
    np.testing.assert_allclose(dense_scores(model), y @ shares / rates @ beta.T + of_prior, 1e-4)


def test_binned_sums_are_close_to_the_full_ones():
    rng = np.random.default_rng(0)
    values, terms = rng.gamma(2, 1, 50), rng.gamma(2, 3, 5000)
    full = (1 / (values[:, None] + terms)).sum(axis=1)
    np.testing.assert_allclose(levels.reciprocal_sums(values, terms), full, rtol=0.06)


@pytest.fixture(scope="module")
def planted():
    """Has 400 groups of 40 listeners, who each play 7 of their group's 25 songs and one stray."""
    rng, rows = np.random.default_rng(0), []
    for user in range(400 * 40):
        songs = [f"{user % 400}-{song}" for song in rng.choice(25, 7, replace=False)]
        songs.append(f"{rng.integers(400)}-{rng.integers(25)}")
        rows += [(f"{user % 400}-{user}", song, 1) for song in set(songs)]
    return recsys.HPF().fit(dataset(rows))


def group_of(ids):
    return ids.str.partition("-")[0]


def test_the_default_recovers_hundreds_of_planted_groups(planted):
    lists = pd.concat(planted.recommend_all(10))
    assert (group_of(lists["user"]) == group_of(lists["song"])).mean() > 0.98
    assert set(group_of(planted.recommend(history=["7-1", "7-2"], n=10)["song"])) == {"7"}
    assert set(group_of(planted.similar_songs("7-1", 10)["song"])) == {"7"}


def test_thousands_of_factors_make_a_few_dozen_taste_groups(planted):
    groups = planted.taste_groups("7-7")
    assert len(planted.state["song_total"]) > 2000
    assert 12 <= len(groups) <= 36
    assert groups["share"].sum() == pytest.approx(1)
    assert groups["listener_share"].max() > 0.5


def test_sweeps_settle_the_plays_into_their_factors(planted):
    assert planted.convergence()["value"].is_monotonic_increasing


def test_the_way_of_fitting_follows_the_size_and_the_factors(data, monkeypatch):
    def samples(**values):
        return "shares" in recsys.HPF(iterations=1, restarts=1, **values).fit(data).state

    assert [samples(), samples(factors=200), samples(factors=201)] == [False, False, True]
    monkeypatch.setattr("recsys.methods.hpf.SMALL_PAIRS", data.plays.nnz - 1)
    assert [samples(), samples(factors=20), samples(inference="paper")] == [True, False, False]


def test_an_artists_other_songs_gain_without_any_shared_listener():
    rows = [(f"u{u}", f"s{u % 10}-{s}", 1) for u in range(100) for s in range(3)]
    data = dataset(rows)
    data = renamed(data, artists=[f"Band {int(song[1]) // 2}" for song in data.songs])
    assert set(sampled(factors=30).fit(data).recommend("u8", 3)["song"].str[:2]) == {"s9"}
    plain = sampled(factors=30, artist_weight=0).fit(data)
    assert set(plain.recommend("u8", 3)["song"].str[:2]) != {"s9"}


def test_songs_with_one_listener_do_not_crowd_the_similar_songs():
    rows = [(f"u{u}", f"{u % 2}-{s}", 1) for u in range(60) for s in range(5)]
    rows += [(f"u{u}", f"rare-{u}-{s}", 1) for u in range(60) for s in range(2)]
    similar = sampled(factors=10).fit(dataset(rows)).similar_songs("0-0", 4)
    assert set(similar["song"]) == {"0-1", "0-2", "0-3", "0-4"}


def test_vectors_give_the_scores_in_either_form(data, monkeypatch):
    model = sampled().fit(data)
    scores, users = dense_scores(model), len(data.users)
    whole = np.stack(pd.concat(model.vectors())["vector"])
    np.testing.assert_allclose(whole[:users] @ whole[users:].T, scores, rtol=1e-4)
    monkeypatch.setattr(vectors, "MOST_NUMBERS", 100)
    table = pd.concat(model.vectors())
    assert list(table) == ["kind", "id", "factors", "values"]
    for row, factors, values in zip(whole, table["factors"], table["values"], strict=True):
        np.testing.assert_array_equal(np.bincount(factors, values, len(row)), row)


def test_a_listener_scores_the_same_alone_as_in_a_block(data):
    model = sampled().fit(data)
    alone = model.scores(Histories.of(data, np.array([7])))
    np.testing.assert_allclose(
        (alone.left @ alone.right).toarray()[0], dense_scores(model)[7], 1e-6
    )


@pytest.mark.parametrize("prior", [0.0001, 10])
@pytest.mark.parametrize("weighting", ["raw", "relative"])
def test_finite_with_every_prior_at_one_end(data, prior, weighting):
    model = sampled(weighting=weighting, iterations=20, **dict.fromkeys(PRIORS, prior)).fit(data)
    assert np.isfinite(model.state["trace"]).all()
    assert np.isfinite(dense_scores(model)).all() and dense_scores(model).any(axis=1).all()
