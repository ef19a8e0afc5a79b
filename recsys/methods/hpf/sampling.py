"""Draws a factor for each played pair, at a cost that does not grow with the number of factors.

Given the other pairs' factors, a pair of user u and song i takes the factor k with a weight of

    (a + the user's other pairs in k) * (c + the song's other pairs in k)
    ---------------------------------------------------------------------
        (E[xi] + sum of E[beta] in k) * (E[eta] + sum of E[theta] in k)

Half a sweep proposes a factor by the first bracket, which takes only a look at another pair of the
same user, and accepts it by the rest. The other half swaps users and songs. This is the
Metropolis-Hastings scheme of WarpLDA (Chen and others, arXiv:1510.08628), with HPF's levels added.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_of_entries
from recsys.methods.hpf.gamma import Priors, places_by_song
from recsys.methods.hpf.levels import Levels

MOST_FACTORS = 2**16 - 1
"""A factor's number fits into two bytes."""
TABLE_CELLS = 2**24
"""The counts of a few rows, as rows by factors, stand in one table of this size at a time."""
BLOCK_PAIRS = 2**16
"""So many pairs are drawn at once. With fewer, threads would mostly wait for each other."""
SETTLING_STEPS = 8


class Pairs:
    """Holds the played pairs in the order of one side's rows, which are users or songs."""

    def __init__(self, places: csr_matrix, their_starts: np.ndarray, factors: int) -> None:
        self.starts = places.indptr
        self.rows = row_of_entries(places)
        self.partners = places.indices
        """This is each pair's row on the other side."""
        self.places = places.data
        """This is where each pair stands in the other side's order."""
        self.partner_starts = their_starts[self.partners].astype(np.int32)
        self.siblings = (np.diff(their_starts) - 1).astype(np.float32)[self.partners]
        """This counts the partner's other pairs."""
        self.table_rows = min(TABLE_CELLS // factors, places.shape[0])
        edges = np.append(np.unique(self.starts[self.rows[::BLOCK_PAIRS]]), places.nnz)
        self.blocks = [slice(*own) for own in pairwise(edges.tolist())]


@dataclass
class Chain:
    """Holds one run of the sampler: each pair's factor, and both sides' levels and totals."""

    factors: np.ndarray
    """The factors are in the order of the side that drew them last, which begins as the users."""
    users: Levels
    songs: Levels
    rng: np.random.Generator


class Sampler:
    """Runs chains that share their factors' meaning, so that their draws can be averaged.

    Each factor is anchored at one of the most played songs. A pair starts in the factor of another
    of its user's songs, so a factor begins as what is played along with its anchor.
    """

    def __init__(
        self, plays: csr_matrix, anchors: np.ndarray, priors: tuple[Priors, Priors]
    ) -> None:
        self.count, self.priors, self.shape = len(anchors), priors, plays.shape
        by_song = places_by_song(plays)
        places = np.empty_like(by_song.data)
        places[by_song.data] = np.arange(plays.nnz, dtype=np.int32)
        by_user = csr_matrix((places, plays.indices, plays.indptr), shape=plays.shape)
        self.by_user = Pairs(by_user, by_song.indptr, self.count)
        self.by_song = Pairs(by_song, plays.indptr, self.count)
        factor_of = np.full(plays.shape[1], -1, np.int32)
        factor_of[anchors] = np.arange(self.count)
        self.is_anchor = (factor_of >= 0)[plays.indices]
        self.anchored = factor_of[plays.indices[self.is_anchor]].astype(np.uint16)
        self.anchors_before = np.append(np.int32(0), np.cumsum(self.is_anchor, dtype=np.int32))

    def first_factors(self, rng: np.random.Generator) -> np.ndarray:
        """Draws the start. A user who plays no anchor has one random factor for all their pairs."""
        pairs, factors = self.by_user, np.empty(len(self.is_anchor), np.uint16)
        firsts = self.anchors_before[pairs.starts]
        counts = np.diff(firsts)
        fallback = rng.integers(self.count, size=len(counts), dtype=np.uint16)
        for block in pairs.blocks:
            users = pairs.rows[block]
            skips_itself = self.is_anchor[block] & (counts[users] > 1)
            choices = counts[users] - skips_itself
            drawn = firsts[users] + (rng.random(len(users)) * choices).astype(np.int32)
            drawn += skips_itself & (drawn >= self.anchors_before[block])
            found = self.anchored.take(drawn, mode="clip")
            factors[block] = np.where(choices > 0, found, fallback[users])
        return factors

    def settled_levels(self, rng: np.random.Generator) -> tuple[Levels, Levels]:
        """Returns the users' and the songs' levels, fitted to a start. Every chain begins there."""
        factors = self.first_factors(rng)
        by_song = factors[self.by_song.places]
        scale = np.sqrt(np.bincount(factors, minlength=self.count) + 1)
        users, songs = (
            Levels.at_prior(priors, rows, scale)
            for priors, rows in zip(self.priors, self.shape, strict=True)
        )
        for _ in range(SETTLING_STEPS):
            songs = _updated(songs, users, self.by_song, by_song)
            users = _updated(users, songs, self.by_user, factors)
        return users, songs

    def sweeps(self, chain: Chain) -> Iterator[np.ndarray]:
        """Sweeps without end, and yields the factors each time that the songs have drawn them."""
        rows = max(self.by_user.table_rows, self.by_song.table_rows)
        table = np.zeros((rows, self.count), np.int32)
        while True:
            chain.factors = _redrawn(self.by_song, chain, chain.songs, chain.users, table)
            chain.songs = _updated(chain.songs, chain.users, self.by_song, chain.factors)
            yield chain.factors
            chain.factors = _redrawn(self.by_user, chain, chain.users, chain.songs, table)
            chain.users = _updated(chain.users, chain.songs, self.by_user, chain.factors)

    def log_weight(self, chain: Chain) -> float:
        """Returns the summed log weights of the factors that `sweeps` has just yielded."""
        total = 0.0
        sides = (
            (self.by_user, chain.factors[self.by_user.places], chain.users, chain.songs),
            (self.by_song, chain.factors, chain.songs, chain.users),
        )
        for pairs, factors, own, other in sides:
            for block in pairs.blocks:
                keys = pairs.rows[block].astype(np.int64) * self.count + factors[block]
                cells, counts = np.unique(keys, return_counts=True)
                rates = own.level[cells // self.count] + other.total[cells % self.count]
                total += np.sum(counts * np.log((own.priors.shape + counts - 1) / rates))
        return float(total)


def _redrawn(
    pairs: Pairs, chain: Chain, own: Levels, other: Levels, table: np.ndarray
) -> np.ndarray:
    """Does half a sweep for all pairs at once, and returns their factors in this side's order."""
    count, factors = len(own.total), np.empty_like(chain.factors)
    prior, any_weight = np.float32(own.priors.shape), np.float32(other.priors.shape * count)
    for block in pairs.blocks:
        rows, places, siblings = pairs.rows[block], pairs.places[block], pairs.siblings[block]
        pick, any_factor, accept = chain.rng.random((len(rows), 3), dtype=np.float32).T
        pick = pick * (siblings + any_weight)
        sibling = pairs.partner_starts[block] + pick.astype(np.int32)
        sibling += sibling >= places
        held = chain.factors.take(places).astype(np.intp)
        proposed = chain.factors.take(sibling, mode="clip").astype(np.intp)
        by_prior = np.flatnonzero(pick >= siblings)
        proposed[by_prior] = any_factor[by_prior].astype(np.float64) * count

        held_weight, proposed_weight = _counts(rows, held, proposed, table)
        held_weight -= 1
        held_weight += prior
        proposed_weight += prior

        # Each weight is multiplied by the other's rates, in place of dividing it by its own.
        level, their_level = own.level.take(rows), other.level.take(pairs.partners[block])
        for weight, rival in ((held_weight, proposed), (proposed_weight, held)):
            weight *= level + other.total.take(rival)
            weight *= their_level + own.total.take(rival)
        factors[block] = held + (proposed - held) * (accept * held_weight < proposed_weight)
    return factors


def _counts(
    rows: np.ndarray, held: np.ndarray, proposed: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Counts for each pair its row's pairs in the held factor, and those in the proposed one.

    The table is empty before and after, so nothing of size rows by factors is ever cleared.
    """
    (height, width), cells = table.shape, table.ravel()
    wanted = np.stack([held, proposed], axis=1)
    wanted += (rows % height * np.intp(width))[:, None]
    own, counts = wanted[:, 0].copy(), np.empty(wanted.shape, np.int32)
    edges = np.searchsorted(rows, np.arange(rows[0], rows[-1] + height + 1, height, dtype=np.int32))
    for start, end in pairwise(edges.tolist()):
        np.add.at(cells, own[start:end], np.int32(1))
        cells.take(wanted[start:end], out=counts[start:end], mode="clip")
        cells[own[start:end]] = 0
    return counts.T.astype(np.float32, order="C")


def _updated(own: Levels, other: Levels, pairs: Pairs, factors: np.ndarray) -> Levels:
    """Returns a side's levels and totals, once its pairs hold these factors."""
    by_row, by_factor = np.zeros_like(own.level), np.zeros_like(own.total)
    for block in pairs.blocks:
        rows, held = pairs.rows[block].astype(np.intp), factors[block].astype(np.intp)
        means = 1 / (own.level.take(rows) + other.total.take(held))
        np.add.at(by_row, rows, means)
        np.add.at(by_factor, held, means)
    return own.updated(by_row, by_factor, other.total)
