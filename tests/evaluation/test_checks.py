import numpy as np
import pytest
from scipy import stats

import recsys
from tests.support import PLAYS, dataset, dense_scores, rows_of


@pytest.fixture(scope="module")
def model(split):
    return recsys.ItemItem().fit(split.train)


def test_checks_equal_their_definitions(model, split, data):
    checks = recsys.check_scores(model, split)
    scores, rows = dense_scores(model), split.questions.train_users[checks.users]
    np.testing.assert_array_equal(checks.scores, scores[rows, checks.songs])
    np.testing.assert_array_equal(checks.random_scores, scores[rows, checks.random_songs])
    rivals = set(zip(split.train.users[rows], split.train.songs[checks.random_songs], strict=True))
    assert not rivals & {row[:2] for row in rows_of(data)}

    groups = [own for user in np.unique(checks.users) if (own := checks.users == user).sum() > 2]
    taus = [stats.kendalltau(checks.scores[own], checks.plays[own]).statistic for own in groups]
    wins = np.sign(checks.scores - checks.random_scores) / 2 + 0.5
    summary = checks.summary
    assert (summary["kendall_mean"], summary["kendall_spread"]) == pytest.approx(
        (np.nanmean(taus), np.nanstd(taus))
    )
    assert summary["pearson"] == pytest.approx(
        stats.pearsonr(checks.scores, checks.plays)[0], abs=1e-6
    )
    assert summary["win_chance"] == pytest.approx(wins.mean())
    drawn = checks.histogram[0].query("songs == 'Held-out'")["share"].sum()
    assert drawn + summary["held_out_zero"] == pytest.approx(1)


def test_unheard_songs_and_newcomers_are_left_out_and_counted():
    split = dataset(PLAYS).split(
        test=dataset([("u3", "c", 1), ("u3", "unheard", 1), ("stranger", "a", 1)])
    )
    checks = recsys.check_scores(recsys.Popularity().fit(split.train), split)
    assert (split.train.songs[checks.songs].tolist(), checks.left_out) == (["c"], 1)
    assert checks.newcomers == 1


def test_newcomers_change_no_figure_of_any_method(split):
    pairs = zip(*split.test.plays.nonzero(), strict=True)
    rows = [(split.test.users[user], split.test.songs[song], 1) for user, song in pairs]
    strangers = [(f"zz-{user}", song, 1) for user, song, _ in rows]
    for method in (recsys.Popularity(), recsys.UserUser()):
        model = method.fit(split.train)
        known, mixed = (
            recsys.check_scores(model, split.train.split(test=dataset(own)))
            for own in (rows, rows + strangers)
        )
        assert mixed.summary["win_chance"] == known.summary["win_chance"]
        assert (known.newcomers, mixed.newcomers) == (0, len(split.test.users))
    with pytest.raises(recsys.SonglabError, match="none of the listeners has a history"):
        recsys.check_scores(model, split.train.split(test=dataset([*strangers, *rows[:1]])), [1])


def test_a_model_of_other_data_is_refused(data, split):
    for other in (data, data.split(seed=1).train):
        with pytest.raises(recsys.SonglabError, match=r"Fit it on split\.train"):
            recsys.check_scores(recsys.Popularity().fit(other), split)
    same_plays = recsys.Popularity().fit(dataset(rows_of(split.train)))
    assert recsys.check_scores(same_plays, split).summary["win_chance"] > 0.6


def test_matching_by_popularity_takes_popularitys_advantage_away(split):
    model = recsys.Popularity().fit(split.train)
    assert recsys.check_scores(model, split).summary["win_chance"] > 0.6
    assert recsys.check_scores(model, split, matched=True).summary["win_chance"] == pytest.approx(
        0.5, abs=0.05
    )
