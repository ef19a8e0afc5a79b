"""The library, as it is used in a notebook."""

import doctest
import inspect
from dataclasses import field
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import recsys
from tests.support import PLAYS, average_precision, dense_scores, example_plugin, rows_of


@pytest.mark.parametrize("name", recsys.__all__)
def test_every_public_name_has_an_example_that_runs(
    name, data, log, split, files, write, monkeypatch
):
    monkeypatch.chdir(write("mine.py", example_plugin()).parent)
    names = {"recsys": recsys, "np": np, "pd": pd, "data": data, "log": log, "split": split}
    public = getattr(recsys, name)
    assert ">>>" in inspect.getdoc(public)
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(public, name, globs=names):
        runner.run(example)
    assert (runner.failures, runner.tries > 0) == (0, True)


@pytest.fixture(scope="module")
def evaluation(split):
    return recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()], k=[5, 50])


def test_reprs_are_short(evaluation, split):
    model = evaluation.model("item-item")
    things = [split, split.train, model, model.method, evaluation, evaluation.checks("item-item")]
    things += [evaluation.worked_example("item-item"), recsys.profile(split.train)]
    things += [recsys.Study(seed=1), recsys.Run(recsys.Study()), recsys.Blend()]
    assert [repr(thing) for thing in things if len(repr(thing)) > 100] == []


def test_a_subclass_and_a_plain_field_get_results_of_their_own(split):
    class Random(recsys.ItemItem):
        def score(self, model, histories):
            return np.random.default_rng(0).random(histories.plays.shape)

    class Scaled(recsys.Popularity):
        sign: int = 1
        signs: list = field(default_factory=lambda: [1])

        def learn(self, data, seed, progress):
            return {"counts": self.sign * self.signs[0] * data.listeners[:, None]}

    methods = [recsys.ItemItem(), Random(), Scaled(), Scaled(sign=-1), Scaled(signs=[-1])]
    together = recsys.evaluate(split, methods).maps()["map"].tolist()
    assert together == [recsys.evaluate(split, method).maps()["map"][0] for method in methods]
    assert len(set(together)) == 4


def test_only_popularity_itself_stands_for_the_charts(split):
    charts = recsys.advise(recsys.evaluate(split, {"charts": recsys.Popularity()}))
    other = recsys.advise(recsys.evaluate(split, {"popularity": recsys.ItemItem()}))
    assert charts.field == ["charts", "same-artist"]
    assert other.field == ["popularity", "popularity-2", "same-artist"]


def test_several_depths_equal_separate_evaluations(evaluation, split):
    for k in (5, 50):
        alone = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()], k=k)
        expected = alone.summary().filter(regex="^(?!.*seconds)").to_dict("records")
        for table in (evaluation.summary().query(f"k == {k}"), evaluation.at(k).summary()):
            assert table.filter(regex="^(?!.*seconds)").to_dict("records") == expected
        assert (
            evaluation.per_user().query(f"k == {k}")["ap"].tolist()
            == alone.per_user()["ap"].tolist()
        )
    with pytest.raises(recsys.SonglabError, match="ranked down to 500"):
        evaluation.at(501)


@pytest.mark.parametrize("kind", ["int64", "int32", "uint64", "float64", "object", "category"])
def test_whole_number_ids_work_in_every_call_and_merge_back(data, kind):
    entries = data.plays.tocoo()
    frame = pd.DataFrame({"user": entries.row, "song": entries.col.astype(int) + 10**11})
    frame = frame.astype({"user": kind})
    numbered = recsys.load(frame)
    split, user, song = numbered.split(), np.int64(7), int(frame["song"].mode()[0])
    evaluation = recsys.evaluate(split, [recsys.ItemItem(), recsys.UserUser()])
    items, users = evaluation.model("item-item"), evaluation.model("user-user")
    tables = [
        numbered.history(user),
        items.recommend(user),
        items.recommend([user, 8]),
        items.recommend(history={song: 2}),
        items.recommend(history=numbered.history(user).query("song in @split.train.songs")),
        pd.concat(items.recommend_all(2)),
        items.similar_songs(song),
        users.similar_listeners(user),
        evaluation.per_user(),
        evaluation.lists(user),
        evaluation.held_out(user),
        evaluation.listeners(),
        evaluation.examples("item-item", "user-user"),
    ]
    for table in tables:
        for column in {"user", "song"} & set(table):
            assert len(table.merge(frame[[column]].drop_duplicates())) == len(table) > 0
    assert len(users.explain(users.recommend(user)["song"][0], user))
    assert (
        "Listener 7"
        in recsys.report(evaluation, examples=[7], identify=True, sections=["listeners"]).html
    )
    as_text = recsys.load(frame.astype("int64").astype(str))
    assert as_text.fingerprint == numbered.fingerprint


