"""Fitting a method, as a cached task."""

import threading
from dataclasses import dataclass

import numpy as np

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import Method, State
from recsys.methods.model import Model
from recsys.methods.registry import BUILT_IN
from recsys.ranking.rules import NO_RULES, Rules
from recsys.ranking.tiles import TileIndex
from recsys.runtime.progress import turn
from recsys.runtime.records import Record
from recsys.runtime.tasks import Task, Work, task

_gates: dict[type[Method], threading.Semaphore] = {}
"""Limits, by kind of method, how many fits run side by side."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model without its data, so that caching it does not keep the data alive."""

    state: State
    seconds: float
    index: TileIndex
    seed: int

    def model(self, method: Method, data: Dataset, rules: Rules = NO_RULES) -> Model:
        if isinstance(method, GivenLists):
            data = method.data_for(data, self.state)
        return Model(method, data, self.state, self.seconds, self.index, rules, self.seed)


def fitting(method: Method, data: Dataset, seed: int) -> Task[Fit]:
    """Fits a method. Settings that differ only in how they score share one fit."""
    return _fitting(method.for_fitting(), data, seed)


@task("Fitting {method.label}")
def _fitting(work: Work, method: Method, data: Dataset, seed: int) -> Fit:
    def learn() -> Record:
        gate = _gates.setdefault(type(method), threading.Semaphore(method.fits_at_once))
        with turn(gate, work.progress):
            work.progress(0)
            model = method.fit(data, seed, work.progress)
        return {**model.state, "#seconds": model.fit_seconds}

    # A plug-in's code is not part of the cache's version, nor need its state be arrays.
    is_built_in = type(method) in BUILT_IN
    state = work.on_disk(learn) if is_built_in else learn()
    seconds = state.pop("#seconds")
    fit = Fit(state, seconds, TileIndex(is_fixed=is_built_in), seed)
    # One list builds the ranker's index, which then counts towards the cache's budget.
    model = fit.model(method, data)
    model.top(Histories.of(model.data, np.array([0])), 1)
    return fit


@task("Fitting {method.label}")
def fitting_for(work: Work, method: Method, data: Dataset, few: Histories) -> Fit:
    """Learns only as much as gives a few histories their exact scores, through `learn_for`."""
    return Fit(method.learn_for(data, few), 0, TileIndex(), 0)
