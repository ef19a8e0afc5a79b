"""Searches a method's declared ranges for its best settings, with Optuna."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recsys.errors import SonglabError, expect
from recsys.evaluation.result import Estimate, estimate, named_after, standard_error
from recsys.methods.method import Method
from recsys.params import Value
from recsys.runtime.cluster import Spread, one_by_one
from recsys.runtime.progress import Progress, silent
from recsys.words import count

Validate = Callable[[Method, Progress], np.ndarray]
"""A function of this type returns each validation user's metric under a method's settings."""
CHANCE = 0.025
"""At most this share of the searches on pure noise offer a trial as better than the baselines."""
MOST_REPEATS = 100
"""The search ends once so many suggestions in a row have been tried before."""
PASSING_SHARE = 0.2
"""This share of the trials passes the quick test, as does any that matches the leader in it."""
SWEEP_POINTS = 7
TINY = 1e-30


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A trial holds a method's settings, and each validation user's metric under them."""

    method: Method
    values: np.ndarray
    is_complete: bool = True
    """This is False if the trial was dropped after a quick test, which `values` come from."""
    is_baseline: bool = False
    """This is True for the starting point and the recommended settings, which others must beat."""
    metric: str = "map"

    def __repr__(self) -> str:
        return f"<Trial: {self.method!r}, {self.score!r}>"

    @property
    def score(self) -> Estimate:
        """The metric that was tuned, with its 95% interval."""
        return estimate(self.values)

    @property
    def map(self) -> Estimate:
        """The same as `score`, in a search by MAP."""
        if self.metric != "map":
            raise SonglabError(f"This search went by {self.metric}, which is the trial's `score`.")
        return self.score


class _TimeIsUp(BaseException):
    pass


class _Suggestions:
    """Yields untried settings: the starting point, the recommended ones, and then Optuna's."""

    def __init__(self, start: Method, seed: int, has_times: bool, target: str) -> None:
        import optuna

        params = start.useful_params(has_times, target)
        space = {name: param.stops() for name, param in params.items() if param.tune}
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=seed)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        # Numbers are searched as places on their slider, which makes the results round.
        self._ranges: dict[str, optuna.distributions.BaseDistribution] = {
            name: optuna.distributions.CategoricalDistribution(stops)
            if isinstance(stops[0], str)
            else optuna.distributions.IntDistribution(0, len(stops) - 1)
            for name, stops in space.items()
        }
        self._space = space
        self.baselines = [start, start.with_values({n: params[n].default for n in space})]
        for baseline in self.baselines:
            self._enqueue(baseline.values())
        self._rng = np.random.default_rng(seed)
        self._asked: dict[object, optuna.Trial] = {}
        self._told: dict[object, float] = {}

    def __iter__(self) -> Iterator[Method]:
        repeats = 0
        while repeats < MOST_REPEATS:
            asked = self._study.ask(self._ranges)
            is_baseline = asked.number < len(self.baselines)
            method = self.baselines[asked.number] if is_baseline else self._method_at(asked.params)
            if method.cache_key not in self._asked:
                self._asked[method.cache_key], repeats = asked, 0
                yield method
                continue
            repeats += 1
            if method.cache_key in self._told:
                self._study.tell(asked, self._told[method.cache_key])
            # Optuna would circle round its best, moving only sliders that have no effect there.
            self._enqueue({n: own[self._rng.integers(len(own))] for n, own in self._space.items()})

    def _enqueue(self, values: Mapping[str, Value]) -> None:
        self._study.enqueue_trial(
            {n: _place_on_slider(own, values[n]) for n, own in self._space.items()}
        )

    def _method_at(self, places: dict[str, Any]) -> Method:
        values = {n: v if isinstance(v, str) else self._space[n][v] for n, v in places.items()}
        return self.baselines[0].with_values(values)

    def tell(self, method: Method, value: float) -> None:
        self._told[method.cache_key] = value
        self._study.tell(self._asked[method.cache_key], value)


class _Outcome(NamedTuple):
    screened: np.ndarray
    values: np.ndarray | None
    """This is None if the settings did too badly in the quick test to be validated."""


def _attempt(
    screen: Validate, validate: Validate, task: tuple[Method, float], progress: Progress
) -> _Outcome | SonglabError:
    method, bar = task
    try:
        screened = screen(method, progress)
        return _Outcome(screened, validate(method, progress) if screened.mean() >= bar else None)
    except SonglabError as error:
        return error


