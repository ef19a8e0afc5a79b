"""Finds each user's top songs, the ranks of given songs, and the scores of given pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_matrix, identity, issparse

from recsys.data.arrays import with_values
from recsys.errors import NotANumberError
from recsys.ranking import factor_kernels, kernels, rule_kernels, sparse_kernels
from recsys.ranking.scores import DenseProduct, Scores, SparseProduct
from recsys.ranking.tiles import padded
from recsys.runtime.threads import blocks

PART_CELLS = 2**20
"""At most this many scores are multiplied out at a time."""
SPAN = 2**16
"""Songs are scored in spans of one to four times this many, whose totals stay in the cache."""
SPAN_ENTRIES = 12
"""Scoring in spans only pays if a row has more than this many entries per span, on average."""
SPAN_SAMPLE = 4096
"""That average is taken over so many rows."""


@dataclass(frozen=True)
class Lists:
    """Holds the ranked songs of a block of users, with a row per user and the best song first."""

    songs: np.ndarray
    """These are song indices, with -1 where no song was left to list."""
    scores: np.ndarray
    scored: np.ndarray
    """This counts each user's songs that the method chose. The rest is fill."""

    @property
    def present(self) -> np.ndarray:
        return self.songs >= 0

    @property
    def is_fill(self) -> np.ndarray:
        return self.present & (np.arange(self.songs.shape[1]) >= self.scored[:, None])

    def head(self, n: int) -> Lists:
        return Lists(
            self.songs[:, :n].copy(), self.scores[:, :n].copy(), np.minimum(self.scored, n)
        )

    def matrix(self, width: int, values: np.ndarray | None = None) -> csr_matrix:
        """Returns the lists as sparse rows, best first, holding the scores or other values."""
        present = self.present
        values = self.scores if values is None else values
        starts = np.concatenate([[0], np.cumsum(np.count_nonzero(present, axis=1))])
        shape = (len(self.songs), width)
        return csr_matrix((values[present], self.songs[present], starts), shape=shape)


type Parts = Sequence[tuple[Ranker, int]]
"""Each part is a ranker of some of the songs, and the most that it may add to a list."""


