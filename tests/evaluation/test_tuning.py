import time

import numpy as np

import recsys
from recsys.evaluation.tuning import Trial, Trials, search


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


def test_a_small_space_ends_early():
    trials = list(search(recsys.Popularity(), lambda method, progress: np.ones(2), seconds=600))
    assert {trial.method.by for trial in trials} == {"plays", "listeners"}


def test_a_lead_within_the_noise_is_not_taken():
    start = Trial(recsys.UserUser(), np.array([0.5, 0.5, 0.5, 0.5]))
    lucky = Trial(recsys.UserUser(neighbours=1), np.array([1, 0, 1, 0.1]))
    steady = Trial(recsys.UserUser(neighbours=2), start.ap + 0.1)
    assert Trials([start, start, lucky]).best is start
    assert Trials([start, start, lucky, steady]).best is steady
