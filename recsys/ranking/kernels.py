"""The ranker's inner loops.

A ranked song is one int64 *key*: the bits of its float32 score, made sortable, above its
tie-break *priority*. One integer comparison thus orders by score and then by the tie rule. Fill
has the key of a zero score, which puts it after every positive score, in order of popularity.

Each `best_of_*` kernel writes a user's best keys, unsorted, into that user's row of `out`. It
gathers keys above a rising floor in a small buffer, and cuts the buffer back when it is full.

A song that the rules forbid has priority -1, and is never ranked.

The kernels release the GIL, and callers run blocks of users on threads: numba's own `parallel`
can abort the process when two threads enter it.
"""

import numpy as np

from recsys.ranking.compiled import compiled, inner, kernel

EMPTY = np.iinfo(np.int64).min
PRIORITY = 0xFFFFFFFF
MAGNITUDE = 0x7FFFFFFF
"""All bits of a float32 but its sign."""
INFINITY = 0x7F800000
"""Its magnitude. Any larger one is a NaN's."""
TILE = 64
"""Songs per tile of a factor matrix: one bit each in a mask of played songs."""
UNROLL = 8
"""Factors are padded to a multiple of this."""

Array = np.ndarray
Csr = tuple[Array, Array, Array]
"""Row starts, columns and values. Indices are unsigned, which spares a check on every access."""


@kernel
def cut(keys: Array, count: int, keep: int) -> int:
    """Move the `keep` largest of the first `count` keys to the front; return the least of them."""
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
def _emit(keys: Array, count: int, row: Array) -> None:
    if count > len(row):
        cut(keys, count, len(row))
    kept = min(count, len(row))
    for at in range(kept):
        row[at] = keys[at]
    for at in range(kept, len(row)):
        row[at] = EMPTY


@kernel
def _sortable(bits: int) -> int:
    """Float32 bits as an integer that sorts as the float does. It is its own inverse."""
    return bits ^ ((bits >> 31) & MAGNITUDE)


@inner
def _add_row(
    right: Csr, at: int, end: int, weight: float, use_max: bool, totals: Array, first: int
) -> int:
    """Add entries from `at` on to `totals`, which begins at the column `first`, while they fit."""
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
    """Per entry of `left`, where its row of `right` begins and ends."""
    firsts, ends = np.empty(len(left[1]), np.uint64), np.empty(len(left[1]), np.uint64)
    for entry, via in enumerate(left[1]):
        firsts[entry], ends[entry] = right[0][via], right[0][via + 1]
    return firsts, ends


@inner
def _settle(keys: Array, settled: int, count: int, floor: int, priority: Array) -> int:
    """The keys from `settled` on end in a song. Give them its priority, and drop the hopeless."""
    end = np.uint64(settled)
    for at in range(end, np.uint64(count)):
        key = keys[at] & ~PRIORITY | priority[np.uint32(keys[at])]
        keys[end] = key
        end += np.uint64(key > floor)
    return np.int64(end)


