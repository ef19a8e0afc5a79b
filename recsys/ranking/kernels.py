"""Holds the ranker's compiled inner loops.

A ranked song is one int64 *key*: the bits of its float32 score, made sortable, above its
tie-break *priority*. One integer comparison thus orders by score and then by the tie rule. In
place of a score, fill has a number that falls from -1, which puts it after every positive score.

Each `best_of_*` kernel writes a user's best keys, unsorted, into that user's row of `out`. It
gathers keys above a rising floor in a small buffer, and cuts the buffer back when it is full.

A song that the rules forbid has priority -1, and is never ranked.

The kernels release the GIL, and callers run blocks of users on threads: numba's own `parallel`
can abort the process when two threads enter it.
"""

import numpy as np

from recsys.ranking.compiled import kernel

EMPTY = np.iinfo(np.int64).min
PRIORITY = 0xFFFFFFFF
MAGNITUDE = 0x7FFFFFFF
"""This masks all bits of a float32 but its sign."""
INFINITY = 0x7F800000
"""These are the bits of a float32 infinity. Any larger magnitude is a NaN."""

Array = np.ndarray
Csr = tuple[Array, Array, Array]
"""A sparse matrix is its row starts, columns and values. Unsigned indices spare a sign check."""


@kernel
def cut(keys: Array, count: int, keep: int) -> int:
    """Moves the `keep` largest of the first `count` keys to the front, and returns their least."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] > keys[low]:
            keys[middle], keys[low] = keys[low], keys[middle]
        if keys[high] > keys[low]:
            keys[high], keys[low] = keys[low], keys[high]
        if keys[middle] > keys[high]:
            keys[middle], keys[high] = keys[high], keys[middle]
        pivot = keys[high]
        edge = np.uint64(low)
        for at in range(np.uint64(low), np.uint64(high)):  # No branch to mispredict.
            key = keys[at]
            keys[at] = keys[edge]
            keys[edge] = key
            edge += np.uint64(key > pivot)
        keys[high] = keys[edge]
        keys[edge] = pivot
        split = int(np.int64(edge))
        if split == keep - 1:
            break
        if split < keep - 1:
            low = split + 1
        else:
            high = split - 1
    return keys[keep - 1]


@kernel
def emit(keys: Array, count: int, row: Array) -> None:
    if count > len(row):
        cut(keys, count, len(row))
    kept = min(count, len(row))
    for at in range(kept):
        row[at] = keys[at]
    for at in range(kept, len(row)):
        row[at] = EMPTY


@kernel
def sortable(bits: int) -> int:
    """Turns a float32's bits into an integer that sorts as the float does, and back again."""
    return bits ^ ((bits >> 31) & MAGNITUDE)


@kernel
def best_of_array(scores: Array, played: Csr, priority: Array, out: Array) -> None:
    bits = scores.view(np.int32)
    keep = out.shape[1]
    keys = np.empty(3 * keep + 128, np.int64)
    played_by = np.full(len(priority), -1, np.int32)
    for user in range(len(out)):
        for at in range(played[0][user], played[0][user + 1]):
            played_by[played[1][at]] = user
        count, floor = 0, EMPTY
        for song in range(len(priority)):
            key = (sortable(int(bits[user, song])) << 32) | priority[song]
            if key > floor and played_by[song] != user and priority[song] >= 0:
                keys[count] = key
                count += 1
                if count == len(keys):
                    count, floor = keep, cut(keys, count, keep)
        emit(keys, count, out[user])


@kernel
def best_of_pairs(pairs: Csr, priority: Array, out: Array) -> None:
    starts, songs, scores = pairs
    bits = scores.view(np.int32)
    keys = np.empty(len(priority), np.int64)
    for user in range(len(out)):
        count = 0
        for at in range(starts[user], starts[user + 1]):
            keys[count] = (sortable(int(bits[at])) << 32) | priority[songs[at]]
            count += priority[songs[at]] >= 0
        emit(keys, count, out[user])


@kernel
def fill(keys: Array, played: Csr, priority: Array, order: Array) -> Array:
    """Tops up short rows from `order`, which holds priorities. Returns each row's former length."""
    scored = np.full(len(keys), keys.shape[1], np.int32)
    taken_by = np.full(len(order) + 1, -1, np.int32)  # The last place is for a priority of -1.
    for user in range(len(keys)):
        row = keys[user]
        if row[-1] != EMPTY:
            continue
        end = 0
        while row[end] != EMPTY:
            taken_by[row[end] & PRIORITY] = user
            end += 1
        scored[user] = end
        for at in range(played[0][user], played[0][user + 1]):
            taken_by[priority[played[1][at]]] = user
        place = 0
        while end < len(row) and place < len(order):
            if taken_by[order[place]] != user:
                row[end] = ((-1 - place) << 32) | order[place]
                end += 1
            place += 1
    return scored


@kernel
def decode(keys: Array, scored: Array, by_priority: Array) -> tuple[Array, Array]:
    """Turns rows of rising keys into songs and scores, best first.

    An empty place has song -1. Like fill, it has a score of 0.
    """
    songs, scores = np.empty(keys.shape, np.int32), np.empty(keys.shape, np.float32)
    bits = scores.view(np.int32)
    for user in range(len(keys)):
        for place in range(keys.shape[1]):
            key = keys[user, keys.shape[1] - 1 - place]
            songs[user, place] = -1 if key == EMPTY else by_priority[key & PRIORITY]
            bits[user, place] = sortable(key >> 32) if place < scored[user] else 0
    return songs, scores


@kernel
def ranks_of(keys: Array, starts: Array, songs: Array, priority: Array) -> Array:
    """Returns each wanted song's rank among its user's unsorted keys, or 0 if it is absent."""
    ranks = np.zeros(len(songs), np.int32)
    for user in range(len(keys)):
        row = keys[user]
        for at in range(starts[user], starts[user + 1]):
            if songs[at] < 0:
                continue
            tie, own = priority[songs[at]], EMPTY
            for place in range(len(row)):
                own = max(own, row[place] if row[place] & PRIORITY == tie else EMPTY)
            if own != EMPTY:
                above = 0
                for place in range(len(row)):
                    above += row[place] > own
                ranks[at] = above + 1
    return ranks
