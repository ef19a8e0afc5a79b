"""Defines `Method`, which adds presets and fitting to the contract, and helpers for methods."""

import time
from collections.abc import Callable, Hashable
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from recsys.dataset import Dataset
from recsys.errors import SonglabError, expect, expect_among, whole_number, wrong_kind
from recsys.methods.contract import BaseMethod, SongTerm, Terms
from recsys.methods.contract import Convergence as Convergence
from recsys.methods.contract import State as State
from recsys.methods.model import Model
from recsys.ranking import SparseProduct
from recsys.runtime.keys import key_of
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import free_memory

PRESETS = {
    "recommended": "Recommended",
    "textbook": "Textbook",
    "textbook-dot": "Textbook, dot product",
}


class Method(BaseMethod[Model]):
    """Holds a recommender's settings. Subclasses declare parameters and write `learn` and `score`.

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

    def preset(self, preset: str) -> Self:
        """Returns this method with a preset's values. `textbook-dot` builds on `textbook`.

        >>> recsys.Popularity().preset("textbook")
        Popularity(by='plays')
        """
        expect_among(preset, dict.fromkeys([*PRESETS, *self.presets]), "preset")
        values = {name: param.default for name, param in self.params().items()}
        if preset != "recommended":
            values |= {**self.presets.get("textbook", {}), **self.presets.get(preset, {})}
        return self.with_values(values)

    @property
    def cache_key(self) -> Hashable:
        """The method counts by its class and all its attributes, but for those without effect."""
        idle = [name for name in self.params() if not self.applies(name)]
        return key_of((type(self), {n: own for n, own in vars(self).items() if n not in idle}))

    def for_fitting(self) -> Self:
        """Returns this method with the defaults of those parameters that only `score` reads."""
        params = self.params()
        switches = {own.only_if[0] for own in params.values() if own.refit and own.only_if}
        usual = {n: own.default for n, own in params.items() if not (own.refit or n in switches)}
        return self.with_values(usual) if usual else self

    def fit(self, data: Dataset, seed: int = 0, progress: Progress = silent) -> Model:
        """Learns from the data. The same seed gives the same model.

        >>> recsys.HPF(factors=5).fit(data, seed=1)  # doctest: +ELLIPSIS
        <Model: HPF(factors=5) on 300 users and ... songs>
        """
        expect(data, Dataset, "data", "a Dataset, from recsys.load or a split's train")
        seed = whole_number(seed, "seed", least=0)
        if not self.serves(data.target):
            raise SonglabError(
                f"{self.label or self.name} cannot score songs that nobody has played, so it "
                "makes no lists of new releases."
            )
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


def can_learn_for_few(method: Method) -> bool:
    """Returns whether the class itself writes `learn_for`. An inherited one may not suit it."""
    return "learn_for" in vars(type(method))


def expect_method(method: object, name: str = "method") -> Method:
    if not isinstance(method, Method):
        raise wrong_kind(method, name, "a method with its settings, such as recsys.HPF()")
    return method


def product_parts(scores: SparseProduct, song: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows of `right` behind one user's score for a song, and what each adds."""
    via = scores.left.indices
    values = scores.left.data * csr_matrix(scores.right[via][:, [song]]).toarray().ravel()
    order = np.argsort(-values, kind="stable")[: 1 if scores.combine == "max" else None]
    order = order[values[order] > 0]
    return via[order], values[order]


def product_terms(scores: SparseProduct, song: int, label: Callable[[int], str]) -> Terms:
    """Returns the labelled terms of one user's score for a song; with "max", only the largest."""
    parts = zip(*product_parts(scores, song), strict=True)
    return [(label(int(via)), float(value)) for via, value in parts]


def song_terms(data: Dataset, songs: np.ndarray, values: np.ndarray) -> Terms:
    """Returns a term for each played song, under its name."""
    return [
        SongTerm(data.catalogue.label(song), value, song)
        for song, value in zip(songs.tolist(), values.tolist(), strict=True)
    ]
