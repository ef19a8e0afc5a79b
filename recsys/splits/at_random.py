"""Asking for songs that were hidden at random."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_of_entries, with_values
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.splits.questions import Questions

FLATTERS = (
    "A random split flatters: the methods see plays from later than those that they have to find. "
    "A split by time shows what to expect."
)


def ask[Data: Interactions](data: Data, rule: Splitter) -> Questions[Data]:
    notes = [FLATTERS] if data.has_times else []
    if rule.target == "all":
        train, test = _hide_plays(data, rule)
        notes.append("Single plays are hidden at random, so that a song can be a repeat.")
    else:
        hidden = _hidden_pairs(data.plays, rule)
        train, test = data.keep(~hidden), data.keep(hidden)
    if data.skips:  # A skipped song that was also played must stay within reach.
        train = replace(train, skips=data.skips.keep(~data.skips.shared_with(test)))
    return Questions(train, test, tuple(notes))


def _hide_plays[Data: Interactions](data: Data, rule: Splitter) -> tuple[Data, Data]:
    """Hides single plays, but never all of a user's. Times would give them away, so they go."""
    plays = data.plays
    hidden = np.random.default_rng(rule.seed).binomial(plays.data, rule.share).astype(np.int32)
    is_emptied = np.add.reduceat(hidden < plays.data, plays.indptr[:-1]) == 0
    hidden[plays.indptr[:-1][is_emptied]] -= 1
    train, test = (
        replace(data, plays=with_values(plays, counts), events=None).keep(counts > 0)
        for counts in (plays.data - hidden, hidden)
    )
    return train, test


def _hidden_pairs(plays: csr_matrix, rule: Splitter) -> np.ndarray:
    """Flags the entries to hold out. The file's row order has no say in it."""
    draw = np.random.default_rng(rule.seed).permutation(plays.nnz)
    if rule.by == "row":
        return draw < min(int(rule.share * plays.nnz + 0.5), plays.nnz - 1)
    lengths = np.diff(plays.indptr)
    hidden = np.minimum((rule.share * lengths + 0.5).astype(np.int64), lengths - 1)
    # Sorting by (user, draw) lines each user's entries up at random; the first few are hidden.
    draw += row_of_entries(plays).astype(np.int64) << 32
    first_kept = np.sort(draw)[plays.indptr[:-1] + hidden]
    return draw < np.repeat(first_kept, lengths)
