"""Fitting a method through the caches."""

import threading
import time
from dataclasses import dataclass, replace

import numpy as np

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.method import Method, State
from recsys.methods.model import Model
from recsys.methods.registry import BUILT_IN
from recsys.ranking.rules import NO_RULES, Rules
from recsys.ranking.tiles import TileIndex
from recsys.runtime.memory import Key
from recsys.runtime.progress import Progress, TakingDrafts, turn
from recsys.runtime.records import Record
from recsys.runtime.store import Store
from recsys.runtime.tasks import Task

_gates: dict[type[Method], threading.Semaphore] = {}


@dataclass(frozen=True, eq=False)
class Fit:
    """A model without its data, so that caching it does not keep the data alive."""

    state: State
    seconds: float
    index: TileIndex
    seed: int

    def model(self, method: Method, data: Dataset, rules: Rules = NO_RULES) -> Model:
        return Model(method, data, self.state, self.seconds, self.index, rules, self.seed)


def _key(method: Method, data: Dataset, seed: int) -> Key:
    return (data.fingerprint, seed, method.identity(fit_only=True))


def fitting(method: Method, data: Dataset, seed: int, store: Store) -> Task[Fit]:
    key = ("fit", *_key(method, data, seed))

    def keep_draft(state: State) -> None:
        draft = Fit(state, 0, TileIndex(is_fixed=True), seed)
        store.task("", ("draft", *key), lambda _: draft).run()

    def make(progress: Progress) -> Fit:
        def learn() -> Record:
            gate = _gates.setdefault(type(method), threading.Semaphore(method.fits_at_once))
            with turn(gate, progress):
                progress(0)
                model = method.fit(data, seed, TakingDrafts(progress, keep_draft))
            return {**model.state, "#seconds": model.fit_seconds}

        # A plug-in's code is not part of the cache's version, nor need its state be arrays.
        state = store.kept(key, learn) if type(method) in BUILT_IN else learn()
        seconds = state.pop("#seconds")
        fit = Fit(state, seconds, TileIndex(is_fixed=type(method) in BUILT_IN), seed)
        # One list builds the ranker's index, which then counts towards the cache's budget.
        fit.model(method, data).top(Histories.of(data, np.array([0])), 1)
        return fit

    return store.task(f"Fitting {method.label}", key, make)


def first_fit(method: Method, data: Dataset, seed: int, store: Store, progress: Progress) -> Fit:
    """Wait for the draft of a fit that some other job is making, or else for its end."""
    final = fitting(method, data, seed, store)
    draft = replace(final, key=(store.scope, "draft", *final.key[1:]))
    while not (fit := final.peek() or draft.peek()):
        progress(0)
        time.sleep(0.05)
    return fit


def fitting_for(method: Method, data: Dataset, few: Histories, store: Store) -> Task[Fit]:
    """Only as much as these histories need, for a method that has `learn_for`."""
    key = ("fit for", *_key(method, data, 0), few.plays.indices.tobytes())
    return store.task(
        f"Fitting {method.label}",
        key,
        lambda _: Fit(method.learn_for(data, few), 0, TileIndex(), 0),
    )
