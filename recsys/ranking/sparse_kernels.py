"""Holds the ranker's inner loops for a sparse product. `kernels.py` explains the keys."""

from typing import Any

import numpy as np

from recsys.ranking.compiled import inner, kernel, prefetch
from recsys.ranking.kernels import INFINITY, MAGNITUDE, PRIORITY, Array, Csr, cut, emit

ROWS_AHEAD = 12
"""Short rows lie scattered in memory, so each is asked for this many rows before its turn."""

Unsigned = Any
"""Array indices stay unsigned, as numba turns a sum of signed and unsigned into a float."""


@inner
def _add_row(
    right: Csr,
    at: Unsigned,
    end: Unsigned,
    weight: float,
    use_max: bool,
    totals: Array,
    first: Unsigned,
) -> Unsigned:
    """Adds entries from `at` on to `totals`, which begins at the column `first`, while they fit."""
    _, columns, values = right
    width = np.uint32(len(totals))
    while at < end:
        place = np.uint32(columns[at] - first)
        if place >= width:
            break
        if use_max:
            totals[place] = np.maximum(totals[place], weight * values[at])
        else:
            totals[place] += weight * values[at]
        at += np.uint64(1)
    return at


@kernel
def _row_edges(left: Csr, right: Csr) -> tuple[Array, Array]:
    """Returns, for each entry of `left`, where its row of `right` begins and ends."""
    firsts, ends = np.empty(len(left[1]), np.uint64), np.empty(len(left[1]), np.uint64)
    for entry, via in enumerate(left[1]):
        firsts[entry], ends[entry] = right[0][via], right[0][via + 1]
    return firsts, ends


@inner
def _settle(keys: Array, settled: int, count: int, floor: int, priority: Array) -> int:
    """Swaps the song in each key from `settled` on for its priority; keeps those above `floor`."""
    end = np.uint64(settled)
    for at in range(end, np.uint64(count)):
        prefetch(priority, np.uint64(np.uint32(keys[at])))
    for at in range(end, np.uint64(count)):
        key = keys[at] & ~PRIORITY | priority[np.uint32(keys[at])]
        keys[end] = key
        end += np.uint64(key > floor)
    return int(np.int64(end))


@kernel
def best_of_sparse(
    left: Csr, right: Csr, use_max: bool, span: int, played: Csr, priority: Array, out: Array
) -> bool:
    """Writes each user's best keys to `out`, and returns whether every score was a number.

    Songs are scored `span` at a time, so that their totals stay in the processor's cache. If that
    is not all of them, the rows of `right` must be sorted.
    """
    columns, keep = right[1], out.shape[1]
    totals = np.zeros(span, np.float32)
    bits = totals.view(np.int32)
    keys = np.empty(3 * keep + 128, np.int64)
    full = np.uint64(len(keys))
    reached, ends = _row_edges(left, right)
    begun = np.empty_like(reached)
    best_tie = [priority[first : first + span].max() for first in range(0, len(priority), span)]
    largest = 0
    for user in range(len(out)):
        count, settled, floor = np.uint64(0), 0, PRIORITY
        for first in range(0, len(priority), span):
            offset, loses_ties = np.uint32(first), best_tie[first // span] <= floor & PRIORITY
            least = (floor >> 32) + loses_ties
            for entry in range(left[0][user], left[0][user + 1]):
                coming = min(entry + ROWS_AHEAD, len(reached) - 1)
                for edge in (reached[coming], ends[coming]):
                    prefetch(columns, edge)
                    prefetch(right[2], edge)
                begun[entry], end, weight = reached[entry], ends[entry], left[2][entry]
                reached[entry] = _add_row(right, begun[entry], end, weight, use_max, totals, offset)
            for at in range(played[0][user], played[0][user + 1]):
                if first <= played[1][at] < first + span:
                    totals[played[1][at] - offset] = 0
            # A second walk over the same rows reads each total once and leaves zeros behind.
            for entry in range(left[0][user], left[0][user + 1]):
                for at in range(begun[entry], reached[entry]):
                    song = columns[at]
                    place = np.uint32(song - offset)
                    own, bits[place] = bits[place], 0
                    largest = max(largest, own & MAGNITUDE)
                    keys[count] = (np.int64(own) << 32) | np.int64(song)
                    count += np.uint64(own >= least)
                    if count == full:
                        settled = _settle(keys, settled, len(keys), floor, priority)
                        if settled > 2 * keep:
                            floor, settled = cut(keys, settled, keep), keep
                        count, least = np.uint64(settled), max(floor >> 32, least)
        emit(keys, _settle(keys, settled, int(np.int64(count)), floor, priority), out[user])
    return largest <= INFINITY


@kernel
def sparse_pairs(
    left: Csr, right: Csr, use_max: bool, width: int, starts: Array, songs: Array
) -> Array:
    scores = np.empty(len(songs), np.float32)
    totals = np.zeros(width, np.float32)
    firsts, ends = _row_edges(left, right)
    for user in range(len(starts) - 1):
        # Only the wanted totals are cleared. The others hold leftovers, which are never read.
        for at in range(starts[user], starts[user + 1]):
            totals[songs[at]] = 0
        for entry in range(left[0][user], left[0][user + 1]):
            weight = left[2][entry]
            _add_row(right, firsts[entry], ends[entry], weight, use_max, totals, np.uint32(0))
        for at in range(starts[user], starts[user + 1]):
            scores[at] = totals[songs[at]]
    return scores