class Ranker:
    """Ranks songs by score. Ties follow `preference`, as does the fill by default."""

    def __init__(
        self, preference: np.ndarray, songs: int | None = None, fill: np.ndarray | None = None
    ) -> None:
        """`songs` is the catalogue's size. A song that is not in `preference` is never ranked.

        `fill` has the same songs as `preference`, in the order in which they top up short lists.
        """
        self.songs, self.size = preference, len(preference)
        self._by_priority = np.ascontiguousarray(preference[::-1], dtype=np.int32)
        self._priority = np.full(songs or self.size, -1, dtype=np.int32)
        self._priority[self._by_priority] = np.arange(len(preference))
        self._fill_songs = preference if fill is None else fill
        self._fill_priorities = self._priority[self._fill_songs]

    @staticmethod
    @lru_cache(maxsize=4)
    def in_order(count: int) -> Ranker:
        """Returns a ranker whose ties go to the lower index."""
        return Ranker(np.arange(count))

    def only(self, is_kept: np.ndarray) -> Ranker:
        """Returns a ranker of fewer songs, whose ties and fill keep their order."""
        ties, fill = self.songs, self._fill_songs
        return Ranker(ties[is_kept[ties]], len(self._priority), fill[is_kept[fill]])

    def top(self, scores: Scores, played: csr_matrix, n: int, fill: bool = True) -> Lists:
        """Returns each user's best `n` songs among those not in `played`."""
        keys = self._best(scores, played, n)
        if fill:
            return self._lists(keys, self._fill(keys, played))
        return self._lists(keys, np.count_nonzero(keys != kernels.EMPTY, axis=1))

    def top_of_parts(self, scores: Scores, played: csr_matrix, n: int, parts: Parts) -> Lists:
        """Returns what `top` would, if each part had only its best few songs."""
        tops = [ranker.top(scores, played, min(n, most)) for ranker, most in parts]
        songs, is_fill = np.hstack([t.songs for t in tops]), np.hstack([t.is_fill for t in tops])
        values = np.where(is_fill, self._fill_scores[songs], np.hstack([t.scores for t in tops]))
        scored = np.minimum(np.sum([t.scored for t in tops], axis=0), n)
        pairs = Lists(songs, values, scored).matrix(len(self._priority))
        keys = np.empty((len(songs), min(n, self.size)), dtype=np.int64)
        kernels.best_of_pairs((*_pattern(pairs)[:2], pairs.data), self._priority, keys)
        return self._lists(keys, scored)

    def top_among(self, scores: Scores, candidates: csr_matrix, n: int) -> Lists:
        """Returns each user's best `n` songs, taking even the fill from their own candidates."""
        starts, songs, _ = _pattern(candidates)
        scores, values = _canonical(scores), pair_scores(scores, starts, songs) + np.float32(0)
        # For the other users, only scores above zero rank.
        ranks_all = np.full(candidates.shape[0], isinstance(scores, np.ndarray))
        if isinstance(scores, DenseProduct):
            ranks_all = scores.users.any(axis=1)
        has_score = np.repeat(ranks_all, np.diff(candidates.indptr)) | (values > 0)
        values = np.where(has_score, values, self._fill_scores[songs])
        keys = np.empty((candidates.shape[0], min(n, self.size)), dtype=np.int64)
        kernels.best_of_pairs((starts, songs, values), self._priority, keys)
        is_scored = keys > np.where(ranks_all, kernels.EMPTY, kernels.PRIORITY)[:, None]
        return self._lists(keys, is_scored.sum(axis=1, dtype=np.int32))

    @cached_property
    def _fill_scores(self) -> np.ndarray:
        """Gives each song a score below zero, by which the fill falls into its order."""
        scores = np.zeros(len(self._priority), dtype=np.float32)
        scores[self._fill_songs] = -1 - np.arange(self.size)
        return scores

    def _fill(self, keys: np.ndarray, played: csr_matrix) -> np.ndarray:
        return kernels.fill(keys, _pattern(played), self._priority, self._fill_priorities)

    def ranks(
        self,
        scores: Scores,
        played: csr_matrix,
        starts: np.ndarray,
        songs: np.ndarray,
        depth: int,
        head: int = 1,
    ) -> tuple[np.ndarray, Lists]:
        """Returns each user u's ranks of `songs[starts[u]:starts[u + 1]]`: from 1, 0 past `depth`.

        A song of -1 is one that the catalogue lacks. The first `head` places of the lists come
        along, since they cost almost nothing more.
        """
        keys = self._best(scores, played, depth)
        scored = self._fill(keys, played)
        ranks = kernels.ranks_of(keys, _unsigned(starts), songs.astype(np.int32), self._priority)
        head = min(head, keys.shape[1])
        keys.partition(-head, axis=1)
        return ranks, self._lists(keys[:, -head:].copy(), np.minimum(scored, head))

    def _lists(self, keys: np.ndarray, scored: np.ndarray) -> Lists:
        keys.sort(axis=1)
        songs, scores = kernels.decode(keys, scored.astype(np.int32), self._by_priority)
        return Lists(songs, scores, scored)

    def _best(self, scores: Scores, played: csr_matrix, n: int) -> np.ndarray:
        keys = np.empty((played.shape[0], min(n, self.size)), dtype=np.int64)
        scores, mask = _canonical(scores), _pattern(played)
        if isinstance(scores, DenseProduct) and scores.plus:
            # The few songs that the sparse part raises are scored one by one, the rest by tiles.
            raised = (scores.plus.left @ scores.plus.right).tocsr() > 0
            is_played = with_values(played, np.ones(played.nnz, dtype=bool))
            starts, songs, _ = _pattern(raised > is_played)
            pairs = (starts, songs, pair_scores(scores, starts, songs) + np.float32(0))
            kernels.best_of_pairs(pairs, self._priority, keys)
            rest = self._best(replace(scores, plus=None), raised + is_played, n)
            keys[:] = np.sort(np.hstack([keys, rest]), axis=1)[:, ::-1][:, : keys.shape[1]]
        elif isinstance(scores, DenseProduct):
            tiles = scores.index.tiles_of(scores.songs, self._by_priority)
            users = padded(scores.users)
            priority = np.append(self._priority, np.int32(-1)).take(tiles.songs)
            index = (tiles.factors, tiles.boxes, tiles.norms, tiles.slots, priority)
            for rows in blocks(len(users), factor_kernels.TILE):
                factor_kernels.best_of_factors(users[rows], *index, _rows(mask, rows), keys[rows])
        elif isinstance(scores, np.ndarray):
            kernels.best_of_array(scores, mask, self._priority, keys)
        elif scores.has_dense_right:
            for rows, part in _in_parts(scores):
                kernels.best_of_array(part, _rows(mask, rows), self._priority, keys[rows])
            keys[keys <= kernels.PRIORITY] = kernels.EMPTY  # A score of zero or less.
            keys[:, ::-1].sort(axis=1)  # The empty places must come last.
        elif not sparse_kernels.best_of_sparse(
            *_operands(scores), _span(scores), mask, self._priority, keys
        ):
            raise NotANumberError
        return keys


