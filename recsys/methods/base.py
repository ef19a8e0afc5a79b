"""What a method provides (learn, score, explain) and what a fitted one offers in return."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories, History, histories_of
from recsys.errors import SonglabError
from recsys.params import Configurable, Value
from recsys.ranking import DenseProduct, Lists, Ranker, Scores, SparseProduct, pair_scores
from recsys.work import Progress, blocks, free_memory, in_parallel, silent

R = TypeVar("R")

State = dict[str, Any]
"""What a method has learned. Arrays and CSR matrices can be cached on disk.

Text under the key "caveat" is shown beside the method's results.
"""
Terms = list[tuple[str, float]]
"""The parts of a score: what each is, and its size."""

BLOCK_CELLS = 2**23
"""The most scores or list places that one block of users may hold."""


class Method(Configurable):
    """A recommender's settings. Subclasses declare parameters and write `learn` and `score`."""

    name: ClassVar[str]
    label: ClassVar[str] = ""
    colour: ClassVar[str] = ""
    idea: ClassVar[str] = ""
    """How it works, in plain words."""
    formula: ClassVar[str] = ""
    """LaTeX, with \\qquad between separate lines."""
    symbols: ClassVar[str] = ""
    """What the formula's letters stand for."""
    reason: ClassVar[str] = "The parts of its score"
    """What the terms of an explanation are."""
    presets: ClassVar[Mapping[str, Mapping[str, Value]]] = {}
    block_users: ClassVar[int] = 0
    """Users per call of `score`. With 0, few enough that a dense array of scores is small."""
    fits_at_once: ClassVar[int] = 3
    """How many fits of this method may run side by side. Further ones wait their turn."""

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        raise SonglabError(f"The method {self.name} must define learn.")

    def score(self, model: Model, histories: Histories) -> Scores:
        """Score every song for a block of histories. It is called from several threads at once."""
        raise SonglabError(f"The method {self.name} must define score.")

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        """The terms behind one song's score for one history."""
        return [("The method's score", model.pair_score(history, song))]

    def memory(self, data: Dataset) -> int:
        """Roughly how many bytes `learn` needs."""
        return 0

    def path(self, name: str) -> str:
        return f"{self.name}.{name}"

    def preset(self, preset: str) -> Self:
        """This method with a preset's values. `textbook-dot` builds on `textbook`."""
        values = {name: param.default for name, param in self.params().items()}
        if preset != "recommended":
            values |= {**self.presets.get("textbook", {}), **self.presets.get(preset, {})}
        return self.with_values(values)

    def identity(self, fit_only: bool = False) -> tuple[object, ...]:
        """All that decides this method's results, or only its fit: the stuff of cache keys."""
        names = [n for n, p in self.params().items() if p.refit or not fit_only]
        return (self.name, *((n, getattr(self, n)) for n in names if self.applies(n)))

    def fit(self, data: Dataset, seed: int = 0, progress: Progress = silent) -> Model:
        needed, free = self.memory(data), free_memory()
        if needed > free:
            sizes = [self.path(n) for n in ("neighbours", "factors") if n in self.params()]
            raise SonglabError(
                f"{self.label} needs about {needed / 1e9:.1f} GB here, and {free / 1e9:.1f} GB "
                f"is free. Lower {' or '.join([*sizes, 'the number of songs, with a filter'])}."
            )
        started = time.perf_counter()
        state = self.learn(data, seed, progress)
        if not isinstance(state, dict):
            raise SonglabError(f"The learn of {self.name} must return a dict.")
        return Model(self, data, state, time.perf_counter() - started)


