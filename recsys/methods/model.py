"""Defines `Model`, a fitted method that gives lists, explanations and similar songs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from recsys.data.arrays import TEXT, contains, id_text, index, positions
from recsys.data.history import Histories, History, histories_of, radio_of
from recsys.data.interactions import Id
from recsys.dataset import Dataset
from recsys.errors import NotANumberError, SonglabError, expect, whole_number
from recsys.methods.contract import BaseMethod, SongTerm, State
from recsys.methods.similar import nearest_songs, neighbour_table
from recsys.methods.taste import TasteGroups, name_groups
from recsys.methods.vectors import vector_tables
from recsys.ranking import DenseProduct, Lists, Scores, pair_scores
from recsys.ranking.fill import is_trending
from recsys.ranking.rules import NO_RULES, Rules
from recsys.ranking.scores import only_for, rows_of
from recsys.ranking.stage import stage_for
from recsys.ranking.tiles import TileIndex
from recsys.runtime.cluster import Cluster, expect_cluster
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import blocks, in_parallel
from recsys.splits.questions import Questions

BLOCK_CELLS = 2**23
"""One block of users may hold at most this many scores or list places."""
SOURCES = pd.array(["model", "fill"], dtype=TEXT)
BLOCK_USERS, BLOCK_SONGS = 1024, 2048
CLUSTER_BLOCKS = 8
"""A cluster gets this many blocks per task, so that the work outweighs handing it over."""
SCREENED_USERS = 2000
"""A method with an `audience_screen` scores a song for only this many listeners."""
ROW_CELLS = 64
"""One row of text in a table takes as much memory as this many scores."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model is a method fitted to data. Calls that take `Histories` use indices, others ids.

    >>> model = recsys.ItemItem().fit(data)
    >>> len(model.recommend("demo-007"))
    20
    """

    method: BaseMethod[Model]
    data: Dataset
    state: State
    """This is what the method's `learn` returned."""
    fit_seconds: float = 0.0
    index: TileIndex = field(default_factory=TileIndex)
    rules: Rules = NO_RULES
    """These are the rules in force, so without any that the data cannot serve."""
    seed: int = 0
    about: dict[str, Any] = field(default_factory=dict)
    """For a model from a file, this holds its date, the data's fingerprint and the Study."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", self.rules.served_by(self.data.catalogue))

    def __repr__(self) -> str:
        users, songs = self.data.plays.shape
        return f"<Model: {self.method!r} on {users:,} users and {songs:,} songs>"

    def with_rules(self, rules: Rules) -> Self:
        """Returns the same model with lists that keep to these rules.

        >>> recsys.Popularity().fit(data).with_rules(recsys.Rules(per_artist=2)).rules
        Rules(per_artist=2)
        """
        expect(rules, Rules, "rules", "a recsys.Rules")
        return replace(self, rules=rules)

    def recommend(
        self, user: Id | Iterable[Id] | None = None, n: int = 20, history: History | None = None
    ) -> pd.DataFrame:
        """Returns a list as rank, song, artist, title, score and source ("model" or "fill").

        user: One user, or several. For several, the table starts with a `user` column.
        history: A new listener's plays or, with one `user`, what stands in place of theirs.

        >>> model = recsys.ItemItem().fit(data)
        >>> model.recommend(["demo-007", "demo-001"], n=2)["user"].tolist()
        ['demo-007', 'demo-007', 'demo-001', 'demo-001']
        """
        if user is None or isinstance(user, str) or not isinstance(user, Iterable):
            return self.list_of(self._histories_for(user, history), n)
        if history is not None:
            raise SonglabError("A history is one person's plays, so it goes with one user at most.")
        ids = list(dict.fromkeys(id_text(one, "user") for one in user))
        rows = positions(ids, self.data.users)
        if not ids:
            raise SonglabError("Give at least one user.")
        rows = np.array(
            [self._row_of(one) if row < 0 else row for one, row in zip(ids, rows, strict=True)]
        )
        return pd.concat(self._lists_of(rows, n, silent, index(ids)), ignore_index=True)

    def _histories_for(self, user: Id | None, history: History | None) -> Histories:
        return histories_of(self.data, user, history)

    def _row_of(self, user: Id) -> int:
        """Returns the row for an id that no training user has in just this spelling."""
        return self.data.user_index(user)

    def list_of(self, listener: Histories, n: int) -> pd.DataFrame:
        return self.table(self.top(listener, n), with_rows=False)

    def radio(self, songs: Id | Iterable[Id], n: int = 20, user: Id | None = None) -> pd.DataFrame:
        """Returns what to play after some songs, with the columns of `recommend`.

        songs: The sitting so far, with the latest song last.
        user: Whose sitting it is. By default, a newcomer's.

        >>> len(recsys.ItemItem().fit(data).radio(data.songs[:2], n=5))
        5
        """
        row = -1 if user is None else int(self._histories_for(user, None).users[0])
        return self.list_of(radio_of(self.data, songs, row), n)

    def recommend_all(
        self, n: int = 20, progress: Progress = silent, cluster: Cluster | None = None
    ) -> Iterator[pd.DataFrame]:
        """Returns every user's list, as a stream of tables with a `user` column.

        >>> len(pd.concat(recsys.Popularity().fit(data).recommend_all(n=2)))
        600
        """
        expect_cluster(cluster)
        return self._lists_of(np.arange(len(self.data.users)), n, progress, cluster=cluster)

    def _lists_of(
        self,
        users: np.ndarray,
        n: int,
        progress: Progress,
        ids: pd.Index | None = None,
        cluster: Cluster | None = None,
    ) -> Iterator[pd.DataFrame]:
        names = self.data.users[users] if ids is None or users.min() >= 0 else ids

        def tabulate(block: slice) -> pd.DataFrame:
            histories = Histories.of(self.data, users[block], None if ids is None else ids[block])
            table = self.table(self.top(histories, n))
            rows = table.pop("row").to_numpy()
            table.insert(0, "user", names.array.take(block.start + rows))
            return table

        width = ROW_CELLS * whole_number(n, "n")
        return self.in_blocks(len(users), tabulate, width, progress, cluster)

    def explain(
        self, song: Id, user: Id | None = None, history: History | None = None
    ) -> pd.DataFrame:
        """Returns the terms of a song's score as `reason` and `value`, the largest first.

        >>> list(recsys.ItemItem().fit(data).explain(data.songs[0], "demo-007"))
        ['reason', 'value']
        """
        terms = self.reasons(self._histories_for(user, history), self.data.song_index(song))
        return terms[["reason", "value"]]

    def audience(self, song: Id, n: int = 20, progress: Progress = silent) -> pd.DataFrame:
        """Returns up to `n` listeners for whom a song scores highest, as rank, user and score.

        It leaves out those for whom it has no score, and those who have played or skipped it
        unless the target is "all". Rules do not apply. `explain` says why for any of them.

        >>> recsys.Content().fit(data).audience(data.songs[0], n=3)["rank"].tolist()
        [1, 2, 3]
        """
        place, n = self.data.song_index(song), whole_number(n, "n")
        users, screened = np.arange(len(self.data.users)), max(n, SCREENED_USERS)
        if len(users) > screened and self.method.can("audience_screen"):
            quick = self.method.audience_screen(self)
            users, _ = quick._keenest(place, users, screened, silent)
        users, scores = self._keenest(place, np.sort(users), n, progress)
        ranks = np.arange(1, len(users) + 1)
        return pd.DataFrame({"rank": ranks, "user": self.data.users[users], "score": scores})

    def _keenest(
        self, song: int, users: np.ndarray, n: int, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the `n` of these users for whom a song scores highest, and their scores."""

        def score(rows: slice) -> np.ndarray:
            histories, size = Histories.of(self.data, users[rows]), len(users[rows])
            songs = np.full(size, song)
            scores = self.pair_scores(histories, np.arange(size + 1), songs)
            return np.where(contains(histories.masked, np.arange(size), songs), 0, scores)

        parts = self.in_blocks(len(users), score, progress=progress)
        scores = np.concatenate([np.zeros(0, np.float32), *parts])
        order = np.argsort(-scores, kind="stable")
        order = order[scores[order] != 0][:n]
        return users[order], scores[order]

    def similar_songs(self, song: Id, n: int = 20) -> pd.DataFrame:
        """Returns up to `n` songs like this one, as rank, song, artist, title and score.

        >>> len(recsys.HPF(factors=5).fit(data).similar_songs(data.songs[0], n=5))
        5
        """
        lists = self._songs_like(self.data.song_index(song), whole_number(n, "n"))
        return self.table(lists, with_rows=False).drop(columns="source")

    def _songs_like(self, song: int, n: int) -> Lists:
        shape = (1, len(self.data.songs))
        scores = self._checked(self.method.similar_songs(self, song), shape, "one row of songs")
        with self._naming_the_method():
            return nearest_songs(self.data, scores, np.array([song]), n)

    def similar_table(self, n: int = 20, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Streams every song's `n` most similar, as tables with `song`, `rank` and `similar`.

        >>> len(pd.concat(recsys.ALS(factors=4).fit(data).similar_table(n=1))) == len(data.songs)
        True
        """
        method, ids, n = self.method, self.data.songs, whole_number(n, "n")
        if not method.can("similar_songs"):
            raise SonglabError(f"The method {method.name} has no similar songs.")
        similarity = method.all_similar_songs(self) if method.can("all_similar_songs") else None

        def tabulate(rows: slice) -> pd.DataFrame:
            songs = np.arange(rows.start, rows.stop)
            if similarity is None:
                parts = [astuple(self._songs_like(song, n)) for song in songs.tolist()]
                lists = Lists(*map(np.concatenate, zip(*parts, strict=True)))
            else:
                lists = nearest_songs(self.data, rows_of(similarity, songs), songs, n)
            table = self.table(lists).drop(columns="source").rename(columns={"song": "similar"})
            table.insert(0, "song", ids.array.take(songs[table.pop("row")]))
            return table

        return in_parallel(tabulate, blocks(len(ids), BLOCK_SONGS), progress)

    def vectors(self) -> Iterator[pd.DataFrame]:
        """Streams a factor model's vectors, as tables of kind ("user" or "song"), id and vector.

        Sparse vectors that are too long to spell out come as `factors` and `values` instead.

        >>> next(recsys.ALS(factors=4).fit(data).vectors())["vector"][0].shape
        (4,)
        """
        return vector_tables(self.data, *self.method.vectors(self))

    def similar_listeners(
        self, user: Id | None = None, n: int = 20, history: History | None = None
    ) -> pd.DataFrame:
        """Returns up to `n` similar training users, and how many songs each one shares.

        >>> list(recsys.UserUser().fit(data).similar_listeners("demo-007"))
        ['user', 'similarity', 'shared_songs', 'other_songs']
        """
        return self.listeners_like(histories_of(self.data, user, history), whole_number(n, "n"))

    def listeners_like(self, listener: Histories, n: int) -> pd.DataFrame:
        scores = self.method.similar_listeners(self, listener)
        scores = self._checked(scores, (1, len(self.data.users)), "users by users")
        with self._naming_the_method():
            return neighbour_table(self.data, scores, listener, n)

    def taste_groups(self, user: Id | None = None, history: History | None = None) -> pd.DataFrame:
        """Returns each taste group's name, top artists, genre and `share` of all expected plays.

        With a user or a history, `listener_share` is its share of what their own plays add.

        >>> recsys.HPF(factors=3).fit(data).taste_groups("demo-007")["group"].tolist()
        [1, 2, 3]
        """
        groups = self.named_groups()
        if user is None and history is None:
            return groups.table
        shares = self.taste_shares(groups, histories_of(self.data, user, history))
        return groups.table.assign(listener_share=shares)

    def taste_shares(self, groups: TasteGroups, listener: Histories) -> np.ndarray:
        """Returns each group's share of what a listener's plays add, or zeros if they add nothing.

        A model expects some plays even of an empty history, and those tell nothing about a taste.
        """
        nobody = Histories.of(self.data, np.array([-1]))
        added = self.method.taste_mix(self, listener) - self.method.taste_mix(self, nobody)
        return groups.shares(np.maximum(added, 0))

    def named_groups(self) -> TasteGroups:
        def plays_per_group(users: slice) -> np.ndarray:
            histories = Histories.of(self.data, np.arange(users.start, users.stop))
            return self.method.taste_mix(self, histories).sum(axis=0, dtype=np.float64)

        weights = self.method.taste_groups(self)
        plays = list(self.in_blocks(len(self.data.users), plays_per_group))
        return name_groups(self.data.catalogue, weights, np.sum(plays, axis=0))

    def convergence(self) -> pd.DataFrame:
        """Returns how the fit improved, as `sweep` and `value`.

        >>> recsys.HPF(iterations=10).fit(data).convergence()["sweep"].tolist()
        [1, 3, 5, 10]
        """
        found = self.method.convergence(self)
        return pd.DataFrame({"sweep": found.sweeps, "value": found.values})

    @property
    def caveat(self) -> str:
        """This is what a reader of the model's results should know, or empty text."""
        return str(self.state.get("caveat", ""))

    def reasons(self, history: Histories, song: int) -> pd.DataFrame:
        """Returns the table of `explain`, and for a played song's term its `song` and `artist`."""
        songs, artists = self.data.songs, self.data.artists
        rows = [
            (term.reason, term.value, songs[term.song], artists[term.song])
            if isinstance(term, SongTerm)
            else (*term, "", "")
            for term in self.method.explain(self, history, song)
        ]
        types = {"reason": TEXT, "value": float, "song": TEXT, "artist": TEXT}
        terms = pd.DataFrame(rows, columns=list(types)).astype(types)
        return terms.sort_values("value", ascending=False, kind="stable", ignore_index=True)

    def scores(self, histories: Histories) -> Any:
        """Returns every song's score for each history, in whichever form the method gives them."""
        expected = (len(histories.users), len(self.data.songs))
        return self._checked(self.method.score(self, histories), expected, "users by songs")

    def _checked(self, scores: Any, shape: tuple[int, int], axes: str) -> Scores:
        """Refuses scores of the wrong shape, which the ranker's kernels would read blindly."""
        if np.shape(scores) != shape:
            raise SonglabError(f"{self.method.name} must return {shape} scores: {axes}.")
        if isinstance(scores, DenseProduct) and not scores.index.is_fixed:
            return replace(scores, index=self.index)
        return scores

    def _scores_to_rank(self, histories: Histories) -> Scores:
        """Leaves listeners with no history to trending fill, unless the method serves them."""
        scores = self.scores(histories)
        if self.method.serves_newcomers or not is_trending(self.data, self.rules.fill):
            return scores
        return only_for(scores, np.diff(histories.plays.indptr) > 0)

    def top(self, histories: Histories, n: int) -> Lists:
        with self._naming_the_method():
            return stage_for(self.data, self.rules).top(
                self._scores_to_rank(histories), histories, whole_number(n, "n")
            )

    def ranks(
        self, histories: Histories, starts: np.ndarray, songs: np.ndarray, depth: int, head: int
    ) -> tuple[np.ndarray, Lists]:
        with self._naming_the_method():
            scores = self._scores_to_rank(histories)
            return stage_for(self.data, self.rules).ranks(
                scores, histories, starts, songs, depth, head
            )

    def answer(
        self,
        questions: Questions[Dataset],
        asked: np.ndarray,
        depth: int,
        head: int,
        progress: Progress = silent,
    ) -> tuple[np.ndarray, ...]:
        """Answers some questions. It returns the first arrays of a `Result`, from `starts` on."""
        starts, songs, _ = questions.wanted_by(asked)

        def rank(rows: slice) -> tuple[np.ndarray, ...]:
            edges, shown = starts[rows.start : rows.stop + 1], questions.histories(asked[rows])
            wanted = songs[edges[0] : edges[-1]]
            ranks, lists = self.ranks(shown, edges - edges[0], wanted, depth, head)
            return ranks, lists.songs, lists.scored

        parts = self.in_blocks(len(asked), rank, depth, progress)
        return (starts, *map(np.concatenate, zip(*parts, strict=True)))

    def pair_scores(
        self, histories: Histories, starts: np.ndarray, songs: np.ndarray
    ) -> np.ndarray:
        with self._naming_the_method():
            return pair_scores(self.scores(histories), starts, songs)

    def pair_score(self, history: Histories, song: int) -> float:
        return float(self.pair_scores(history, np.array([0, 1]), np.array([song]))[0])

    @contextmanager
    def _naming_the_method(self) -> Iterator[None]:
        try:
            yield
        except NotANumberError:
            raise NotANumberError(self.method.name) from None

    def in_blocks[R](
        self,
        count: int,
        work: Callable[[slice], R],
        width: int = 1,
        progress: Progress = silent,
        cluster: Cluster | None = None,
    ) -> Iterator[R]:
        """Does `work` on blocks of so many listeners, on all cores.

        `width` is the room that one listener's result takes, counted in scores.
        """
        songs = len(self.data.songs)
        size = self.method.block_users or min(BLOCK_CELLS // songs, BLOCK_USERS)
        size = max(1, min(size, BLOCK_CELLS // min(width, ROW_CELLS * songs)))

        def on_blocks(some: list[slice], progress: Progress) -> list[R]:
            return list(in_parallel(work, some, progress))

        every = blocks(count, size)
        if cluster is None:
            return in_parallel(work, every, progress)
        batches = [every[some] for some in blocks(len(every), CLUSTER_BLOCKS)]
        return chain.from_iterable(cluster.map(self.data, on_blocks, batches, progress))

    def table(self, lists: Lists, with_rows: bool = True) -> pd.DataFrame:
        """Returns lists as one table. With `with_rows`, a last column numbers each song's list."""
        present = lists.present
        rows, places = np.nonzero(present)
        columns = {
            "rank": places + 1,
            **self.data.catalogue.names_of(lists.songs[present]),
            "score": lists.scores[present],
            "source": SOURCES.take(lists.is_fill[present].astype(int)),
        }
        if with_rows:
            columns["row"] = rows
        return pd.DataFrame(columns, copy=False)