def pair_scores(scores: Scores, starts: np.ndarray, songs: np.ndarray) -> np.ndarray:
    """Returns the scores of `songs[starts[u]:starts[u + 1]]` for each user u."""
    scores, wanted = _canonical(scores), (_unsigned(starts), _unsigned(songs))
    if isinstance(scores, DenseProduct):
        values = factor_kernels.factor_pairs(_floats(scores.users), _floats(scores.songs), *wanted)
        return _numbers(values + pair_scores(scores.plus, starts, songs) if scores.plus else values)
    if isinstance(scores, np.ndarray):
        return _picked(scores, starts, songs)
    if scores.has_dense_right:
        parts = _in_parts(scores)
        return np.concatenate([_picked(part, starts[rows.start :], songs) for rows, part in parts])
    return _numbers(sparse_kernels.sparse_pairs(*_operands(scores), scores.shape[1], *wanted))


def _picked(scores: np.ndarray, starts: np.ndarray, songs: np.ndarray) -> np.ndarray:
    edges = starts[: len(scores) + 1]
    return scores[np.repeat(np.arange(len(scores)), np.diff(edges)), songs[edges[0] : edges[-1]]]


def _in_parts(product: SparseProduct) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields the scores of a product with a dense right side, for a few users at a time."""
    users, songs = product.shape
    for rows in blocks(users, max(PART_CELLS // songs, 1)):
        yield rows, _plain(product.multiplied(rows))


@cache
def warm_up() -> None:
    """Compiles or loads the kernels now, so that no timing and no first click pays for it."""
    ranker, played = Ranker.in_order(1), csr_matrix((1, 1))
    for scores in (played, DenseProduct(np.ones((1, 1)), np.ones((1, 1)))):
        ranker.ranks(scores, played, np.array([0, 1]), np.array([0]), depth=1)
    lists, zero = ranker.top(played, played, 1), np.zeros(1, np.int32)
    arrays = (lists.songs, lists.scores, lists.scored)
    rule_kernels.thin(*arrays, zero, 1, zero, np.zeros(1, np.int64), *arrays)
    rule_kernels.ranks_in(lists.songs, np.arange(2), zero, 1)


def _canonical(scores: Scores) -> SparseProduct | DenseProduct | np.ndarray:
    if isinstance(scores, SparseProduct | DenseProduct):
        return scores
    if issparse(scores):
        return SparseProduct(identity(scores.shape[0], np.float32, "csr"), csr_matrix(scores))
    return _plain(scores)


def _plain(scores: np.ndarray) -> np.ndarray:
    return _numbers(_floats(scores) + np.float32(0))  # -0.0 must tie with 0.0.


def _numbers(scores: np.ndarray) -> np.ndarray:
    if np.isnan(scores).any():
        raise NotANumberError
    return scores


# One memory layout per argument means one compiled version of each kernel.
def _floats(values: np.ndarray) -> np.ndarray:
    return np.require(values, np.float32, ["C", "W", "E"])


def _unsigned(indices: np.ndarray) -> np.ndarray:
    return np.require(indices, np.int32, ["C", "W"]).view(np.uint32)


def _pattern(matrix: csr_matrix) -> kernels.Csr:
    return _unsigned(matrix.indptr), _unsigned(matrix.indices), np.empty(0, np.float32)


def _rows(pattern: kernels.Csr, rows: slice) -> kernels.Csr:
    starts, columns, values = pattern
    return starts[rows.start : rows.stop + 1], columns, values


def _span(product: SparseProduct) -> int:
    right, songs = product.right.tocsr(), product.shape[1]
    via = product.left.tocsr().indices[:SPAN_SAMPLE]
    entries = np.sum(right.indptr[via + 1] - right.indptr[via], dtype=np.int64)
    for span in (SPAN, 2 * SPAN, 4 * SPAN):
        is_worth_it = songs > span and entries * span > SPAN_ENTRIES * len(via) * songs
        if is_worth_it and right.has_sorted_indices:
            return span
    return songs


def _operands(product: SparseProduct) -> tuple[kernels.Csr, kernels.Csr, bool]:
    left, right = product.left.tocsr(), product.right.tocsr()
    return (
        (*_pattern(left)[:2], _floats(left.data)),
        (*_pattern(right)[:2], _floats(right.data)),
        product.combine == "max",
    )
