"""Holds the compiled inner loops that apply rules to lists."""

import numpy as np

from recsys.ranking.compiled import kernel

Array = np.ndarray


@kernel
def thin(
    songs: Array,
    scores: Array,
    scored: Array,
    artists: Array,
    per_artist: int,
    versions: Array,
    rows: Array,
    kept_songs: Array,
    kept_scores: Array,
    kept_scored: Array,
) -> Array:
    """Copies each list to the `kept` arrays, without the songs over an artist or version limit.

    Returns how many songs of each list were read, or an estimate of the need if it was too short.
    """
    needs, length = np.zeros(len(rows), np.int64), kept_songs.shape[1]
    of_artist, of_version = np.zeros(len(artists), np.int32), np.zeros(len(versions), np.bool_)
    for user, row in enumerate(rows):
        kept_songs[row], kept_scores[row], kept_scored[row], end = -1, 0, 0, 0
        for place, song in enumerate(songs[user]):
            if song < 0 or end == length:
                break
            needs[user] += 1
            if of_artist[artists[song]] < per_artist and not of_version[versions[song]]:
                of_artist[artists[song]] += 1
                of_version[versions[song]] = True
                kept_songs[row, end], kept_scores[row, end] = song, scores[user, place]
                kept_scored[row] += place < scored[user]
                end += 1
        for song in kept_songs[row, :end]:
            of_artist[artists[song]], of_version[versions[song]] = 0, False
        if end < length and needs[user] == songs.shape[1]:
            needs[user] = needs[user] * length // max(end, 1) + 1
    return needs


@kernel
def ranks_in(lists: Array, starts: Array, songs: Array, count: int) -> Array:
    """Returns each wanted song's rank in its user's list, or 0. `count` is the number of songs."""
    ranks, rank_of = np.zeros(len(songs), np.int32), np.zeros(count + 1, np.int32)
    for user in range(len(lists)):
        for place, song in enumerate(lists[user]):
            rank_of[song] = place + 1
        rank_of[-1] = 0  # Stands for no song.
        for at in range(starts[user], starts[user + 1]):
            ranks[at] = rank_of[songs[at]]
        for song in lists[user]:
            rank_of[song] = 0
    return ranks
