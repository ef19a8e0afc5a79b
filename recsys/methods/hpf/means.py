"""Runs the sampler's restarts, and averages their draws into sparse factors."""

import math
import threading
from itertools import count, islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from recsys.data.arrays import (
    keep_entries,
    membership,
    row_of_entries,
    row_sums,
    scale_rows,
    with_values,
)
from recsys.methods.hpf.levels import Levels
from recsys.methods.hpf.sampling import Chain, Sampler
from recsys.ranking import Ranker, Scores
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, in_parallel

DRAWS = 3
"""Each restart adds the draws of this many sweeps to the mean, evenly spread up to its last."""
FACTORS_PER_SONG, SONGS_PER_FACTOR, SONGS_OF_PRIOR = 20, 200, 500
"""Only so many of the largest values are kept."""
FAINTEST = 2e-4
"""A song with a smaller share of a factor is dropped from it at once, which bounds the memory."""
SONG_CAUTION = 10.0
"""A song's shares count as if so many more listeners had played it in no factor in particular."""
BLOCK_DRAWS, BLOCK_ROWS = 2**21, 4096
TINY = 1e-30


class Draws(NamedTuple):
    """Holds what the restarts have found."""

    factors: list[np.ndarray]
    """Each draw has a factor per pair, in the songs' order."""
    users: Levels
    songs: Levels
    trace: list[tuple[int, float]]
    """This has sweeps of the first restart, each with its log weight."""


class Factors(NamedTuple):
    """Holds the largest values of the songs' side of the model."""

    shares: csr_matrix
    """This says how a play of each song is shared out, as songs by factors."""
    songs: csr_matrix
    """This is E[beta], as factors by songs."""
    of_prior: csr_matrix
    """This row is the mean of all factors' E[beta], as the prior a weighs them."""


def run_restarts(
    sampler: Sampler, restarts: int, sweeps: int, seed: int, progress: Progress
) -> Draws:
    """Runs the restarts side by side. Each has its own generator, so threads change nothing."""
    first, *generators = np.random.default_rng(seed).spawn(1 + restarts)
    levels = sampler.settled_levels(first)
    kept = {math.ceil(sweeps * draw / DRAWS) for draw in range(1, DRAWS + 1)}
    trace, done, lock = [], count(1), threading.Lock()

    def run(restart: int) -> tuple[list[np.ndarray], Levels, Levels]:
        rng, draws = generators[restart], []
        chain = Chain(sampler.first_factors(rng), *levels, rng)
        for sweep, factors in enumerate(islice(sampler.sweeps(chain), sweeps), 1):
            if sweep in kept:
                draws.append(factors)
            if restart == 0 and (sweep in kept or sweep == 1):
                trace.append((sweep, sampler.log_weight(chain)))
            with lock:
                progress(next(done) / (sweeps * restarts))
        return draws, chain.users, chain.songs

    draws, users, songs = zip(*in_parallel(run, range(restarts)), strict=True)
    every = [draw for own in draws for draw in own]
    return Draws(every, Levels.mean(users), Levels.mean(songs), trace)


def mean_factors(
    draws: Draws, weights: np.ndarray, starts: np.ndarray, progress: Progress
) -> Factors:
    """Averages the draws, given the pairs' weights and where each song's pairs start."""
    factors = len(draws.songs.total)

    def summarise(rows: slice) -> tuple[csr_matrix, csr_matrix, np.ndarray]:
        counts = _mean_counts(draws.factors, weights, starts[rows.start : rows.stop + 1], factors)
        return _song_factors(counts, draws.songs.level[rows], draws.songs, draws.users)

    firsts = np.searchsorted(starts, range(0, starts[-1], BLOCK_DRAWS // len(draws.factors)))
    parts = [slice(*own) for own in pairwise(np.union1d(firsts, len(starts) - 1).tolist())]
    shares, betas, of_prior = zip(*in_parallel(summarise, parts, progress), strict=True)
    by_factor = vstack(betas, format="csr").T.tocsr()

    def strongest(rows: slice) -> csr_matrix:
        return largest(by_factor[rows], SONGS_PER_FACTOR)

    return Factors(
        vstack(shares, format="csr"),
        vstack(list(in_parallel(strongest, blocks(factors, BLOCK_ROWS))), format="csr"),
        largest(csr_matrix(np.concatenate(of_prior)[None]), SONGS_OF_PRIOR),
    )


def _mean_counts(
    draws: list[np.ndarray], weights: np.ndarray, starts: np.ndarray, factors: int
) -> csr_matrix:
    """Returns some songs' plays per factor, as the mean over the draws."""
    own, each = slice(starts[0], starts[-1]), len(draws)
    drawn = np.stack([draw[own] for draw in draws], axis=1, dtype=np.int32).ravel()
    plays = (np.repeat(weights[own] / each, each), drawn, (starts - starts[0]) * each)
    # The product adds up the entries of one factor, and is quicker than sorting them.
    return csr_matrix(plays, (len(starts) - 1, factors)) @ membership(np.arange(factors))


def _song_factors(
    counts: csr_matrix, level: np.ndarray, songs: Levels, users: Levels
) -> tuple[csr_matrix, csr_matrix, np.ndarray]:
    """Returns some songs' shares, their E[beta], and their part in the factor of the prior a."""
    rows, factors = row_of_entries(counts), counts.indices
    beta = counts.data / (level[rows] + users.total[factors])
    # A listener of whom nothing is known has an E[theta] that goes as 1 / (E[xi] + sum of E[beta]).
    unknown = 1 / (users.level.mean() + songs.total)
    rates = with_values(counts, beta * (unknown / unknown.sum())[factors])
    strongest, plays = largest(rates, FACTORS_PER_SONG), row_sums(counts)
    trust = plays / (plays + SONG_CAUTION)
    shares = scale_rows(strongest, trust / np.maximum(row_sums(strongest), TINY))
    is_strong = beta >= FAINTEST * songs.total[factors]
    return shares, keep_entries(with_values(counts, beta), is_strong), row_sums(rates)


def largest(scores: Scores, most: int) -> csr_matrix:
    """Returns each row's `most` largest scores above zero."""
    rows, columns = scores.shape
    best = Ranker.in_order(columns).top(scores, csr_matrix((rows, columns)), most, fill=False)
    return best.matrix(columns)
