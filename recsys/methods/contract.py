"""The contract says what a method declares and which calls it writes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.errors import SonglabError
from recsys.params import Configurable, Value
from recsys.ranking import Scores
from recsys.runtime.progress import Progress

State = dict[str, Any]
"""What a method has learned. Arrays and CSR matrices can be cached on disk.

Text under the key "caveat" is shown beside the method's results.
"""
Terms = list[tuple[str, float]]
"""The parts of a score: what each is, and its size."""


class Convergence(NamedTuple):
    """How an iterative fit went, as a method's `convergence` reports it.

    >>> recsys.Convergence([1, 2], [-9.0, -7.5], measure="Likelihood", converged=False).measure
    'Likelihood'
    """

    sweeps: Any
    """The numbers of the sweeps after which the fit was measured."""
    values: Any
    measure: str
    """What the values are."""
    converged: bool
    about: str = ""


class _ScoresPairs(Protocol):
    def pair_score(self, history: Histories, song: int) -> float: ...


ModelT = TypeVar("ModelT", bound=_ScoresPairs)
"""This stands for `Model`, which holds a method and so cannot be imported here."""


class BaseMethod(Generic[ModelT], Configurable):
    """This is the part of a method that a fitted model calls. Methods extend `Method`."""

    name: ClassVar[str] = "method"
    label: ClassVar[str] = ""
    colour: ClassVar[str] = ""
    idea: ClassVar[str] = ""
    """How it works, in plain words."""
    gist: ClassVar[str] = ""
    """What it recommends in a few words, for a method that a verdict names as a bar to clear."""
    formula: ClassVar[str] = ""
    """LaTeX, with \\qquad between separate lines."""
    symbols: ClassVar[str] = ""
    """What the formula's letters stand for."""
    reason: ClassVar[str] = "The parts of its score"
    """What the terms of an explanation are."""
    likeness: ClassVar[str] = ""
    """What makes two songs similar, for a method that has `similar_songs`."""
    presets: ClassVar[Mapping[str, Mapping[str, Value]]] = {}
    needs: ClassVar[str] = ""
    """The app offers a method that needs "times" or "repeats" only where there are some."""
    intricacy: ClassVar[int] = 7
    """How much there is to run, tune and explain, from 0. Among equals, the least is chosen."""
    block_users: ClassVar[int] = 0
    """Users per call of `score`. With 0, few enough that a dense array of scores is small."""
    fits_at_once: ClassVar[int] = 3
    """How many fits of this method may run side by side. Further ones wait their turn."""

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        """All that `score` needs. Call `progress` with 0 to 1 now and then."""
        raise SonglabError(f"The method {self.name} must define learn.")

    def learn_for(self, data: Dataset, histories: Histories) -> State:
        """Quicker than `learn`: only as much as gives these histories exactly the same scores."""
        raise self._lacks("fit for a few listeners")

    def score(self, model: ModelT, histories: Histories) -> Scores:
        """Score every song for a block of histories. It is called from several threads at once."""
        raise SonglabError(f"The method {self.name} must define score.")

    def explain(self, model: ModelT, history: Histories, song: int) -> Terms:
        """The terms behind one song's score for one history."""
        return [("The method's score", model.pair_score(history, song))]

    def similar_songs(self, model: ModelT, song: int) -> Scores:
        """One row of scores: how like the given song each song is."""
        raise self._lacks("similar songs")

    def all_similar_songs(self, model: ModelT) -> Scores:
        """Songs by songs. With it, a table of all songs need not ask about each by itself."""
        raise self._lacks("similar songs")

    def vectors(self, model: ModelT) -> tuple[np.ndarray, np.ndarray]:
        """A row per user and a row per song, whose dot products are the scores."""
        raise self._lacks("vectors")

    def for_similar_songs(self) -> Self:
        """The settings under which the app looks for similar songs."""
        return self

    def for_sketch(self) -> Self:
        """Returns quicker settings, with which auto-tune screens its trials."""
        raise self._lacks("quicker settings")

    def similar_listeners(self, model: ModelT, histories: Histories) -> Scores:
        """Histories by training users: how alike they are."""
        raise self._lacks("similar listeners")

    def taste_groups(self, model: ModelT) -> np.ndarray:
        """Songs by groups: each song's weight in each."""
        raise self._lacks("taste groups")

    def taste_mix(self, model: ModelT, histories: Histories) -> np.ndarray:
        """Histories by groups: how many plays each group is expected to account for."""
        raise self._lacks("taste groups")

    def convergence(self, model: ModelT) -> Convergence:
        """How the fit improved from sweep to sweep."""
        raise self._lacks("record of its convergence")

    @classmethod
    def can(cls, ability: str) -> bool:
        """Whether this method writes one of the optional calls, such as "similar_songs"."""
        own = getattr(cls, ability)
        return callable(own) and own is not getattr(BaseMethod, ability)

    def _lacks(self, what: str) -> SonglabError:
        return SonglabError(f"The method {self.name} has no {what}.")

    def memory(self, data: Dataset) -> int:
        """Roughly how many bytes `learn` needs."""
        return 0

    def path(self, name: str) -> str:
        return f"{self.name}.{name}"
