"""Changing the test data changes no fitted model, no tuned setting and no list."""

import itertools

import numpy as np
import pytest
from scipy.sparse import issparse

import recsys
from recsys.experiment import Experiment, Validation
from recsys.methods.registry import BUILT_IN
from recsys.present.listener import Listener
from tests.support import dataset, quick, rows_of, triplets


@pytest.fixture(scope="module")
def other_test(split):
    rows = [(user, f"{song}-unheard", 9) for user, song, _ in rows_of(split.test)[::2]]
    return dataset([*rows, ("stranger", split.train.songs[0], 4), *rows_of(split.test)[:50]])


@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_models_and_lists(method, split, other_test):
    one, two = (Experiment(split.train.split(test=test)) for test in (split.test, other_test))
    first, second = one.model(quick(method)), two.model(quick(method))
    assert first.state is not second.state
    for name, value in first.state.items():
        other = second.state[name]
        np.testing.assert_array_equal(
            *((v.toarray() if issparse(v) else v) for v in (value, other))
        )
    user = split.test.users[0]
    lists = [
        model.top(Listener.of(e.split, user).history, 50).songs
        for model, e in ((first, one), (second, two))
    ]
    np.testing.assert_array_equal(*lists)


def test_tuned_settings(songlab, write, split, other_test, monkeypatch):
    search = Validation.search  # A fixed number of trials, in place of a race against the clock.
    monkeypatch.setattr(Validation, "search", lambda *args: itertools.islice(search(*args), 14))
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
    assert outcomes[0] == outcomes[1]
    assert "14 trials" in outcomes[0].err
    assert 'combine = "vote"' in outcomes[0].out


def test_tuning_with_a_holdout_sees_only_the_training_part(songlab, files, monkeypatch):
    seen = []
    monkeypatch.setattr(
        Validation,
        "ap",
        lambda self, method, ap=Validation.ap: seen.append(self.train) or ap(self, method),
    )
    assert (
        songlab("tune", *files, "--method", "popularity", "--holdout", 0.3, "--seed", 2).code == 0
    )
    assert {train.fingerprint for train in seen} == {
        recsys.load(files[0], files[2]).split(0.3, 2).train.fingerprint
    }
