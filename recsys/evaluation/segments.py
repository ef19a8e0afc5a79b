"""Defines a `Criterion`, which divides the scored listeners or their held-out songs into groups."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from recsys.evaluation.scoring import Scoring
from recsys.words import count

QUARTERS = (0.25, 0.5, 0.75, 1)


@dataclass(frozen=True, eq=False)
class Segment:
    """One group of listeners, or of held-out songs."""

    label: str
    """Names it among the groups of its criterion, such as "1 to 4 songs"."""
    name: str
    """Names it among all groups, such as "History of 1 to 4 songs"."""
    who: str
    """Names its listeners within a sentence. Those of a group of songs have such a song."""
    inside: np.ndarray
    """Flags its members among the scored listeners, or among their wanted songs."""
    in_training: np.ndarray | None = None
    """Flags its training songs, if its share of the lists is to be measured."""


class Criterion(ABC):
    """Something by which results can be broken down."""

    name: str
    """What a Study's `by` calls it."""
    title: str
    """The words that follow "By" in a heading."""
    about: str
    """Explains its groups to a reader."""
    of_songs: bool

    @property
    def counts_found(self) -> bool:
        """Whether a group's figure is the share of its songs found, and not the chosen metric."""
        return self.of_songs

    @abstractmethod
    def segments(self, scoring: Scoring) -> list[Segment]:
        """Returns groups that hold each scored listener, or each wanted song, exactly once."""

    def owners(self, scoring: Scoring) -> np.ndarray:
        """Returns the listener of each thing that it divides, as a place among the scored ones."""
        if not self.of_songs:
            return np.arange(len(scoring.users))
        questions = scoring.split.questions
        places = np.searchsorted(scoring.users, questions.listeners[scoring.asked])
        return np.repeat(places, np.diff(questions.wanted.indptr)[scoring.asked])


def wanted_songs(scoring: Scoring) -> np.ndarray:
    """Returns the wanted songs of all scored questions, as indices into the test songs."""
    return scoring.split.questions.wanted[scoring.asked].indices


def quarters(values: np.ndarray) -> list[tuple[float, float]]:
    """Returns the least and greatest value of up to four ranges, which are about equally full."""
    if not len(values):
        return []
    tops = np.unique(np.quantile(values, QUARTERS, method="lower"))
    return [(values[values > below].min(), top) for below, top in pairwise([-np.inf, *tops])]


def bands(values: np.ndarray, noun: str) -> dict[str, tuple[float, float]]:
    """Returns the `quarters` of some counts by their labels, with a range of its own for zeros."""
    ranges = [(0.0, 0.0)] if (values == 0).any() else []
    found = {}
    for low, top in [*ranges, *quarters(values[values > 0])]:
        most = count(int(top), noun)
        found[most if low == top else f"{low:,} to {most}"] = (low, top)
    return found


def within(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return (values >= bounds[0]) & (values <= bounds[1])
