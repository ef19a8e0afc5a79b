"""From an evaluation to what to ship, no more surely than the intervals and the backtest allow."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recsys.engine.evaluation import Evaluation
from recsys.evaluation import segments
from recsys.evaluation.contenders import contender
from recsys.evaluation.result import paired
from recsys.methods.favourites import Favourites
from recsys.methods.popularity import Popularity
from recsys.methods.trending import Trending

SIMPLE = (Popularity, Trending, Favourites)
"""The methods that know nothing of taste."""
SMALLEST_GROUP = 20
"""In a group of fewer listeners, the lack of a clear gain says nothing."""


@dataclass(frozen=True)
class Decision:
    evaluation: Evaluation
    """The evaluation with the simple methods that apply, whether they were asked for or not."""
    choice: str
    best: str
    """The method with the highest MAP."""
    level: list[str]
    """The others that are not clearly behind the best."""
    unsteady: list[str]
    """The methods that are clearly behind the best, but beat it at a cut of the backtest."""
    cuts: int
    baseline: str | None
    """The best of the simple methods."""

    @property
    def is_clear(self) -> bool:
        return not (self.level or self.unsteady)

    def weak_groups(self) -> dict[str, tuple[int, bool]]:
        """Finds the groups with no clear gain, with their size and whether it is a clear loss."""
        if self.baseline in (None, self.choice):
            return {}
        evaluation, found = self.evaluation, {}
        own, theirs = evaluation.ap(self.choice), evaluation.ap(str(self.baseline))
        groups = {
            name.lower(): inside
            for name, inside in segments.loyalty_bands(evaluation.scoring).items()
        }
        if evaluation.split.train.events is None:  # Those would be bands of length too.
            groups = {}
        for label, inside in segments.history_bands(evaluation.scoring).items():
            if not any(np.array_equal(inside, other) for other in groups.values()):
                groups[f"listeners with a history of {label}"] = inside
        for label, inside in groups.items():
            if (
                inside.sum() >= SMALLEST_GROUP
                and (gap := paired(own[inside], theirs[inside])).estimate.low <= 0
            ):
                found[label] = (int(inside.sum()), gap.is_clear)
        return found


def decide(evaluation: Evaluation, windows: pd.DataFrame | None = None) -> Decision:
    """Chooses the best method if it is clearly so, and else the simplest of those that may be."""
    evaluation = _with_yardsticks(evaluation)
    best, *others = evaluation.ranking()
    level = [name for name in others if not evaluation.difference(best, name).is_clear]
    unsteady, cuts = [], 0
    if windows is not None and best in set(windows["method"]):
        maps = windows.pivot(index="cut", columns="method", values="map")
        ahead = maps.columns[maps.gt(maps[best], axis=0).any()]
        unsteady, cuts = [name for name in others if name in ahead and name not in level], len(maps)
    hopeful = [name for name in (best, *others) if name in (best, *level, *unsteady)]
    choice = min(hopeful, key=lambda name: evaluation.contender(name).method.complexity)
    simple = (n for n in (best, *others) if type(evaluation.contender(n).method) in SIMPLE)
    return Decision(evaluation, choice, best, level, unsteady, cuts, next(simple, None))


def _with_yardsticks(evaluation: Evaluation) -> Evaluation:
    contenders, results = list(evaluation.contenders), dict(evaluation.results)
    for yardstick, result in evaluation.yardsticks().items():
        if all(own.method != yardstick.method for own in contenders):
            contenders.append(contender(yardstick.method, contenders))
            results[contenders[-1].name] = result
    return replace(evaluation, contenders=contenders, results=results)
