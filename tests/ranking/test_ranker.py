import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from recsys.ranking import DenseProduct, Ranker, SparseProduct, pair_scores


def plain_sort(scores, played, preference, n, ranks_all):
    """Sorting is stable, so ties keep the order of preference."""
    unplayed = [song for song in preference if not played[song]]
    own = sorted((s for s in unplayed if ranks_all or scores[s] > 0), key=lambda s: -scores[s])
    chosen = set(own)
    return (own + [s for s in unplayed if s not in chosen])[:n], min(len(own), n)


def make_scores(kind, rng, users, songs):
    """Small whole numbers: exact in float32, and full of ties."""
    inner = rng.integers(1, 20)
    low = -3 if kind in ("signed factors", "array", "sum", "sum, dense") else 0
    left = rng.integers(low, 4, (users, inner)) * (rng.random((users, inner)) < 0.6)
    right = rng.integers(low, 4, (inner, songs)) * (rng.random((inner, songs)) < rng.random())
    right = right * rng.choice([1, 1, 1, 5, 40], songs)
    dense = left @ right
    if kind.startswith("max"):
        dense = (left[:, :, None] * right).max(axis=1)
    if kind in ("sum", "max"):
        return SparseProduct(csr_matrix(left), csr_matrix(right), kind), dense, [False] * users
    if kind.endswith("dense"):
        return SparseProduct(csr_matrix(left), right, kind[:3]), dense, [False] * users
    if kind == "matrix":
        return csr_matrix(dense), dense, [False] * users
    if kind == "array":
        return dense.astype(float), dense, [True] * users
    return DenseProduct(left, right.T), dense, left.any(axis=1)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("recsys.ranking.ranker.PART_CELLS", 2000)
    monkeypatch.setattr("recsys.ranking.ranker.SPAN", 400)


@pytest.mark.parametrize(
    "kind",
    ["sum", "max", "sum, dense", "max, dense", "matrix", "array", "factors", "signed factors"],
)
@given(
    seed=st.integers(0, 10**6),
    users=st.sampled_from([1, 3, 70]),
    songs=st.sampled_from([1, 2, 9, 64, 65, 900]),
    n=st.sampled_from([1, 2, 7, 100, 2000]),
)
def test_equals_a_plain_sort(kind, seed, users, songs, n):
    rng = np.random.default_rng(seed)
    scores, dense, ranks_all = make_scores(kind, rng, users, songs)
    played = rng.random((users, songs)) < rng.choice([0, 0.1, 0.9, 1], (users, 1))
    preference = rng.permutation(songs) if seed % 2 else np.arange(songs)
    ranker, mask = Ranker(preference), csr_matrix(played)
    wanted = rng.integers(-1, songs, (users, 5))
    starts = np.arange(users + 1) * 5

    lists = ranker.top(scores, mask, n)
    ranks, head = ranker.ranks(scores, mask, starts, wanted.ravel(), n, head=3)

    for user in range(users):
        expected, scored = plain_sort(dense[user], played[user], preference, n, ranks_all[user])
        assert lists.songs[user][lists.present[user]].tolist() == expected
        assert lists.scored[user] == scored
        assert lists.scores[user, :scored].tolist() == dense[user, expected[:scored]].tolist()
        assert ranks.reshape(users, 5)[user].tolist() == [
            expected.index(song) + 1 if song in expected else 0 for song in wanted[user]
        ]
    np.testing.assert_array_equal(head.songs, lists.songs[:, :3])
    np.testing.assert_array_equal(head.is_fill, lists.is_fill[:, :3])
    known = np.maximum(wanted, 0)
    np.testing.assert_array_equal(
        pair_scores(scores, starts, known.ravel()), np.take_along_axis(dense, known, 1).ravel()
    )


@pytest.mark.parametrize("signed", [False, True])
def test_skipping_tiles_loses_no_song_of_skewed_real_valued_factors(signed):
    rng = np.random.default_rng(0)
    songs = rng.gamma(0.2, 1, (20_000, 12)) * rng.pareto(1.5, (20_000, 1))
    users = rng.gamma(0.3, 1, (100, 12))
    if signed:
        songs, users = songs * rng.choice([-1, 1], songs.shape), users - users.mean()
    lists = Ranker(np.arange(20_000)).top(DenseProduct(users, songs), csr_matrix((100, 20_000)), 50)
    np.testing.assert_allclose(lists.scores, -np.sort(-users @ songs.T)[:, :50], rtol=1e-4)


def test_negative_zero_ties_with_zero():
    lists = Ranker(np.array([0, 1])).top(np.array([[-0.0, 0.0]]), csr_matrix((1, 2)), 2)
    assert lists.songs.tolist() == [[0, 1]]
