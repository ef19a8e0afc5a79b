"""Decides who leads, how surely, and what to do. Every sentence on a winner is worded from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from recsys.evaluation.comparisons import Comparisons, Gap
from recsys.evaluation.contenders import Contender
from recsys.evaluation.result import Values

TOP_HITS = 10
"""The length of the lists whose hit rate is set beside the chosen metric."""
TOLERATED_LOSS = 0.05
"""A simpler method stands in only if the interval rules out losing more than this share."""
TOO_GOOD = 3
"""Lists made elsewhere are suspect if they score over this many times the best trusted method."""

type Action = Literal["ship", "keep", "withheld"]


@dataclass(frozen=True, eq=False)
class Window:
    """One stretch of a backtest, which was scored after fitting on all that came before it."""

    cut: int
    until: int
    day: str
    """The cut as a sentence names it."""
    values: Values
    """The metric for each scored listener. If nobody could be scored, the arrays are empty."""

    @property
    def is_empty(self) -> bool:
        return not any(map(len, self.values.values()))

    def leads(self, name: str) -> bool:
        """Tells whether a contender has a hit here, and no other scores higher."""
        return bool(0 < self.values[name].mean() >= max(own.mean() for own in self.values.values()))


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Says what to run, given each contender's results for the same listeners."""

    field: Mapping[str, Contender]
    """All that take part, by name."""
    values: Values
    top_hits: Values
    """Each listener's hit rate in the top 10."""
    metric: str
    k: int
    windows: Sequence[Window] = ()

    def label(self, name: str) -> str:
        return self.field[name].label

    def mean(self, name: str) -> float:
        return float(self.values[name].mean())

    @cached_property
    def ranking(self) -> list[str]:
        """The names by falling metric. In a tie the baseline comes first, and then the simpler."""

        def place(own: Contender) -> tuple[float, bool, int]:
            return -self.mean(own.name), not own.is_baseline, own.method.complexity

        return [own.name for own in sorted(self.field.values(), key=place)]

    @property
    def leader(self) -> str:
        return self.ranking[0]

    @property
    def baseline(self) -> str | None:
        """The name of what runs today, if that was given."""
        return next((name for name, own in self.field.items() if own.is_baseline), None)

    @property
    def yardstick(self) -> str:
        """What every gain is measured against: the baseline, or else the best simple method."""
        simple = (name for name in self.ranking if self.field[name].is_simple)
        return self.baseline or next(simple, self.ranking[-1])

    def _compare(self, values: Values) -> Comparisons[str]:
        centres = filter(None, [self.leader, self.baseline])
        return Comparisons(values, [(centre, name) for centre in centres for name in self.field])

    @cached_property
    def _comparisons(self) -> Comparisons[str]:
        return self._compare(self.values)

    @cached_property
    def _hit_comparisons(self) -> Comparisons[str]:
        return self._compare(self.top_hits)

    def gap(self, first: str, second: str) -> Gap:
        """Returns the first's metric minus the second's, with the corrected interval."""
        return self._comparisons.gap(first, second)

    def hit_gap(self, first: str, second: str) -> Gap:
        """Returns the same for the hit rate in the top 10."""
        return self._hit_comparisons.gap(first, second)

    @cached_property
    def level(self) -> list[str]:
        """The others that are not clearly behind the leader."""
        return [name for name in self.ranking[1:] if not self.gap(self.leader, name).is_gain]

    def windows_of(self, name: str) -> list[Window]:
        """Returns the backtest's windows in which a contender was scored."""
        return [own for own in self.windows if name in own.values and not own.is_empty]

    def defeats(self, name: str) -> list[tuple[Window, str]]:
        """Returns each window in which a contender is clearly beaten, and its best victor there."""
        windows = self.windows_of(name)
        values = {(own, other): own.values[other] for own in windows for other in own.values}
        tests = Comparisons(values, [(key, (key[0], name)) for key in values])
        found = []
        for window in windows:
            gaps = {other: tests.gap((window, other), (window, name)) for other in window.values}
            if victors := [other for other, gap in gaps.items() if gap.is_gain]:
                found.append((window, max(victors, key=lambda other: gaps[other].mean)))
        return found

    @cached_property
    def best_trusted(self) -> str | None:
        return next((name for name in self.ranking if self.field[name].is_trusted), None)

    @cached_property
    def suspects(self) -> list[str]:
        """The lists made elsewhere that score so well that they have probably seen the answers."""
        bar = TOO_GOOD * self.mean(self.best_trusted) if self.best_trusted else np.inf
        return [name for name in self.ranking if self.mean(name) > bar]

    @cached_property
    def is_clear(self) -> bool:
        """Whether the leader is clearly ahead of all others, and clearly beaten at no cut."""
        doubts = self.level or self.suspects or self.defeats(self.leader)
        return bool(self.mean(self.leader)) and not doubts

    @cached_property
    def candidates(self) -> list[str]:
        """Those that may be shipped, from the best. With a baseline, they clearly beat it."""
        if self.baseline is None:
            return [name for name in self.ranking if self.mean(name)]
        return [name for name in self.ranking if self.gap(name, self.baseline).is_gain]

    @cached_property
    def method(self) -> str | None:
        """The name of what to run, or None if advice is withheld."""
        if self.suspects:
            return None
        if not self.candidates:
            return self.baseline
        best, *others = self.candidates
        able = [best, *(name for name in others if self._can_stand_in(name, best))]
        return min(able, key=lambda name: self.field[name].method.complexity)

    def is_simpler(self, first: str, second: str) -> bool:
        """Tells whether the first is known to be simpler. Of lists made elsewhere, nothing is."""
        one, other = self.field[first], self.field[second]
        are_known = not (one.is_outside or other.is_outside)
        return are_known and one.method.complexity < other.method.complexity

    def _can_stand_in(self, name: str, best: str) -> bool:
        share = self.gap(name, best).share
        loses_little = share is not None and share.low >= -TOLERATED_LOSS
        return self.is_simpler(name, best) and loses_little and not self.defeats(name)

    @property
    def action(self) -> Action:
        if self.method is None:
            return "withheld"
        return "keep" if self.method == self.baseline else "ship"

    @property
    def subject(self) -> str:
        """The method that details are about: the advised one, or else the best trusted one."""
        return self.method or self.best_trusted or self.leader

    @property
    def rival(self) -> str:
        """The one to set beside the subject: the yardstick or, if that is itself, the next best."""
        others = [name for name in (self.yardstick, *self.ranking) if name != self.subject]
        return others[0] if others else self.subject

    def shortlist(self, chosen: Sequence[Contender]) -> set[str]:
        """Names those to show in detail: the chosen ones, and any others that the advice is on."""
        return {*(own.name for own in chosen), self.leader, self.subject, self.rival}
