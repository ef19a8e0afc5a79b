from itertools import islice

import numpy as np
import pytest

import recsys
from recsys.evaluation import tuning
from recsys.evaluation.tuning import Trials

RECOMMENDED, OTHER = recsys.UserUser(), recsys.UserUser(neighbours=5)


def search(start, quality, seed, trials):
    """Searches where 200 users' APs are the settings' quality plus noise."""
    rng = np.random.default_rng(seed)

    def validate(method, progress):
        return rng.normal(quality(method), 0.1, 200)

    found = tuning.search(start, validate, lambda method, progress: np.ones(2), 600, seed)
    return Trials(islice(found, trials))


@pytest.mark.parametrize(
    ("start", "trials"), [(RECOMMENDED, 3), (RECOMMENDED, 30), (OTHER, 30)], ids=str
)
def test_pure_noise_is_rarely_offered_as_better(start, trials):
    offered = [search(start, lambda _: 0.5, seed, trials).best.method for seed in range(20)]
    assert sum(method not in (start, RECOMMENDED) for method in offered) <= 1


def test_a_trial_does_not_take_the_place_of_recommended_settings_that_fail():
    def quality(method):
        if method == RECOMMENDED:
            raise recsys.SonglabError("Too large.")
        return 0.5

    assert sum(search(OTHER, quality, seed, 3).best.method != OTHER for seed in range(20)) <= 1


def test_a_real_gain_is_found_among_noisy_trials():
    def quality(method):
        return 0.55 if method.neighbours < 30 else 0.5

    assert all(search(RECOMMENDED, quality, s, 30).best.method.neighbours < 30 for s in range(3))
