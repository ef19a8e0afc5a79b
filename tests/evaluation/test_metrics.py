import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from implicit.evaluation import mean_average_precision_at_k, ndcg_at_k
from scipy import stats
from scipy.sparse import csr_matrix

import recsys
from recsys.evaluation import examples
from recsys.evaluation.result import Result, estimate, paired
from tests.support import PLAYS, average_precision, dataset, quick, rows_of


def result(*users):
    starts = np.cumsum([0, *map(len, users)])
    ranks = np.concatenate(users).astype(np.int32)
    return Result(
        np.arange(len(users)), starts, ranks, np.zeros((len(users), 1)), np.zeros(len(users))
    )


def test_worked_examples():
    assert result([1, 0, 0, 0]).average_precision(3) == pytest.approx([1 / 3])
    assert result([3, 1], [0], [2, 9]).average_precision(5) == pytest.approx(
        [(1 + 2 / 3) / 2, 0, 1 / 4]
    )


@given(
    st.lists(
        st.lists(st.integers(1, 30), min_size=1, max_size=8, unique=True), min_size=1, max_size=6
    ),
    st.integers(1, 20),
)
def test_metrics_equal_their_definitions(users, k):
    found = result(*[[rank if rank <= 20 else 0 for rank in ranks] for ranks in users]).metrics(k)
    for user, ranks in enumerate(users):
        hits = [rank for rank in ranks if rank <= k]
        ideal = sum(1 / np.log2(rank + 2) for rank in range(min(k, len(ranks))))
        assert {name: values[user] for name, values in found.items()} == pytest.approx(
            {
                "ap": average_precision(range(1, 21), ranks, k),
                "hit_rate": float(bool(hits)),
                "mrr": 1 / min(hits, default=np.inf),
                "precision": len(hits) / k,  # implicit's "precision" divides by something else.
                "recall": len(hits) / len(ranks),
                "ndcg": sum(1 / np.log2(rank + 1) for rank in hits) / ideal,
            }
        )


@pytest.mark.parametrize("k", [2, 50])
def test_map_and_ndcg_equal_implicits(data, split, k):
    split = split.train.split(
        test=split.test.keep(split.questions.train_songs[split.test.plays.indices] >= 0)
    )

    class Untied(recsys.ALS):
        """Songs with the same listeners nearly tie, and each side would round them its own way."""

        def learn(self, data, seed, progress):
            state = super().learn(data, seed, progress)
            state["songs"] += np.random.default_rng(0).normal(0, 0.02, state["songs"].shape)
            return state

    method, theirs = quick(Untied), AlternatingLeastSquares(factors=8)
    state = method.fit(split.train).state
    theirs.user_factors, theirs.item_factors = state["users"], state["songs"]
    held = split.test.plays.tocoo()
    test = csr_matrix(
        (held.data, (split.questions.train_users[held.row], split.questions.train_songs[held.col])),
        split.train.plays.shape,
    )
    ours = recsys.evaluate(split, [method], k=k).summary().iloc[0]
    arguments = (theirs, split.train.plays, test, k, False)
    assert ours["map"] == pytest.approx(mean_average_precision_at_k(*arguments), rel=1e-6)
    assert ours["ndcg"] == pytest.approx(ndcg_at_k(*arguments), rel=1e-6)


def test_unreachable_songs_are_misses_and_users_without_history_count():
    test = dataset([("u1", "b", 1), ("u1", "unheard", 1), ("stranger", "c", 1)])
    table = recsys.evaluate(dataset(PLAYS).split(test=test), [recsys.Popularity()]).per_user()
    assert dict(zip(table["user"], table["ap"], strict=True)) == pytest.approx(
        {"stranger": 1 / 3, "u1": 1 / 2}
    )


def test_intervals_equal_scipys():
    first, second = np.random.default_rng(0).random((2, 40))
    assert estimate(first)[1:] == pytest.approx(
        tuple(stats.ttest_1samp(first, 0).confidence_interval())
    )
    difference = paired(first, second)
    assert difference.estimate[1:] == pytest.approx(
        tuple(stats.ttest_rel(first, second).confidence_interval())
    )
    assert (difference.wins, difference.ties) == ((first > second).sum(), 0)
    assert not difference.is_clear and paired(first + 0.01, first).is_clear
    assert not paired(first[:1] + 0.5, first[:1]).is_clear


@pytest.fixture(scope="module")
def comparison(split):
    return recsys.evaluate(
        split, [recsys.Popularity(), recsys.ItemItem(neighbours=2), recsys.ItemItem()]
    )


def test_list_measures_equal_those_of_the_lists(comparison, split):
    train = split.train
    lists = {
        c.name: [model.recommend(user) for user in split.test.users]
        for c in comparison.contenders[:2]
        for model in [c.method.fit(train)]
    }
    own = lists["item-item"]
    songs = [song for table in own for song in table["song"]]
    listeners = dict(zip(train.songs, train.listeners, strict=True))
    summary, contents = comparison.summary().iloc[1], comparison.list_contents().iloc[1]
    held = {row[:2] for row in rows_of(split.test)}
    by_user = list(zip(split.test.users, own, strict=True))
    assert summary["coverage"] == pytest.approx(len(set(songs)) / len(train.songs))
    assert summary["novelty"] == pytest.approx(
        np.mean([-np.log2(listeners[s] / len(train.users)) for s in songs])
    )
    assert 0 < contents["fill"] == pytest.approx(np.mean([t["source"] == "fill" for t in own]))
    assert contents["hits"] == pytest.approx(
        np.mean([(u, s) in held for u, t in by_user for s in t["song"]])
    )
    assert contents["known_artists"] == pytest.approx(
        np.mean([t["artist"].isin(train.history(u)["artist"]) for u, t in by_user])
    )
    shared = [len(set(a["song"]) & set(b["song"])) for a, b in zip(*lists.values(), strict=True)]
    assert comparison.overlap()["shared"][0] == pytest.approx(np.mean(shared))


def test_a_method_can_stand_twice(comparison):
    assert list(comparison.results) == ["popularity", "item-item", "item-item-2"]
    assert (
        len({c.colour for c in comparison.contenders})
        == len({c.label for c in comparison.contenders})
        == 3
    )


def test_segments_add_up_to_the_whole(comparison, split):
    table = comparison.by_history().query("method == 'item-item'")
    assert np.average(table["value"], weights=table["size"]) == pytest.approx(
        comparison.ap("item-item").mean()
    )
    songs = comparison.by_popularity().query("method == 'item-item'")
    assert songs["size"].sum() == split.test.plays.nnz


def test_best_cases_are_the_largest_wins(comparison):
    everyone = np.ones(len(comparison.users), dtype=bool)
    gap = comparison.ap("item-item") - comparison.ap("popularity")
    found = examples.best_cases(gap, everyone, 3)
    assert gap[found].tolist() == sorted(gap, reverse=True)[:3]
