import numpy as np
import pytest
from scipy.special import digamma, gammaln

import recsys
from recsys.methods.hpf import leave_one_out, paper
from recsys.methods.hpf.dense import DenseHPF
from recsys.methods.hpf.special import exp_digamma, shape_terms
from tests.support import dataset, dense_scores, renamed

INFERENCES = pytest.mark.parametrize("inference", ["leave-one-out", "paper"])

PRIORS = {
    "user_shape": 0.3,
    "song_shape": 0.4,
    "activity_shape": 0.5,
    "activity_mean": 2,
    "popularity_shape": 0.7,
    "popularity_mean": 1.5,
}


def gamma_terms(shape, rate, prior_shape, prior_log_rate, prior_rate):
    """E[ln p] + entropy for Gamma(shape, rate) under a Gamma prior."""
    log = digamma(shape) - np.log(rate)
    prior = prior_shape * prior_log_rate - gammaln(prior_shape) + (prior_shape - 1) * log
    entropy = shape - np.log(rate) + gammaln(shape) + (1 - shape) * digamma(shape)
    return np.sum(prior - prior_rate * shape / rate + entropy)


def papers_fit(y, factors, sweeps, seed):
    """Coordinate ascent with explicit responsibilities, in float64."""
    a, c, a1, b1, c1, d1 = PRIORS.values()
    rng = np.random.default_rng(seed)
    log_theta, log_beta = (
        np.log1p(paper.NOISE * rng.random((n, factors), np.float32)) for n in y.shape
    )
    xi, eta = np.full((len(y), 1), float(b1)), np.full((y.shape[1], 1), d1)
    beta = np.full((y.shape[1], factors), c / d1)
    for _ in range(sweeps):
        phi = np.exp(log_theta[:, None, :].astype(float) + log_beta)
        counts = y[:, :, None] * phi / phi.sum(axis=2, keepdims=True)
        user = (a + counts.sum(axis=1), xi + beta.sum(axis=0))
        theta, log_theta = user[0] / user[1], digamma(user[0]) - np.log(user[1])
        xi = (a1 + factors * a) / (a1 / b1 + theta.sum(axis=1, keepdims=True))
        song = (c + counts.sum(axis=0), eta + theta.sum(axis=0))
        beta, log_beta = song[0] / song[1], digamma(song[0]) - np.log(song[1])
        eta = (c1 + factors * c) / (c1 / d1 + beta.sum(axis=1, keepdims=True))
    elbo = np.sum(
        y * np.log(np.exp(log_theta) @ np.exp(log_beta).T) - theta @ beta.T - gammaln(y + 1)
    )
    for own, level, shape, top, mean in ((user, xi, a, a1, b1), (song, eta, c, c1, d1)):
        level_shape = np.full_like(level, top + factors * shape)
        log_level = digamma(level_shape) - np.log(level_shape / level)
        elbo += gamma_terms(*own, shape, log_level, level)
        elbo += gamma_terms(level_shape, level_shape / level, top, np.log(top / mean), top / mean)
    return theta @ beta.T, elbo


def test_equals_the_papers_updates_and_elbo(data, monkeypatch):
    monkeypatch.setattr(paper, "BLOCK_CELLS", 4000)
    model = recsys.HPF(inference="paper", factors=4, iterations=8, weighting="raw", **PRIORS).fit(
        data, seed=5
    )
    scores, elbo = papers_fit(data.plays.toarray(), 4, 8, seed=5)
    np.testing.assert_allclose(dense_scores(model), scores, rtol=0.01)
    assert model.state["trace"][-1].tolist() == pytest.approx([8, elbo], rel=1e-4)


def fit_leaving_out(y, artists, pull, factors, sweeps, rng):
    """With a responsibility for every user, song and factor, in float64."""
    a, c, a1, b1, c1, d1 = PRIORS.values()
    kin = (artists[:, None] == artists).astype(float)
    listeners = (y > 0).sum(axis=0)
    borrows = pull * (listeners / (kin @ listeners))[:, None] * (kin - np.eye(len(kin)))
    xi, eta = np.full((len(y), 1), float(b1)), np.full((y.shape[1], 1), d1)
    beta_total = np.full(factors, np.sqrt(y.sum() / factors))
    rates = np.ones((*y.shape, factors))
    rates[y > 0] = 1 - rng.random((np.count_nonzero(y), factors), np.float32)
    for _ in range(1 + sweeps):
        own = y[:, :, None] * rates / rates.sum(axis=2, keepdims=True)
        likelihood = np.sum(y * np.log(rates.sum(axis=2)) - gammaln(y + 1))
        user = (a + own.sum(axis=1), xi + beta_total)
        theta = user[0] / user[1]
        xi = (a1 + factors * a) / (a1 / b1 + theta.sum(axis=1, keepdims=True))
        song = (c + own.sum(axis=0) + borrows @ own.sum(axis=0), eta + theta.sum(axis=0))
        beta = song[0] / song[1]
        eta = (c1 + factors * c) / (c1 / d1 + beta.sum(axis=1, keepdims=True))
        beta_total = beta.sum(axis=0)
        rates = (user[0][:, None] - own) / user[1][:, None] * (song[0] - own) / song[1]
    return theta @ beta.T, likelihood - np.sum(theta @ beta.T)


@pytest.mark.parametrize("pull", [0, 1.5])
def test_equals_the_mean_of_dense_leave_one_out_fits(data, pull, monkeypatch):
    monkeypatch.setattr(leave_one_out, "BLOCK_CELLS", 1000)
    sizes = {"factors": 4, "iterations": 8, "restarts": 2, "artist_weight": pull}
    model = recsys.HPF(weighting="raw", **sizes, **PRIORS).fit(data, seed=5)
    y, rng = data.plays.toarray(), np.random.default_rng(5)
    fits = [fit_leaving_out(y, data.catalogue.artist_codes, pull, 4, 8, rng) for _ in range(2)]
    np.testing.assert_allclose(dense_scores(model), (fits[0][0] + fits[1][0]) / 2, rtol=1e-3)
    assert model.state["trace"][-1].tolist() == pytest.approx([8, fits[0][1]], rel=1e-4)


