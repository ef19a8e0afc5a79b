"""Gives each method's result in each group of a criterion, with intervals over listeners."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from recsys.evaluation.comparisons import Gap, gap_between
from recsys.evaluation.result import Results, Values, estimate
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion, Segment


def linearised(totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Returns a value per listener, whose mean is the sum of `totals` over the sum of `sizes`.

    Their standard error is that of this ratio, to the first order. So an ordinary interval of
    them allows for one listener's songs being found, or missed, together.
    """
    ratio = totals.sum() / sizes.sum()
    return ratio + (totals - ratio * sizes) / sizes.mean()


@dataclass(frozen=True, eq=False, repr=False)
class Breakdown:
    """Several methods' results, by the groups of one criterion."""

    criterion: Criterion
    scoring: Scoring
    results: Results
    all_segments: list[Segment]
    values: Values
    """By method, each listener's or step's metric, or whether each wanted song is in the top k."""

    @classmethod
    def of(
        cls, criterion: Criterion, scoring: Scoring, results: Results, segments: list[Segment]
    ) -> Self:
        if criterion.counts_found:
            values = {name: (r.ranks > 0) & (r.ranks <= scoring.k) for name, r in results.items()}
        elif criterion.of_songs:  # Each step wants one song, and is scored as a listener would be.
            each = np.arange(len(scoring.asked))
            values = {n: scoring.values(replace(r, listeners=each)) for n, r in results.items()}
        else:
            values = {name: scoring.values(result) for name, result in results.items()}
        return cls(criterion, scoring, results, segments, values)

    @cached_property
    def segments(self) -> list[Segment]:
        """The groups that have members."""
        return [segment for segment in self.all_segments if segment.inside.any()]

    @cached_property
    def _owners(self) -> np.ndarray:
        return self.criterion.owners(self.scoring)

    def _totals(self, segment: Segment, values: np.ndarray | None = None) -> np.ndarray:
        """Adds up the values of each listener's members of a group, or else counts those."""
        weights = None if values is None else values[segment.inside]
        return np.bincount(self._owners[segment.inside], weights, len(self.scoring.users))

    def listeners(self, segment: Segment) -> np.ndarray:
        """Flags the scored listeners who are in a group, or who want one of its songs."""
        return self._totals(segment) > 0

    def _parts(self, segment: Segment, name: str) -> np.ndarray:
        sizes, totals = self._totals(segment), self._totals(segment, self.values[name])
        if not self.criterion.counts_found:
            return totals[sizes > 0] / sizes[sizes > 0]
        return linearised(totals[sizes > 0], sizes[sizes > 0])

    def gap(self, segment: Segment, first: str, second: str) -> Gap:
        """Returns one method's result in a group minus another's, paired by listener."""
        return gap_between(self._parts(segment, first), self._parts(segment, second))

    def heights(self, segment: Segment) -> dict[str, np.ndarray]:
        """Returns by method how high each listener's songs of a group stand: the sum of 1/rank."""
        return {
            name: self._totals(segment, (self.values[name] > 0) / np.maximum(result.ranks, 1))
            for name, result in self.results.items()
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """This has a row per group and method, with the `value` and its 95% interval.

        `size` counts the group's members, and `listeners` their listeners.
        """
        rows = [
            self._row(segment, name)
            for segment in self.all_segments
            if segment.inside.any() or np.any(segment.in_training)
            for name in self.results
        ]
        return pd.DataFrame(rows)

    def _row(self, segment: Segment, name: str) -> dict[str, object]:
        size = int(segment.inside.sum())
        value, low, high = estimate(self._parts(segment, name)) if size else [np.nan] * 3
        row = {"method": name, "segment": segment.label, "size": size}
        row |= {"value": value, "low": low, "high": high}
        row["listeners"] = int(self.listeners(segment).sum())
        if (songs := segment.in_training) is not None:
            tops, plays = self.results[name].tops, self.scoring.split.train.song_plays
            listed = tops[tops >= 0]
            trained = listed[listed < len(songs)]  # Lists made elsewhere may name further songs.
            row["list_share"] = songs[trained].sum() / max(len(listed), 1)
            row["listening_share"] = plays[songs].sum() / plays.sum()
        return row
