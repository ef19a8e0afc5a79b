"""Searching a method's declared ranges for its best settings, with Optuna."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recsys.errors import SonglabError
from recsys.evaluation.result import Estimate, estimate, paired
from recsys.methods.base import Method
from recsys.params import Value
from recsys.work import Progress, silent

Validate = Callable[[Method, Progress], np.ndarray]
"""Gives each validation user's AP under some settings."""


@dataclass(frozen=True, eq=False)
class Trial:
    method: Method
    ap: np.ndarray

    @property
    def map(self) -> Estimate:
        return estimate(self.ap)


class _TimeIsUp(BaseException):
    pass


def search(
    start: Method, validate: Validate, seconds: float, seed: int = 0, progress: Progress = silent
) -> Iterator[Trial]:
    """Trials until the time is up: the starting point, the recommended settings, then Optuna's.

    The first always finishes. A later one is abandoned at the deadline.
    """
    import optuna

    began = time.monotonic()

    def watch(_: float, strict: bool = True) -> None:
        used = (time.monotonic() - began) / seconds
        progress(min(used, 1))
        if strict and used > 1:
            raise _TimeIsUp

    space = {name: param.stops() for name, param in start.params().items() if param.tune}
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
    while repeats < 100:  # A small space is soon exhausted.
        asked = study.ask(ranges)
        values = {n: v if isinstance(v, str) else space[n][v] for n, v in asked.params.items()}
        method = anchors[asked.number] if asked.number < 2 else start.with_values(values)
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


def best(trials: Sequence[Trial]) -> Trial:
    """The top trial if it is clearly better than the first two, or else the better of those.

    The best of many trials is partly luck, and a lead within the noise rarely holds on new data.
    """
    top = max(trials, key=lambda trial: trial.ap.mean())
    anchor = max(trials[:2], key=lambda trial: trial.ap.mean())
    return top if paired(top.ap, anchor.ap).is_clear else anchor
