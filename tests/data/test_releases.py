import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import recsys
from recsys.evaluation.listener import Listener
from recsys.ranking.fill import artist_audiences
from tests.support import rows_of


class Arbitrary(recsys.Method):
    """Scores songs by their ids and by the length of the history, and half of them not at all."""

    name = "arbitrary"
    scores_releases = True

    def learn(self, data, seed, progress):
        return {"draws": pd.util.hash_array(np.array(data.songs, object)) % 1000 - 500.0}

    def score(self, model, histories):
        lengths = np.diff(histories.plays.indptr)[:, None]
        return recsys.SparseProduct(csr_matrix(lengths + 1.0), model.state["draws"][None])


@pytest.fixture(scope="module")
def log():
    return recsys.demo(200, 3000)


def releases_of(split):
    return set(split.train.songs[split.train.releases])


def test_a_fifth_of_the_songs_lose_all_their_plays(data):
    split = data.split(target="releases")
    assert releases_of(split) == set(split.test.songs)
    assert len(split.test.songs) == round(len(data.songs) / 5)
    assert sorted([*rows_of(split.train), *rows_of(split.test)]) == sorted(rows_of(data))
    assert (split.train.artists[split.train.releases] != "").all()
    assert releases_of(data.split(target="releases", seed=1)) != releases_of(split)


def test_on_a_log_they_are_the_songs_first_played_after_the_cut(log):
    split = log.split(target="releases")
    expected = set(log.songs) - set(log.between(None, split.cut).songs)
    assert releases_of(split) == set(split.test.songs) == expected != set()


def test_songs_that_are_hidden_at_random_lose_their_skips_too(log):
    split = log.split(target="releases", by="user")
    assert releases_of(split) & set(log.skips.songs)
    assert not releases_of(split) & set(split.train.skips.songs)


def test_validation_hides_other_songs_in_the_same_way(data):
    split = data.split(target="releases")
    inner = split.train.inner_split(0.2, 0, seed=1)
    assert releases_of(inner) == set(inner.test.songs)
    assert releases_of(inner) and not releases_of(split) & set(inner.train.songs)


def test_lists_have_only_new_releases_and_are_filled_by_the_artists_audience(data):
    train = data.split(target="releases").train
    found = Arbitrary().fit(train).recommend(train.users[0], 10**6)
    assert sorted(found["song"]) == sorted(train.songs[train.releases])
    fans = pd.DataFrame(rows_of(train), columns=["user", "song", "plays"])
    fans = fans.merge(train.catalogue.table()).groupby("artist")["user"].nunique()
    fill = found[found["source"] == "fill"]["artist"].map(fans).fillna(0)
    assert len(set(fill)) > 3 and fill.is_monotonic_decreasing
    assert artist_audiences(train).max() == fans.max()


@pytest.mark.parametrize("source", ["data", "log"])
def test_the_map_equals_one_recomputed_from_the_lists(source, request):
    split = request.getfixturevalue(source).split(target="releases")
    evaluation = recsys.evaluate(split, [Arbitrary()])
    model, precisions = evaluation.model("arbitrary"), []
    for user in split.test.users:
        wanted = set(split.test.history(user)["song"])
        found = model.list_of(Listener.of(split, user).history, 100)
        hits = found["song"].isin(wanted).to_numpy()
        at_hits = (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits]
        precisions.append(at_hits.sum() / min(len(wanted), 100))
    assert evaluation.k == 100
    assert evaluation.ap("arbitrary").mean() == pytest.approx(np.mean(precisions))


def test_who_played_a_new_release_changes_nothing_that_a_method_sees(data):
    split, names = data.split(target="releases"), data.catalogue.table()
    rows = pd.DataFrame(rows_of(data), columns=["user", "song", "plays"])
    is_hidden = rows["song"].isin(releases_of(split))
    rows.loc[is_hidden, "user"] = np.roll(rows["user"][is_hidden], 50)
    other = recsys.load(rows, names).split(target="releases")
    assert other.test.plays_fingerprint != split.test.plays_fingerprint
    assert other.train.plays_fingerprint == split.train.plays_fingerprint


def test_a_method_that_cannot_score_them_says_so_and_sits_out(data):
    split = data.split(target="releases")
    with pytest.warns(UserWarning, match="Item-item cannot score .* so it sits out"):
        assert list(recsys.evaluate(split, [recsys.ItemItem(), Arbitrary()]).results) == [
            "arbitrary"
        ]
    with pytest.raises(recsys.SonglabError, match="they sit out"):
        recsys.evaluate(split, [recsys.ItemItem(), recsys.HPF()])
    with pytest.raises(recsys.SonglabError, match="cannot score songs that nobody has played"):
        recsys.ItemItem().fit(split.train)


def test_score_checks_set_a_release_beside_another_release(data):
    split = data.split(target="releases")
    for matched in (False, True):
        checks = recsys.check_scores(Arbitrary().fit(split.train), split, matched=matched)
        assert np.isin(checks.random_songs, split.train.releases).all()


@pytest.fixture
def catalogue(data, tmp_path):
    """Writes the plays, and the names and features of played and of two batches of new songs."""
    rng = np.random.default_rng(0)
    split = data.split(target="releases")
    songs = split.train.catalogue.table()
    values = pd.DataFrame(rng.random((len(songs), 3)), columns=["v_0", "v_1", "v_2"])
    values = values.assign(song=songs["song"], tags=rng.choice(["a;b", "b;c", "c"], len(songs)))
    pd.DataFrame(rows_of(split.train), columns=["user", "song", "plays"]).to_csv(
        tmp_path / "plays.csv", index=False
    )
    for name, rows in {"all": slice(None), "early": slice(-20), "late": slice(-20, None)}.items():
        songs[rows].to_csv(tmp_path / f"{name}-songs.csv", index=False)
        values[rows].to_csv(tmp_path / f"{name}-features.csv", index=False)
    return lambda name: [
        "--songs",
        tmp_path / f"{name}-songs.csv",
        "--features",
        tmp_path / f"{name}-features.csv",
    ]


@pytest.mark.parametrize("method", ["content", "same-artist"])
def test_a_model_file_takes_later_songs_as_if_it_had_been_fitted_with_them(
    songlab, catalogue, tmp_path, method
):
    plays, model = tmp_path / "plays.csv", tmp_path / "model.songlab"
    chosen = ["--target", "releases", "--method", method]
    asked = ["--user", "demo-007", "-n", 1000, "--format", "json"]
    assert songlab("fit", plays, *catalogue("early"), *chosen, "-o", model).code == 0
    before = songlab("recommend", "--model", model, *asked).json
    after = songlab("recommend", "--model", model, *catalogue("late"), *asked).json
    expected = songlab("recommend", plays, *catalogue("all"), *chosen, *asked).json
    assert len(after) == len(before) + 20
    scores = [{row["song"]: row["score"] for row in rows} for rows in (after, expected)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-3, abs=1e-6)


def test_later_songs_that_do_not_suit_the_model_are_refused(data):
    model, song = recsys.Content().fit(data), pd.DataFrame({"song": ["new"], "tempo": [99.5]})
    with pytest.raises(recsys.SonglabError, match="fitted without tempo"):
        recsys.add_releases(model, features=song)
    with pytest.raises(recsys.SonglabError, match="has every song"):
        recsys.add_releases(model, data.catalogue.table())
    with pytest.raises(recsys.SonglabError, match="Item-item cannot take songs"):
        recsys.add_releases(recsys.ItemItem().fit(data), features=song)
