"""Scoring one method, and looking into it. Each task is a function of a `Scoring`."""

from dataclasses import replace

import pandas as pd

from recsys.dataset import Split
from recsys.engine.fits import Fit, fitting
from recsys.evaluation.checks import Checks, check_scores
from recsys.evaluation.examples import worth_a_look
from recsys.evaluation.measure import measure
from recsys.evaluation.result import Result
from recsys.evaluation.scoring import Scoring, is_large
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import Method
from recsys.methods.model import Model
from recsys.methods.popularity import Popularity
from recsys.methods.same_artist import SameArtist
from recsys.methods.taste import TasteGroups
from recsys.methods.user_user import UserUser
from recsys.runtime.progress import Progress
from recsys.runtime.tasks import Task, Work, task

FIT_SHARE = 0.7
"""The share of the progress that a fit takes, in work that starts with one."""
CHECKED_USERS = 20_000
OPENING_USERS, OPENING_USERS_IF_LARGE = 1000, 200


def fit_of(scoring: Scoring, method: Method) -> Task[Fit]:
    """Fits a method on the training data."""
    return fitting(_for_split(method, scoring.split), scoring.split.train, scoring.seed)


def model_of(scoring: Scoring, method: Method, fit: Fit) -> Model:
    return fit.model(_for_split(method, scoring.split), scoring.split.train, scoring.rules)


def _for_split(method: Method, split: Split) -> Method:
    """Lists made elsewhere learn nothing, so they alone may be shown the whole split."""
    return method.for_split(split) if isinstance(method, GivenLists) else method


def _fitted(work: Work, scoring: Scoring, method: Method) -> tuple[Model, Progress]:
    """Returns the model, and the progress that is left for using it."""
    share = 0.0 if work.store.peek(fit_of(scoring, method)) else FIT_SHARE
    fit = work.stage(0, share).run(fit_of(scoring, method))
    return model_of(scoring, method, fit), work.stage(share, 1).progress


def result_of(scoring: Scoring, method: Method) -> Task[Result]:
    """Ranks the wanted songs. One result serves every metric, and every k up to its depth."""
    return _result_of(replace(scoring, k=scoring.depth, metric=Scoring.metric), method)


@task("Scoring {method.label}")
def _result_of(work: Work, scoring: Scoring, method: Method) -> Result:
    model, progress = _fitted(work, scoring, method)
    return measure(model, scoring, progress)


def checks_of(scoring: Scoring, method: Method, matched: bool = False) -> Task[Checks]:
    """Checks a method's scores, on a sample where the listeners are many. Rules play no part."""
    sample = min(scoring.sample or CHECKED_USERS, CHECKED_USERS)
    return _checks_of(Scoring(scoring.split, scoring.seed, sample=sample), method, matched)


@task("Checking {method.label}")
def _checks_of(work: Work, scoring: Scoring, method: Method, matched: bool) -> Checks:
    model, progress = _fitted(work, scoring, method)
    return check_scores(model, scoring.split, scoring.users, matched, scoring.seed, progress)


@task("Finding listeners with {method.label}")
def audience_of(work: Work, scoring: Scoring, method: Method, song: str, n: int) -> pd.DataFrame:
    model, progress = _fitted(work, scoring, method)
    return model.audience(song, n, progress)


@task("Looking into {method.label}")
def taste_groups_of(work: Work, scoring: Scoring, method: Method) -> TasteGroups:
    return _fitted(work, scoring, method)[0].named_groups()


@task("Choosing a listener")
def listener_to_show(work: Work, scoring: Scoring, method: Method) -> str:
    """Finds a scored listener for whom a method does visibly better than a simple one."""
    simple = Popularity() if Popularity.serves(scoring.split.train.target) else SameArtist()
    own, charts = work.run_all([result_of(scoring, method), result_of(scoring, simple)])
    return worth_a_look(scoring.split, own, charts)


@task("Choosing a listener")
def opening_listener(work: Work, split: Split, seed: int) -> str:
    """Chooses whom the app opens on, by a method that needs no fit, so that no list waits."""
    if not len(split.test.users):
        return str(split.whole.users[split.whole.in_file_order[0]])
    sample = OPENING_USERS_IF_LARGE if is_large(split.whole) else OPENING_USERS
    quick = UserUser() if UserUser.serves(split.train.target) else SameArtist()
    choosing = listener_to_show(Scoring(split, seed, sample=sample), quick)
    return str(work.on_disk(lambda: {"user": work.run(choosing)})["user"])
