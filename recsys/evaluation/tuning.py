"""Searching a method's declared ranges for its best settings, with Optuna."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from recsys.errors import SonglabError, expect
from recsys.evaluation.result import Estimate, estimate, paired
from recsys.methods.method import Method
from recsys.params import Value
from recsys.runtime.progress import Progress, silent
from recsys.words import count

Validate = Callable[[Method, Progress], np.ndarray]
"""Gives each validation user's AP under some settings."""
ANCHORS = 2
"""The first trials: the starting point, and the recommended settings."""
MOST_REPEATS = 100
"""Suggestions in a row that were tried before. A small space is soon exhausted."""
SWEEP_POINTS = 7


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """Some settings, and each validation user's AP under them."""

    method: Method
    ap: np.ndarray

    def __repr__(self) -> str:
        return f"<Trial: {self.method!r}, {self.map!r}>"

    @property
    def map(self) -> Estimate:
        return estimate(self.ap)


class _TimeIsUp(BaseException):
    pass


def search(
    start: Method,
    validate: Validate,
    seconds: float,
    seed: int = 0,
    progress: Progress = silent,
    has_times: bool = False,
) -> Iterator[Trial]:
    """Trials until the time is up: the starting point, the recommended settings, then Optuna's.

    The first always finishes. A later one is abandoned at the deadline.
    """
    expect(seconds, Real, "seconds", "a number")
    if not seconds > 0:
        raise SonglabError(f"Tuning needs a time above 0 seconds, not {seconds}.")
    import optuna

    began = time.monotonic()

    def watch(_: float, strict: bool = True) -> None:
        used = (time.monotonic() - began) / seconds
        progress(min(used, 1))
        if strict and used > 1:
            raise _TimeIsUp

    params = start.useful_params(has_times)
    space = {name: param.stops() for name, param in params.items() if param.tune}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    # Numbers are searched as places on their slider, which makes the results round.
    ranges: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.CategoricalDistribution(stops)
        if isinstance(stops[0], str)
        else optuna.distributions.IntDistribution(0, len(stops) - 1)
        for name, stops in space.items()
    }
    anchors = [start, start.with_values({name: start.params()[name].default for name in space})]
    for anchor in anchors:
        study.enqueue_trial({n: _place(stops, getattr(anchor, n)) for n, stops in space.items()})
    tried: dict[object, float] = {}
    repeats = 0
    while repeats < MOST_REPEATS:
        asked = study.ask(ranges)
        values = {n: v if isinstance(v, str) else space[n][v] for n, v in asked.params.items()}
        method = anchors[asked.number] if asked.number < ANCHORS else start.with_values(values)
        repeats = repeats + 1 if method.identity() in tried else 0
        try:
            watch(0, strict=bool(tried))
            if not repeats:
                trial = Trial(method, validate(method, lambda done: watch(done, bool(tried))))
                tried[method.identity()] = trial.map.mean
                yield trial
        except _TimeIsUp:
            return
        except SonglabError:
            if not tried:
                raise
            tried[method.identity()] = 0  # Too large for this machine.
        study.tell(asked, tried[method.identity()])


def _place(stops: Sequence[Value], value: Value) -> Value:
    return value if isinstance(value, str) else int(np.abs(np.array(stops) - value).argmin())


class Trials(list[Trial]):
    """A search's trials, in order. The first is the starting point.

    >>> trials = recsys.tune_trials(split.train, recsys.Popularity())
    >>> sorted(trials.table()["by"])
    ['listeners', 'plays']
    """

    def __repr__(self) -> str:
        best = f"; the best is {self.best.method!r}" if self else ""
        return f"<{count(len(self), 'trial')}{best}>"

    @property
    def best(self) -> Trial:
        """The top trial if it is clearly better than the first two, or else the better of those.

        The best of many trials is partly luck, and a lead within the noise rarely holds.
        """
        top = max(self, key=lambda trial: trial.ap.mean())
        anchor = max(self[:ANCHORS], key=lambda trial: trial.ap.mean())
        return top if paired(top.ap, anchor.ap).is_clear else anchor

    def table(self) -> pd.DataFrame:
        """A row per trial: its number, its validation MAP with the interval, and its settings."""
        rows = [(number, *trial.map) for number, trial in enumerate(self, start=1)]
        figures = pd.DataFrame(rows, columns=["trial", "map", "map_low", "map_high"])
        settings = pd.DataFrame([trial.method.values() for trial in self])
        return figures.merge(settings, left_index=True, right_index=True, suffixes=("", "_setting"))


def sweep_values(method: Method, parameter: str) -> list[Value]:
    """Some stops across a slider's range, and the value that it has."""
    stops = method.param(parameter).stops()
    places = np.linspace(0, len(stops) - 1, SWEEP_POINTS).round().astype(int)
    return sorted({*(stops[place] for place in places), getattr(method, parameter)})
