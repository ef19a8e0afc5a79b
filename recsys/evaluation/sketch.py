"""A first list from a quick fit on the listeners most like one, to show while a slow fit runs."""

from dataclasses import dataclass, replace

import numpy as np

from recsys.data.arrays import row_of_entries
from recsys.data.dataset import Dataset
from recsys.evaluation.listener import Listener, Served
from recsys.methods.method import Method
from recsys.ranking.rules import Rules
from recsys.runtime.progress import Progress

PAIRS = 20_000
"""Of a sketch's data. With less than twice as many, the real fit is quick enough."""


@dataclass(frozen=True)
class Sketch:
    data: Dataset
    served: Served


def is_worth_it(method: Method, train: Dataset) -> bool:
    return method.can("for_sketch") and train.plays.nnz > 2 * PAIRS


def sketch(method: Method, listener: Listener, rules: Rules, n: int, progress: Progress) -> Sketch:
    train, own = listener.split.train, listener.history
    shared = train.plays.sign() @ own.plays.sign().toarray()[0]
    order = np.argsort(-shared / np.sqrt(train.history_lengths), kind="stable")
    is_near = np.zeros(len(order), dtype=bool)
    is_near[order[: np.searchsorted(np.cumsum(train.history_lengths[order]), PAIRS) + 1]] = True
    near = train.keep(is_near[row_of_entries(train.plays)])
    plays = dict(zip(train.songs[list(listener.plays)], listener.plays.values(), strict=True))
    again = Listener.of(replace(listener.split, train=near), listener.id, plays)
    again = replace(again, history=replace(again.history, is_radio=own.is_radio))
    model = method.for_sketch().fit(near, 0, progress).with_rules(rules)
    return Sketch(near, again.served_by(model, n, n))
