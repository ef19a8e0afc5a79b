"""The contract: what a method declares and writes."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.errors import SonglabError, expect, expect_among, whole_number
from recsys.methods.model import Model
from recsys.params import Configurable, Value
from recsys.ranking import Scores, SparseProduct
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import free_memory

State = dict[str, Any]
"""What a method has learned. Arrays and CSR matrices can be cached on disk.

Text under the key "caveat" is shown beside the method's results.
"""
Terms = list[tuple[str, float]]
"""The parts of a score: what each is, and its size."""

PRESETS = {
    "recommended": "Recommended",
    "textbook": "Textbook",
    "textbook-dot": "Textbook, dot product",
}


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


class Method(Configurable):
    """A recommender's settings. Subclasses declare parameters and write `learn` and `score`.

    One that also writes `similar_songs`, `similar_listeners`, `taste_groups` with `taste_mix`, or
    `convergence` gets the view that this fills.

    >>> class Loyal(recsys.Method):
    ...     name = "loyal"
    ...
    ...     def learn(self, data, seed, progress):
    ...         return {"replays": data.song_plays / data.listeners}
    ...
    ...     def score(self, model, histories):
    ...         return np.tile(model.state["replays"], (len(histories.users), 1))
    >>> len(Loyal().fit(data).recommend("demo-007", n=3))
    3
    """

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

    def score(self, model: Model, histories: Histories) -> Scores:
        """Score every song for a block of histories. It is called from several threads at once."""
        raise SonglabError(f"The method {self.name} must define score.")

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        """The terms behind one song's score for one history."""
        return [("The method's score", model.pair_score(history, song))]

    def similar_songs(self, model: Model, song: int) -> Scores:
        """One row of scores: how like the given song each song is."""
        raise self._lacks("similar songs")

    def all_similar_songs(self, model: Model) -> Scores:
        """Songs by songs. With it, a table of all songs need not ask about each by itself."""
        raise self._lacks("similar songs")

    def vectors(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """A row per user and a row per song, whose dot products are the scores."""
        raise self._lacks("vectors")

    def for_similar_songs(self) -> Self:
        """The settings under which the app looks for similar songs."""
        return self

    def for_sketch(self) -> Self:
        """Returns quicker settings, with which auto-tune screens its trials."""
        raise self._lacks("quicker settings")

    def similar_listeners(self, model: Model, histories: Histories) -> Scores:
        """Histories by training users: how alike they are."""
        raise self._lacks("similar listeners")

    def taste_groups(self, model: Model) -> np.ndarray:
        """Songs by groups: each song's weight in each."""
        raise self._lacks("taste groups")

    def taste_mix(self, model: Model, histories: Histories) -> np.ndarray:
        """Histories by groups: how many plays each group is expected to account for."""
        raise self._lacks("taste groups")

    def convergence(self, model: Model) -> Convergence:
        """How the fit improved from sweep to sweep."""
        raise self._lacks("record of its convergence")

    @classmethod
    def can(cls, ability: str) -> bool:
        """Whether this method writes one of the optional calls, such as "similar_songs"."""
        own = getattr(cls, ability)
        return callable(own) and own is not getattr(Method, ability)

    def _lacks(self, what: str) -> SonglabError:
        return SonglabError(f"The method {self.name} has no {what}.")

    def memory(self, data: Dataset) -> int:
        """Roughly how many bytes `learn` needs."""
        return 0

    def path(self, name: str) -> str:
        return f"{self.name}.{name}"

    def preset(self, preset: str) -> Self:
        """This method with a preset's values. `textbook-dot` builds on `textbook`.

        >>> recsys.Popularity().preset("textbook")
        Popularity(by='plays')
        """
        expect_among(preset, dict.fromkeys([*PRESETS, *self.presets]), "preset")
        values = {name: param.default for name, param in self.params().items()}
        if preset != "recommended":
            values |= {**self.presets.get("textbook", {}), **self.presets.get(preset, {})}
        return self.with_values(values)

    def identity(self, fit_only: bool = False) -> tuple[Hashable, ...]:
        """All that decides this method's results, or only its fit: its class and its attributes."""
        ignored = {
            name
            for name, param in self.params().items()
            if not self.applies(name) or (fit_only and not param.refit)
        }
        own = ((name, _as_key(value)) for name, value in vars(self).items() if name not in ignored)
        return (type(self), *own)

    def fit(self, data: Dataset, seed: int = 0, progress: Progress = silent) -> Model:
        """Learn from the data. The same seed gives the same model.

        >>> recsys.HPF(factors=5).fit(data, seed=1)  # doctest: +ELLIPSIS
        <Model: HPF(factors=5) on 300 users and ... songs>
        """
        expect(data, Dataset, "data", "a Dataset, from recsys.load or a split's train")
        seed = whole_number(seed, "seed", least=0)
        needed, free = self.memory(data), free_memory()
        if needed > free:
            sizes = [self.path(n) for n in ("neighbours", "factors", "songs") if n in self.params()]
            raise SonglabError(
                f"{self.label} needs about {needed / 1e9:.1f} GB here, and {free / 1e9:.1f} GB "
                f"is free. Lower {' or '.join([*sizes, 'the number of songs, with a filter'])}."
            )
        started = time.perf_counter()
        state = self.learn(data, seed, progress)
        if not isinstance(state, dict):
            raise SonglabError(f"The learn of {self.name} must return a dict.")
        return Model(self, data, state, time.perf_counter() - started, seed=seed)


class _SameObject:
    """Equal only to the very object that it wraps. It keeps that alive, so its id stays its own."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameObject) and other.value is self.value


def _as_key(value: object) -> Hashable:
    """Plain values count by what they are, and all others by which object they are."""
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if type(value) is tuple:
        return tuple(map(_as_key, value))
    return _SameObject(value)


def can_learn_for_few(method: Method) -> bool:
    """An inherited `learn_for` does not count, as a subclass may learn or score in its own way."""
    return "learn_for" in vars(type(method))


def expect_method(method: object, name: str = "method") -> None:
    expect(method, Method, name, "a method with its settings, such as recsys.HPF()")


def product_parts(scores: SparseProduct, song: int) -> tuple[np.ndarray, np.ndarray]:
    """One user's sparse product for one song: the rows of `right` that count, and their terms."""
    via = scores.left.indices
    values = scores.left.data * csr_matrix(scores.right[via][:, [song]]).toarray().ravel()
    order = np.argsort(-values, kind="stable")[: 1 if scores.combine == "max" else None]
    order = order[values[order] > 0]
    return via[order], values[order]


def product_terms(scores: SparseProduct, song: int, label: Callable[[int], str]) -> Terms:
    """The terms of one user's sparse product for one song. With "max", only the one that counts."""
    parts = zip(*product_parts(scores, song), strict=True)
    return [(label(int(via)), float(value)) for via, value in parts]
