"""From a comparison to what to ship, no more surely than the intervals and the backtest allow."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recsys.evaluation import segments
from recsys.evaluation.comparison import Comparison, contender
from recsys.evaluation.result import paired
from recsys.methods.favourites import Favourites
from recsys.methods.popularity import Popularity
from recsys.methods.trending import Trending

SIMPLE = (Popularity, Trending, Favourites)
"""The methods that know nothing of taste."""
SMALLEST_GROUP = 20
"""Listeners. Of fewer, the lack of a clear gain says nothing."""


@dataclass(frozen=True)
class Decision:
    comparison: Comparison
    """With the simple methods that apply, whether they were asked for or not."""
    choice: str
    best: str
    """By MAP."""
    level: list[str]
    """The others that are not clearly behind the best."""
    unsteady: list[str]
    """Those that are, but that beat it at a cut of the backtest."""
    cuts: int
    baseline: str | None
    """The best of the simple methods."""

    @property
    def is_clear(self) -> bool:
        return not (self.level or self.unsteady)

    def weak_groups(self) -> dict[str, tuple[int, bool]]:
        """Groups with no clear gain over the baseline: their size, and if it is a clear loss."""
        if self.baseline in (None, self.choice):
            return {}
        comparison, found = self.comparison, {}
        own, theirs = comparison.ap(self.choice), comparison.ap(str(self.baseline))
        groups = {
            name.lower(): inside for name, inside in segments.loyalty_bands(comparison).items()
        }
        if comparison.split.train.events is None:  # Those would be bands of length too.
            groups = {}
        for label, inside in segments.history_bands(comparison).items():
            if not any(np.array_equal(inside, other) for other in groups.values()):
                groups[f"listeners with a history of {label}"] = inside
        for label, inside in groups.items():
            if (
                inside.sum() >= SMALLEST_GROUP
                and (gap := paired(own[inside], theirs[inside])).estimate.low <= 0
            ):
                found[label] = (int(inside.sum()), gap.is_clear)
        return found


def decide(comparison: Comparison, windows: pd.DataFrame | None = None) -> Decision:
    """The best method if it is clearly so, and else the simplest of those that may be."""
    comparison = _with_yardsticks(comparison)
    best, *others = comparison.ranking()
    level = [name for name in others if not comparison.difference(best, name).is_clear]
    unsteady, cuts = [], 0
    if windows is not None and best in set(windows["method"]):
        maps = windows.pivot(index="cut", columns="method", values="map")
        ahead = maps.columns[maps.gt(maps[best], axis=0).any()]
        unsteady, cuts = [name for name in others if name in ahead and name not in level], len(maps)
    hopeful = [name for name in (best, *others) if name in (best, *level, *unsteady)]
    choice = min(hopeful, key=lambda name: comparison.contender(name).method.intricacy)
    simple = (n for n in (best, *others) if type(comparison.contender(n).method) in SIMPLE)
    return Decision(comparison, choice, best, level, unsteady, cuts, next(simple, None))


def _with_yardsticks(comparison: Comparison) -> Comparison:
    contenders, results = list(comparison.contenders), dict(comparison.results)
    for yardstick, result in comparison.yardsticks().items():
        if all(own.method != yardstick.method for own in contenders):
            contenders.append(contender(yardstick.method, contenders))
            results[contenders[-1].name] = result
    return replace(comparison, contenders=contenders, results=results)