def search(
    start: Method,
    validate: Validate,
    screen: Validate,
    seconds: float,
    seed: int = 0,
    progress: Progress = silent,
    has_times: bool = False,
    spread: Spread = one_by_one,
    target: str = "new",
) -> Iterator[Trial]:
    """Yields trials until the time is up. A running trial is then dropped, unless it is the first.

    Each trial first gets the quick test `screen`. It is validated in full only if it does as well
    there as the leading trial did, or is among the best so far.
    """
    expect(seconds, Real, "seconds", "a number")
    if not seconds > 0:
        raise SonglabError(f"Tuning needs a time above 0 seconds, not {seconds}.")
    suggestions, began = _Suggestions(start, seed, has_times, target), time.monotonic()
    waiting: deque[Method] = deque()
    screenings: list[float] = []
    leader_score = leader_screening = 0.0

    def watch(_: float) -> None:
        used = (time.monotonic() - began) / seconds
        progress(min(used, 1))
        if screenings and used > 1:
            raise _TimeIsUp

    def tasks() -> Iterator[tuple[Method, float]]:
        for method in suggestions:
            watch(0)
            waiting.append(method)
            if screenings and method not in suggestions.baselines:
                yield (
                    method,
                    min(leader_screening, float(np.quantile(screenings, 1 - PASSING_SHARE))),
                )
            else:
                yield method, 0

    with suppress(_TimeIsUp):
        for outcome in spread(partial(_attempt, screen, validate), tasks(), watch):
            method = waiting.popleft()
            if isinstance(outcome, SonglabError):
                if not screenings:
                    raise outcome
                suggestions.tell(method, 0)  # Too large for the machine.
                continue
            screenings.append(float(outcome.screened.mean()))
            if outcome.values is None:
                scale = leader_score / max(leader_screening, screenings[-1], TINY)
                trial = Trial(method, outcome.screened * scale, is_complete=False)
            else:
                trial = Trial(method, outcome.values, is_baseline=method in suggestions.baselines)
                if trial.score.mean >= leader_score:
                    leader_score, leader_screening = trial.score.mean, screenings[-1]
            suggestions.tell(method, trial.score.mean)
            yield trial


def _place_on_slider(stops: Sequence[Value], value: Value) -> Value:
    return value if isinstance(value, str) else int(np.abs(np.array(stops) - value).argmin())


def _mean(trial: Trial) -> float:
    return float(trial.values.mean())


def _beats(trial: Trial, baseline: Trial, chance: float) -> bool:
    """Tells whether luck gives such a lead less often than `chance`, by a paired t-test."""
    if not trial.is_complete or len(trial.values) < 2:
        return False
    gaps = trial.values - baseline.values
    error = standard_error(gaps)
    return bool(gaps.mean() > stdtrit(len(gaps) - 1, 1 - chance) * error)


class Trials(list[Trial]):
    """This list holds a search's trials in order. The first is the starting point.

    >>> trials = recsys.tune_trials(split.train, recsys.Popularity())
    >>> sorted(trials.table()["by"])
    ['listeners', 'plays']
    """

    def __repr__(self) -> str:
        best = f"; the best is {self.best.method!r}" if self else ""
        return f"<{count(len(self), 'trial')}{best}>"

    @property
    def best(self) -> Trial:
        """Returns the top trial of those that clearly beat the better baseline, or that baseline.

        The best of many trials is partly luck, so the more there are, the clearer a lead must be.
        """
        baseline = max((trial for trial in self if trial.is_baseline), key=_mean, default=self[0])
        others = [trial for trial in self if not trial.is_baseline]
        winners = [trial for trial in others if _beats(trial, baseline, CHANCE / len(others))]
        return max(winners, key=_mean, default=baseline)

    def table(self) -> pd.DataFrame:
        """Returns a row per trial: its number, its metric with interval, and its settings."""
        rows = [(number, *trial.score) for number, trial in enumerate(self, start=1)]
        figures = pd.DataFrame(rows, columns=["trial", "value", "low", "high"])
        figures = named_after(self[0].metric if self else "map", figures)
        settings = pd.DataFrame([trial.method.values() for trial in self])
        table = figures.merge(
            settings, left_index=True, right_index=True, suffixes=("", "_setting")
        )
        return table.assign(is_complete=[trial.is_complete for trial in self])


def sweep_values(method: Method, parameter: str) -> list[Value]:
    """Returns a few values spread over a parameter's slider, and its current value."""
    stops = method.param(parameter).stops()
    places = np.linspace(0, len(stops) - 1, SWEEP_POINTS).round().astype(int)
    return sorted({*(stops[place] for place in places), getattr(method, parameter)})