def test_a_sparse_matrix(data):
    loaded = recsys.load(csr_array(data.plays), user_ids=data.users, song_ids=list(data.songs))
    assert rows_of(loaded) == rows_of(data)
    assert rows_of(recsys.load(csr_array([[0, 0], [0, 1500.0]]))) == [(1, 1, 1500)]
    for matrix, message in (([[1.125, 2]], "not a whole number"), ([[-1, 2]], "negative")):
        with pytest.raises(recsys.SonglabError, match=message):
            recsys.load(csr_array(matrix))
    with pytest.raises(recsys.SonglabError, match="300 different ids"):
        recsys.load(data.plays, user_ids=["one"])


def test_similar_songs_and_listeners_are_the_most_similar(data):
    played, song = data.plays.sign().toarray().astype(float), data.by_popularity[3]
    model = recsys.ItemItem(shrinkage=0, asymmetry=0.5).fit(data)
    cosines = played.T @ played[:, song] / np.sqrt(played.sum(0) * played[:, song].sum())
    found = model.similar_songs(data.songs[song], 5)["score"]
    np.testing.assert_allclose(found, np.sort(cosines)[::-1][1:6], rtol=1e-5)
    cosines = played @ played[7] / np.sqrt(played.sum(1) * played[7].sum())
    found = recsys.UserUser(rarity=0).fit(data).similar_listeners(data.users[7], 5)["similarity"]
    np.testing.assert_allclose(found, np.sort(cosines)[::-1][1:6], rtol=1e-5)
    with pytest.raises(recsys.SonglabError, match="item-item has no taste groups"):
        model.taste_groups()


def test_taste_groups_share_out_the_expected_plays(data):
    model = recsys.HPF(factors=4, restarts=1).fit(data)
    groups, users, songs = (
        model.taste_groups(data.users[7]),
        model.state["users"],
        model.state["songs"],
    )
    per_group = users * songs.sum(axis=0)
    np.testing.assert_allclose(groups["share"], per_group.sum(0) / dense_scores(model).sum(), 1e-3)
    assert groups["listener_share"].sum() == pytest.approx(1)
    assert groups["listener_share"].argmax() == per_group[7].argmax()


def test_one_listener_and_the_worked_example(evaluation, split):
    example = evaluation.worked_example("item-item")
    ranked = evaluation.lists(example.user, 50).query("method == 'item-item'")
    held = evaluation.held_out(example.user)
    expected = average_precision(ranked["song"].tolist(), set(held["song"]), 50)
    assert example.songs["earns"].sum() / example.divisor == pytest.approx(expected) == example.ap
    assert ranked.query("hit")["rank"].tolist() == sorted(held["item-item"].dropna())


def test_repeats_sweeps_and_presets_equal_single_calls(data, split):
    method = recsys.ItemItem()
    singles = [recsys.evaluate(data.split(0.3, s, by="row"), method, seed=s) for s in (4, 5)]
    found = recsys.repeat(data.split(0.3, 4, by="row"), method, seeds=2)
    assert found["map"].tolist() == [single.maps()["map"][0] for single in singles]
    swept = recsys.sweep(split, method, "neighbours", [1, 2000])["map"].tolist()
    assert swept == [recsys.validate(split, recsys.ItemItem(neighbours=n)).mean for n in (1, 2000)]
    textbook = recsys.evaluate(split, method.preset("textbook")).maps()["map"][0]
    assert recsys.compare_presets(split, method)["map"][1] == textbook


def test_lists_made_elsewhere_stay_with_their_split(data, split):
    made = pd.concat(recsys.ItemItem().fit(split.train).recommend_all(50))
    lists, other = recsys.read_lists(made, "mine", split), data.split(seed=1)
    assert "another split" not in recsys.evaluate(split, lists).caveats()["mine"]
    with pytest.raises(recsys.SonglabError, match="given for another split"):
        recsys.evaluate(other, lists)
    with pytest.raises(recsys.SonglabError, match="one split alone"):
        recsys.repeat(split, lists)
    untied = recsys.read_lists(made, "mine")
    assert "from another split" in recsys.evaluate(other, untied).caveats()["mine"]


