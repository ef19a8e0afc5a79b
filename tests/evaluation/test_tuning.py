import time
from itertools import islice

import numpy as np
import pytest

import recsys
from recsys.engine import validation
from recsys.evaluation import tuning
from recsys.evaluation.tuning import Trials
from recsys.runtime.tasks import Store
from tests.support import validation_of


def search(start, validate, seconds, screen=lambda method, progress: np.ones(2)):
    return tuning.search(start, validate, screen, seconds)


def test_the_search_climbs_to_a_planted_best():
    def validate(method, progress):
        return np.full(3, 1 / (1 + abs(np.log(method.neighbours / 7))))

    trials = []
    for trial in search(recsys.UserUser(neighbours=333), validate, seconds=60):
        trials.append(trial)
        if trial.method.neighbours == 7 or len(trials) == 80:
            break
    assert trials[0].method.neighbours == 333
    assert Trials(trials).best.method.neighbours == 7


def test_trials_that_fall_behind_in_their_screening_stop_there_and_never_win():
    validated = []

    def quality(method):
        return 1 / (1 + abs(np.log(method.neighbours / 7)))

    def validate(method, progress):
        validated.append(method)
        return np.full(3, quality(method))

    def screen(method, progress):
        return np.full(2, quality(method) / 4)

    trials = Trials(islice(search(recsys.UserUser(neighbours=333), validate, 60, screen), 40))
    assert [trial.method for trial in trials if trial.is_complete] == validated
    assert [trial.is_complete for trial in trials[:2]] == [True, True] and len(validated) < 25
    assert trials.table()["map"].tolist() == pytest.approx([quality(t.method) for t in trials])
    assert trials.best.is_complete and trials.best.map.mean == max(t.map.mean for t in trials)


def test_large_data_is_screened_on_some_of_its_listeners(split, monkeypatch):
    monkeypatch.setattr("recsys.engine.validation.SCREENING_PAIRS", split.train.plays.nnz // 3)
    store, scoring = Store(), validation_of(split.train)
    rough = store.run(validation.screening(scoring, recsys.ItemItem()))
    full = store.run(validation.validating(scoring, recsys.ItemItem()))
    assert 0.25 < len(rough) / len(full) < 0.35 and rough.mean() > 0


def slow_validation(seconds_by_neighbours, finished):
    def validate(method, progress):
        until = time.monotonic() + seconds_by_neighbours[method.neighbours]
        while time.monotonic() < until:
            time.sleep(0.01)
            progress(0)
        finished.append(method.neighbours)
        return np.ones(2)

    return validate


def test_the_first_trial_finishes_long_after_the_deadline():
    validate = slow_validation({5: 0.3}, [])
    trials = list(search(recsys.UserUser(neighbours=5), validate, seconds=0.01))
    assert [trial.method.neighbours for trial in trials] == [5]


def test_a_later_trial_is_abandoned_at_the_deadline():
    finished = []
    list(search(recsys.UserUser(neighbours=5), slow_validation({5: 0, 100: 20}, finished), 0.5))
    assert finished == [5]


def test_the_search_goes_on_where_the_best_settings_have_sliders_without_effect():
    def validate(method, progress):
        return np.full(2, 1 + (method.similarity == "dot") * method.neighbours)

    assert len(list(islice(search(recsys.ItemItem(), validate, seconds=600), 120))) == 120


def test_a_small_space_ends_early():
    trials = list(search(recsys.Popularity(), lambda method, progress: np.ones(2), seconds=600))
    assert {trial.method.by for trial in trials} == {"plays", "listeners"}


def test_a_lead_within_the_noise_is_not_taken():
    start, even = recsys.UserUser(), np.full(4, 0.5)
    lucky, steady = np.array([1, 0, 1, 0.5]), even + 0.1
    aps = iter([even, lucky, steady])
    trials = list(islice(search(start, lambda method, progress: next(aps), seconds=600), 3))
    assert Trials(trials[:2]).best.method == start
    assert Trials(trials).best is trials[2]
