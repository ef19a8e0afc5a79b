"""Holds the ranker's inner loops for a product of factors. `kernels.py` explains the keys."""

import numpy as np

from recsys.ranking.compiled import compiled, inner, kernel
from recsys.ranking.kernels import EMPTY, Array, Csr, cut, emit, sortable

TILE = 64
"""A tile holds this many songs, so that each has one bit in a mask of played songs."""
UNROLL = 8
"""Factors are padded to a multiple of this."""


@inner
def _mix(weights: Array, rows: Array, at: int, tiles: Array, tile: int, out: Array) -> None:
    """Writes `weights[rows[at : at + 4]] @ tiles[tile]` to `out`. Four rows share each load.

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
    """Ranks songs for up to TILE users, skipping each tile that cannot enter a user's list.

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
                key = (sortable(int(bits[first + np.uint64(lane)])) << 32) | tie
                keys[user, np.uint64(end)] = key
                end += (key > floor) & (tie >= 0) & ((mask >> lane) & 1 == 0)
            if end >= room or (floor == EMPTY and end >= keep):
                floors[user] = cut(keys[user], end, keep)
                floor_bits[user] = sortable(floors[user] >> 32)
                end = keep
            held[user] = end
    for user in range(count):
        emit(keys[user], held[user], out[user])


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