def test_a_runs_report_is_the_commands(songlab, files):
    study = recsys.Study(plays=files[0], methods=["user-user"], pins=["user-user,neighbours:3"])
    study = study.with_values({"sections": ["listeners"], "k": 9})
    page = recsys.report(recsys.Run(study).evaluate()).html
    assert page == songlab(*recsys.to_command(study).split()[1:]).out
    assert "User-user, pin 1" in page


def calls(data, split, evaluation):
    """Each public call, with arguments that are right."""
    method, model, study = recsys.Popularity(), evaluation.model("item-item"), recsys.Study()
    user, song, frame = data.users[0], split.train.songs[0], pd.DataFrame(PLAYS)
    return [
        (recsys.load, {"plays": frame, "songs": None, "columns": {}, "user_ids": None}),
        (recsys.demo, {"users": 5, "catalogue": 20, "seed": 0}),
        (data.split, {"holdout": 0.2, "seed": 0, "by": "user", "test": None}),
        (data.filter, {"min_plays": 1, "min_songs": 1, "min_listeners": 1}),
        (data.history, {"user": user}),
        (method.fit, {"data": data, "seed": 0}),
        (method.preset, {"preset": "textbook"}),
        (method.with_values, {"values": {}}),
        (model.recommend, {"user": user, "n": 5, "history": None}),
        (model.recommend_all, {"n": 5}),
        (model.explain, {"song": song, "user": user}),
        (model.similar_songs, {"song": song, "n": 5}),
        (recsys.evaluate, {"split": split, "methods": [method], "k": 5, "seed": 0, "sample": 5}),
        (recsys.repeat, {"split": split, "methods": [method], "seeds": 1, "k": 5}),
        (recsys.compare_presets, {"split": split, "methods": [method]}),
        (recsys.sweep, {"train": data, "method": method, "parameter": "by", "values": None}),
        (recsys.tune, {"train": data, "start": method, "seconds": 0.01, "k": 5, "seed": 0}),
        (recsys.check_scores, {"model": model, "split": split, "users": None, "seed": 0}),
        (recsys.read_lists, {"source": frame, "title": "", "split": split}),
        (recsys.report, {"evaluation": evaluation, "title": "", "sections": [], "examples": []}),
        (recsys.verdict, {"comparison": evaluation}),
        (recsys.profile, {"data": data}),
        (recsys.search_songs, {"data": data, "query": "a", "n": 1}),
        (evaluation.difference, {"first": "item-item", "second": "popularity"}),
        (evaluation.lists, {"user": user, "n": 5, "history": None}),
        (evaluation.examples, {"first": "item-item", "second": "popularity", "among": "", "n": 1}),
        (evaluation.listeners, {"n": 5, "artist": ""}),
        (recsys.Study, dict.fromkeys([*recsys.Study.options(), "resting"])),
        (recsys.Run, {"study": study}),
        (recsys.read_study, {"path": "s.toml"}),
        (recsys.to_link, {"study": study}),
        (recsys.from_link, {"link": "", "start": None}),
        (recsys.to_command, {"study": study, "command": "report"}),
        (recsys.from_command, {"line": ""}),
        (recsys.Rules, {"per_artist": 1, "genres": (), "only": None, "without": ()}),
        (model.with_rules, {"rules": recsys.Rules()}),
        (model.radio, {"songs": [song], "n": 5}),
        (partial(recsys.save_model, model), {"path": "model", "study": None}),
        (recsys.load_model, {"path": "model"}),
        (recsys.save_run, {"evaluation": evaluation, "name": "x"}),
        (recsys.compare_runs, {"before": "a", "after": "b"}),
        (recsys.advice, {"comparison": evaluation}),
        (recsys.load_plugin, {"path": "mine.py"}),
    ]


def test_the_wrong_kind_of_thing_gets_a_songlab_error(data, split, evaluation):
    wrong = [object(), recsys.ItemItem, [object()], recsys.Popularity().fit(data), -2.5]
    wrong += [pd.DataFrame({"x": [0.5, None]}), np.full((2, 2), 0.5)]
    survivors = []
    for call, right in calls(data, split, evaluation):
        usual = {} if call is recsys.Study else right
        for name in right:
            for thing in wrong:
                try:
                    call(**usual | {name: thing})
                except recsys.SonglabError:
                    continue
                except Exception as error:
                    survivors.append(f"{call!r:.60}({name}={thing!r:.30}): {error!r:.80}")
                else:
                    survivors.append(f"{call!r:.60}({name}={thing!r:.30}) was accepted")
    assert not survivors, "\n".join(survivors)