@dataclass(frozen=True, eq=False)
class Model:
    """A method fitted to data. Public calls take ids; the block calls take indices."""

    method: Method
    data: Dataset
    state: State = field(repr=False)
    fit_seconds: float = 0.0

    def recommend(
        self, user: str | None = None, n: int = 20, history: History | None = None
    ) -> pd.DataFrame:
        """A list as rank, song, artist, title, score and source ("model" or "fill").

        `history` is a new listener's plays, or with `user`, stands in place of that user's.
        """
        lists = self.top(histories_of(self.data, user, history), n)
        return self.table(lists).drop(columns="row")

    def recommend_all(self, n: int = 20, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Every user's list, as a stream of tables with a `user` column."""

        def tabulate(_: slice, histories: Histories) -> pd.DataFrame:
            table = self.table(self.top(histories, n))
            rows = table.pop("row").to_numpy()
            table.insert(0, "user", self.data.users.array.take(histories.users[rows]))
            return table

        # A row of text is some 64 times the size of a score.
        return self.each_block(np.arange(len(self.data.users)), tabulate, 64 * n, progress)

    def explain(
        self, song: str, user: str | None = None, history: History | None = None
    ) -> pd.DataFrame:
        """Why a song has its score: `reason` and `value`, the largest first."""
        if song not in self.data.songs:
            raise SonglabError(f"There is no song '{song}' in the training data.")
        listener = histories_of(self.data, user, history)
        return self.reasons(listener, int(self.data.songs.searchsorted(song)))

    def reasons(self, history: Histories, song: int) -> pd.DataFrame:
        terms = pd.DataFrame(self.method.explain(self, history, song), columns=["reason", "value"])
        terms = terms.astype({"reason": str, "value": float})
        return terms.sort_values("value", ascending=False, kind="stable", ignore_index=True)

    @property
    def caveat(self) -> str:
        return str(self.state.get("caveat", ""))

    @property
    def ranker(self) -> Ranker:
        return ranker_for(self.data)

    def scores(self, histories: Histories) -> Scores:
        """The method's scores, checked: the ranker's kernels trust the shapes they are given."""
        scores = self.method.score(self, histories)
        expected = (len(histories.users), len(self.data.songs))
        if isinstance(scores, SparseProduct):
            left, right, values = scores.left.shape, scores.right.shape, scores.left.data
        elif isinstance(scores, DenseProduct):
            left, right, values = scores.users.shape, scores.songs.shape[::-1], scores.users
        else:
            left, right = np.shape(scores), (expected[1], expected[1])
            values = scores if isinstance(scores, np.ndarray) else csr_matrix(scores).data
        if len(left) != 2 or left[1] != right[0] or (left[0], right[1]) != expected:
            raise SonglabError(f"{self.method.name} must return {expected} scores: users by songs.")
        if np.isnan(values).any():
            raise SonglabError(f"{self.method.name} returned scores that are not numbers (NaN).")
        return scores

    def top(self, histories: Histories, n: int) -> Lists:
        if n < 1:
            raise SonglabError(f"A list needs a length of at least 1, not {n}.")
        return self.ranker.top(self.scores(histories), histories.plays, n)

    def ranks(
        self, histories: Histories, starts: np.ndarray, songs: np.ndarray, depth: int, head: int
    ) -> tuple[np.ndarray, Lists]:
        scores = self.scores(histories)
        return self.ranker.ranks(scores, histories.plays, starts, songs, depth, head)

    def pair_score(self, history: Histories, song: int) -> float:
        return float(pair_scores(self.scores(history), np.array([0, 1]), np.array([song]))[0])

    def each_block(
        self,
        users: np.ndarray,
        work: Callable[[slice, Histories], R],
        width: int = 1,
        progress: Progress = silent,
    ) -> Iterator[R]:
        """Do `work` on blocks of training users (-1: a user with no history), on all cores."""
        songs = len(self.data.songs)
        size = self.method.block_users or min(BLOCK_CELLS // songs, 1024)
        size = max(1, min(size, BLOCK_CELLS // max(min(width, 64 * songs), 1)))
        return in_parallel(
            lambda rows: work(rows, Histories.of(self.data, users[rows])),
            blocks(len(users), size),
            progress,
        )

    def table(self, lists: Lists) -> pd.DataFrame:
        present = lists.present
        rows, places = np.nonzero(present)
        table = self.data.describe(lists.songs[present])
        table.insert(0, "rank", places + 1)
        sources = pd.array(["model", "fill"], dtype="str").take(lists.is_fill[present].astype(int))
        return table.assign(score=lists.scores[present], source=sources, row=rows)


_rankers: WeakKeyDictionary[Dataset, Ranker] = WeakKeyDictionary()


def ranker_for(data: Dataset) -> Ranker:
    if data not in _rankers:
        _rankers[data] = Ranker(data.by_popularity)
    return _rankers[data]


def product_terms(scores: SparseProduct, song: int, label: Callable[[int], str]) -> Terms:
    """The terms of one user's sparse product for one song. With "max", only the one that counts."""
    via = scores.left.indices
    values = scores.left.data * scores.right[via][:, [song]].toarray().ravel()
    order = np.argsort(-values, kind="stable")[: 1 if scores.combine == "max" else None]
    return [(label(int(via[at])), float(values[at])) for at in order if values[at] > 0]
