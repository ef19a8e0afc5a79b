"""The contract says what a method declares and which calls it writes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.data.uses import WITH_REPEATS
from recsys.dataset import Dataset
from recsys.errors import SonglabError
from recsys.params import Configurable, Value
from recsys.ranking import Scores
from recsys.runtime.progress import Progress

State = dict[str, Any]
"""The state is what a method has learned. Arrays and CSR matrices can be cached on disk.

Text under the key "caveat" is shown beside the method's results.
"""


class SongTerm(NamedTuple):
    """This part of a score is due to one played song, so a page can add it up by artist."""

    reason: str
    value: float
    song: int


Terms = Sequence[tuple[str, float] | SongTerm]
"""Terms are the parts of a score, each as a label and a value."""


type Vectors = np.ndarray | csr_matrix
"""Vectors have a row per user or song, and a column per factor."""


class Convergence(NamedTuple):
    """Describes how an iterative fit improved, as a method's `convergence` reports it.

    >>> recsys.Convergence([1, 2], [-9.0, -7.5], measure="Likelihood", converged=False).measure
    'Likelihood'
    """

    sweeps: Any
    """These are the numbers of the sweeps after which the fit was measured."""
    values: Any
    measure: str
    """This names the quantity in `values`."""
    converged: bool
    about: str = ""


class _ScoresPairs(Protocol):
    """This stands for `Model`, which holds a method and so cannot be imported here."""

    def pair_score(self, history: Histories, song: int) -> float: ...


def _has(data: Dataset, need: str) -> bool:
    """Tells whether the data meets one need. Pages ask often, so it looks for no other."""
    catalogue = data.catalogue
    match need:
        case "times":
            return data.has_times
        case "repeats":
            return data.target in WITH_REPEATS
        case "artists":
            return catalogue.is_grouped_by_artist
        case "content":
            is_described = data.features is not None or catalogue.is_grouped_by_artist
            return is_described or catalogue.knows("genres") or catalogue.knows("years")
    return True


class BaseMethod[ModelT: _ScoresPairs](Configurable):
    """This is the part of a method that a fitted model calls. Methods extend `Method`."""

    name: ClassVar[str] = "method"
    label: ClassVar[str] = ""
    colour: ClassVar[str] = ""
    idea: ClassVar[str] = ""
    """This says in plain words how the method works."""
    formula: ClassVar[str] = ""
    """The formula is LaTeX, with \\qquad between separate lines."""
    symbols: ClassVar[str] = ""
    """This says what the formula's letters stand for."""
    reason: ClassVar[str] = "The parts of its score"
    """This is the heading above the terms of an explanation."""
    likeness: ClassVar[str] = ""
    """This says what makes two songs similar, for a method that has `similar_songs`."""
    presets: ClassVar[Mapping[str, Mapping[str, Value]]] = {}
    needs: ClassVar[str] = ""
    """It is offered only where the data has this: "times", "repeats", "artists" or "content"."""
    complexity: ClassVar[int] = 7
    """This rates the effort to run, tune and explain it, from 0. Advice prefers a low one."""
    serves_newcomers: ClassVar[bool] = True
    """If False, a listener with no history gets trending fill in place of the method's scores."""
    scores_releases: ClassVar[bool] = False
    """Whether it can score songs that nobody has played. If not, it sits out for new releases."""
    block_users: ClassVar[int] = 0
    """`score` gets this many users per call. With 0, few enough for a dense array of scores."""
    fits_at_once: ClassVar[int] = 3
    """This many fits of the method may run side by side. Further ones wait their turn."""

    @classmethod
    def suits(cls, data: Dataset) -> bool:
        """Tells whether the data, with its target, has what the method needs."""
        return _has(data, cls.needs) and cls.serves(data.target)

    @classmethod
    def serves(cls, target: str) -> bool:
        """Tells whether the method can make lists for a target at all."""
        return cls.scores_releases or target != "releases"

    @property
    def uses_artists(self) -> bool:
        """Whether it learns from the artists' names where there are some, and not plays alone."""
        return self.needs == "artists"

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        """Returns all that `score` needs. It should call `progress` with 0 to 1 now and then."""
        raise SonglabError(f"The method {self.name} must define learn.")

    def learn_for(self, data: Dataset, histories: Histories) -> State:
        """Learns only as much as gives these histories exactly the scores that `learn` would."""
        raise self._lacks("fit for a few listeners")

    def with_songs(self, model: ModelT, data: Dataset) -> State:
        """Returns, without a refit, the state for data with further new releases at its end."""
        raise self._lacks("way to take songs that came out after its fit")

    def score(self, model: ModelT, histories: Histories) -> Scores:
        """Scores every song for a block of histories. Several threads call it at once."""
        raise SonglabError(f"The method {self.name} must define score.")

    def explain(self, model: ModelT, history: Histories, song: int) -> Terms:
        """The terms behind one song's score for one history."""
        return [("The method's score", model.pair_score(history, song))]

    def similar_songs(self, model: ModelT, song: int) -> Scores:
        """Returns one row of scores that say how similar each song is to the given one."""
        raise self._lacks("similar songs")

    def all_similar_songs(self, model: ModelT) -> Scores:
        """Returns all similarities, songs by songs, which is quicker than asking song by song."""
        raise self._lacks("similar songs")

    def vectors(self, model: ModelT) -> tuple[Vectors, Vectors]:
        """Returns a vector per user and a vector per song, whose dot products are the scores."""
        raise self._lacks("vectors")

    def for_similar_songs(self) -> Self:
        """Returns the settings under which the app looks for similar songs."""
        return self

    def for_sketch(self) -> Self:
        """Returns quicker settings, with which auto-tune screens its trials."""
        raise self._lacks("quicker settings")

    def audience_screen(self, model: ModelT) -> ModelT:
        """Returns a quicker model, which picks the listeners to score for a song's audience."""
        raise self._lacks("quicker model")

    def similar_listeners(self, model: ModelT, histories: Histories) -> Scores:
        """Returns how similar each history is to each training user."""
        raise self._lacks("similar listeners")

    def taste_groups(self, model: ModelT) -> np.ndarray:
        """Returns each song's weight in each taste group, as songs by groups."""
        raise self._lacks("taste groups")

    def taste_mix(self, model: ModelT, histories: Histories) -> np.ndarray:
        """Returns the plays that each history is expected to have in each taste group."""
        raise self._lacks("taste groups")

    def convergence(self, model: ModelT) -> Convergence:
        """Returns how the fit improved from sweep to sweep."""
        raise self._lacks("record of its convergence")

    @classmethod
    def can(cls, ability: str) -> bool:
        """Returns whether the method writes an optional call, such as "similar_songs"."""
        own = getattr(cls, ability)
        return callable(own) and own is not getattr(BaseMethod, ability)

    def _lacks(self, what: str) -> SonglabError:
        return SonglabError(f"The method {self.name} has no {what}.")

    def memory(self, data: Dataset) -> int:
        """Returns roughly how many bytes `learn` needs."""
        return 0

    def path(self, name: str) -> str:
        return f"{self.name}.{name}"