def test_a_fit_that_has_not_begun_to_rise_has_not_converged():
    method = DenseHPF(tolerance=0.01)
    flat = [(sweep, -1000 + np.log(sweep)) for sweep in (1, 3, 5, 10, 15, 20, 25)]
    assert not method._converged(flat)
    assert method._converged([(1, -2000), *flat[1:]])


def test_leave_one_out_keeps_its_automatic_sizes(data, monkeypatch):
    def width(**limits):
        for name, times in limits.items():
            monkeypatch.setattr(f"recsys.methods.hpf.dense.{name}", times * data.plays.nnz)
        return recsys.HPF(iterations=1).fit(data).state["songs"].shape[1]

    assert [width(), width(WORK_BUDGET=300), width(LARGE_PAIRS=0)] == [10 * 96, 3 * 96, 40]


def planted(groups=3):
    rng = np.random.default_rng(0)
    pairs = [(u, s) for u in range(50 * groups) for s in rng.choice(30, 10, replace=False)]
    data = dataset([(f"{u % groups}-{u}", f"{u % groups}-{s}", 1) for u, s in pairs])
    artists = [f"Band {song[0]}{int(song[2:]) % 3}" for song in data.songs]
    return renamed(data, artists=artists, genres=[f"Style {song[0]}" for song in data.songs])


def test_taste_groups_that_are_found_twice_are_one_and_named_by_their_genre():
    groups = recsys.HPF(factors=8).fit(planted()).taste_groups("1-1")
    large = groups[groups["share"] > 0.05].sort_values("genre")
    assert large["genre"].tolist() == ["Style 0", "Style 1", "Style 2"]
    assert [name[:15] for name in large["name"]] == [f"Style {g}: Band {g}" for g in range(3)]
    assert large["listener_share"].tolist() == pytest.approx([0, 1, 0], abs=0.2)
    assert groups["share"].sum() == pytest.approx(1)


@INFERENCES
def test_no_two_taste_groups_have_the_same_three_artists(data, inference):
    groups = recsys.HPF(inference=inference, restarts=2).fit(data).taste_groups()
    leaders = [frozenset(artists.split(", ")[:3]) for artists in groups["top_artists"]]
    assert len(set(leaders)) == len(leaders) > 3


@pytest.mark.parametrize("weighting", ["binary", "raw", "relative"])
@pytest.mark.parametrize("shape", [0.01, 0.3, 5])
def test_the_elbo_never_falls(data, weighting, shape, monkeypatch):
    monkeypatch.setattr(paper.CoordinateAscent, "check_every", 1)
    method = recsys.HPF(
        inference="paper",
        factors=6,
        iterations=60,
        tolerance=0,
        weighting=weighting,
        user_shape=shape,
        song_shape=shape,
    )
    sweeps, elbo = method.fit(data).state["trace"].T
    assert sweeps.tolist() == list(range(1, 61))
    assert np.diff(elbo).min() > -1e-5 * abs(elbo[-1])  # Float32 rounding.
    assert elbo[-1] > elbo[0]


@INFERENCES
def test_recovers_planted_groups_for_fitted_and_new_listeners(inference):
    rng = np.random.default_rng(0)
    rows = [
        (f"{u % 3}-{u}", f"{u % 3}-{s}", 1)
        for u in range(150)
        for s in rng.choice(30, 10, replace=False)
    ]
    model = recsys.HPF(factors=6, inference=inference).fit(dataset(rows))
    for lists in model.recommend_all(10):
        assert (lists["user"].str[0] == lists["song"].str[0]).all()
    assert set(model.recommend(history=["2-1", "2-2", "2-3"], n=10)["song"].str[0]) == {"2"}


@INFERENCES
def test_stops_early_once_converged(data, inference):
    model = recsys.HPF(inference=inference, factors=3, iterations=1000, tolerance=1e-4).fit(data)
    assert model.state["converged"]
    assert model.state["trace"][-1, 0] < 200


@pytest.mark.parametrize("prior", [0.01, 10])
@pytest.mark.parametrize("weighting", ["raw", "relative"])
@INFERENCES
def test_finite_with_every_prior_at_one_end(data, prior, weighting, inference):
    method = recsys.HPF(
        inference=inference,
        restarts=1,
        factors=200,
        iterations=12,
        weighting=weighting,
        **dict.fromkeys(PRIORS, prior),
    )
    model = method.fit(data)
    assert np.isfinite(model.state["trace"]).all()
    assert (dense_scores(model) > 0).all()
    assert np.isfinite(model.recommend(history=list(data.songs[:3]))["score"]).all()


def test_the_cheap_special_functions_agree_with_scipy():
    x = np.geomspace(0.05, 1e6, 2000, dtype=np.float32)[None]
    exact = x.astype(float)
    np.testing.assert_allclose(exp_digamma(x, 0.05)[0], np.exp(digamma(exact)), rtol=2e-4)
    expected = (0.3 - exact) * digamma(exact) + gammaln(exact) + exact
    np.testing.assert_allclose(shape_terms(x, 0.3), expected, atol=2e-4)


def test_a_genre_that_all_groups_have_names_none():
    data = renamed(planted(), genres=["Rock"] * 90)
    assert set(recsys.HPF(factors=3, restarts=1).fit(data).taste_groups()["genre"]) == {""}
