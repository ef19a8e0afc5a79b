"""Changing the test data changes no fitted model, no tuned setting and no list."""

import gc
import itertools
import types

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse

import recsys
from recsys.engine import validation
from recsys.methods.registry import BUILT_IN
from recsys.runtime.keys import key_of
from tests.logs import CUT, rows_of_log
from tests.support import dataset, quick, rows_of, triplets


@pytest.fixture(scope="module")
def other_test(split):
    rows = [(user, f"{song}-unheard", 9) for user, song, _ in rows_of(split.test)[::2]]
    return dataset([*rows, ("stranger", split.train.songs[0], 4), *rows_of(split.test)[:50]])


@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_models_and_lists(method, data, split):
    """Each side is read and split by itself. They differ in what is hidden, not in where."""
    hidden = {(user, song) for user, song, _ in rows_of(split.test)}
    names = data.catalogue.describe(np.arange(len(data.songs))).rename(columns={"song": "song_id"})
    only_hidden = ~names["song_id"].isin(split.train.songs)
    assert only_hidden.any()
    other_names = names.assign(artist=names["artist"].mask(only_hidden, split.train.artists[0]))
    other_rows = [(u, s, 99 if (u, s) in hidden else n) for u, s, n in rows_of(data)]
    evaluations = [
        recsys.evaluate(recsys.load(pd.DataFrame(rows), songs).split(), quick(method))
        for rows, songs in ((rows_of(data), names), (other_rows, other_names))
    ]
    assert rows_of(evaluations[0].split.test) != rows_of(evaluations[1].split.test)
    assert_same_models(*(evaluation.model(method.name) for evaluation in evaluations))


@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_models_and_lists_with_a_test_file(method, files, write, split, other_test):
    train, models = write("train.txt", triplets(rows_of(split.train))), []
    for test in (split.test, other_test):
        test_file = write("test.txt", triplets(rows_of(test)))
        study = recsys.Study(plays=train, songs=files[2], test=test_file, methods=[quick(method)])
        models.append(recsys.Run(study).evaluate().model(method.name))
    assert_same_models(*models)


def assert_same_models(first, second):
    assert first.data is not second.data
    for name, value in first.state.items():
        both = (value, second.state[name])
        np.testing.assert_array_equal(*(v.toarray() if issparse(v) else v for v in both))
    pd.testing.assert_frame_equal(*(pd.concat(m.recommend_all(30)) for m in (first, second)))


def test_tuned_settings(songlab, write, split, other_test, monkeypatch):
    search = validation.search  # A fixed number of trials, in place of a race against the clock.
    monkeypatch.setattr(validation, "search", lambda *args: itertools.islice(search(*args), 14))
    train = write("train.txt", triplets(rows_of(split.train)))
    outcomes = [
        songlab(
            "tune",
            train,
            "--test",
            write("test.txt", triplets(rows_of(test))),
            "--method",
            "user-user",
            "--preset",
            "textbook",
        )
        for test in (split.test, other_test)
    ]
    assert outcomes[0].out == outcomes[1].out
    assert outcomes[0].err.splitlines()[-1] == outcomes[1].err.splitlines()[-1]
    assert "14 trials" in outcomes[0].err
    assert 'combine = "vote"' in outcomes[0].out


def test_tuning_with_a_holdout_sees_only_the_training_part(songlab, files, monkeypatch):
    seen, validating = [], validation.validating

    def watched(scoring, method):
        seen.append(scoring.split.whole)
        return validating(scoring, method)

    monkeypatch.setattr(validation, "validating", watched)
    assert (
        songlab("tune", *files, "--method", "popularity", "--holdout", 0.3, "--seed", 2).code == 0
    )
    assert {train.fingerprint for train in seen} == {
        recsys.load(files[0], files[2]).split(0.3, 2).train.fingerprint
    }


@pytest.mark.parametrize("by", ["user", "row"])
@pytest.mark.parametrize("score_on", ["all", "repeats"])
def test_tuning_validates_by_the_rule_of_the_split(by, score_on, files, data):
    rule = {"by": by, "repeats_only": score_on == "repeats"}
    train, method = data.split(**rule).train, recsys.ItemItem()
    tables = [
        recsys.evaluate(train.split(0.2, seed, **rule), method).per_user() for seed in (1, 2, 3)
    ]
    expected = pytest.approx(pd.concat(tables).groupby("user")["ap"].mean().mean())
    assert recsys.validate(train, method).mean == expected
    run = recsys.Run(recsys.Study(plays=files[0], split_by=by, score_on=score_on))
    assert run.store.run(validation.validating(run.validation, method)).mean() == expected


def arrays_reachable_from(start):
    """Yields every array that attributes, items and the bases of views lead to."""
    seen, todo = set(), [start]
    while todo:
        value = todo.pop()
        if id(value) in seen or isinstance(value, type | types.ModuleType | types.FunctionType):
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            yield value
            todo.append(value.base)
        todo += gc.get_referents(value)


def test_no_time_after_the_cut_can_be_reached_from_the_training_data(log):
    data = recsys.load(rows_of_log(log)).filter(min_listeners=2)
    split = data.split(cut=CUT)

    def later_times(part):
        whole_numbers = [own for own in arrays_reachable_from(part) if own.dtype.kind in "iu"]
        return sum(np.sum(own >= split.cut) for own in whole_numbers)

    assert later_times(data) > 1000 and later_times(split.train) == 0


def test_training_data_is_the_same_whatever_came_after_the_cut(log):
    rows = rows_of_log(log)[::-1]  # With the latest first, the order of rows tells of the future.
    is_later = rows["played_at"] >= CUT
    other = pd.concat([rows[is_later][::3].assign(artist="Later"), rows[~is_later]])
    first, second = (recsys.load(own).split(cut=CUT).train for own in (rows, other))
    assert key_of(first) == key_of(second)


def test_a_random_split_of_a_log_leaves_the_hidden_times_behind(log):
    train = log.split(by="user").train
    assert len(train.events.times) == train.plays.sum() < log.plays.sum()
