"""What every method must do."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import recsys
from recsys import DenseProduct, SparseProduct
from recsys.data.history import Histories
from recsys.methods.registry import BUILT_IN
from tests.support import ODD_DATA, dataset, quick, rows_of

METHODS = {method.name: quick(method) for method in BUILT_IN}
METHODS["hpf-sampling"] = recsys.HPF(inference="sampling", factors=100)
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@pytest.fixture(scope="module", params=METHODS.values(), ids=METHODS)
def model(request, data):
    return request.param.fit(data)


def unquickened(method):
    return type(method)(**({"inference": method.inference} if method.name == "hpf" else {}))


def all_lists(model, n=30):
    return pd.concat(model.recommend_all(n), ignore_index=True)


def test_lists_are_best_first_with_no_played_or_repeated_song(model, data):
    lists = all_lists(model)
    played = {(user, song) for user, song, _ in rows_of(data)}
    assert not played & set(zip(lists["user"], lists["song"], strict=True))
    assert not lists.duplicated(["user", "song"]).any()
    assert lists["rank"].tolist() == list(range(1, 31)) * len(data.users)
    assert np.isfinite(lists["score"]).all()
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()


def test_one_list_equals_its_part_of_all_lists(model, data):
    lists = all_lists(model)
    for user in data.users[[0, 77, -1]]:
        own = lists[lists["user"] == user].drop(columns="user").reset_index(drop=True)
        pd.testing.assert_frame_equal(model.recommend(user, 30), own)


def test_a_list_longer_than_the_catalogue_is_every_unplayed_song(model, data):
    user = data.users[3]
    expected = set(data.songs) - set(data.history(user)["song"])
    assert sorted(model.recommend(user, 10**9)["song"]) == sorted(expected)


def test_an_unknown_user_or_song_is_named(model, data):
    with pytest.raises(recsys.SonglabError, match="no user 'nobody'"):
        model.recommend("nobody")
    with pytest.raises(recsys.SonglabError, match="no user 'nobody'"):
        model.recommend([data.users[0], "nobody"])
    with pytest.raises(recsys.SonglabError, match="no song 'nothing'"):
        model.explain("nothing", data.users[0])


def test_an_unknown_song_in_a_history_is_skipped_with_a_warning(model, data):
    with pytest.warns(UserWarning, match="Skipped 1 song .* 'nothing'"):
        found = model.recommend(history=["nothing", data.songs[4]])
    pd.testing.assert_frame_equal(found, model.recommend(history=[data.songs[4]]))


def test_several_users_get_their_own_lists_in_the_order_asked(model, data):
    users = data.users[[9, 2]]
    expected = [model.recommend(user, 5).assign(user=user) for user in users]
    found = model.recommend(users, 5)
    assert found.to_dict("list") == pd.concat(expected).to_dict("list")


def test_an_empty_history_gets_popular_songs(model, data):
    songs = model.recommend(history=[], n=10)["song"]
    assert len(set(songs) & set(data.songs[data.by_popularity[:60]])) >= 5


def test_an_unchanged_history_changes_nothing_and_an_edit_is_followed(model, data):
    user = data.users[5]
    plays = dict(data.history(user)[["song", "plays"]].to_numpy())
    before = model.recommend(user)
    pd.testing.assert_frame_equal(model.recommend(user, history=plays), before)
    after = model.recommend(user, history=plays | {before["song"][0]: 3})
    assert before["song"][0] not in set(after["song"])
    assert len(set(after["song"]) & set(before["song"])) >= 3


def test_explanations_add_up_to_the_score(model, data):
    for user in data.users[:4]:
        for pick in model.recommend(user, 5).query("source == 'model'").itertuples():
            total = model.explain(pick.song, user)["value"].sum()
            if isinstance(model.method, recsys.Blend):
                assert total == pytest.approx(np.log(pick.score), abs=0.01)
            else:
                assert total == pytest.approx(pick.score, rel=1e-4, abs=1e-6)


@every_method
def test_a_seed_fixes_the_result_whatever_the_threads_or_the_row_order(method, data, monkeypatch):
    rows = pd.DataFrame(rows_of(data), columns=["user", "song", "plays"])
    names = data.catalogue.describe(np.arange(len(data.songs))).rename(columns={"song": "song_id"})
    monkeypatch.setattr("recsys.methods.hpf.leave_one_out.BLOCK_CELLS", 2000)
    lists = []
    for threads, frame in (("1", rows), ("3", rows.sample(frac=1, random_state=0))):
        monkeypatch.setenv("SONGLAB_THREADS", threads)
        lists.append(all_lists(method.fit(recsys.load(frame, names), seed=4)))
    pd.testing.assert_frame_equal(*lists, check_exact=True)


@every_method
@pytest.mark.parametrize("rows", ODD_DATA.values(), ids=ODD_DATA)
def test_odd_data_still_gets_an_answer(method, rows):
    data = dataset(rows)
    lists = all_lists(unquickened(method).fit(data), 500)
    assert len(lists) == len(data.users) * len(data.songs) - data.plays.nnz
    assert np.isfinite(lists["score"]).all()


@every_method
def test_scores_are_finite_at_both_ends_of_every_slider(method):
    data = recsys.demo(users=40, catalogue=60, seed=2, times=False)
    everyone = Histories.of(data, np.arange(-1, len(data.users)))
    for name, param in method.params().items():
        for value in param.stops() if param.options else (param.low, param.high):
            lists = method.with_values({name: value}).fit(data).top(everyone, 10)
            assert np.isfinite(lists.scores).all(), (name, value)
            assert lists.present.all(), (name, value)


@pytest.mark.parametrize("name", ["hpf", "hpf-sampling", "als", "bpr", "blend"])
def test_a_fit_stops_when_its_progress_callback_raises(name, data):
    def stop(done):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        METHODS[name].fit(data, progress=stop)


def test_a_fit_too_large_for_memory_is_refused_with_what_to_lower(data, monkeypatch):
    monkeypatch.setattr("recsys.methods.method.free_memory", lambda: 10**6)
    with pytest.raises(recsys.SonglabError, match=r"Lower item-item\.neighbours"):
        recsys.ItemItem().fit(data)


@pytest.mark.parametrize("method", [*METHODS.values()][1:], ids=[*METHODS][1:])
def test_a_sliders_range_is_no_limit(method):
    data = recsys.demo(users=40, catalogue=60, seed=2, times=False)
    for name, param in method.params().items():
        for value in () if param.options else (param.high * 2, param.low / 2):
            if isinstance(value, type(param.default)):
                lists = all_lists(method.with_values({name: value}).fit(data), 10)
                assert np.isfinite(lists["score"]).all(), (name, value)


def with_a_nan(rows, columns, sign=1):
    values = np.ones((rows, columns))
    values[0, 0] = np.copysign(np.nan, sign)
    return values


def ones(rows, columns):
    return csr_matrix(np.ones((rows, columns)))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (lambda u, s: np.ones((u, s + 1)), "users by songs"),
        (lambda u, s: None, "users by songs"),
        (lambda u, s: SparseProduct(ones(u, 2), ones(3, s)), "cannot be multiplied"),
        (lambda u, s: SparseProduct(ones(u, 2), ones(2, s), "Max"), "sum or max"),
        (lambda u, s: with_a_nan(u, s), "popularity gave .*NaN"),
        (lambda u, s: csr_matrix(with_a_nan(u, s)), "NaN"),
        (lambda u, s: SparseProduct(csr_matrix(with_a_nan(u, 2)), ones(2, s)), "NaN"),
        (lambda u, s: SparseProduct(ones(u, 2), csr_matrix(with_a_nan(2, s))), "NaN"),
        (lambda u, s: SparseProduct(ones(u, 2), csr_matrix(with_a_nan(2, s, -1))), "NaN"),
        (lambda u, s: SparseProduct(ones(u, 2), csr_matrix(with_a_nan(2, s)), "max"), "NaN"),
        (lambda u, s: SparseProduct(ones(u, 2), with_a_nan(2, s)), "NaN"),
        (lambda u, s: SparseProduct(ones(u, 2), with_a_nan(2, s), "max"), "NaN"),
        (lambda u, s: DenseProduct(with_a_nan(u, 2), np.ones((s, 2))), "NaN"),
        (lambda u, s: DenseProduct(np.ones((u, 2)), with_a_nan(s, 2)), "NaN"),
    ],
)
def test_unusable_scores_are_refused(data, scores, message):
    class Broken(recsys.Popularity):
        explain = recsys.Method.explain

        def score(self, model, histories):
            return scores(*histories.plays.shape)

    with pytest.raises(recsys.SonglabError, match=message):
        Broken().fit(data).recommend(history=[])
    with pytest.raises(recsys.SonglabError, match=message):
        Broken().fit(data).explain(data.songs[0], history=[])


def test_factors_that_change_in_place_change_the_list(data):
    model = quick(recsys.ALS).fit(data)
    before = model.recommend(data.users[0], len(data.songs))["song"].tolist()
    model.state["songs"] *= -1
    after = model.recommend(data.users[0], len(data.songs))["song"].tolist()
    assert after[0] == before[-1]


@pytest.mark.parametrize("name", ["popularity", "user-user", "hpf", "hpf-sampling", "als"])
def test_one_user_with_50_000_songs(name):
    data = dataset(
        [*(("fan", f"s{song}", 1) for song in range(50_000)), ("u", "s1", 1), ("u", "x", 1)]
    )
    model = METHODS[name].fit(data)
    assert model.recommend("fan")["song"].tolist() == ["x"]
    assert len(model.recommend("u", 500)) == 500