@kernel
def best_of_sparse(
    left: Csr, right: Csr, use_max: bool, span: int, played: Csr, priority: Array, out: Array
) -> bool:
    """Returns whether every score was a number.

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
        _emit(keys, _settle(keys, settled, np.int64(count), floor, priority), out[user])
    return largest <= INFINITY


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
            key = (_sortable(int(bits[user, song])) << 32) | priority[song]
            if key > floor and played_by[song] != user and priority[song] >= 0:
                keys[count] = key
                count += 1
                if count == len(keys):
                    count, floor = keep, cut(keys, count, keep)
        _emit(keys, count, out[user])


@inner
def _mix(weights: Array, rows: Array, at: int, tiles: Array, tile: int, out: Array) -> None:
    """`weights[rows[at : at + 4]] @ tiles[tile]`, flattened. Four rows share each load.

    The order of the sums is fixed, so that equal songs tie exactly.
    """
    first, second, third, fourth = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
    for lane in range(4 * TILE):
        out[lane] = 0
    for k in range(np.uint64(0), np.uint64(weights.shape[1]), np.uint64(UNROLL)):
        for lane in range(TILE):
            a, b, c, d = out[lane], out[lane + TILE], out[lane + 2 * TILE], out[lane + 3 * TILE]
            for step in range(UNROLL):
                factor = k + np.uint64(step)
                value = tiles[tile, factor, lane]
                a += weights[first, factor] * value
                b += weights[second, factor] * value
                c += weights[third, factor] * value
                d += weights[fourth, factor] * value
            out[lane], out[lane + TILE], out[lane + 2 * TILE], out[lane + 3 * TILE] = a, b, c, d


@kernel
def best_of_factors(
    users: Array,
    tiles: Array,
    boxes: Array,
    norms: Array,
    slots: Array,
    priority: Array,
    played: Csr,
    out: Array,
) -> None:
    """Rank up to TILE users, skipping each tile that provably cannot beat a user's floor.

    Tiles come by falling norm. The bounds are Cauchy-Schwarz and the tile's bounding box.
    """
    count, factors = users.shape
    keep = out.shape[1]
    signed = np.zeros((1, 2 * factors, TILE), np.float32)
    lengths = np.zeros(count, np.float32)
    masks = np.zeros((len(tiles), count), np.int64)
    for user in range(count):
        square = 0.0
        for k in range(factors):
            signed[0, k + factors * (users[user, k] < 0), user] = users[user, k]
            square += np.float64(users[user, k]) ** 2
        lengths[user] = np.sqrt(square)
        for at in range(played[0][user], played[0][user + 1]):
            slot = slots[played[1][at]]
            if slot >= 0:
                masks[slot // TILE, user] |= 1 << (slot % TILE)

    room = 2 * keep + TILE
    keys = np.empty((count, room + TILE), np.int64)
    held = np.zeros(count, np.int64)
    floors = np.full(count, EMPTY, np.int64)
    floor_scores = np.full(count, -np.inf, np.float32)
    floor_bits = floor_scores.view(np.int32)
    bounds, scores = np.empty(4 * TILE, np.float32), np.empty(4 * TILE, np.float32)
    bits = scores.view(np.int32)
    every_tile = np.minimum(np.arange(len(tiles) + 3), len(tiles) - 1).astype(np.uint32)
    hopeful = np.zeros(TILE + 3, np.uint32)
    for tile in range(len(tiles)):
        if tile % 4 == 0:
            _mix(boxes, every_tile, tile, signed, 0, bounds)
        anyone_left, hopes = False, 0
        for user in range(count):
            reach = lengths[user] * norms[tile]
            slack = reach * np.float32(1e-4)  # Covers float32 rounding in the bounds.
            if lengths[user] > 0 and reach + slack >= floor_scores[user]:
                anyone_left, hopeful[hopes] = True, user
                hopes += bounds[tile % 4 * TILE + user] + slack >= floor_scores[user]
        if not anyone_left:
            break
        for place in range(hopes):
            if place % 4 == 0:
                _mix(users, hopeful, place, tiles, tile, scores)
            user, first = hopeful[place], np.uint64(place % 4 * TILE)
            contenders, least = 0, floor_scores[user]
            for lane in range(TILE):
                contenders += scores[first + np.uint64(lane)] >= least
            if contenders == 0:
                continue
            end, floor, mask = held[user], floors[user], masks[tile, user]
            for lane in range(TILE):
                # Padding has priority -1, and so is left out along with the played songs.
                tie = priority[tile, lane]
                key = (_sortable(int(bits[first + np.uint64(lane)])) << 32) | tie
                keys[user, np.uint64(end)] = key
                end += (key > floor) & (tie >= 0) & ((mask >> lane) & 1 == 0)
            if end >= room or (floor == EMPTY and end >= keep):
                floors[user] = cut(keys[user], end, keep)
                floor_bits[user] = _sortable(floors[user] >> 32)
                end = keep
            held[user] = end
    for user in range(count):
        _emit(keys[user], held[user], out[user])


@kernel
def best_of_pairs(pairs: Csr, priority: Array, out: Array) -> None:
    starts, songs, scores = pairs
    bits = scores.view(np.int32)
    keys = np.empty(len(priority), np.int64)
    for user in range(len(out)):
        count = 0
        for at in range(starts[user], starts[user + 1]):
            keys[count] = (_sortable(int(bits[at])) << 32) | priority[songs[at]]
            count += priority[songs[at]] >= 0
        _emit(keys, count, out[user])


@kernel
def fill(keys: Array, played: Csr, priority: Array, allowed: int) -> Array:
    """Top up short rows with popular songs. Returns how many keys each row had before."""
    scored = np.full(len(keys), keys.shape[1], np.int32)
    taken_by = np.full(allowed + 1, -1, np.int32)  # The last place is for a priority of -1.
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
        candidate = allowed - 1
        while end < len(row) and candidate >= 0:
            if taken_by[candidate] != user:
                row[end] = candidate
                end += 1
            candidate -= 1
    return scored


@kernel
def decode(keys: Array, by_priority: Array) -> tuple[Array, Array]:
    """Rows of rising keys as songs and scores, best first. An empty place has song -1."""
    songs, scores = np.empty(keys.shape, np.int32), np.empty(keys.shape, np.float32)
    bits = scores.view(np.int32)
    for user in range(len(keys)):
        for place in range(keys.shape[1]):
            key = keys[user, keys.shape[1] - 1 - place]
            songs[user, place] = -1 if key == EMPTY else by_priority[key & PRIORITY]
            bits[user, place] = 0 if key == EMPTY else _sortable(key >> 32)
    return songs, scores


@kernel
def ranks_of(keys: Array, starts: Array, songs: Array, priority: Array) -> Array:
    """Each wanted song's rank among its user's keys, by counting and with no sort; 0 if absent."""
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


@kernel
def sparse_pairs(
    left: Csr, right: Csr, use_max: bool, width: int, starts: Array, songs: Array
) -> Array:
    scores = np.empty(len(songs), np.float32)
    totals = np.zeros(width, np.float32)
    firsts, ends = _row_edges(left, right)
    for user in range(len(starts) - 1):
        for entry in range(left[0][user], left[0][user + 1]):
            weight = left[2][entry]
            _add_row(right, firsts[entry], ends[entry], weight, use_max, totals, np.uint32(0))
        for at in range(starts[user], starts[user + 1]):
            scores[at] = totals[songs[at]]
        for entry in range(left[0][user], left[0][user + 1]):
            for at in range(firsts[entry], ends[entry]):
                totals[right[1][at]] = 0
    return scores


@compiled(fastmath={"contract", "reassoc"})
def factor_pairs(users: Array, factors: Array, starts: Array, songs: Array) -> Array:
    scores = np.empty(len(songs), np.float32)
    for user in range(len(users)):
        for at in range(starts[user], starts[user + 1]):
            total, song = np.float32(0), songs[at]
            for k in range(users.shape[1]):
                total += users[user, k] * factors[song, k]
            scores[at] = total
    return scores
